package chat

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hagaki/hagaki/internal/db"
)

// A feed falls behind when another node commits, when two of this node's
// commits are announced out of turn, or when a commit's outcome was unknown.
// In each case it reads on from the events table.

// reach makes sure that a room's feed gets to seq.
func (h *hub) reach(roomID string, seq int64) {
	if f := h.feed(roomID); f != nil && f.position() < seq {
		h.markStale(f)
	}
}

func (h *hub) markStale(f *feed) {
	if f == nil {
		return
	}
	h.mu.Lock()
	h.stale[f] = struct{}{}
	h.mu.Unlock()
	h.behind.Ring()
}

// catchUp takes one step for each stale feed. After a failure, poll finds it again.
func (h *hub) catchUp(ctx context.Context) {
	h.mu.Lock()
	stale := slices.Collect(maps.Keys(h.stale))
	clear(h.stale)
	h.mu.Unlock()
	for _, f := range stale {
		if !attempt(ctx, h.log, "read new events", func(ctx context.Context) error { return h.readOn(ctx, f) }) {
			return
		}
	}
}

func (h *hub) readOn(ctx context.Context, f *feed) error {
	at := head{roomID: f.roomID}
	q := h.db.With(ctx)
	err := q.QueryRow(`SELECT epoch, last_seq FROM rooms WHERE id = $1 AND NOT deleted`, f.roomID).Scan(&at.epoch, &at.seq)
	if errors.Is(err, db.ErrNoRows) {
		f.close()
		return nil
	}
	if err != nil {
		return err
	}
	events, err := at.replay(q, f.position(), 5*maxPage)
	if err != nil || len(events) == 0 {
		return err
	}
	if f.deliver(events) {
		h.reach(f.roomID, at.seq)
	}
	return nil
}

// poll compares every feed with its room, which repairs a lost hint.
func (h *hub) poll(ctx context.Context) error {
	h.mu.RLock()
	unseen := maps.Clone(h.feeds)
	h.mu.RUnlock()
	if len(unseen) == 0 {
		return nil
	}
	heads, err := db.All(h.db.With(ctx), func(at *head) []any { return []any{&at.roomID, &at.seq} },
		`SELECT id, last_seq FROM rooms WHERE NOT deleted AND id`+h.db.In("$1"), db.List(slices.Collect(maps.Keys(unseen))))
	if err != nil {
		return err
	}
	for _, at := range heads {
		h.reach(at.roomID, at.seq)
		delete(unseen, at.roomID)
	}
	for _, f := range unseen {
		f.close()
	}
	return nil
}
