package api

import (
	"fmt"
	"time"
)

// Code names a kind of failure. Codes are stable; messages are not.
type Code string

// The failure codes. Only CodeRateLimited and CodeUnavailable are retryable.
const (
	CodeInvalid               Code = "invalid"
	CodeUnsupportedVersion    Code = "unsupported_version"
	CodeUnauthenticated       Code = "unauthenticated"
	CodeForbidden             Code = "forbidden"
	CodeNotFound              Code = "not_found"
	CodeConflict              Code = "conflict"
	CodeTooLarge              Code = "too_large"
	CodeUnsupportedMedia      Code = "unsupported_media"
	CodeAttachmentUnavailable Code = "attachment_unavailable"
	CodeQuotaExceeded         Code = "quota_exceeded"
	CodeRateLimited           Code = "rate_limited"
	CodeUnavailable           Code = "unavailable"
)

// Error is a failure that the caller may be shown.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Reason tells apart the refusals of one Code that a person can cause. It is
	// stable, so that a program can put it in its own words.
	Reason string `json:"reason,omitempty"`
	// Limit is the number that was exceeded or not reached, if Reason has one.
	Limit int64 `json:"limit,omitempty"`
	// Retryable means that the outcome is unknown: send the same command again.
	Retryable bool `json:"retryable"`
	// RetryAfter, when not zero, travels as the Retry-After header.
	RetryAfter time.Duration `json:"-"`
}

// Errorf returns an Error that is retryable if its code is.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{
		Code:      code,
		Message:   fmt.Sprintf(format, args...),
		Retryable: code == CodeRateLimited || code == CodeUnavailable,
	}
}

// Because sets the Reason, and returns e.
func (e *Error) Because(reason string) *Error {
	e.Reason = reason
	return e
}

// WithLimit sets the Limit, and returns e.
func (e *Error) WithLimit(limit int64) *Error {
	e.Limit = limit
	return e
}

func (e *Error) Error() string { return e.Message }

// Is matches any Error with the same code.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}
