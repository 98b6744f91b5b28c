package chat

import (
	"context"
	"errors"
	"slices"

	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
)

// heir is the member with the best claim to own a room.
type heir struct {
	member
	disabled bool
}

// heir passes over one person. It prefers an enabled account, then an owner,
// then the longest-standing person. Its role is empty if there is nobody else.
func (room *lockedRoom) heir(except string) (h heir, err error) {
	err = room.tx.QueryRow(`SELECT m.actor_id, m.role, a.disabled FROM members m JOIN accounts a ON a.id = m.actor_id
		WHERE m.room_id = $1 AND m.actor_id <> $2
		ORDER BY a.disabled, m.role = 'owner' DESC, a.bot, m.joined_seq, m.actor_id LIMIT 1`,
		room.id, except).Scan(&h.actorID, &h.role, &h.disabled)
	if errors.Is(err, db.ErrNoRows) {
		return h, nil
	}
	return h, err
}

// EnsureOwners passes on each of a person's rooms that has no owner who can
// sign in. Call it when their account has been disabled or enabled.
func EnsureOwners(tx *db.Tx, actorID string) error {
	// Even a room with another owner is locked, since they may be leaving just now.
	return passOn(tx, `r.id IN (SELECT room_id FROM members WHERE actor_id = $1)`, actorID)
}

// adoptOrphans passes on every room that has no owner who can sign in.
func (s *Service) adoptOrphans(ctx context.Context) error {
	const orphaned = `NOT EXISTS (SELECT 1 FROM members m JOIN accounts a ON a.id = m.actor_id
		WHERE m.room_id = r.id AND m.role = 'owner' AND NOT a.disabled)`
	return s.db.Write(ctx, func(tx *db.Tx) error { return passOn(tx, orphaned) })
}

func passOn(tx *db.Tx, where string, args ...any) error {
	roomIDs, err := db.Column[string](tx, `SELECT r.id FROM rooms r WHERE r.pair IS NULL AND NOT r.deleted AND `+where, args...)
	if err != nil {
		return err
	}
	return withEachRoom(tx, roomIDs, func(room *lockedRoom) error {
		heir, err := room.heir("")
		if err == nil && heir.role == roomlog.Member && !heir.disabled {
			room.setRole("", heir.actorID, roomlog.Owner)
		}
		return err
	})
}

// withEachRoom is withRoom for each of roomIDs that is still there.
func withEachRoom(tx *db.Tx, roomIDs []string, work func(*lockedRoom) error) error {
	for _, roomID := range slices.Sorted(slices.Values(roomIDs)) {
		if err := withRoom(tx, roomID, work); err != nil && !errors.Is(err, roomlog.NoRoom()) {
			return err
		}
	}
	return nil
}
