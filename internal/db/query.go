package db

import (
	"context"
	"encoding/json"
)

// Row is one row of a result.
type Row interface {
	Scan(dest ...any) error
}

// Querier reads: it is a *Tx, or DB.With for reads outside a transaction.
type Querier interface {
	// QueryRow runs the query when Scan is called.
	QueryRow(query string, args ...any) Row
	// Each calls each for every row. It must not query from inside each.
	Each(query string, args []any, each func(Row) error) error
}

// All returns every row of a query. Fields says where a row's columns go.
func All[T any](q Querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	all := []T{}
	err := q.Each(query, args, func(row Row) error {
		all = append(all, *new(T))
		return row.Scan(fields(&all[len(all)-1])...)
	})
	return all, err
}

// Column returns every value of a query that has one column.
func Column[T any](q Querier, query string, args ...any) ([]T, error) {
	return All(q, func(v *T) []any { return []any{v} }, query, args...)
}

// In returns the test that a TEXT value is in the List at placeholder, as in
// "WHERE id" + d.In("$1").
func (d *DB) In(placeholder string) string {
	if d.Postgres() {
		return " = ANY(ARRAY(SELECT json_array_elements_text(CAST(" + placeholder + " AS TEXT)::json)))"
	}
	return " IN (SELECT value FROM json_each(" + placeholder + "))"
}

// In is DB.In.
func (tx *Tx) In(placeholder string) string { return tx.db.In(placeholder) }

// List makes one argument of values, for In.
func List(values []string) string {
	list, _ := json.Marshal(append([]string{}, values...)) // Strings always encode.
	return string(list)
}

// Reader reads outside any transaction.
type Reader struct {
	db  *DB
	ctx context.Context
}

// With returns a Querier whose every read sees the latest commit. Inside a
// transaction use the Tx instead: waiting for a second connection can deadlock.
func (d *DB) With(ctx context.Context) Reader { return Reader{d, ctx} }

// QueryRow is With(ctx).QueryRow.
func (d *DB) QueryRow(ctx context.Context, query string, args ...any) Row {
	return d.With(ctx).QueryRow(query, args...)
}

// Exec runs one write in a transaction of its own, and counts the rows changed.
func (d *DB) Exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	err = d.Write(ctx, func(tx *Tx) error {
		tx.queued = append(tx.queued, statement{query: query, args: args, count: &changed})
		return nil
	})
	return changed, err
}

// QueryRow implements Querier.
func (r Reader) QueryRow(query string, args ...any) Row { return firstRow{r, query, args} }

// Each implements Querier.
func (r Reader) Each(query string, args []any, each func(Row) error) error {
	return r.run(statement{query: query, args: args, each: each})
}

func (r Reader) run(s statement) error {
	c, err := r.db.engine.acquire(r.ctx, false)
	if err != nil {
		return err
	}
	defer c.release()
	return c.run(r.ctx, []statement{s})
}

type firstRow struct {
	from  Querier
	query string
	args  []any
}

func (f firstRow) Scan(dest ...any) error {
	found := false
	err := f.from.Each(f.query, f.args, func(row Row) error {
		if found {
			return nil
		}
		found = true
		return row.Scan(dest...)
	})
	if err == nil && !found {
		return ErrNoRows
	}
	return err
}
