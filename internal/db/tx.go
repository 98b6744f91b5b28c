package db

import (
	"context"
	"fmt"
	"slices"
)

// Tx is a transaction. A statement that fails spoils it on both databases:
// every later one fails too, and nothing commits. So expect a conflict with
// ON CONFLICT, not by looking at the error.
type Tx struct {
	db     *DB
	ctx    context.Context
	conn   conn
	queued []statement
	err    error
	hints  []hint
	local  []hint
	after  []func()
}

// Write runs work in a transaction and, unless it fails, commits to disk.
// After an error from the commit itself the outcome is unknown.
//
// SQLite has one writer at a time. PostgreSQL reads committed rows, so lock
// what a decision rests on with ForUpdate.
func (d *DB) Write(ctx context.Context, work func(*Tx) error) error {
	tx, err := d.transact(ctx, true, work)
	if err != nil {
		return err
	}
	for _, f := range tx.after {
		f()
	}
	for _, h := range tx.hints {
		d.Publish(h.Topic, h.Payload)
	}
	for _, h := range tx.local {
		d.deliver(h)
	}
	return nil
}

// Read runs work on one snapshot.
func (d *DB) Read(ctx context.Context, work func(*Tx) error) error {
	_, err := d.transact(ctx, false, work)
	return err
}

func (d *DB) transact(ctx context.Context, write bool, work func(*Tx) error) (*Tx, error) {
	c, err := d.engine.acquire(ctx, write)
	if err != nil {
		return nil, err
	}
	committed := false
	defer func() {
		if !committed {
			c.rollback()
		}
		c.release()
	}()
	tx := &Tx{db: d, ctx: ctx, conn: c, queued: d.engine.begin(write)}
	if err := work(tx); err != nil {
		return nil, err
	}
	tx.Queue("COMMIT")
	if err := tx.Flush(); err != nil {
		return nil, err
	}
	committed = true
	return tx, nil
}

// Queue adds a statement that runs, in order, with the next one whose result
// is needed, or with the commit: on PostgreSQL, all in one round trip.
func (tx *Tx) Queue(query string, args ...any) {
	tx.QueueEach(query, args, nil)
}

// QueueEach queues a query whose rows go to each when it runs.
func (tx *Tx) QueueEach(query string, args []any, each func(Row) error) {
	tx.queued = append(tx.queued, statement{query: query, args: args, each: each})
}

// Flush runs what is queued.
func (tx *Tx) Flush() error {
	if tx.err == nil && len(tx.queued) > 0 {
		tx.err = tx.conn.run(tx.ctx, tx.queued)
	}
	tx.queued = tx.queued[:0]
	return tx.err
}

// Exec runs a statement now, and counts the rows changed.
func (tx *Tx) Exec(query string, args ...any) (changed int64, err error) {
	tx.queued = append(tx.queued, statement{query: query, args: args, count: &changed})
	err = tx.Flush()
	return changed, err
}

// QueryRow implements Querier.
func (tx *Tx) QueryRow(query string, args ...any) Row { return firstRow{tx, query, args} }

// Each implements Querier.
func (tx *Tx) Each(query string, args []any, each func(Row) error) error {
	tx.QueueEach(query, args, each)
	return tx.Flush()
}

// Postgres reports whether the transaction is on PostgreSQL.
func (tx *Tx) Postgres() bool { return tx.db.Postgres() }

// ForUpdate returns the suffix that makes a SELECT lock its rows.
func (tx *Tx) ForUpdate() string {
	if tx.Postgres() {
		return " FOR NO KEY UPDATE"
	}
	return ""
}

// SkipLocked is ForUpdate that passes over rows which another node holds.
func (tx *Tx) SkipLocked() string {
	if tx.Postgres() {
		return " FOR UPDATE SKIP LOCKED"
	}
	return ""
}

// Signal publishes a hint after the commit, once however often it is repeated.
func (tx *Tx) Signal(topic, payload string) { tx.hints = with(tx.hints, hint{topic, payload}) }

// SignalHere is Signal for this node alone.
func (tx *Tx) SignalHere(topic, payload string) { tx.local = with(tx.local, hint{topic, payload}) }

func with(hints []hint, h hint) []hint {
	if slices.Contains(hints, h) {
		return hints
	}
	return append(hints, h)
}

// AfterCommit runs f on this node once the commit has succeeded.
func (tx *Tx) AfterCommit(f func()) { tx.after = append(tx.after, f) }

func failed(s statement, err error) error {
	return fmt.Errorf("%.40q: %w", s.query, err)
}
