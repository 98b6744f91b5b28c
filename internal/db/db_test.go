package db_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func exec(t *testing.T, d *db.DB, query string) {
	t.Helper()
	_, err := d.Exec(t.Context(), query)
	require.NoError(t, err)
}

func words(t *testing.T, q db.Querier) []string {
	t.Helper()
	all, err := db.Column[string](q, `SELECT word FROM words ORDER BY word`)
	require.NoError(t, err)
	return all
}

const add = `INSERT INTO words (word) VALUES ($1)`

func TestATransactionIsAllOrNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		exec(t, d, `CREATE TABLE words (word TEXT PRIMARY KEY)`)
		var heard []string
		defer d.Subscribe("topic", func(payload string) { heard = append(heard, payload) })()
		write := func(word string, then func(*db.Tx) error) error {
			return d.Write(t.Context(), func(tx *db.Tx) error {
				tx.Queue(add, word)
				tx.Signal("topic", word)
				tx.Signal("topic", word)
				assert.Contains(t, words(t, tx), word, "a read sees what was queued")
				return then(tx)
			})
		}
		refusal := errors.New("refused")
		require.NoError(t, write("kept", func(*db.Tx) error { return nil }))
		assert.ErrorIs(t, write("refused", func(*db.Tx) error { return refusal }), refusal)
		assert.Error(t, write("queued", func(tx *db.Tx) error { tx.Queue(add, "kept"); return nil }))
		assert.Error(t, write("ignored", func(tx *db.Tx) error { _, _ = tx.Exec(add, "kept"); return nil }))
		assert.Panics(t, func() { _ = write("panicked", func(*db.Tx) error { panic("bug") }) })
		require.NoError(t, write("later", func(*db.Tx) error { return nil }))
		assert.Equal(t, []string{"kept", "later"}, words(t, d.With(t.Context())))
		assert.Equal(t, []string{"kept", "later"}, heard)
	})
}

func TestReadIsOneSnapshotAndCannotWrite(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		exec(t, d, `CREATE TABLE words (word TEXT PRIMARY KEY)`)
		assert.Error(t, d.Read(t.Context(), func(tx *db.Tx) error {
			assert.ErrorIs(t, tx.QueryRow(`SELECT word FROM words`).Scan(new(string)), db.ErrNoRows)
			exec(t, d, `INSERT INTO words (word) VALUES ('meanwhile')`)
			assert.Empty(t, words(t, tx))
			_, err := tx.Exec(add, "written")
			return err
		}))
		found, err := db.Column[string](d.With(t.Context()), `SELECT word FROM words WHERE word`+d.In("$1"),
			db.List([]string{"meanwhile", "written", `"']`}))
		require.NoError(t, err)
		assert.Equal(t, []string{"meanwhile"}, found)
	})
}

func TestCommitsWaitForTheDisk(t *testing.T) {
	dbtest.EachConfig(t, func(t *testing.T, cfg db.Config) {
		query, want := `SELECT CAST(synchronous AS TEXT) FROM pragma_synchronous`, "2"
		if cfg.URL != "" {
			query, want = `SHOW synchronous_commit`, "on"
			t.Setenv("PGOPTIONS", "-c synchronous_commit=off")
		}
		var got string
		require.NoError(t, dbtest.Open(t, cfg).Write(t.Context(), func(tx *db.Tx) error { return tx.QueryRow(query).Scan(&got) }))
		assert.Equal(t, want, got)
	})
}

func TestOpeningTogetherMigratesOnceAndANewerSchemaIsRefused(t *testing.T) {
	dbtest.EachConfig(t, func(t *testing.T, cfg db.Config) {
		var opening sync.WaitGroup
		for range 4 {
			opening.Go(func() {
				if d, err := db.Open(t.Context(), cfg); assert.NoError(t, err) {
					assert.NoError(t, d.Close())
				}
			})
		}
		opening.Wait()
		d := dbtest.Open(t, cfg)
		var repeated int
		require.NoError(t, d.QueryRow(t.Context(),
			`SELECT COUNT(*) - COUNT(DISTINCT version_id) FROM goose_db_version WHERE version_id > 0`).Scan(&repeated))
		assert.Zero(t, repeated)

		exec(t, d, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`)
		_, err := db.Open(t.Context(), cfg)
		assert.ErrorContains(t, err, "newer Hagaki")
	})
}

func TestTheDataFolderMayHaveAnyName(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "写真 100% ?a=b#c")
	dbtest.Open(t, db.Config{Dir: dir})
	info, err := os.Stat(filepath.Join(dir, db.File))
	require.NoError(t, err)
	assert.NotZero(t, info.Size())
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
}

func TestAFailedConnectionNamesTheRemedyAndNotThePassword(t *testing.T) {
	for _, url := range []string{
		"postgres://me:hunter2@" + testenv.FreeAddress(t) + "/db", "postgres://me:hunter2@127.0.0.1:port/db", "mysql://me:hunter2@127.0.0.1/db",
	} {
		_, err := db.Open(t.Context(), db.Config{URL: url})
		require.ErrorContains(t, err, "--database")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestHintsCrossNodesInOrderAndALostListenerResyncs(t *testing.T) {
	cfg := db.Config{URL: testenv.Postgres(t)}
	from, to := dbtest.Open(t, cfg), dbtest.Open(t, cfg)
	heard := make(chan string, 10)
	defer to.Subscribe("topic", func(payload string) { heard <- payload })()
	defer to.OnResync(func() { heard <- "resync" })()
	expect := func(want string) {
		t.Helper()
		select {
		case got := <-heard:
			require.Equal(t, want, got)
		case <-time.After(time.Minute):
			t.Fatalf("never heard %.20q", want)
		}
	}
	payloads := []string{"a\n\"語\"", strings.Repeat("b", db.MaxPayload-2), strings.Repeat("c", db.MaxPayload-2), ""}
	to.PublishOthers("topic", "its own")
	for _, payload := range payloads {
		from.Publish("topic", payload)
	}
	for _, payload := range payloads {
		expect(payload)
	}

	exec(t, from, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND query = 'LISTEN hagaki'`)
	expect("resync")
	from.Publish("topic", "back")
	expect("back")
}

func TestAPoolerInTransactionModeIsNamed(t *testing.T) {
	t.Parallel()
	direct := testenv.Postgres(t)
	_, err := db.Open(t.Context(), db.Config{URL: testenv.StartPgBouncer(t, direct, "transaction")})
	assert.ErrorContains(t, err, "pooler in transaction mode")
	assert.NoError(t, dbtest.Open(t, db.Config{URL: testenv.StartPgBouncer(t, direct, "session")}).Ping(t.Context()))
}

func TestSQLiteHasOneServerAndAnyNumberOfTools(t *testing.T) {
	dir := t.TempDir()
	first := dbtest.Open(t, db.Config{Dir: dir, Server: "127.0.0.1:1"})
	_, err := db.Open(t.Context(), db.Config{Dir: dir, Server: "127.0.0.1:2"})
	assert.ErrorContains(t, err, fmt.Sprintf("process %d ", os.Getpid()))
	assert.ErrorContains(t, err, "listening on 127.0.0.1:1")
	dbtest.Open(t, db.Config{Dir: dir})
	require.NoError(t, first.Close())
	dbtest.Open(t, db.Config{Dir: dir, Server: "127.0.0.1:2"})
}

func TestAServersFileHasRoomForItsLogBeforeTheCheckpoint(t *testing.T) {
	dir := t.TempDir()
	d := dbtest.Open(t, db.Config{Dir: dir, Server: "127.0.0.1:1"})
	exec(t, d, `CREATE TABLE words (word TEXT)`)
	long := strings.Repeat("a", 4<<20)
	_, err := d.Exec(t.Context(), add, long)
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		exec(t, d, `DELETE FROM words WHERE word = ''`) // Upkeep follows a write.
		info, err := os.Stat(filepath.Join(dir, db.File))
		return err == nil && info.Size() > int64(len(long))
	}, time.Minute, 10*time.Millisecond)
	file, err := os.ReadFile(filepath.Join(dir, db.File))
	require.NoError(t, err)
	assert.NotContains(t, string(file), long[:100], "no checkpoint has run")

	require.NoError(t, d.Scrub(t.Context()))
	var verdict string
	require.NoError(t, d.QueryRow(t.Context(), `PRAGMA integrity_check`).Scan(&verdict))
	assert.Equal(t, "ok", verdict)
	assert.Equal(t, []string{long}, words(t, d.With(t.Context())))
}
