package backup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/chat/search"
	"github.com/hagaki/hagaki/hooks"
	"github.com/hagaki/hagaki/internal/certs"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/door"
	"github.com/hagaki/hagaki/internal/lastbackup"
	"github.com/hagaki/hagaki/media"
	"github.com/hagaki/hagaki/notify"
)

const copyBatch = 500

// tables lists every table, each after those that it refers to. A test fails
// when a migration adds one that is not here.
var tables = slices.Concat(auth.Tables(), media.Tables(), notify.Tables(), chat.Tables(), search.Tables(), lastbackup.Tables(), door.Tables(), certs.Tables(), hooks.Tables())

// copyTables inserts what a backup holds of one database into another of the
// same schema. Lite is whichever of them is the backup's, and so surely SQLite.
func copyTables(from, to, lite *db.Tx) error {
	for _, table := range tables {
		if table.Kept == db.NoRow {
			continue
		}
		if err := copyTable(from, to, lite, table.Name, table.Kept); err != nil {
			return fmt.Errorf("copying %s: %w", table.Name, err)
		}
	}
	return nil
}

type column struct{ name, kind string }

func columnsOf(lite *db.Tx, table string) ([]column, error) {
	return db.All(lite, func(c *column) []any { return []any{&c.name, &c.kind} }, `SELECT name, type FROM pragma_table_info($1)`, table)
}

func namesOf(columns []column) string {
	var names []string
	for _, c := range columns {
		names = append(names, `"`+c.name+`"`)
	}
	return strings.Join(names, ", ")
}

func insertInto(table string, columns []column) string {
	var places []string
	for i := range columns {
		places = append(places, fmt.Sprint("$", i+1))
	}
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", table, namesOf(columns), strings.Join(places, ", "))
}

func copyTable(from, to, lite *db.Tx, table, rows string) error {
	columns, err := columnsOf(lite, table)
	if err != nil {
		return err
	}
	insert := insertInto(table, columns)
	copied := 0
	err = from.Each(fmt.Sprintf("SELECT %s FROM %s WHERE %s", namesOf(columns), table, rows), nil, func(row db.Row) error {
		values, into := make([]any, len(columns)), make([]any, len(columns))
		for i := range values {
			into[i] = &values[i]
		}
		if err := row.Scan(into...); err != nil {
			return err
		}
		for i, value := range values {
			switch value := value.(type) {
			case int64:
				if columns[i].kind == "BOOLEAN" {
					values[i] = value != 0 // SQLite keeps it as a number, which PostgreSQL refuses.
				}
			case []byte:
				values[i] = append([]byte{}, value...) // Empty, it may be nil, which would be NULL.
			}
		}
		to.Queue(insert, values...)
		if copied++; copied%copyBatch == 0 {
			return to.Flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return to.Flush()
}
