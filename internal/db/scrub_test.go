package db

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// soiledDB has rows that were inserted out of order, which makes SQLite move
// their neighbours between pages and leave copies.
func soiledDB(t *testing.T) (*DB, folder) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	d, err := Open(t.Context(), Config{Dir: dir})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	require.NoError(t, d.Write(t.Context(), func(tx *Tx) error {
		tx.Queue(`CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT)`)
		for _, id := range random.Perm(3000) {
			tx.Queue(`INSERT INTO notes VALUES ($1, $2)`, id, strings.Repeat("word ", 1+random.IntN(150)))
		}
		return nil
	}))
	require.NotZero(t, soiledPages(t, d))
	return d, folder(dir)
}

func soiledPages(t *testing.T, d *DB) (count int) {
	pages, err := Column[[]byte](d.With(t.Context()), `SELECT data FROM sqlite_dbpage`)
	require.NoError(t, err)
	for _, page := range pages {
		if isSoiled(page) {
			count++
		}
	}
	var verdict string
	require.NoError(t, d.QueryRow(t.Context(), `PRAGMA integrity_check`).Scan(&verdict))
	require.Equal(t, "ok", verdict)
	return count
}

func TestAScrubWipesWhatTheLogNamesAndEmptiesIt(t *testing.T) {
	d, dir := soiledDB(t)
	require.NoError(t, d.Read(t.Context(), func(tx *Tx) error {
		require.NoError(t, tx.QueryRow(`SELECT COUNT(*) FROM notes`).Scan(new(int)))
		assert.ErrorIs(t, d.Scrub(t.Context()), errLogInUse)
		return nil
	}))
	require.NoError(t, d.Scrub(t.Context()))
	assert.Zero(t, soiledPages(t, d))
	assert.Zero(t, dir.size(logFile))
}

func TestACheckpointLeavesNoSoiledPageInTheFile(t *testing.T) {
	d, dir := soiledDB(t)
	grow := func(table string, size int64) {
		require.NoError(t, d.Write(t.Context(), func(tx *Tx) error {
			tx.conn.(*sqliteWriter).looked = time.Time{}
			tx.Queue(`CREATE TABLE `+table+` AS SELECT zeroblob($1)`, size)
			return nil
		}))
	}
	const some, many = 4 << 20, checkpointFrames * 4096
	grow("first", some)
	assert.Less(t, dir.size(File), int64(some), "no checkpoint yet")
	assert.Greater(t, dir.size(reserveFile), int64(reserveSize+some), "the reserve has what the checkpoint will need")
	grow("second", many)
	require.NoError(t, d.withWriter(t.Context(), func(w *sqliteWriter) error {
		<-w.copying
		return nil
	}))
	assert.Greater(t, dir.size(File), int64(many))
	assert.EqualValues(t, reserveSize, dir.size(reserveFile))
	assert.Zero(t, soiledPages(t, d))
}

func TestOnlyASweepReadsTheWholeFile(t *testing.T) {
	d, _ := soiledDB(t)
	require.NoError(t, d.withWriter(t.Context(), func(w *sqliteWriter) error {
		clear(w.log.soiled) // As in a process that has ended.
		_, err := w.checkpoint("TRUNCATE")
		return err
	}))
	require.NoError(t, d.Scrub(t.Context()))
	assert.NotZero(t, soiledPages(t, d))
	require.NoError(t, d.sweep(t.Context()))
	assert.Zero(t, soiledPages(t, d))
}

func TestPagesSoiledDuringACheckpointAreWipedLater(t *testing.T) {
	d, _ := soiledDB(t)
	require.NoError(t, d.Scrub(t.Context()))
	copied := make(chan struct{})
	require.NoError(t, d.Write(t.Context(), func(tx *Tx) error {
		w := tx.conn.(*sqliteWriter)
		w.copying, w.looked = copied, time.Now().Add(time.Hour)
		tx.Queue(`UPDATE notes SET text = text || text WHERE id % 3 = 0`)
		return nil
	}))
	_, err := d.engine.(*sqlite).pool.ExecContext(t.Context(), `PRAGMA wal_checkpoint(TRUNCATE)`)
	require.NoError(t, err)
	close(copied)
	require.NotZero(t, soiledPages(t, d))
	require.NoError(t, d.Scrub(t.Context()))
	assert.Zero(t, soiledPages(t, d))
}
