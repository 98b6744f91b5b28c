package live

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
)

// A fanout falls behind when another node commits, when two of this node's
// commits are announced out of turn, or when a commit's outcome was unknown.
// In each case it reads on from the events table.

// reach makes sure that a room's fanout gets to seq.
func (h *Hub) reach(roomID string, seq int64) {
	if f := h.fanout(roomID); f != nil && f.position() < seq {
		h.markStale(f)
	}
}

func (h *Hub) markStale(f *fanout) {
	if f == nil {
		return
	}
	h.mu.Lock()
	h.stale[f] = struct{}{}
	h.mu.Unlock()
	h.behind.Ring()
}

// catchUp takes one step for each stale fanout. After a failure, poll finds it again.
func (h *Hub) catchUp(ctx context.Context) {
	h.mu.Lock()
	stale := slices.Collect(maps.Keys(h.stale))
	clear(h.stale)
	h.mu.Unlock()
	for _, f := range stale {
		if !bell.Attempt(ctx, h.log, "read new events", func(ctx context.Context) error { return h.readOn(ctx, f) }) {
			return
		}
	}
}

func (h *Hub) readOn(ctx context.Context, f *fanout) error {
	at := roomlog.Head{RoomID: f.roomID}
	q := h.db.With(ctx)
	err := q.QueryRow(`SELECT epoch, last_seq FROM rooms WHERE id = $1 AND NOT deleted`, f.roomID).Scan(&at.Epoch, &at.Seq)
	if errors.Is(err, db.ErrNoRows) {
		f.close()
		return nil
	}
	if err != nil {
		return err
	}
	events, err := at.Replay(q, f.position(), 5*roomlog.MaxPage)
	if err != nil || len(events) == 0 {
		return err
	}
	if f.deliver(events) {
		h.reach(f.roomID, at.Seq)
	}
	h.shed()
	return nil
}

// poll compares every fanout with its room, which repairs a lost hint.
func (h *Hub) poll(ctx context.Context) error {
	h.mu.RLock()
	unseen := maps.Clone(h.fanouts)
	h.mu.RUnlock()
	if len(unseen) == 0 {
		return nil
	}
	heads, err := db.All(h.db.With(ctx), func(at *roomlog.Head) []any { return []any{&at.RoomID, &at.Seq} },
		`SELECT id, last_seq FROM rooms WHERE NOT deleted AND id`+h.db.In("$1"), db.List(slices.Collect(maps.Keys(unseen))))
	if err != nil {
		return err
	}
	for _, at := range heads {
		h.reach(at.RoomID, at.Seq)
		delete(unseen, at.RoomID)
	}
	for _, f := range unseen {
		f.close()
	}
	return nil
}
