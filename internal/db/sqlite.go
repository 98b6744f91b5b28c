package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	driver "modernc.org/sqlite"
)

// File is the name of the SQLite database in the data folder.
const File = "hagaki.db"

const (
	logFile     = File + "-wal"
	busyTimeout = "busy_timeout(10000)"
	// maxPrepared bounds a connection's statements, should a caller build texts.
	maxPrepared = 512
)

var errClosed = errors.New("the database is closed")

// sqlite lends one writer and a few readers. Each keeps its prepared
// statements, since parsing costs more than running most of ours.
type sqlite struct {
	pool            *sql.DB
	writer, readers chan *sqliteConn
	opened          []*sqliteConn
	closing         sync.Once

	folder folder
	lock   *flock.Flock
	// writing belongs to whoever has taken the connection from writer.
	writing sqliteWriter
}

type sqliteConn struct {
	*sql.Conn
	home     chan *sqliteConn
	prepared map[string]*sql.Stmt
}

func openSQLite(ctx context.Context, cfg Config) (*sqlite, error) {
	dsn, err := createSQLite(cfg.Dir)
	if err != nil {
		return nil, fmt.Errorf("cannot use the data folder: %w; give --data a folder that this user may write", err)
	}
	// As durable as fsync, less the file's times. Where it is not to be had, SQLite uses that.
	_, _ = driver.Fdatasync(true)
	pool, err := sql.Open("sqlite", dsn)
	if err != nil {
		return nil, err
	}
	s := &sqlite{
		pool:    pool,
		folder:  folder(cfg.Dir),
		writer:  make(chan *sqliteConn, 1),
		readers: make(chan *sqliteConn, max(6, runtime.GOMAXPROCS(0))),
	}
	// Even reading makes files. A reserve that cannot be had now is tried again after each write.
	s.folder.borrow(reserveSize)
	defer func() { _ = s.folder.reserve(reserveSize) }()
	if cfg.Server != "" {
		if s.lock, err = s.folder.occupy(cfg.Server); err != nil {
			return nil, errors.Join(err, s.close())
		}
	}
	if err := s.connect(ctx); err != nil {
		if s.folder.free() < lowSpace {
			err = fmt.Errorf("%w; its disk is full, so make some room there", err)
		}
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", s.folder.path(File), err), s.close())
	}
	s.writing = sqliteWriter{sqliteConn: s.opened[0], pool: pool, folder: s.folder, log: logReader{soiled: map[int64]bool{}}}
	if cfg.Server != "" {
		if s.writing.file, err = os.OpenFile(s.folder.path(File), os.O_WRONLY, 0); err != nil {
			return nil, errors.Join(err, s.close())
		}
	}
	return s, nil
}

// createSQLite makes the file readable by its owner alone, a mode that SQLite
// copies to its log, and returns the DSN.
func createSQLite(dir string) (string, error) {
	path, err := filepath.Abs(filepath.Join(dir, File))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// Opening a file that exists, and closing it, would drop this process's locks on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	dsn := url.URL{
		Scheme: "file",
		Path:   "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{"_txlock": {"immediate"}, "_pragma": {
			busyTimeout, "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(ON)",
			"foreign_keys(ON)", "secure_delete(ON)", "temp_store(MEMORY)",
			"wal_autocheckpoint(0)", // See sqliteWriter.
			"journal_size_limit(67108864)",
			"max_page_count(218103807)", // See unallocated.
		}}.Encode(),
	}
	return dsn.String(), nil
}

func (s *sqlite) connect(ctx context.Context) error {
	if err := migrateSQLite(ctx, s.pool); err != nil {
		return err
	}
	for _, home := range []chan *sqliteConn{s.writer, s.readers} {
		for range cap(home) {
			raw, err := s.pool.Conn(ctx)
			if err != nil {
				return err
			}
			c := &sqliteConn{raw, home, map[string]*sql.Stmt{}}
			s.opened = append(s.opened, c)
			home <- c
			if home == s.readers {
				// Every commit empties a reader's cache, so it is kept small.
				if _, err := c.ExecContext(ctx, "PRAGMA query_only(ON); PRAGMA cache_size(64)"); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *sqlite) acquire(ctx context.Context, write bool) (conn, error) {
	home := s.readers
	if write {
		home = s.writer
	}
	select {
	case c, open := <-home:
		if !open {
			return nil, errClosed
		}
		if write {
			s.writing.ready()
			return &s.writing, nil
		}
		return c, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *sqlite) begin(write bool) []statement {
	if write {
		return []statement{{query: "BEGIN IMMEDIATE"}}
	}
	return []statement{{query: "BEGIN"}}
}

func (s *sqlite) close() (err error) {
	s.closing.Do(func() {
		for _, lent := range s.opened {
			c := <-lent.home
			c.forget()
			err = errors.Join(err, c.Close())
		}
		s.writing.awaitCopying()
		s.writing.log.reading.Wait()
		close(s.writer)
		close(s.readers)
		err = errors.Join(err, s.pool.Close())
		if s.writing.file != nil {
			err = errors.Join(err, s.writing.file.Close())
		}
		if s.lock != nil {
			err = errors.Join(err, s.lock.Close())
		}
	})
	return err
}

func (c *sqliteConn) run(ctx context.Context, statements []statement) error {
	for _, s := range statements {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := c.runOne(s); err != nil {
			return failed(s, err)
		}
	}
	return nil
}

// runOne takes no context: the driver would start a goroutine to watch it, and
// an interrupt would leave the connection unusable.
func (c *sqliteConn) runOne(s statement) error {
	ctx := context.Background()
	stmt, err := c.prepare(ctx, s.query)
	if err != nil {
		return err
	}
	if s.each == nil {
		result, err := stmt.ExecContext(ctx, s.args...)
		if err == nil && s.count != nil {
			*s.count, err = result.RowsAffected()
		}
		return err
	}
	rows, err := stmt.QueryContext(ctx, s.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := s.each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (c *sqliteConn) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt := c.prepared[query]; stmt != nil {
		return stmt, nil
	}
	if len(c.prepared) >= maxPrepared {
		c.forget()
	}
	stmt, err := c.PrepareContext(ctx, query)
	if err == nil {
		c.prepared[query] = stmt
	}
	return stmt, err
}

func (c *sqliteConn) forget() {
	for _, stmt := range c.prepared {
		_ = stmt.Close() // It would only repeat the statement's last error.
	}
	clear(c.prepared)
}

// rollback fails only when no transaction is open, as after a full disk.
func (c *sqliteConn) rollback() { _ = c.runOne(statement{query: "ROLLBACK"}) }

func (c *sqliteConn) release() { c.home <- c }
