package chat

import "github.com/hagaki/hagaki/internal/db"

type receiptFrame struct {
	Type    string `json:"type"`
	RoomID  string `json:"roomId"`
	ActorID string `json:"actorId"`
	State   string `json:"state"`
	Seq     int64  `json:"seq"`
}

// marks is how far one member has got.
type marks struct {
	ActorID   string `json:"actorId"`
	Delivered int64  `json:"delivered"`
	Read      int64  `json:"read"`
}

// receipt moves a member's mark forward. What was read was also delivered.
func (room *roomLog) receipt(w *write) error {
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
		room.tx.Signal(topicRelay, relayPayload(room.id, "", receiptFrame{typeReceipt, room.id, actorID, w.State, w.Seq}))
	}
	return nil
}

// markRead counts the messages in (from, to] as seen, from whichever end of the
// unread run is shorter, so that catching up on a long one costs nothing.
func (room *roomLog) markRead(actorID string, from, to int64) {
	const unread = `(SELECT COUNT(*) FROM events
		WHERE room_id = $1 AND seq > $4 AND seq <= $5 AND type = 'message' AND NOT deleted AND actor_id <> $2)`
	const update, where = `UPDATE members SET read_seq = $3, seen = `, ` WHERE room_id = $1 AND actor_id = $2`
	if to-from <= room.lastSeq-to {
		room.tx.Queue(update+`seen + `+unread+where, room.id, actorID, to, from, to)
	} else {
		room.tx.Queue(update+`$6 - `+unread+where, room.id, actorID, to, to, room.lastSeq, room.messages-room.sent[actorID])
	}
	room.tx.Signal(topicPerson, actorID)
}

// roomMarks returns the marks that viewer may see: their own, and those of
// members who share theirs. A member with none is left out.
func roomMarks(q db.Querier, roomID, viewer string) ([]marks, error) {
	return db.All(q, func(m *marks) []any { return []any{&m.ActorID, &m.Delivered, &m.Read} },
		`SELECT m.actor_id, m.delivered_seq, m.read_seq FROM members m JOIN accounts a ON a.id = m.actor_id
		WHERE m.room_id = $1 AND m.delivered_seq > 0 AND (a.receipts OR a.id = $2)`, roomID, viewer)
}
