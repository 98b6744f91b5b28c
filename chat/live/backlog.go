package live

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
)

// A parcel is one or more text messages as they go on the wire. Sockets share
// it, so its bytes never change once it is queued.
type parcel struct {
	bytes []byte
	// holders counts the sockets that have yet to write it.
	holders atomic.Int32
}

// size includes about what it costs to keep a parcel, however short.
func (p *parcel) size() int { return len(p.bytes) + 64 }

// backlog is the memory that all of a node's sockets have yet to write. A parcel
// counts once, however many hold it.
type backlog struct {
	budget   int64
	bytes    atomic.Int64
	shedding sync.Mutex
}

func (b *backlog) hold(p *parcel) {
	if p.holders.Add(1) == 1 {
		b.bytes.Add(int64(p.size()))
	}
}

func (b *backlog) release(parcels []*parcel) {
	for _, p := range parcels {
		if p.holders.Add(-1) == 0 {
			b.bytes.Add(-int64(p.size()))
		}
	}
}

// shed brings the backlog within its budget, by dropping the sockets whose
// writes have waited longest. Whoever may have queued much calls it, holding no lock.
func (h *Hub) shed() {
	b := &h.backlog
	if b.bytes.Load() <= b.budget {
		return
	}
	b.shedding.Lock()
	defer b.shedding.Unlock()
	type laggard struct {
		*socket
		since time.Time
	}
	var laggards []laggard
	for _, s := range h.everySocket() {
		s.mu.Lock()
		if s.sending != nil {
			laggards = append(laggards, laggard{s, s.since})
		}
		s.mu.Unlock()
	}
	slices.SortFunc(laggards, func(a, b laggard) int { return a.since.Compare(b.since) })
	for _, s := range laggards {
		if b.bytes.Load() <= b.budget {
			return
		}
		s.drop()
	}
}

// drop ends a socket's write at once, so its peer gets no close frame.
func (s *socket) drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing == nil {
		s.hub.metrics.slow.Inc()
	}
	s.close(closing{code: websocket.StatusTryAgainLater, reason: tooSlow, cut: true})
	s.forgetSending()
}
