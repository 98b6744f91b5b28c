package db

import (
	"context"
	"errors"
	"time"
)

const (
	// A checkpoint delays an ack. At SQLite's usual 1,000 pages, one in thirty busy acks would wait for one.
	checkpointFrames = 8000
	// upkeepEvery spares most commits the look at the log.
	upkeepEvery = 50 * time.Millisecond
)

var errLogInUse = errors.New("a reader still needs the write-ahead log")

// sqliteWriter is the one connection that writes. Between transactions it makes
// the checkpoints, in SQLite's place, and looks after the disk's reserve.
type sqliteWriter struct {
	*sqliteConn
	folder folder
	log    logReader
	looked time.Time
	// borrowed is set while this write has the reserve, and full if it has little else.
	borrowed, full bool
}

// ready makes room for a write.
func (w *sqliteWriter) ready() {
	w.borrowed, w.full = w.folder.borrow(), false
	if w.borrowed {
		var unused int64
		// If either fails, the disk is only judged the fuller.
		_, _ = w.emptyLog(), w.scan(unusedBytes, &unused)
		w.full = roomWith(w.folder.free(), unused) != Roomy
	}
}

// release does the upkeep. What fails in it is tried again after the next write.
func (w *sqliteWriter) release() {
	defer w.sqliteConn.release()
	if w.borrowed {
		_ = w.emptyLog()
	} else if time.Since(w.looked) < upkeepEvery {
		return
	} else if frames, err := w.checkpoint("NOOP"); err == nil && frames >= checkpointFrames {
		_ = w.wipeLogged(frames)
		_, _ = w.checkpoint("PASSIVE")
	}
	w.looked = time.Now()
	w.keepReserve()
}

// keepReserve also holds the space that the next checkpoint will add to the file.
// Without that, a disk that filled meanwhile could never empty the log.
func (w *sqliteWriter) keepReserve() {
	var size int64
	_ = w.scan(`SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`, &size)
	const step = 1 << 20
	owed := max(0, size-w.folder.size(File)) / step * step
	if w.folder.size(reserveFile) != reserveSize+owed {
		_ = w.folder.reserve(reserveSize + owed)
	}
}

// emptyLog moves the whole log into the file, and cuts the log to nothing.
func (w *sqliteWriter) emptyLog() error {
	frames, err := w.checkpoint("NOOP")
	if err == nil {
		err = w.wipeLogged(frames)
	}
	// Writes wait meanwhile, so wait only briefly for readers.
	err = errors.Join(err, w.exec("PRAGMA busy_timeout(100)"))
	_, moving := w.checkpoint("TRUNCATE")
	return errors.Join(err, moving, w.exec("PRAGMA "+busyTimeout))
}

// checkpoint returns how many frames the log has. In mode NOOP that is all it does.
func (w *sqliteWriter) checkpoint(mode string) (frames int64, err error) {
	var busy bool
	err = w.scan("PRAGMA wal_checkpoint("+mode+")", &busy, &frames, new(int64))
	if err == nil && busy {
		err = errLogInUse
	}
	return frames, err
}

func (w *sqliteWriter) exec(query string, args ...any) error {
	return w.run(context.Background(), []statement{{query: query, args: args}})
}

func (w *sqliteWriter) scan(query string, dest ...any) error {
	return w.run(context.Background(), []statement{{query: query, each: func(row Row) error { return row.Scan(dest...) }}})
}
