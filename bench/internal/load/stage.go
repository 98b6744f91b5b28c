package load

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// stage owns the processes, sockets, goroutines and files of one row or round.
type stage struct {
	Config
	name       string
	ctx        context.Context
	fail       context.CancelCauseFunc
	goroutines sync.WaitGroup
	cleanups   []func()
}

// perform runs work on a new stage, then clears it. The first failure, in work or in the
// background, ends the stage's context and with it every wait.
func perform(ctx context.Context, cfg Config, name string, limit time.Duration, work func(*stage) error) (err error) {
	if cfg.Dir, err = os.MkdirTemp(cfg.Dir, ""); err != nil {
		return err
	}
	defer os.RemoveAll(cfg.Dir)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("not done within %s", limit))
	defer cancel()
	s := &stage{Config: cfg, name: name}
	s.ctx, s.fail = context.WithCancelCause(ctx)

	finished := errors.New("finished")
	if err = work(s); err == nil {
		err = finished
	}
	s.fail(err)
	s.goroutines.Wait()
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	if err = context.Cause(s.ctx); errors.Is(err, finished) {
		return nil
	}
	return err
}

// background runs f, which must return once the stage's context has ended.
func (s *stage) background(f func() error) {
	s.goroutines.Go(func() {
		if err := f(); err != nil {
			s.fail(err)
		}
	})
}

// each runs f(0) to f(n-1), at most atOnce at a time, and waits for them.
func (s *stage) each(n, atOnce int, f func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := 0; i < n && s.ctx.Err() == nil; i++ {
		group.Go(func() error {
			if err := f(i); err != nil {
				s.fail(err)
			}
			return nil
		})
	}
	return errors.Join(group.Wait(), context.Cause(s.ctx))
}

func (s *stage) sleep(d time.Duration) error {
	_, err := receive(s, time.After(d))
	return err
}

func receive[T any](s *stage, c <-chan T) (v T, err error) {
	select {
	case v = <-c:
		return v, nil
	case <-s.ctx.Done():
		return v, context.Cause(s.ctx)
	}
}

// count scales a full-size count, to no less than 1.
func (s *stage) count(n int) int { return max(1, int(float64(n)*s.Scale)) }

func (s *stage) duration(d time.Duration) time.Duration { return time.Duration(float64(d) * s.Scale) }
