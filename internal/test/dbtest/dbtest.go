// Package dbtest runs a test on each database.
package dbtest

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// Each runs test on a new SQLite database and on a new PostgreSQL one.
func Each(t *testing.T, test func(t *testing.T, d *db.DB)) {
	t.Helper()
	EachConfig(t, func(t *testing.T, cfg db.Config) { test(t, Open(t, cfg)) })
}

// EachConfig is Each for a test that opens the database itself, perhaps twice.
func EachConfig(t *testing.T, test func(t *testing.T, cfg db.Config)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, db.Config{Dir: t.TempDir()}) })
	t.Run("postgres", func(t *testing.T) { test(t, db.Config{URL: testenv.Postgres(t), Dir: t.TempDir()}) })
}

// Open opens a database until the test ends.
func Open(t testing.TB, cfg db.Config) *db.DB {
	t.Helper()
	Premigrate(t, cfg)
	d, err := db.Open(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	return d
}

// Premigrate gives an empty folder a copy of a new SQLite database. Under the
// race detector, migrating takes longer than most tests do.
func Premigrate(t testing.TB, cfg db.Config) {
	t.Helper()
	if files, err := os.ReadDir(cfg.Dir); cfg.URL != "" || err != nil || len(files) > 0 {
		return
	}
	file, err := migrated()
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(cfg.Dir, db.File), file, 0o600))
}

var migrated = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "hagaki-test-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	d, err := db.Open(context.Background(), db.Config{Dir: dir})
	if err != nil {
		return nil, err
	}
	if err := d.Close(); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, db.File))
})
