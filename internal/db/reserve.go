package db

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"

	"github.com/hagaki/hagaki/internal/disk"
)

const (
	// reserveFile takes up space that a full disk can be made to give back.
	reserveFile = "hagaki.reserve"
	reserveSize = 8 << 20
	// lowSpace is the free space below which a write borrows from the reserve.
	lowSpace = 4 << 20
	// leastSpace is what a small write borrows, and what counts as room inside the file.
	leastSpace = 512 << 10
)

// Room says what a database's disk still allows.
type Room int

const (
	// Roomy allows everything.
	Roomy Room = iota
	// Full allows what Tx.DiskFull leaves: reading, signing in and deleting.
	Full
	// Exhausted allows only reading, since the reserve has gone too.
	Exhausted
)

// Room reports on SQLite's disk; PostgreSQL's is not ours to see. It fails if
// the database does not answer.
func (d *DB) Room(ctx context.Context) (Room, error) {
	s, ok := d.engine.(*sqlite)
	if !ok {
		return Roomy, d.Ping(ctx)
	}
	// The next write would get back what these two files take.
	spare := s.folder.spare() + s.folder.size(logFile)
	var unused int64
	err := d.QueryRow(ctx, unusedBytes).Scan(&unused)
	return roomWith(spare, unused), err
}

// unusedBytes is what deleting has freed inside the file, which never shrinks.
const unusedBytes = `SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size`

func roomWith(spare, unused int64) Room {
	switch {
	case spare < leastSpace:
		return Exhausted
	case spare < reserveSize+lowSpace && unused < leastSpace:
		return Full
	}
	return Roomy
}

// DiskFull reports that this write runs on the disk's reserve. Whatever adds
// content must then refuse, which keeps the reserve for signing in and deleting.
func (tx *Tx) DiskFull() bool {
	c, ok := tx.conn.(*sqliteWriter)
	return ok && c.full
}

// folder is the data folder.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// size is 0 for a file that is not there.
func (f folder) size(name string) int64 {
	info, err := os.Stat(f.path(name))
	if err != nil {
		return 0
	}
	return info.Size()
}

// free is ample on a file system that does not say.
func (f folder) free() int64 {
	free, total, err := disk.Space(string(f))
	if err != nil || total == 0 {
		return math.MaxInt64 / 2
	}
	return free
}

// spare is the space that the reserve would leave free.
func (f folder) spare() int64 { return f.free() + f.size(reserveFile) }

// borrow frees as much of the reserve as it takes for size bytes to be free.
func (f folder) borrow(size int64) {
	if lacking := size - f.free(); lacking > 0 {
		// Without a reserve, the write may still fit.
		_ = os.Truncate(f.path(reserveFile), max(0, f.size(reserveFile)-lacking))
	}
}

// reserve makes the reserve as near to size as the disk allows.
func (f folder) reserve(size int64) error {
	file, err := os.OpenFile(f.path(reserveFile), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	held := f.size(reserveFile)
	if held > size {
		err = file.Truncate(size)
	} else if size = min(size, held+f.free()); size > 0 {
		err = disk.Allocate(file, size)
	}
	return errors.Join(err, file.Close())
}
