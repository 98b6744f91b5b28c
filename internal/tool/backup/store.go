// Package backup owns what an operator does to a server's data as a whole:
// backing it up, restoring it, and checking the database against the shelf.
//
// A backup is a ZIP file of a manifest, an SQLite database and the shelf's
// objects, whatever the server runs on. So a later build upgrades an old backup
// with the migrations that it already has, and a restore may change database
// and shelf.
package backup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/hagaki/hagaki/internal/db"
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

// holdLife is how long the hold of a process that died keeps the sweeper waiting.
const holdLife = time.Minute

// hold keeps every node's sweeper from removing objects until release is
// called. An image that is not deleting at any time after hold returns stays on
// the shelf until then.
func (s *store) hold(ctx context.Context) (release func(), err error) {
	id := db.NewID()
	renew := func(ctx context.Context) error {
		_, err := s.db.Exec(ctx, `INSERT INTO media_holds (id, expires_at) VALUES ($1, $2)
			ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at`, id, time.Now().Add(holdLife).UnixMilli())
		return err
	}
	if err := renew(ctx); err != nil {
		return nil, fmt.Errorf("cannot write to the database: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(holdLife / 6):
				_ = renew(ctx) // Should the hold lapse, an object that goes is reported as missing.
			}
		}
	})
	return func() {
		stop()
		renewing.Wait()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		// If this fails, the hold expires.
		_, _ = s.db.Exec(ctx, `DELETE FROM media_holds WHERE id = $1 OR expires_at < $2`, id, time.Now().UnixMilli())
	}, nil
}

// object is what the database says that the shelf holds.
type object struct {
	key, sha256 string
	bytes       int64
	// live is set if its image is ready or claimed.
	live bool
}

func objectsIn(q db.Querier) ([]object, error) {
	return db.All(q, func(o *object) []any { return []any{&o.key, &o.sha256, &o.bytes, &o.live} },
		`SELECT shelf_key, sha256, o.bytes, `+liveImage+` FROM media_objects o JOIN media_images USING (ref) ORDER BY shelf_key`)
}

var errDamaged = errors.New("its bytes are not those that were stored")

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// read returns the object's bytes, or errDamaged, and closes from.
func (o object) read(from io.ReadCloser) ([]byte, error) {
	defer from.Close()
	data, err := io.ReadAll(io.LimitReader(from, o.bytes+1))
	if err == nil && digest(data) != o.sha256 {
		return nil, errDamaged
	}
	return data, err
}

func (s *store) fetch(ctx context.Context, o object) ([]byte, error) {
	body, err := s.shelf.Get(ctx, o.key, 0)
	if err != nil {
		return nil, err
	}
	return o.read(body)
}

// lost tells an object that is gone or damaged from a shelf that did not answer.
func lost(err error) bool { return errors.Is(err, shelf.ErrNotFound) || errors.Is(err, errDamaged) }

// parallelObjects hides the latency of a shelf, and bounds the objects in memory.
const parallelObjects = 4

// eachObject works on a few objects at a time, up to the first failure.
func eachObject(ctx context.Context, objects []object, work func(context.Context, object) error) error {
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(parallelObjects)
	for _, o := range objects {
		if working.Err() != nil {
			break
		}
		group.Go(func() error { return work(working, o) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// scratchIn makes a folder inside parent for one command's temporary files. They
// are as private as the server's own, and as large as its database.
func scratchIn(parent, command string) (dir string, remove func(), err error) {
	if err = os.MkdirAll(parent, 0o700); err == nil {
		dir, err = os.MkdirTemp(parent, "hagaki-"+command+"-")
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	return dir, func() { _ = os.RemoveAll(dir) }, nil // What is left is named for what it is.
}

// Contents counts what a server or a backup holds.
type Contents struct {
	Accounts int64 `json:"accounts"`
	Rooms    int64 `json:"rooms"`
	Events   int64 `json:"events"`
	Images   int64 `json:"images"`
}

func contentsOf(q db.Querier) (c Contents, err error) {
	err = q.QueryRow(`SELECT (SELECT COUNT(*) FROM accounts), (SELECT COUNT(*) FROM rooms WHERE NOT deleted),
		(SELECT COUNT(*) FROM events), (SELECT COUNT(*) FROM media_images WHERE `+liveImage+`)`,
	).Scan(&c.Accounts, &c.Rooms, &c.Events, &c.Images)
	return c, err
}

func (c Contents) String() string {
	return strings.Join([]string{
		english.Plural(int(c.Accounts), "account", ""), english.Plural(int(c.Rooms), "room", ""),
		english.Plural(int(c.Events), "event", ""), english.Plural(int(c.Images), "image", ""),
	}, ", ")
}
