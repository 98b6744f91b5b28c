package bell

import (
	"context"
	"log/slog"
	"time"
)

// StepTimeout bounds one piece of database work that no request bounds.
const StepTimeout = 10 * time.Second

// Attempt does one step of a worker's loop, and reports whether it succeeded.
// A failure is logged as "could not " + what.
func Attempt(ctx context.Context, log *slog.Logger, what string, step func(context.Context) error) bool {
	bounded, cancel := context.WithTimeout(ctx, StepTimeout)
	defer cancel()
	err := step(bounded)
	if err != nil && ctx.Err() == nil {
		log.Warn("could not "+what+"; it will be tried again", "error", err)
	}
	return err == nil
}
