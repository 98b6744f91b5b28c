package httpx

import (
	"container/list"
	"sync"
	"time"
)

// A pool is memory that clients hold. When it runs out, those who have kept the
// server waiting longest are cut off to make room, so that clients who stall
// cannot shut out those who do not.
type pool struct {
	size int64

	mu   sync.Mutex
	held int64
	// waiting has the charges that wait for their client, the longest first.
	waiting list.List
}

// A charge is one client's part of a pool.
type charge struct {
	pool *pool

	// The pool's lock guards these.
	bytes int64
	place *list.Element
	// spared is when the wait has gone on for long enough to be cut.
	spared time.Time
	cut    func()
	wasCut bool
}

// take adds n bytes to the charge, unless they cannot be found. One charge may
// be larger than the pool, and then has it alone.
func (c *charge) take(n int64) bool {
	p := c.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	n = min(n, p.size-c.bytes)
	for next := p.waiting.Front(); next != nil && p.held+n > p.size; {
		slow := next.Value.(*charge)
		if next = next.Next(); !time.Now().Before(slow.spared) {
			slow.cut()
			slow.wasCut = true
			slow.drop()
		}
	}
	if p.held+n > p.size {
		return false
	}
	p.held, c.bytes = p.held+n, c.bytes+n
	return true
}

// wait marks the charge as waiting for its client, until resume or release.
// After grace, another's take may call cut, which must end the wait and not block.
func (c *charge) wait(grace time.Duration, cut func()) {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	c.unlist()
	if c.bytes > 0 {
		c.spared, c.cut, c.place = time.Now().Add(grace), cut, c.pool.waiting.PushBack(c)
	}
}

// resume ends a wait, and reports whether it was cut.
func (c *charge) resume() (wasCut bool) {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	c.unlist()
	wasCut, c.wasCut = c.wasCut, false
	return wasCut
}

// release gives back all that the charge holds.
func (c *charge) release() {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	c.drop()
}

func (c *charge) drop() {
	c.unlist()
	c.pool.held, c.bytes = c.pool.held-c.bytes, 0
}

func (c *charge) unlist() {
	if c.place != nil {
		c.pool.waiting.Remove(c.place)
		c.place = nil
	}
}
