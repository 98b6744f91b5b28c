package main

import (
	"runtime"
	"slices"
)

// session is a testenv.T outside any test. As in package testing, Fatalf and
// Skipf end the calling goroutine, so work that may call them runs in a step.
type session struct {
	failed   bool
	aborted  bool
	cleanups []func()
}

// step runs work and reports whether all has gone well so far.
func (s *session) step(work func()) bool {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	<-done
	return !s.failed && !s.aborted
}

// abort ends the step as failed, with no blame on the servers.
func (s *session) abort() {
	s.aborted = true
	runtime.Goexit()
}

func (s *session) check(err error) {
	if err != nil {
		errorf("%v", err)
		s.abort()
	}
}

func (s *session) cleanUp() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		s.step(cleanup)
	}
}

func (s *session) Helper()                         {}
func (s *session) Cleanup(f func())                { s.cleanups = append(s.cleanups, f) }
func (s *session) Failed() bool                    { return s.failed }
func (s *session) Logf(format string, args ...any) { errorf(format, args...) }
func (s *session) Skipf(string, ...any)            { runtime.Goexit() }

func (s *session) Fatalf(format string, args ...any) {
	errorf(format, args...)
	s.failed = true
	runtime.Goexit()
}
