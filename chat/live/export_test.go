package live

import (
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
)

const (
	MaxInFlight     = maxInFlight
	MaxReplay       = maxReplay
	MaxSockets      = maxSockets
	Crowd           = crowd
	MovesInBulletin = movesInBulletin
)

func (h *Hub) PingEvery(d time.Duration) { h.pingEvery = d }

func (h *Hub) SetBudget(bytes int64) { h.backlog.budget = bytes }

func (h *Hub) WatchAtMost(rooms int) { h.maxWatched = rooms }

func (h *Hub) Backlog() int64 { return h.backlog.bytes.Load() }

func (h *Hub) SlowSockets() int { return int(testutil.ToFloat64(h.metrics.slow)) }

func (h *Hub) Enter(roomID, actorID string) { h.presence.enter(roomID, actorID) }

func (h *Hub) Present(roomID, actorID string) bool { return h.presence.has(roomID, actorID) }

// LoseBulletin brings a person online, and has the bulletin that says so go missing.
func (h *Hub) LoseBulletin(actorID string) {
	p := h.presence
	p.mu.Lock()
	defer p.mu.Unlock()
	p.update(anywhere, actorID, func(a *attendance) { a.local++ })
	p.sent++
}
