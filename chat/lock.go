package chat

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
)

// lockedRoom is a room that a transaction has locked. Every change to a room's
// log, members or settings is made under this lock, which is what orders them.
type lockedRoom struct {
	tx *db.Tx
	id string

	// The stored row. The epoch stays empty if the room does not exist.
	epoch                          string
	direct                         bool
	lastSeq, lastTime, lastMessage int64
	messages                       int64

	// appended is announced after the commit.
	appended []roomlog.Record
	// sent counts each person's messages that members.seen does not count yet.
	sent map[string]int64
}

// lockRooms locks rooms in ID order, so that nodes cannot deadlock. Each ID gets an entry.
func lockRooms(tx *db.Tx, ids ...string) (map[string]*lockedRoom, error) {
	rooms := make(map[string]*lockedRoom, len(ids))
	for _, id := range ids {
		rooms[id] = &lockedRoom{tx: tx, id: id}
	}
	which, arg := `id = $1`, ids[0] // SQLite finds one room sooner without a list.
	if len(rooms) > 1 {
		which, arg = `id`+tx.In("$1"), db.List(slices.Collect(maps.Keys(rooms)))
	}
	return rooms, tx.Each(`SELECT id, epoch, pair IS NOT NULL, last_seq, last_time, last_message, messages
		FROM rooms WHERE `+which+` AND NOT deleted ORDER BY id`+tx.ForUpdate(), []any{arg},
		func(row db.Row) error {
			room := lockedRoom{tx: tx, sent: map[string]int64{}}
			err := row.Scan(&room.id, &room.epoch, &room.direct, &room.lastSeq, &room.lastTime, &room.lastMessage, &room.messages)
			rooms[room.id] = &room
			return err
		})
}

// append gives an event its place and time, and returns its seq.
func (room *lockedRoom) append(e roomlog.Record) int64 {
	room.lastSeq++
	// Time follows seq even if a clock steps back, or nodes' clocks differ.
	room.lastTime = max(room.lastTime, time.Now().UnixMilli())
	e.RoomID, e.Epoch, e.Seq, e.Time = room.id, room.epoch, room.lastSeq, api.UnixMilli(room.lastTime)
	if e.Type == roomlog.TypeMessage {
		room.lastMessage = e.Seq
	}
	if e.Type == roomlog.TypeMessage && e.Imported == nil { // An imported one is never unread.
		room.messages++
		room.sent[e.ActorID]++
	}
	e.Insert(room.tx)
	room.appended = append(room.appended, e)
	return e.Seq
}

// note appends an event that no command made.
func (room *lockedRoom) note(e api.Event) {
	e.MessageID = db.NewID()
	room.append(roomlog.Record{Event: e})
}

// save queues the counters that append changed.
func (room *lockedRoom) save() {
	if len(room.appended) == 0 {
		return
	}
	room.tx.QueueBulk(`UPDATE rooms SET last_seq = $2, last_time = $3, last_message = $4, messages = $5 WHERE id = $1`,
		[]any{room.id, room.lastSeq, room.lastTime, room.lastMessage, room.messages}, nil)
	for actorID, n := range room.sent {
		room.tx.QueueBulk(`UPDATE members SET seen = seen + $3 WHERE room_id = $1 AND actor_id = $2`, []any{room.id, actorID, n}, nil)
	}
}

// end is the payload of roomlog.TopicAppended.
func (room *lockedRoom) end() string { return room.id + " " + strconv.FormatInt(room.lastSeq, 10) }

// withRoom runs work on a locked room, inside any transaction. One that takes
// several rooms takes them in ID order.
func withRoom(tx *db.Tx, roomID string, work func(*lockedRoom) error) error {
	rooms, err := lockRooms(tx, roomID)
	if err != nil {
		return err
	}
	room := rooms[roomID]
	if room.epoch == "" {
		return roomlog.NoRoom()
	}
	if err := work(room); err != nil {
		return err
	}
	if room.save(); len(room.appended) > 0 {
		tx.Signal(roomlog.TopicAppended, room.end())
	}
	return nil
}

// inRoom is withRoom in a transaction of its own, outside the group commit. On
// this node its events are handed out before it returns.
func (s *Service) inRoom(ctx context.Context, roomID string, work func(*lockedRoom) error) error {
	return s.db.Write(ctx, func(tx *db.Tx) error {
		return withRoom(tx, roomID, func(room *lockedRoom) error {
			tx.AfterCommit(func() { s.announce(room) })
			return work(room)
		})
	})
}

// announce passes on what a committed transaction appended.
func (s *Service) announce(room *lockedRoom) {
	if len(room.appended) == 0 {
		return
	}
	for _, hear := range s.followers {
		hear(room.id, room.appended)
	}
}
