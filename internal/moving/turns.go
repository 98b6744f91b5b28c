package moving

import (
	"sync"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/memory"
)

// turns bounds how many long jobs run at once, for each person and in all.
type turns struct {
	mu         sync.Mutex
	each, free int
	held       map[string]int
	running    sync.WaitGroup
}

// newTurns allows one job for every so many bytes that the process may use, and
// always more than one person can take.
func newTurns(each int, memoryForOne int64) *turns {
	return &turns{each: each, free: max(each+1, int(memory.Total()/memoryForOne)), held: map[string]int{}}
}

func (t *turns) take(actorID string) (end func(), err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.free == 0 || t.held[actorID] >= t.each {
		return nil, api.Errorf(api.CodeUnavailable, "Other imports or exports are running. Try again when they have ended.").Because("moving_busy")
	}
	t.free--
	t.held[actorID]++
	t.running.Add(1)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.held[actorID]--; t.held[actorID] == 0 {
			delete(t.held, actorID)
		}
		t.free++
		t.running.Done()
	}, nil
}

// drain gives no more turns, and waits for those that are taken.
func (t *turns) drain() {
	t.mu.Lock()
	t.each = 0
	t.mu.Unlock()
	t.running.Wait()
}
