package db

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// QueueBulk is QueueEach for a statement that is repeated with other arguments.
// SQLite runs every one. To PostgreSQL a statement costs far more than a row, so
// there the repeats with nothing but bulk statements between them run as one.
//
// So their order must not matter, no two may change one row, and all must have
// the same each. The query is a SELECT, an INSERT of one list of VALUES, or an
// UPDATE with one WHERE. Its arguments are strings, int64s, bools or nil.
func (tx *Tx) QueueBulk(query string, args []any, each func(Row) error) {
	tx.queued = append(tx.queued, statement{query: query, args: args, each: each, bulk: true})
}

// gathered returns statements with the repeats among the bulk ones joined.
func gathered(statements []statement) (joined []statement) {
	var groups [][]statement
	run := 0 // The groups from here on may still grow.
	for _, s := range statements {
		at := slices.IndexFunc(groups[run:], func(group []statement) bool { return s.bulk && group[0].query == s.query })
		if at >= 0 {
			groups[run+at] = append(groups[run+at], s)
		} else if groups = append(groups, []statement{s}); !s.bulk {
			run = len(groups)
		}
	}
	for _, group := range groups {
		joined = append(joined, overArrays(group))
	}
	return joined
}

var placeholder = regexp.MustCompile(`\$\d+`)

// overArrays makes one statement of repeats. Each argument becomes an array, and
// $1 becomes the column "$1" of the rows that the arrays make side by side.
func overArrays(repeats []statement) statement {
	first := repeats[0]
	if len(repeats) == 1 {
		return first
	}
	all := statement{each: first.each}
	var arrays, names []string
	columns := map[string]string{}
	for i := range first.args {
		name, values, kind := "$"+strconv.Itoa(i+1), make([]any, len(repeats)), ""
		for row, s := range repeats {
			if values[row] = s.args[i]; kind == "" {
				kind = typeName(s.args[i])
			}
		}
		if columns[name] = "NULL"; kind != "" {
			columns[name], all.args = strconv.Quote(name), append(all.args, values)
			arrays, names = append(arrays, fmt.Sprintf("$%d::%s[]", len(all.args), kind)), append(names, columns[name])
		}
	}
	from := " FROM unnest(" + strings.Join(arrays, ", ") + ") AS args (" + strings.Join(names, ", ") + ")"
	query := placeholder.ReplaceAllStringFunc(first.query, func(name string) string { return columns[name] })
	switch verb, _, _ := strings.Cut(query, " "); verb {
	case "INSERT":
		all.query = strings.Replace(strings.TrimSuffix(query, ")"), "VALUES (", "SELECT ", 1) + from
	case "UPDATE":
		all.query = strings.Replace(query, " WHERE ", from+" WHERE ", 1)
	default:
		all.query = "SELECT found.*" + from + ", LATERAL (" + query + ") AS found"
	}
	return all
}

func typeName(value any) string {
	switch value.(type) {
	case nil:
		return ""
	case int64:
		return "BIGINT"
	case bool:
		return "BOOLEAN"
	}
	return "TEXT"
}
