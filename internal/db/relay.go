package db

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// notifyLimit is a little under the 8,000 bytes that NOTIFY takes.
	notifyLimit = 7900
	relayQueue  = 8192
	// listenCheck is how long LISTEN may be silent before it is pinged.
	listenCheck = 10 * time.Second
	listenRetry = 250 * time.Millisecond
)

// relay carries hints between nodes with LISTEN and NOTIFY. It notifies after
// the commit and not within it, because NOTIFY makes commits take turns.
type relay struct {
	pool    *pgxpool.Pool
	local   *signals
	log     *slog.Logger
	node    string
	outbox  chan hint
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func startRelay(ctx context.Context, pool *pgxpool.Pool, local *signals, log *slog.Logger) (*relay, error) {
	r := &relay{pool: pool, local: local, log: log, node: NewID(), outbox: make(chan hint, relayQueue)}
	listener, err := r.listen(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot LISTEN on PostgreSQL: %w", err)
	}
	ctx, r.cancel = context.WithCancel(context.WithoutCancel(ctx))
	r.running.Go(func() { r.receive(ctx, listener) })
	r.running.Go(func() { r.transmit(ctx) })
	return r, nil
}

func (r *relay) close() {
	r.cancel()
	r.running.Wait()
}

func (r *relay) send(h hint) {
	select {
	case r.outbox <- h:
	default: // The other nodes' polls make up for it.
	}
}

func (r *relay) transmit(ctx context.Context) {
	for {
		select {
		case first := <-r.outbox:
			r.notify(r.drain(first))
		case <-ctx.Done():
			r.notify(r.drain())
			return
		}
	}
}

func (r *relay) drain(hints ...hint) []hint {
	for range len(r.outbox) {
		hints = append(hints, <-r.outbox)
	}
	return hints
}

// notify packs hints into as few notifications as hold them. Each is the
// node's ID followed by a stream of JSON objects.
func (r *relay) notify(hints []hint) {
	if len(hints) == 0 {
		return
	}
	packets := []string{r.node}
	for _, h := range hints {
		encoded, _ := json.Marshal(h) // Two strings always encode.
		switch last := &packets[len(packets)-1]; {
		case len(r.node)+len(encoded) > notifyLimit:
			r.log.Error("a hint is too long to cross nodes", "topic", h.Topic)
		case len(*last)+len(encoded) > notifyLimit:
			packets = append(packets, r.node+string(encoded))
		default:
			*last += string(encoded)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	if _, err := r.pool.Exec(ctx, "SELECT pg_notify('hagaki', p) FROM unnest($1::text[]) p", packets); err != nil {
		r.log.Warn("other nodes were not told of a change", "error", err)
	}
}

func (r *relay) listen(ctx context.Context) (*pgx.Conn, error) {
	c, err := pgx.ConnectConfig(ctx, r.pool.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	if _, err := c.Exec(ctx, "LISTEN hagaki"); err != nil {
		_ = c.Close(ctx)
		return nil, err
	}
	return c, nil
}

func (r *relay) receive(ctx context.Context, c *pgx.Conn) {
	for {
		err := r.hear(ctx, c)
		_ = c.Close(ctx)
		if ctx.Err() == nil {
			r.log.Warn("lost the connection that hears other nodes; polling until it is back", "error", err)
		}
		for err != nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(listenRetry):
			}
			c, err = r.listen(ctx)
		}
		r.local.deliver(hint{Topic: resyncTopic})
	}
}

// hear delivers other nodes' hints until the connection fails or ctx ends.
func (r *relay) hear(ctx context.Context, c *pgx.Conn) error {
	for {
		wait, cancel := context.WithTimeout(ctx, listenCheck)
		n, err := c.WaitForNotification(wait)
		cancel()
		if pgconn.Timeout(err) && ctx.Err() == nil {
			wait, cancel = context.WithTimeout(ctx, connectTimeout)
			err = c.Ping(wait)
			cancel()
		}
		if err != nil {
			return err
		}
		if n == nil || len(n.Payload) < len(r.node) || strings.HasPrefix(n.Payload, r.node) {
			continue
		}
		var h hint
		for hints := json.NewDecoder(strings.NewReader(n.Payload[len(r.node):])); hints.Decode(&h) == nil; {
			r.local.deliver(h)
		}
	}
}
