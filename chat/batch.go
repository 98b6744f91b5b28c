package chat

import (
	"cmp"
	"errors"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// A batch is the commands of one transaction. A command is refused before it
// writes anything, so a refusal needs no savepoint and harms no neighbour.
type batch struct {
	tx      *db.Tx
	limit   *httpx.Limiter
	entries []entry
	rooms   map[string]*lockedRoom
	// roles has the senders' roles, by room and person. An outsider's is empty.
	roles map[[2]string]string
	// placed has the retry keys that are used.
	placed map[string]place
}

type entry struct {
	*write
	outcome
	key string
}

// newBatch locks the rooms of some commands.
func newBatch(tx *db.Tx, limit *httpx.Limiter, writes []*write) (b *batch, err error) {
	roomIDs := make([]string, len(writes))
	for i, w := range writes {
		roomIDs[i] = w.RoomID
	}
	b = &batch{tx: tx, limit: limit, roles: map[[2]string]string{}, placed: map[string]place{}}
	b.rooms, err = lockRooms(tx, roomIDs...)
	return b, err
}

func (b *batch) locks(w *write) bool { return b.rooms[w.RoomID] != nil }

// run applies commands whose rooms b locks.
func (b *batch) run(writes []*write) error {
	b.entries = make([]entry, len(writes))
	for i, w := range writes {
		b.entries[i] = entry{write: w, key: w.retryKey()}
	}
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

// load looks up every key and role. On PostgreSQL that is one round trip.
func (b *batch) load() error {
	keepRole := func(row db.Row) error {
		var roomID string
		var m member
		err := row.Scan(&roomID, &m.actorID, &m.role)
		b.roles[[2]string{roomID, m.actorID}] = m.role
		return err
	}
	var keys []string
	for _, e := range b.entries {
		keys = append(keys, e.key)
		sender := [2]string{e.RoomID, e.from.ActorID}
		if _, asked := b.roles[sender]; !asked {
			b.roles[sender] = ""
			b.tx.QueueBulk(`SELECT room_id, actor_id, role FROM members WHERE room_id = $1 AND actor_id = $2`, []any{e.RoomID, e.from.ActorID}, keepRole)
		}
	}
	return b.tx.Each(`SELECT retry_key, id, seq FROM events WHERE retry_key`+b.tx.In("$1"), []any{db.List(keys)},
		func(row db.Row) error {
			var key string
			var first place
			err := row.Scan(&key, &first.messageID, &first.seq)
			b.placed[key] = first
			return err
		})
}

// place is where in the log a command's event is.
type place struct {
	messageID string
	seq       int64
}

func (p place) acknowledge(c *api.Command, duplicate bool) api.Ack {
	return api.Ack{
		Type: "ack", RoomID: c.RoomID, ClientMessageID: c.ClientMessageID,
		MessageID: p.messageID, Seq: p.seq, Duplicate: duplicate,
	}
}

func (b *batch) apply(e *entry) (api.Ack, error) {
	if first, retried := b.placed[e.key]; retried && e.Type != typeReceipt {
		return first.acknowledge(&e.Command, true), nil
	}
	room, role := b.rooms[e.RoomID], b.roles[[2]string{e.RoomID, e.from.ActorID}]
	if role == "" && (e.from.Hook == nil || room.epoch == "") {
		return api.Ack{}, roomlog.NoRoom()
	}
	if e.Type == typeReceipt {
		return api.Ack{}, room.receipt(e.write)
	}
	if b.tx.DiskFull() && e.Type != roomlog.TypeDelete {
		return api.Ack{}, httpx.DiskFull()
	}
	if err := checkBody(&e.Command); err != nil {
		return api.Ack{}, err
	}
	if err := b.limit.Allow(e.from.ActorID); err != nil {
		return api.Ack{}, err
	}
	event := roomlog.Record{
		Event:  api.Event{MessageID: db.NewID(), ActorID: e.from.ActorID, Hook: e.from.Hook},
		Device: e.from.DeviceID, Key: e.ClientMessageID,
	}
	var err error
	if e.Type == typeSend {
		err = room.send(&event, &e.Command, cmp.Or(e.from.Uploader, e.from.ActorID))
	} else {
		err = room.amend(&event, &e.Command, role)
	}
	if err != nil {
		return api.Ack{}, err
	}
	b.placed[e.key] = place{event.MessageID, room.append(event)}
	return b.placed[e.key].acknowledge(&e.Command, false), nil
}
