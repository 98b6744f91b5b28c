package db

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hagaki/hagaki/internal/bell"
)

// scrubRest gathers erasures into one scrub, for which writes wait.
const scrubRest = time.Second

// secure_delete zeroes a row where it lies. But when SQLite rebalances a tree it
// leaves copies of the rows that it moved in the pages' unallocated space, and
// the log keeps old versions of whole pages. VACUUM would cure the first, at the
// price of stopping all writes while it rewrites the file.
//
// Every changed page passes through the log. So the writer notes the soiled
// pages there, and wipes them at each checkpoint: the rest of the file is clean.
// The layouts are those of "Database File Format", sections 1.6 and 4.1.

// Erased says that a commit has replaced or deleted what a person wrote, so
// that KeepClean takes it out of the files.
func (d *DB) Erased() { d.erased.Ring() }

// KeepClean scrubs soon after each Erased, until ctx ends. It first sweeps, since
// SQLite makes a checkpoint of its own when the last connection closes.
func (d *DB) KeepClean(ctx context.Context, log *slog.Logger) {
	if d.Postgres() {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		for err := d.sweep(ctx); err != nil && bell.Sleep(ctx, time.Minute); err = d.sweep(ctx) {
			log.Warn("could not sweep erased text from the database's file; trying again", "error", err)
		}
		d.Erased()
	})
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.erased:
		}
		if err := d.Scrub(ctx); err != nil {
			log.Debug("erased text may still be in the database's files; trying again", "error", err)
			d.Erased()
		}
		bell.Sleep(ctx, scrubRest)
	}
}

// Scrub removes what SQLite's files still hold of rows that were deleted or
// changed. Its cost follows the log's size, and not the database's. It fails
// while a long read needs the log. On PostgreSQL it does nothing.
func (d *DB) Scrub(ctx context.Context) error {
	return d.withWriter(ctx, (*sqliteWriter).emptyLog)
}

// sweep wipes the whole file, a little at a time.
func (d *DB) sweep(ctx context.Context) error {
	const step = 256
	var pages int64
	err := d.QueryRow(ctx, `PRAGMA page_count`).Scan(&pages)
	for first := int64(1); first <= pages && err == nil; first += step {
		var numbers, soiled []int64
		for n := range int64(step) {
			numbers = append(numbers, first+n)
		}
		err = d.With(ctx).run(eachSoiled(numbers, func(number int64, _ []byte) { soiled = append(soiled, number) }))
		if err == nil && len(soiled) > 0 {
			err = d.withWriter(ctx, func(w *sqliteWriter) error { return w.wipe(soiled) })
		}
	}
	return err
}

func (d *DB) withWriter(ctx context.Context, work func(*sqliteWriter) error) error {
	if d.Postgres() {
		return nil
	}
	c, err := d.engine.acquire(ctx, true)
	if err != nil {
		return err
	}
	defer c.release()
	return work(c.(*sqliteWriter))
}

// eachSoiled reads some pages, and lends found those that need wiping.
func eachSoiled(numbers []int64, found func(number int64, page []byte)) statement {
	list, _ := json.Marshal(numbers) // Numbers always encode.
	return statement{
		query: `SELECT p.pgno, p.data FROM json_each($1) n CROSS JOIN sqlite_dbpage p ON p.pgno = n.value`,
		args:  []any{string(list)},
		each: func(row Row) error {
			var number int64
			var page sql.RawBytes
			err := row.Scan(&number, &page)
			if err == nil && isSoiled(page) {
				found(number, page)
			}
			return err
		},
	}
}

func isSoiled(page []byte) bool {
	return slices.ContainsFunc(unallocated(page), func(b byte) bool { return b != 0 })
}

// unallocated returns the space between a table leaf's cell pointers and its
// cells. Any other page gives nothing: overflow and freelist pages start with a
// page number, which has this first byte only in a file of over 800 GiB, past
// max_page_count.
func unallocated(page []byte) []byte {
	const tableLeaf, header = 0x0D, 8
	if len(page) < header || page[0] != tableLeaf {
		return nil
	}
	start := header + 2*int(binary.BigEndian.Uint16(page[3:]))
	end := int(binary.BigEndian.Uint16(page[5:]))
	if start > end || end > len(page) {
		return nil
	}
	return page[start:end]
}

// wipe reads the pages again, under the write lock, since they may have changed.
func (w *sqliteWriter) wipe(numbers []int64) error {
	var updates []statement
	read := eachSoiled(numbers, func(number int64, page []byte) {
		page = slices.Clone(page)
		clear(unallocated(page))
		updates = append(updates, statement{query: `UPDATE sqlite_dbpage SET data = $2 WHERE pgno = $1`, args: []any{number, page}})
	})
	err := w.run(context.Background(), []statement{{query: "BEGIN IMMEDIATE"}, read})
	if err == nil {
		err = w.run(context.Background(), append(updates, statement{query: "COMMIT"}))
	}
	if err != nil {
		w.rollback()
	}
	return err
}

// readLog starts noting the soiled pages among the log's new frames, and counts all its frames.
func (w *sqliteWriter) readLog() (frames int64, err error) {
	if frames, err = w.checkpoint("NOOP"); err == nil {
		err = w.log.read(w.folder.path(logFile), frames)
	}
	return frames, err
}

// wipeLogged wipes the pages that were noted. Until then they are remembered, even past a checkpoint.
func (w *sqliteWriter) wipeLogged() error {
	unread := w.log.wait()
	for some := range slices.Chunk(slices.Sorted(maps.Keys(w.log.soiled)), 1000) {
		if err := w.wipe(some); err != nil {
			return err
		}
	}
	clear(w.log.soiled)
	return unread
}

// logReader follows the write-ahead log, beside the writes. SQLite keeps no lock
// on that file, so closing it drops none.
type logReader struct {
	// reading has the fields below until it is done.
	reading sync.WaitGroup
	failure error
	// salt changes whenever the log starts over, and done counts the frames read since.
	salt   uint64
	done   int64
	soiled map[int64]bool
}

// wait must come between a read and whatever lets the log start over.
func (l *logReader) wait() error {
	l.reading.Wait()
	return l.failure
}

// read starts on the frames that are new, or that the last read failed on.
func (l *logReader) read(path string, frames int64) error {
	l.reading.Wait()
	if l.failure = nil; frames <= 0 {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	const logHeader, frameHeader = 32, 24
	var header [logHeader]byte
	if _, err := io.ReadFull(file, header[:]); err != nil {
		return errors.Join(err, file.Close())
	}
	if salt := binary.BigEndian.Uint64(header[16:]); salt != l.salt {
		l.salt, l.done = salt, 0
	}
	l.reading.Go(func() {
		defer file.Close()
		frame := make([]byte, frameHeader+binary.BigEndian.Uint32(header[8:]))
		size := int64(len(frame))
		rest := bufio.NewReaderSize(io.NewSectionReader(file, logHeader+l.done*size, (frames-l.done)*size), 64<<10)
		for ; l.done < frames; l.done++ {
			if _, l.failure = io.ReadFull(rest, frame); l.failure != nil {
				return
			}
			if isSoiled(frame[frameHeader:]) {
				l.soiled[int64(binary.BigEndian.Uint32(frame))] = true
			}
		}
	})
	return nil
}
