// Package bell owns how background workers are woken and how they rest.
package bell

import (
	"context"
	"time"
)

// A Bell wakes one goroutine, once however often it was rung meanwhile.
type Bell chan struct{}

// New returns a bell that has not been rung.
func New() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// Hear is Ring for a subscription whose payload does not matter.
func (b Bell) Hear(string) { b.Ring() }

// Wait returns when the bell rings or the time is up, and false once ctx has ended.
func (b Bell) Wait(ctx context.Context, limit time.Duration) bool {
	select {
	case <-b:
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Sleep waits for d, and returns false once ctx has ended.
func Sleep(ctx context.Context, d time.Duration) bool { return Bell(nil).Wait(ctx, d) }
