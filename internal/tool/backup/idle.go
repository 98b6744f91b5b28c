package backup

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// inUse reports whether another program has the database open. A database that
// cannot be reached is not in use: opening it next gives the cause and the remedy.
func (l Location) inUse(ctx context.Context) bool {
	// The connections of a server that was just stopped take a moment to go.
	for range 10 {
		if l.Database == "" && !sqliteInUse(ctx, l.sqliteFile()) || l.Database != "" && !postgresInUse(ctx, l.Database) {
			return false
		}
		time.Sleep(200 * time.Millisecond)
	}
	return true
}

// sqliteInUse asks for the exclusive lock, which in WAL mode any other open
// connection denies, even an idle one.
func sqliteInUse(ctx context.Context, path string) bool {
	path, err := filepath.Abs(path)
	if _, missing := os.Stat(path); err != nil || missing != nil {
		return false
	}
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "_pragma=locking_mode(EXCLUSIVE)"}
	pool, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return false
	}
	defer pool.Close()
	_, err = pool.ExecContext(ctx, "BEGIN EXCLUSIVE; COMMIT")
	refusal, ok := errors.AsType[*sqlite.Error](err)
	return ok && refusal.Code()&0xff == sqlite3.SQLITE_BUSY
}

func postgresInUse(ctx context.Context, url string) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	// The pool's parser, because the URL may have pool_* settings.
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return false
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return false
	}
	defer conn.Close(ctx)
	var others bool
	err = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_stat_activity
		WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend')`).Scan(&others)
	return err == nil && others
}
