package chat

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/memory"
)

const (
	maxQueued = 8192
	// maxQueuedBytes bounds the text that waits, since one command can have much.
	maxQueuedBytes = 16 << 20
	maxBatch       = 256
)

// writer commits commands in the order submitted. It takes whatever is waiting
// into one transaction, so that one sync to disk serves them all.
type writer struct {
	chat *Service

	mu      sync.RWMutex
	stopped bool
	queue   chan *write
	// text is the bytes of the commands that are not yet answered.
	text *memory.Budget
	// next has left the queue, and is in no batch yet. Only run's goroutine uses it.
	next *write
}

func newWriter(s *Service) *writer {
	return &writer{chat: s, queue: make(chan *write, maxQueued), text: memory.NewBudget(maxQueuedBytes)}
}

// submit queues w, or refuses it; only in the first case is w answered.
func (q *writer) submit(w *write) error {
	w.expires = time.Now().Add(bell.StepTimeout)
	q.mu.RLock()
	defer q.mu.RUnlock()
	if q.stopped {
		return ShuttingDown()
	}
	if !q.text.Take(w.size()) {
		return httpx.Busy()
	}
	select {
	case q.queue <- w:
		return nil
	default:
		q.text.Return(w.size())
		return httpx.Busy()
	}
}

// ShuttingDown is the answer of a node that takes no more work.
func ShuttingDown() error {
	return api.Errorf(api.CodeUnavailable, "The server is shutting down. Try again.")
}

// run answers everything that was submitted before it returns.
func (q *writer) run(ctx context.Context) {
	context.AfterFunc(ctx, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.stopped = true
		close(q.queue)
	})
	for {
		if q.next == nil {
			if q.next = <-q.queue; q.next == nil {
				return
			}
		}
		q.commit(context.WithoutCancel(ctx), q.take(maxBatch, func(*write) bool { return true }))
	}
}

// take returns up to limit of the commands that are waiting now, and stops at
// the first that does not fit.
func (q *writer) take(limit int, fits func(*write) bool) (taken []*write) {
	for len(taken) < limit {
		if q.next == nil && len(q.queue) > 0 {
			q.next = <-q.queue
		}
		if q.next == nil || !fits(q.next) {
			break
		}
		taken, q.next = append(taken, q.next), nil
	}
	return taken
}

func (q *writer) commit(ctx context.Context, batch []*write) {
	// Behind a database that hangs, waiting commands fail together and not in turn.
	for len(batch) > 0 && time.Now().After(batch[0].expires) {
		q.answer(batch[0], outcome{err: httpx.Busy()})
		batch = batch[1:]
	}
	if len(batch) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, bell.StepTimeout)
	defer cancel()
	batch, err := q.try(ctx, batch, maxBatch)
	if err == nil {
		return
	}
	q.chat.log.Error("could not commit", "commands", len(batch), "error", err)
	// If the database answers, one command may be the cause: spare its neighbours.
	alone := len(batch) > 1 && q.chat.db.Ping(ctx) == nil
	for _, w := range batch {
		if alone {
			_, err = q.try(ctx, []*write{w}, 1)
		}
		if err != nil {
			q.answer(w, outcome{err: api.Errorf(api.CodeUnavailable, "The server could not tell whether this was stored. Send it again.")})
		}
	}
}

// try answers the whole batch, or fails and answers none of it. It returns the
// batch, which it may have filled up to limit.
func (q *writer) try(ctx context.Context, writes []*write, limit int) ([]*write, error) {
	start := time.Now()
	var b *batch
	err := q.chat.db.Write(ctx, func(tx *db.Tx) (err error) {
		if b, err = newBatch(tx, q.chat.events, writes); err != nil {
			return err
		}
		// What came during the wait for the locks joins in. Left for the next
		// batch, it would halve the commands for which a node holds a busy room.
		writes = append(writes, q.take(limit-len(writes), b.locks)...)
		return b.run(writes)
	})
	if err != nil {
		return writes, err
	}
	q.chat.metrics.batch.Observe(float64(len(writes)))
	q.chat.metrics.commit.Observe(time.Since(start).Seconds())
	for _, room := range b.rooms {
		if q.chat.announce(room); len(room.appended) > 0 {
			q.chat.db.PublishOthers(roomlog.TopicAppended, room.end())
		}
	}
	for _, e := range b.entries {
		q.answer(e.write, e.outcome)
	}
	return writes, nil
}

func (q *writer) answer(w *write, o outcome) {
	if w.Type != typeReceipt {
		q.chat.metrics.commands.WithLabelValues(o.name()).Inc()
	}
	q.text.Return(w.size())
	w.answer(o.ack, o.err)
}

// outcome is an ack, or the refusal in err.
type outcome struct {
	ack api.Ack
	err error
}

func (o outcome) name() string {
	switch {
	case o.ack.Duplicate:
		return "duplicate"
	case o.err == nil:
		return "accepted"
	case errors.Is(o.err, &api.Error{Code: api.CodeUnavailable}):
		return "failed"
	}
	return "refused"
}
