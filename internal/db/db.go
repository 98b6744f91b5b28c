// Package db owns the connection to SQLite or PostgreSQL: transactions,
// migrations, and the hints that nodes send each other.
//
// A query has one text for both, with $1 placeholders. PostgreSQL infers each
// placeholder's type, so one that stands alone needs a CAST. Columns are TEXT,
// BIGINT, BOOLEAN or BYTEA.
package db

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/hagaki/hagaki/internal/bell"
)

// ErrNoRows is what Scan returns when QueryRow found nothing.
var ErrNoRows = sql.ErrNoRows

// Config says which database to open.
type Config struct {
	// URL names a PostgreSQL database. Without one, SQLite is used under Dir.
	URL string
	Dir string
	// Server is the address of the server that opens it, and empty for a tool.
	// SQLite has one server at a time.
	Server string
	Log    *slog.Logger
}

// DB is an open, migrated database.
type DB struct {
	engine engine
	erased bell.Bell
	signals
}

type engine interface {
	// acquire lends a connection, which the caller releases.
	acquire(ctx context.Context, write bool) (conn, error)
	// begin returns the statements that start a transaction.
	begin(write bool) []statement
	close() error
}

type conn interface {
	// run executes the statements in order, and stops at the first failure.
	run(ctx context.Context, statements []statement) error
	// rollback ends the transaction, if one is open.
	rollback()
	release()
}

// statement is a query with where its result goes; each and count may be nil.
type statement struct {
	query string
	args  []any
	each  func(Row) error
	count *int64
	bulk  bool
}

// Open connects to the database and brings its schema up to date.
func Open(ctx context.Context, cfg Config) (*DB, error) {
	if cfg.Log == nil {
		cfg.Log = slog.New(slog.DiscardHandler)
	}
	d := &DB{erased: bell.New()}
	if cfg.URL == "" {
		lite, err := openSQLite(ctx, cfg)
		if err != nil {
			return nil, err
		}
		d.engine = lite
		return d, nil
	}
	if !strings.HasPrefix(cfg.URL, "postgres://") && !strings.HasPrefix(cfg.URL, "postgresql://") {
		return nil, errors.New("--database must look like postgres://USER:PASSWORD@HOST:5432/NAME; leave it out to use SQLite under --data")
	}
	pg, err := openPostgres(ctx, cfg.URL)
	if err != nil {
		return nil, err
	}
	d.engine = pg
	if d.relay, err = startRelay(ctx, pg.pool, &d.signals, cfg.Log); err != nil {
		return nil, errors.Join(err, pg.close())
	}
	return d, nil
}

// Close waits for running transactions and disconnects.
func (d *DB) Close() error {
	if d.relay != nil {
		d.relay.close()
	}
	return d.engine.close()
}

// Postgres reports whether this is PostgreSQL, which several nodes may share.
func (d *DB) Postgres() bool { return d.relay != nil }

// Ping checks that the database answers.
func (d *DB) Ping(ctx context.Context) error {
	return d.With(ctx).run(statement{query: "SELECT 1"})
}

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// NewID returns a unique ID of 26 characters. It starts with the time, which
// keeps inserts at the end of an index; so it tells when it was made, and is
// no secret. For a secret, take crypto/rand.Text.
func NewID() string {
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], uint64(time.Now().UnixMilli())<<16)
	_, _ = rand.Read(id[6:]) // It never fails.
	return idEncoding.EncodeToString(id[:])
}
