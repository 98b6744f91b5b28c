package chat

import (
	"context"
	"errors"
	"time"

	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/chat/search"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
)

const erasePoll = 5 * time.Second

// erase removes deleted rooms. Each step holds the room's lock, so every node may run it.
func (s *Service) erase(ctx context.Context) {
	changed := bell.New()
	defer s.db.Subscribe(roomlog.TopicClosed, changed.Hear)()
	for {
		var more bool
		bell.Attempt(ctx, s.log, "erase a deleted room", func(ctx context.Context) (err error) {
			more, err = s.eraseSome(ctx)
			return err
		})
		if !more && !changed.Wait(ctx, erasePoll) {
			return
		}
	}
}

// eraseSome takes one step in some deleted rooms, and reports whether there were any.
func (s *Service) eraseSome(ctx context.Context) (bool, error) {
	roomIDs, err := db.Column[string](s.db.With(ctx), `SELECT id FROM rooms WHERE deleted LIMIT 10`)
	if err != nil {
		return false, err
	}
	for _, roomID := range roomIDs {
		if err := s.db.Write(ctx, func(tx *db.Tx) error { return purge(tx, roomID) }); err != nil {
			return false, err
		}
		s.indexer.erased()
	}
	return len(roomIDs) > 0, nil
}

// purge erases the next events of a deleted room, and at last the room.
func purge(tx *db.Tx, roomID string) error {
	// The indexer may be adding to this room; its lock comes first.
	if _, err := search.Lock(tx, roomID); err != nil {
		return err
	}
	var done, last int64
	err := tx.QueryRow(`SELECT expired_seq, last_seq FROM rooms WHERE id = $1`+tx.ForUpdate(), roomID).Scan(&done, &last)
	if err != nil && !errors.Is(err, db.ErrNoRows) {
		return err
	}
	from, through := done+1, done+search.RemoveStep
	search.Remove(tx, roomID, from, through)
	tx.Queue(`DELETE FROM reactions WHERE room_id = $1 AND target_seq BETWEEN $2 AND $3`, roomID, from, through)
	tx.Queue(`DELETE FROM events WHERE room_id = $1 AND seq BETWEEN $2 AND $3`, roomID, from, through)
	if through < last {
		tx.Queue(`UPDATE rooms SET expired_seq = $2 WHERE id = $1`, roomID, through)
		return nil
	}
	tx.Queue(`DELETE FROM rooms WHERE id = $1`, roomID)
	search.Forget(tx, roomID)
	return nil
}
