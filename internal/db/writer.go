package db

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/hagaki/hagaki/internal/disk"
)

const (
	// Each checkpoint ends by delaying an ack, so they are rarer than SQLite's usual 1,000 pages.
	checkpointFrames = 8000
	// upkeepEvery spares most commits the look at the log.
	upkeepEvery = 50 * time.Millisecond
)

var errLogInUse = errors.New("a reader still needs the write-ahead log")

// sqliteWriter is the one connection that writes. Between transactions it makes
// the checkpoints, in SQLite's place, and looks after the disk's reserve.
type sqliteWriter struct {
	*sqliteConn
	pool   *sql.DB
	folder folder
	// file is the database's, and nil in a tool. Closing it drops this process's locks on it.
	file   *os.File
	log    logReader
	looked time.Time
	// copying is set from the start of a checkpoint on another connection, and closed at its end.
	copying chan struct{}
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
	switch {
	case w.low:
		w.folder.borrow(leastSpace + w.owed())
		_ = w.emptyLog()
	// A checkpoint that is under way may let the next write start the log over, so the log must be read now.
	case w.copying != nil || time.Since(w.looked) >= upkeepEvery:
		w.shortenLog()
	default:
		return
	}
	w.looked = time.Now()
	w.keepReserve()
}

// shortenLog has a long log copied to the file beside the writes. It then copies
// what they added meanwhile, after which the log starts over.
func (w *sqliteWriter) shortenLog() {
	frames, err := w.readLog()
	if w.copying != nil {
		_ = w.log.wait()
	}
	select {
	case <-w.copying:
		w.copying = nil
		_, _ = w.checkpoint("PASSIVE")
	default:
		if err != nil || frames < checkpointFrames || w.copying != nil || w.log.wait() != nil {
			return
		}
		_ = w.wipeLogged()
		done := make(chan struct{})
		w.copying = done
		go func() {
			defer close(done)
			_, _ = w.pool.ExecContext(context.Background(), "PRAGMA wal_checkpoint(PASSIVE)")
		}()
	}
}

func (w *sqliteWriter) awaitCopying() {
	if w.copying != nil {
		<-w.copying
		w.copying = nil
	}
}

// size is the file's after the next checkpoint.
func (w *sqliteWriter) size() (size int64) {
	_ = w.scan(`SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`, &size)
	return size
}

// owed is what the next checkpoint will add to the file.
func (w *sqliteWriter) owed() int64 { return max(0, w.size()-w.folder.size(File)) }

// keepReserve holds what is owed too. Without that, a disk that filled
// meanwhile could never empty the log. The file itself holds it if it can, since
// another program may take what the reserve lets go before the checkpoint does.
func (w *sqliteWriter) keepReserve() {
	const step = 1 << 20
	if w.file != nil && w.owed() >= step {
		_ = disk.Extend(w.file, w.size())
	}
	if size := reserveSize + w.owed()/step*step; w.folder.size(reserveFile) != size {
		_ = w.folder.reserve(size)
	}
}

// emptyLog moves the whole log into the file, and cuts the log to nothing.
func (w *sqliteWriter) emptyLog() error {
	w.awaitCopying()
	_, err := w.readLog()
	err = errors.Join(err, w.wipeLogged())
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
