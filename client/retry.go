package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/hagaki/hagaki/api"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 5 * time.Second
)

// backoff paces the attempts at one thing.
type backoff struct {
	client  *Client
	endless bool
	since   time.Time // the first failure
	ceiling time.Duration
}

// wait returns nil when it is time for another attempt, and otherwise the
// error to give up with.
func (b *backoff) wait(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure, ok := errors.AsType[*api.Error](err)
	if !ok || !failure.Retryable {
		return err
	}
	if b.since.IsZero() {
		b.since = time.Now()
	}
	// Jitter keeps the clients of a restarted server from returning together.
	b.ceiling = min(max(2*b.ceiling, firstPause), longestPause)
	pause := failure.RetryAfter + b.ceiling/2 + rand.N(b.ceiling/2)
	if !b.endless && time.Since(b.since)+pause > b.client.retryFor {
		return err
	}
	if b.client.onRetry != nil {
		b.client.onRetry(err, pause)
	}
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// watchdog ends a context once no byte has moved for too long. A deadline
// would also end a large image on a slow link.
type watchdog struct {
	timer *time.Timer
	limit time.Duration
}

func watch(ctx context.Context, limit time.Duration) (watched context.Context, w watchdog, stop func()) {
	watched, cancel := context.WithCancelCause(ctx)
	w = watchdog{time.AfterFunc(limit, func() { cancel(fmt.Errorf("nothing came for %s", limit)) }), limit}
	return watched, w, func() {
		w.timer.Stop()
		cancel(nil)
	}
}

// Write takes note of progress.
func (w watchdog) Write(p []byte) (int, error) {
	w.timer.Reset(w.limit)
	return len(p), nil
}

func (w watchdog) reader(r io.Reader) io.Reader { return io.TeeReader(r, w) }
