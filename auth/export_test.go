package auth

import (
	"context"
	"time"
)

const (
	MaxSessions = maxSessions
	MaxWaiting  = maxWaiting
)

// Cheapen makes hashing cost next to nothing.
func (s *Service) Cheapen() { s.passwords.cost = cost{kibibytes: 8, passes: 1, lanes: 1} }

func (s *Service) SetClock(now func() time.Time) { s.now = now }

func (s *Service) RecordSeen(ctx context.Context) error { return s.recordSeen(ctx) }

// HoldHashing takes every hashing turn until release is called.
func (s *Service) HoldHashing() (release func()) {
	for range cap(s.passwords.turns) {
		s.passwords.turns <- struct{}{}
	}
	return func() {
		for range cap(s.passwords.turns) {
			<-s.passwords.turns
		}
	}
}

func (s *Service) Waiting() int { return int(s.passwords.waiting.Load()) }
