package db_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/dbtest"
)

func TestBulkStatementsDoWhatTheyWouldOneByOne(t *testing.T) {
	const (
		insert = `INSERT INTO words (word, uses, rare, note, since) VALUES ($1, $2, $3, $4, $5)`
		update = `UPDATE words SET uses = uses + $2 WHERE word = $1`
		find   = `SELECT word, uses, rare, COALESCE(note, 'none'), since IS NULL FROM words WHERE word = $1`
		odd    = `{"a", NULL} \ $1 語`
	)
	type word struct {
		uses    int64
		rare    bool
		note    string
		undated bool
	}
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		exec(t, d, `CREATE TABLE words (word TEXT PRIMARY KEY, uses BIGINT NOT NULL, rare BOOLEAN NOT NULL, note TEXT, since BIGINT)`)
		found := map[string]word{}
		keep := func(row db.Row) error {
			var text string
			var w word
			err := row.Scan(&text, &w.uses, &w.rare, &w.note, &w.undated)
			found[text] = w
			return err
		}
		require.NoError(t, d.Write(t.Context(), func(tx *db.Tx) error {
			tx.QueueBulk(insert, []any{"NULL", int64(1), true, nil, nil}, nil)
			tx.QueueBulk(insert, []any{odd, int64(1 << 40), false, "", nil}, nil)
			// No repeat may move past this.
			tx.Queue(`UPDATE words SET uses = uses * 2`)
			tx.QueueBulk(insert, []any{"late", int64(1), false, odd, int64(7)}, nil)
			tx.QueueBulk(update, []any{"NULL", int64(10)}, nil)
			tx.QueueBulk(insert, []any{"last", int64(1), false, nil, nil}, nil)
			tx.QueueBulk(update, []any{odd, int64(20)}, nil)
			require.NoError(t, tx.Flush())
			for _, text := range []string{"NULL", odd, "late", "last", "absent"} {
				tx.QueueBulk(find, []any{text}, keep)
			}
			return nil
		}))
		assert.Equal(t, map[string]word{
			"NULL": {12, true, "none", true}, odd: {2<<40 + 20, false, "", true},
			"late": {1, false, odd, false}, "last": {1, false, "none", true},
		}, found)
	})
}
