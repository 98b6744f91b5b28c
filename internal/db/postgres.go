package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 5 * time.Second
	poolSize       = 12
)

// sessionSettings keep an ack durable on a server that is set to commit
// lazily, and free the row locks of a node that froze mid-transaction. Plans
// are cached, so one made while a table was small must not scan it whole; the
// high cost that this puts on a needed scan must not start the JIT.
const sessionSettings = `
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
	SET idle_in_transaction_session_timeout = '20s';
	SET enable_seqscan = off;
	SET jit = off`

type postgres struct{ pool *pgxpool.Pool }

type postgresConn struct{ *pgxpool.Conn }

func openPostgres(ctx context.Context, url string) (*postgres, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("--database is not a PostgreSQL URL: %w", err)
	}
	if cfg.ConnConfig.ConnectTimeout == 0 {
		cfg.ConnConfig.ConnectTimeout = connectTimeout
	}
	if !strings.Contains(url, "pool_max_conns") {
		cfg.MaxConns = poolSize
	}
	cfg.AfterConnect = func(ctx context.Context, c *pgx.Conn) error {
		_, err := c.Exec(ctx, sessionSettings)
		return err
	}
	if err := checkSessions(ctx, cfg.ConnConfig); err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), cfg)
	if err != nil {
		return nil, err
	}
	if err := migratePostgres(ctx, pool); err != nil {
		pool.Close()
		return nil, err
	}
	return &postgres{pool}, nil
}

// checkSessions sends a notification from one connection to another. A pooler
// that lends connections by the transaction drops it, and would as silently lose
// sessionSettings and the migration's lock.
func checkSessions(ctx context.Context, cfg *pgx.ConnConfig) error {
	channel := "hagaki_" + NewID()
	var listener *pgx.Conn
	for _, command := range []string{"LISTEN ", "NOTIFY "} {
		c, err := pgx.ConnectConfig(ctx, cfg)
		if err != nil {
			return fmt.Errorf("cannot reach PostgreSQL: %w; check that it is running and that --database names it", err)
		}
		defer c.Close(ctx)
		if _, err := c.Exec(ctx, command+channel); err != nil {
			return fmt.Errorf("PostgreSQL refused %s(%w); point --database at the primary itself, or at a pooler in session mode", command, err)
		}
		listener = cmp.Or(listener, c)
	}
	wait, cancel := context.WithTimeout(ctx, cfg.ConnectTimeout)
	defer cancel()
	if _, err := listener.WaitForNotification(wait); err != nil {
		return cmp.Or(ctx.Err(), errPooler)
	}
	return nil
}

var errPooler = errors.New("LISTEN hears nothing through --database, which seems to be a pooler in transaction mode, such as PgBouncer; " +
	"connect to PostgreSQL directly, or set the pooler to session mode")

func (p *postgres) acquire(ctx context.Context, _ bool) (conn, error) {
	c, err := p.pool.Acquire(ctx)
	return postgresConn{c}, err
}

func (p *postgres) begin(write bool) []statement {
	if write {
		return []statement{{query: "BEGIN ISOLATION LEVEL READ COMMITTED"}}
	}
	return []statement{
		{query: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"},
		// A snapshot locks no row, and a backup holds one for long.
		{query: "SET LOCAL idle_in_transaction_session_timeout = 0"},
	}
}

func (p *postgres) close() error {
	p.pool.Close()
	return nil
}

func (c postgresConn) run(ctx context.Context, statements []statement) (err error) {
	statements = gathered(statements)
	var batch pgx.Batch
	for _, s := range statements {
		batch.Queue(s.query, s.args...)
	}
	results := c.SendBatch(ctx, &batch)
	defer func() {
		if closing := results.Close(); err == nil {
			err = closing
		}
	}()
	for _, s := range statements {
		if err := readResult(results, s); err != nil {
			return failed(s, err)
		}
	}
	return nil
}

func readResult(results pgx.BatchResults, s statement) error {
	if s.each == nil {
		tag, err := results.Exec()
		if s.count != nil {
			*s.count = tag.RowsAffected()
		}
		if err == nil && s.query == "COMMIT" && tag.String() != "COMMIT" {
			return errors.New("the transaction was rolled back")
		}
		return err
	}
	rows, err := results.Query()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := s.each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// rollback may fail: the pool closes a connection that is still in a transaction.
func (c postgresConn) rollback() {
	if c.Conn.Conn().PgConn().TxStatus() == 'I' {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	_, _ = c.Exec(ctx, "ROLLBACK")
}

func (c postgresConn) release() { c.Release() }
