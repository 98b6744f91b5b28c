package db

import (
	"context"
	"errors"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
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
	// low is set while this write may be using the reserve, and full if there is little else.
	low, full bool
	// ranOut is when a statement last failed for want of space.
	ranOut time.Time
}

// ready makes room for a write. Whatever filled the disk may take what is
// borrowed, so a write gets little unless that has proved too little.
func (w *sqliteWriter) ready() {
	w.low, w.full = w.folder.free() < lowSpace, false
	if !w.low {
		return
	}
	loan := int64(leastSpace)
	if time.Since(w.ranOut) < time.Minute {
		loan = reserveSize
	}
	if w.folder.size(logFile) > 0 {
		w.folder.borrow(loan + w.owed())
		_ = w.emptyLog() // If this or the next fails, the disk is only judged the fuller.
	}
	var unused int64
	_ = w.scan(unusedBytes, &unused)
	w.full = roomWith(w.folder.spare(), unused) != Roomy
	w.folder.borrow(loan)
}

func (w *sqliteWriter) run(ctx context.Context, statements []statement) error {
	err := w.sqliteConn.run(ctx, statements)
	if cause, ok := errors.AsType[*driver.Error](err); ok && cause.Code() == codes.SQLITE_FULL {
		w.ranOut = time.Now()
	}
	return err
}

// release does the upkeep. What fails in it is tried again after the next write.
func (w *sqliteWriter) release() {
	defer w.sqliteConn.release()
	if w.low {
		w.folder.borrow(leastSpace + w.owed())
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

// owed is what the next checkpoint will add to the file.
func (w *sqliteWriter) owed() int64 {
	var size int64
	_ = w.scan(`SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`, &size)
	return max(0, size-w.folder.size(File))
}

// keepReserve holds what is owed too. Without that, a disk that filled
// meanwhile could never empty the log.
func (w *sqliteWriter) keepReserve() {
	const step = 1 << 20
	if size := reserveSize + w.owed()/step*step; w.folder.size(reserveFile) != size {
		_ = w.folder.reserve(size)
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
