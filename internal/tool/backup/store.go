// Package backup owns what an operator does to a server's data as a whole:
// backing it up, verifying and restoring a backup, and checking the database against the shelf.
//
// A backup is a ZIP file of a manifest, an SQLite database and the shelf's
// objects, whatever the server runs on. So a later build upgrades an old backup
// with the migrations that it already has, and a restore may change database
// and shelf. A folder of backups holds such ZIP files without their objects,
// which it keeps once for all of them.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/media"
	"github.com/hagaki/hagaki/media/shelf"
)

// Location holds the flags that say where a server keeps its data.
type Location struct {
	Data     string       `default:"data" help:"The server's data folder."`
	Database string       `secret:"" placeholder:"URL" help:"The server's PostgreSQL database, if it has one."`
	Shelf    shelf.Config `embed:""`
}

// store is an open Location.
type store struct {
	db    *db.DB
	shelf shelf.Shelf
}

func (l Location) sqliteFile() string { return filepath.Join(l.Data, db.File) }

// openExisting is open for a reader, to whom a mistaken --data must not look
// like a sound and empty server.
func (l Location) openExisting(ctx context.Context) (*store, error) {
	if _, err := os.Stat(l.sqliteFile()); l.Database == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no database at %s; give the server's --data, or its --database", l.sqliteFile())
	}
	return l.open(ctx)
}

func (l Location) open(ctx context.Context) (*store, error) {
	d, err := db.Open(ctx, db.Config{URL: l.Database, Dir: l.Data})
	if err != nil {
		return nil, err
	}
	objects, err := shelf.Open(ctx, l.Shelf, l.Data)
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return &store{d, objects}, nil
}

func (s *store) close() {
	s.shelf.Close()
	_ = s.db.Close() // Every write has already committed or failed.
}

// Contents counts what a server or a backup holds.
type Contents struct {
	Accounts    int64 `json:"accounts"`
	Rooms       int64 `json:"rooms"`
	Events      int64 `json:"events"`
	Attachments int64 `json:"images"`
}

func contentsOf(q db.Querier) (c Contents, err error) {
	err = q.QueryRow(`SELECT (SELECT COUNT(*) FROM accounts), (SELECT COUNT(*) FROM rooms WHERE NOT deleted),
		(SELECT COUNT(*) FROM events)`).Scan(&c.Accounts, &c.Rooms, &c.Events)
	if err == nil {
		c.Attachments, err = media.Count(q)
	}
	return c, err
}

func (c Contents) String() string {
	return strings.Join([]string{
		english.Plural(int(c.Accounts), "account", ""), english.Plural(int(c.Rooms), "room", ""),
		english.Plural(int(c.Events), "event", ""), english.Plural(int(c.Attachments), "attachment", ""),
	}, ", ")
}
