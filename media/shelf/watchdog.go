package shelf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// watchdog ends a call that makes no progress. A fixed deadline would not do:
// it would be too short for a large object on a slow link, or too long for a hang.
type watchdog struct {
	timer    *time.Timer
	patience time.Duration
	cancel   context.CancelCauseFunc
	cause    func() error
}

func watch(ctx context.Context, patience time.Duration) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &watchdog{
		timer:    time.AfterFunc(patience, func() { cancel(ErrStalled) }),
		patience: patience,
		cancel:   cancel,
		cause:    func() error { return context.Cause(ctx) },
	}
}

func (w *watchdog) restart() { w.timer.Reset(w.patience) }

func (w *watchdog) pause() { w.timer.Stop() }

func (w *watchdog) stop() {
	w.pause()
	w.cancel(nil)
}

// explain replaces the cancellation that the watchdog caused with its reason.
func (w *watchdog) explain(err error) error {
	if err != nil && errors.Is(w.cause(), ErrStalled) {
		return fmt.Errorf("%w for %s", ErrStalled, w.patience)
	}
	return err
}

// Read counts as progress: minio-go reports the bytes it sent by reading as many.
func (w *watchdog) Read(p []byte) (int, error) {
	w.restart()
	return len(p), nil
}

// watchedBody is watched only during a Read, so that a slow consumer is not
// taken for a stalled shelf.
type watchedBody struct {
	io.ReadCloser
	dog *watchdog
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.dog.restart()
	defer b.dog.pause()
	n, err := b.ReadCloser.Read(p)
	return n, b.dog.explain(err)
}

func (b watchedBody) Close() error {
	defer b.dog.stop()
	return b.ReadCloser.Close()
}
