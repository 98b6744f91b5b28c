package chat

import (
	"fmt"

	"github.com/hagaki/hagaki/chat/roomlog"
)

// receipt moves a member's mark forward. What was read was also delivered.
func (room *lockedRoom) receipt(w *write) error {
	if w.State != "delivered" && w.State != "read" {
		return invalid(`A receipt's state is "delivered" or "read".`)
	}
	if w.Seq < 0 || w.Seq > room.lastSeq {
		return invalid("A receipt's seq must be from 0 to the room's last, %d.", room.lastSeq)
	}
	actorID := w.from.ActorID
	var delivered, read, joined int64
	var shared bool
	err := room.tx.QueryRow(`SELECT m.delivered_seq, m.read_seq, m.joined_seq, a.receipts
		FROM members m JOIN accounts a ON a.id = m.actor_id WHERE m.room_id = $1 AND m.actor_id = $2`,
		room.id, actorID).Scan(&delivered, &read, &joined, &shared)
	switch {
	case err != nil:
		return err
	case w.State == "read" && w.Seq > read:
		room.markRead(actorID, max(read, joined), w.Seq)
	case w.State == "read" || w.Seq <= delivered:
		return nil
	}
	room.tx.Queue(`UPDATE members SET delivered_seq = $3 WHERE room_id = $1 AND actor_id = $2`,
		room.id, actorID, max(delivered, w.Seq))
	if shared {
		room.tx.Signal(roomlog.TopicReceipt, fmt.Sprintf("%s %s %s %d", room.id, actorID, w.State, w.Seq))
	}
	return nil
}

// markRead counts the messages in (from, to] as seen, from whichever end of the
// unread run is shorter, so that catching up on a long one costs nothing.
func (room *lockedRoom) markRead(actorID string, from, to int64) {
	const unread = `(SELECT COUNT(*) FROM events
		WHERE room_id = $1 AND seq > $4 AND seq <= $5 AND type = 'message' AND NOT deleted AND imported_at IS NULL AND actor_id <> $2)`
	const update, where = `UPDATE members SET read_seq = $3, seen = `, ` WHERE room_id = $1 AND actor_id = $2`
	if to-from <= room.lastSeq-to {
		room.tx.Queue(update+`seen + `+unread+where, room.id, actorID, to, from, to)
	} else {
		room.tx.Queue(update+`$6 - `+unread+where, room.id, actorID, to, to, room.lastSeq, room.messages-room.sent[actorID])
	}
	room.relist(actorID)
}
