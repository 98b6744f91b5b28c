package chat

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/hagaki/hagaki/internal/bell"

	"github.com/hagaki/hagaki/internal/db"
)

const (
	// hintSpacing is the least time between two of a socket's hints: a second,
	// and a little more so that it still is one on arrival.
	hintSpacing = 1050 * time.Millisecond
	// hintRest bounds how often a busy room's members are looked up.
	hintRest = 250 * time.Millisecond
)

// hints tells sockets when to fetch their person's room list again.
type hints struct {
	hub  *hub
	wake bell.Bell

	mu sync.Mutex
	// rooms maps a room to whether its watchers need the hint too.
	rooms map[string]bool
}

func newHints(h *hub) *hints { return &hints{hub: h, wake: bell.New(), rooms: map[string]bool{}} }

func (h *hints) roomAppended(roomID string) { h.note(roomID, false) }

func (h *hints) roomChanged(roomID string) { h.note(roomID, true) }

func (h *hints) note(roomID string, watchersToo bool) {
	h.mu.Lock()
	h.rooms[roomID] = h.rooms[roomID] || watchersToo
	h.mu.Unlock()
	h.wake.Ring()
}

func (h *hints) people(actorIDs string) { hintAll(h.hub.socketsOf(strings.Fields(actorIDs)...)) }

func (h *hints) everyone() { hintAll(h.hub.everySocket()) }

func hintAll(sockets []*socket) {
	for _, s := range sockets {
		s.hint()
	}
}

func (h *hints) run(ctx context.Context) {
	for h.wake.Wait(ctx, time.Hour) {
		h.mu.Lock()
		rooms := h.rooms
		h.rooms = map[string]bool{}
		h.mu.Unlock()
		for roomID, watchersToo := range rooms {
			tell := func(ctx context.Context) error { return h.tell(ctx, roomID, watchersToo) }
			if !attempt(ctx, h.hub.log, "tell members of a change", tell) {
				h.note(roomID, watchersToo)
			}
		}
		bell.Sleep(ctx, hintRest)
	}
}

func (h *hints) tell(ctx context.Context, roomID string, watchersToo bool) error {
	members, err := db.Column[string](h.hub.db.With(ctx), `SELECT actor_id FROM members WHERE room_id = $1`, roomID)
	for _, s := range h.hub.socketsOf(members...) {
		if watchersToo || !s.watches(roomID) {
			s.hint()
		}
	}
	return err
}

// hint sends a rooms frame now or, if one went lately, as soon as it may.
func (s *socket) hint() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hinter != nil || s.closing != nil {
		return
	}
	s.hinter = time.AfterFunc(time.Until(s.lastHint.Add(hintSpacing)), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hinter, s.lastHint = nil, time.Now()
		s.enqueue(frameText([]byte(`{"type":"rooms"}`)))
	})
}
