package live

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
)

// anywhere is the room that a person is in while they have any socket open.
const anywhere = "*"

const (
	// presenceRest gathers changes that come together into one frame.
	presenceRest = 25 * time.Millisecond
	// A frame costs its length for each watcher, so a crowded room's frames are
	// spaced to send about this many bytes a second, but at least every presenceLag.
	presenceRate = 2 << 20
	presenceLag  = 10 * time.Second
)

// presence knows who watches which room, on every node. Nothing of it is stored.
type presence struct {
	db   *db.DB
	node string
	// changed rings when a room in touched needs its frame looked at, and moved
	// when other nodes have something to be told.
	changed, moved bell.Bell

	mu      sync.Mutex
	rooms   map[string]map[string]*attendance
	touched map[string]struct{}
	gossip
}

// An attendance is where one person watches one room: how many of their watchers
// are on this node, and which other nodes have some.
type attendance struct {
	local int
	nodes []string
}

func newPresence(d *db.DB) *presence {
	return &presence{
		db: d, node: db.NewID(), changed: bell.New(), moved: bell.New(),
		rooms: map[string]map[string]*attendance{}, touched: map[string]struct{}{},
		gossip: gossip{peers: map[string]*peer{}},
	}
}

func (p *presence) enter(roomID, actorID string) { p.count(roomID, actorID, 1) }

func (p *presence) exit(roomID, actorID string) { p.count(roomID, actorID, -1) }

func (p *presence) count(roomID, actorID string, by int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.update(roomID, actorID, func(s *attendance) {
		was := s.local > 0
		if s.local += by; was != (s.local > 0) {
			p.report(move{roomID, actorID, !was})
		}
	})
}

// update changes an attendance, which exists only while it has a watcher.
func (p *presence) update(roomID, actorID string, change func(*attendance)) {
	if p.rooms[roomID] == nil {
		p.rooms[roomID] = map[string]*attendance{}
	}
	room := p.rooms[roomID]
	if room[actorID] == nil {
		room[actorID] = &attendance{}
	}
	s := room[actorID]
	if change(s); s.local == 0 && len(s.nodes) == 0 {
		delete(room, actorID)
	}
	if len(room) == 0 {
		delete(p.rooms, roomID)
	}
	p.touched[roomID] = struct{}{}
	p.changed.Ring()
}

func (p *presence) touch(roomID string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.touched[roomID] = struct{}{}
	p.changed.Ring()
}

func (p *presence) takeTouched() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer clear(p.touched)
	return slices.Collect(maps.Keys(p.touched))
}

func (p *presence) has(roomID, actorID string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.rooms[roomID][actorID] != nil
}

func (p *presence) frame(roomID string) *parcel {
	p.mu.Lock()
	actors := slices.AppendSeq([]string{}, maps.Keys(p.rooms[roomID]))
	p.mu.Unlock()
	slices.Sort(actors)
	return frame(struct {
		Type   string   `json:"type"`
		RoomID string   `json:"roomId"`
		Actors []string `json:"actors"`
	}{"presence", roomID, actors})
}

// showPresence sends presence frames until ctx ends.
func (h *Hub) showPresence(ctx context.Context) {
	for h.presence.changed.Wait(ctx, time.Hour) && bell.Sleep(ctx, presenceRest) {
		for _, roomID := range h.presence.takeTouched() {
			if f := h.fanout(roomID); f != nil && !f.showPresence() {
				h.presence.touch(roomID)
			}
		}
	}
}

// showPresence sends the frame to each following watcher that lacks it. It reports
// false if it is too soon.
func (f *fanout) showPresence() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Now().Before(f.showAfter) {
		return false
	}
	frame := f.presence.frame(f.roomID)
	same, sent := f.shown != nil && bytes.Equal(frame.bytes, f.shown.bytes), 0
	for w := range f.watchers {
		if w.sawPresence = w.sawPresence && same; w.state == following && !w.sawPresence {
			w.socket.push(frame)
			w.sawPresence = true
			sent += len(frame.bytes)
		}
	}
	f.shown, f.showAfter = frame, time.Now().Add(min(time.Duration(sent)*(time.Second/presenceRate), presenceLag))
	return true
}
