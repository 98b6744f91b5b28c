// Package cli owns what the client's commands do, and also user and version.
// Each command is a struct of its flags.
package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/hagaki/hagaki/api"
)

// Exit statuses, which docs/cli.md lists.
const (
	statusFailed          = 1
	statusUsage           = 2
	statusUnauthenticated = 3
	statusNotFound        = 4
	statusRefused         = 5
	statusTryAgain        = 6
	statusInterrupted     = 130
)

// exit is an error that knows the process's exit status.
type exit struct {
	status  int
	message string
}

func (e *exit) Error() string { return e.message }

// ExitCode implements kong.ExitCoder.
func (e *exit) ExitCode() int { return e.status }

func usagef(format string, args ...any) error {
	return &exit{statusUsage, fmt.Sprintf(format, args...)}
}

// finish gives a command's error its exit status, and makes it safe to print.
func finish(err *error) {
	if errors.Is(*err, context.Canceled) {
		*err = &exit{statusInterrupted, "interrupted"}
	} else if *err != nil {
		*err = &exit{statusOf(*err), inert((*err).Error())}
	}
}

func statusOf(err error) int {
	if known, ok := errors.AsType[*exit](err); ok {
		return known.status
	}
	refusal, ok := errors.AsType[*api.Error](err)
	switch {
	case !ok:
		return statusFailed
	case refusal.Retryable:
		return statusTryAgain
	case refusal.Code == api.CodeUnauthenticated:
		return statusUnauthenticated
	case refusal.Code == api.CodeNotFound:
		return statusNotFound
	default:
		return statusRefused
	}
}
