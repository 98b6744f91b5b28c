package chat

import (
	"errors"
	"maps"
	"slices"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// A batch is the commands of one transaction. A command is refused before it
// writes anything, so a refusal needs no savepoint and harms no neighbour.
type batch struct {
	tx      *db.Tx
	limit   *httpx.Limiter
	entries []entry
	rooms   map[string]*roomLog
	// acks holds, by retry key, what the batch's keys were first answered.
	acks map[string]api.Ack
}

type entry struct {
	*write
	outcome
	key string
	// role is the sender's, and empty unless they are a member.
	role string
}

func newBatch(tx *db.Tx, limit *httpx.Limiter, writes []*write) *batch {
	b := &batch{
		tx: tx, limit: limit, entries: make([]entry, len(writes)),
		rooms: map[string]*roomLog{}, acks: make(map[string]api.Ack, len(writes)),
	}
	for i, w := range writes {
		b.entries[i] = entry{write: w, key: w.retryKey()}
		b.rooms[w.RoomID] = nil
	}
	return b
}

func (b *batch) run() error {
	if err := b.load(); err != nil {
		return err
	}
	for i := range b.entries {
		e := &b.entries[i]
		e.ack, e.err = b.apply(e)
		if _, refused := errors.AsType[*api.Error](e.err); e.err != nil && !refused {
			return e.err
		}
	}
	for _, room := range b.rooms {
		room.save()
	}
	return nil
}

// load locks the rooms, in ID order so that nodes cannot deadlock, and then
// looks up every key and role. On PostgreSQL that is one round trip.
func (b *batch) load() error {
	for _, id := range slices.Sorted(maps.Keys(b.rooms)) {
		b.rooms[id] = lockRoom(b.tx, id)
	}
	for i := range b.entries {
		e := &b.entries[i]
		b.tx.QueueEach(`SELECT COALESCE(m.role, ''), COALESCE(e.id, ''), COALESCE(e.seq, 0)
			FROM (SELECT 1) one
			LEFT JOIN members m ON m.room_id = $1 AND m.actor_id = $2
			LEFT JOIN events e ON e.retry_key = $3`,
			[]any{e.RoomID, e.from.ActorID, e.key},
			func(row db.Row) error {
				var id string
				var seq int64
				err := row.Scan(&e.role, &id, &seq)
				if id != "" {
					b.acks[e.key] = acknowledge(&e.Command, id, seq)
				}
				return err
			})
	}
	return b.tx.Flush()
}

func acknowledge(c *api.Command, messageID string, seq int64) api.Ack {
	return api.Ack{Type: "ack", RoomID: c.RoomID, ClientMessageID: c.ClientMessageID, MessageID: messageID, Seq: seq}
}

func (b *batch) apply(e *entry) (api.Ack, error) {
	room := b.rooms[e.RoomID]
	if first, retried := b.acks[e.key]; retried && e.Type != typeReceipt {
		first.Duplicate = true
		return first, nil
	}
	if e.role == "" {
		return api.Ack{}, noRoom()
	}
	if e.Type == typeReceipt {
		return api.Ack{}, room.receipt(e.write)
	}
	if err := checkBody(&e.Command); err != nil {
		return api.Ack{}, err
	}
	if err := b.limit.Allow(e.from.ActorID); err != nil {
		return api.Ack{}, err
	}
	event := record{
		Event:  api.Event{MessageID: db.NewID(), ActorID: e.from.ActorID},
		device: e.from.DeviceID, key: e.ClientMessageID,
	}
	var err error
	if e.Type == typeSend {
		err = room.send(&event, &e.Command)
	} else {
		err = room.amend(&event, &e.Command, e.role)
	}
	if err != nil {
		return api.Ack{}, err
	}
	ack := acknowledge(&e.Command, event.MessageID, room.append(event))
	b.acks[e.key] = ack
	return ack, nil
}
