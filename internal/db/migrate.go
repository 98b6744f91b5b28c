package db

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// One forward-only series. A step that differs by database is two files,
// NNNN_name.sqlite.sql and NNNN_name.postgres.sql.
//
//go:embed migrations/*.sql
var migrations embed.FS

var errNewer = errors.New("the database was written by a newer Hagaki")

// migrateSQLite tries again after a failure, because SQLite has no lock that
// spans migrations and another process may be applying the same step.
func migrateSQLite(ctx context.Context, pool *sql.DB) error {
	for attempt := 1; ; attempt++ {
		err := migrate(ctx, pool, goose.DialectSQLite3, "*.postgres.sql")
		if err == nil || attempt == 8 || errors.Is(err, errNewer) || ctx.Err() != nil {
			return err
		}
		time.Sleep(time.Duration(attempt) * 25 * time.Millisecond)
	}
}

// migratePostgres holds an advisory lock throughout, goose's own version
// table included, so that nodes which start together migrate once.
func migratePostgres(ctx context.Context, pool *pgxpool.Pool) error {
	holder, err := pool.Acquire(ctx)
	if err != nil {
		return err
	}
	locked := holder.Hijack()
	defer locked.Close(ctx)
	if _, err := locked.Exec(ctx, "SELECT pg_advisory_lock($1)", lock.DefaultLockID); err != nil {
		return err
	}
	plain := stdlib.OpenDBFromPool(pool)
	defer plain.Close()
	return migrate(ctx, plain, goose.DialectPostgres, "*.sqlite.sql")
}

func migrate(ctx context.Context, pool *sql.DB, dialect goose.Dialect, foreign string) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	skip, err := fs.Glob(files, foreign)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, pool, files, goose.WithExcludeNames(skip))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("%w (its schema is %d, and this build knows %d); run that version or a later one", errNewer, stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}
