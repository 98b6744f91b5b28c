package chat

import (
	"context"
	"errors"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
)

// Retire takes an account that is being deleted out of its rooms, which pass to
// other owners. With withdraw, its messages and reactions then go in the
// background, also in rooms that it left earlier.
func Retire(tx *db.Tx, actorID string, withdraw bool) error {
	roomIDs, err := roomlog.EverIn(tx, actorID)
	if err != nil {
		return err
	}
	return withEachRoom(tx, roomIDs, func(room *lockedRoom) error {
		if withdraw {
			tx.Queue(`INSERT INTO withdrawals (room_id, actor_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, room.id, actorID)
			tx.Signal(topicTidy, "")
		}
		m, err := room.member(actorID)
		switch {
		case err != nil || m.role == "":
			return err
		case room.direct:
			return room.abandon(actorID)
		}
		return room.leave(actorID, true)
	})
}

// abandon leaves a direct room to the other person, or deletes it if they have
// gone too. The member's row stays, since the room is named after it.
func (room *lockedRoom) abandon(actorID string) error {
	room.remember(actorID, roomlog.Left, actorID)
	var gone int
	if err := room.tx.QueryRow(`SELECT COUNT(*) FROM former_members WHERE room_id = $1`, room.id).Scan(&gone); err != nil || gone < 2 {
		return err
	}
	return room.close(actorID)
}

// withdrawSome takes one step for one deleted account, and reports whether there was any.
func (s *Service) withdrawSome(ctx context.Context) (bool, error) {
	var roomID, actorID string
	var after int64
	err := s.db.QueryRow(ctx, `SELECT room_id, actor_id, seq FROM withdrawals LIMIT 1`).Scan(&roomID, &actorID, &after)
	if errors.Is(err, db.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, s.inRoom(ctx, roomID, func(room *lockedRoom) error { return room.withdraw(actorID, after) })
}

// withdraw deletes a person's next messages or, when none is left, their next reactions.
func (room *lockedRoom) withdraw(actorID string, after int64) error {
	const theirs = ` WHERE room_id = $1 AND actor_id = $2`
	sent, err := roomlog.SentBy(room.tx, room.id, actorID, after)
	if err != nil {
		return err
	}
	for i := range sent {
		if err := room.delete(&sent[i]); err != nil {
			return err
		}
		room.note(api.Event{Type: roomlog.TypeDelete, ActorID: actorID, Target: sent[i].MessageID})
	}
	if len(sent) > 0 {
		room.tx.Queue(`UPDATE withdrawals SET seq = $3`+theirs, room.id, actorID, sent[len(sent)-1].Seq)
		return nil
	}
	reactions, err := db.All(room.tx, func(e *api.Event) []any { return []any{&e.Target, &e.Emoji} },
		`SELECT message_id, emoji FROM reactions`+theirs+` LIMIT $3`, room.id, actorID, tidyStep)
	for _, e := range reactions {
		e.Type, e.ActorID = roomlog.TypeReact, actorID
		room.unreact(&e)
		room.note(e)
	}
	if len(reactions) < tidyStep {
		room.tx.Queue(`DELETE FROM withdrawals`+theirs, room.id, actorID)
	}
	return err
}
