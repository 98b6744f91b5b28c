package memory

import "sync/atomic"

// A Budget counts the bytes that one kind of load holds. It never waits.
type Budget struct {
	size int64
	held atomic.Int64
}

// NewBudget returns a budget of size bytes, usually a Share's.
func NewBudget(size int64) *Budget { return &Budget{size: size} }

// Take claims n bytes, or reports that they do not fit and claims none.
func (b *Budget) Take(n int64) bool {
	for {
		held := b.held.Load()
		if held+n > b.size {
			return false
		}
		if b.held.CompareAndSwap(held, held+n) {
			return true
		}
	}
}

// Return gives back n bytes that were taken.
func (b *Budget) Return(n int64) { b.held.Add(-n) }

// Held returns the bytes that are taken.
func (b *Budget) Held() int64 { return b.held.Load() }

// Size returns the most that may be held.
func (b *Budget) Size() int64 { return b.size }
