package backup

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/dbtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEveryTableIsAccountedFor(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		listed := []string{"goose_db_version"} // each database keeps its own
		for _, table := range tables {
			listed = append(listed, table.Name)
		}
		query := `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`
		if !d.Postgres() {
			query = `SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%'`
		}
		present, err := db.Column[string](d.With(t.Context()), query)
		require.NoError(t, err)
		assert.ElementsMatch(t, listed, present, "say in its package's Tables which rows of a new table a backup holds")
	})
}

func rowsFor(table string) int {
	if table == "events" {
		return copyBatch + 1
	}
	return 6
}

// fill gives every table that is backed up rows in which the columns differ,
// unless a condition or a reference needs them to agree.
func fill(tx *db.Tx) error {
	for _, table := range tables {
		if table.Kept == db.NoRow {
			continue
		}
		columns, err := columnsOf(tx, table.Name)
		if err != nil {
			return err
		}
		references, err := db.Column[string](tx, `SELECT "from" FROM pragma_foreign_key_list($1)`, table.Name)
		if err != nil {
			return err
		}
		for row := range rowsFor(table.Name) {
			var values []any
			for i, c := range columns {
				switch {
				case c.name == "state":
					values = append(values, "claimed")
				case c.name == "lane" || c.name == "pair" && row%2 == 0:
					values = append(values, nil)
				case slices.Contains([]string{"id", "actor_id", "ref"}, c.name) || slices.Contains(references, c.name):
					values = append(values, fmt.Sprint(row))
				default:
					values = append(values, map[string]any{
						"TEXT": fmt.Sprint("改札 ' \" \\ \n", row, i), "BIGINT": int64(1<<62 + row*100 + i),
						"BOOLEAN": (row+i)%2 == 0, "BYTEA": []byte{0, 0xFF, byte(row), byte(i)}[:row%5],
					}[c.kind])
				}
			}
			tx.Queue(insertInto(table.Name, columns), values...)
		}
	}
	return nil
}

func dump(t *testing.T, d *db.DB, table string) (rows []string) {
	require.NoError(t, d.Read(t.Context(), func(tx *db.Tx) error {
		columns, err := columnsOf(tx, table)
		if err != nil {
			return err
		}
		var quoted []string
		for _, c := range columns {
			quoted = append(quoted, `quote("`+c.name+`")`)
		}
		rows, err = db.Column[string](tx, "SELECT "+strings.Join(quoted, " || ',' || ")+" FROM "+table+" ORDER BY 1")
		return err
	}))
	return rows
}

func TestEveryValueSurvivesTheWayThereAndBack(t *testing.T) {
	source := dbtest.Open(t, db.Config{Dir: t.TempDir()})
	require.NoError(t, source.Write(t.Context(), fill))
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		require.NoError(t, source.Read(t.Context(), func(from *db.Tx) error {
			return d.Write(t.Context(), func(to *db.Tx) error { return copyTables(from, to, from) })
		}))
		dir := t.TempDir()
		_, _, err := (&store{db: d}).snapshot(t.Context(), dir)
		require.NoError(t, err)
		back := dbtest.Open(t, db.Config{Dir: dir})
		for _, table := range tables {
			if table.Kept != db.NoRow {
				want := dump(t, source, table.Name)
				require.Len(t, want, rowsFor(table.Name))
				require.Equal(t, want, dump(t, back, table.Name), table.Name)
			}
		}
	})
}
