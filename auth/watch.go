package auth

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
)

// endTopic carries the ID of a session that has ended.
const endTopic = "session-end"

// doubtRest gathers the sessions of a crowd that connects into one question.
const doubtRest = 100 * time.Millisecond

// OnEnd calls end, at most once, when the session ends on any node. That
// includes a session that has ended already, provided that Run is running. End
// must not block or use the database, and may still run just after stop.
func (s *Service) OnEnd(sessionID string, end func()) (stop func()) {
	return s.watchers.add(sessionID, end)
}

// checkDoubted asks the database about sessions whose hint may have been
// missed. After a failure, the next poll doubts them again.
func (s *Service) checkDoubted(ctx context.Context) error {
	for ids := range slices.Chunk(s.watchers.doubted.take(), 1000) {
		live, err := db.Column[string](s.db.With(ctx), `SELECT id FROM sessions WHERE id`+s.db.In("$1"), db.List(ids))
		if err != nil {
			return err
		}
		if len(live) == len(ids) {
			continue
		}
		for _, id := range ids {
			if !slices.Contains(live, id) {
				s.watchers.end(id)
			}
		}
	}
	return nil
}

// watchers holds what is to be called when each session ends.
type watchers struct {
	doubted idSet
	wake    bell.Bell // is rung while doubted awaits a check

	mu        sync.Mutex
	bySession map[string][]*func()
}

func newWatchers() *watchers {
	return &watchers{wake: bell.New(), bySession: map[string][]*func(){}}
}

func (w *watchers) add(sessionID string, end func()) (stop func()) {
	w.mu.Lock()
	w.bySession[sessionID] = append(w.bySession[sessionID], &end)
	w.mu.Unlock()
	w.doubt(sessionID) // Its hint may have gone by since it was authenticated.
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.bySession[sessionID] = slices.DeleteFunc(w.bySession[sessionID], func(f *func()) bool { return f == &end })
		if len(w.bySession[sessionID]) == 0 {
			delete(w.bySession, sessionID)
		}
	}
}

func (w *watchers) end(sessionID string) {
	w.mu.Lock()
	ends := w.bySession[sessionID]
	delete(w.bySession, sessionID)
	w.mu.Unlock()
	for _, end := range ends {
		(*end)()
	}
}

func (w *watchers) doubtAll() {
	w.mu.Lock()
	ids := slices.Collect(maps.Keys(w.bySession))
	w.mu.Unlock()
	w.doubt(ids...)
}

func (w *watchers) doubt(sessionIDs ...string) {
	w.doubted.add(sessionIDs...)
	w.wake.Ring()
}

// idSet gathers IDs from many goroutines for one that handles them in a batch.
type idSet struct {
	mu  sync.Mutex
	ids map[string]struct{}
}

func (s *idSet) add(ids ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ids == nil {
		s.ids = map[string]struct{}{}
	}
	for _, id := range ids {
		s.ids[id] = struct{}{}
	}
}

func (s *idSet) take() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := slices.Collect(maps.Keys(s.ids))
	s.ids = nil
	return ids
}
