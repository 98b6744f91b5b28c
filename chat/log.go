package chat

import (
	"context"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
)

// roomLog is a room that a transaction has locked. Every change to a room's
// log, members or settings is made under this lock, which is what orders them.
type roomLog struct {
	tx *db.Tx
	id string

	// The stored row. The epoch stays empty if the room does not exist.
	epoch                          string
	direct                         bool
	lastSeq, lastTime, lastMessage int64
	messages                       int64

	// appended is announced after the commit.
	appended []record
	// sent counts each person's messages that members.seen does not count yet.
	sent map[string]int64
}

// lockRoom queues the lock. The room's fields are set once tx has flushed.
func lockRoom(tx *db.Tx, id string) *roomLog {
	room := &roomLog{tx: tx, id: id, sent: map[string]int64{}}
	tx.QueueEach(`SELECT epoch, pair IS NOT NULL, last_seq, last_time, last_message, messages
		FROM rooms WHERE id = $1 AND NOT deleted`+tx.ForUpdate(), []any{id},
		func(row db.Row) error {
			return row.Scan(&room.epoch, &room.direct, &room.lastSeq, &room.lastTime, &room.lastMessage, &room.messages)
		})
	return room
}

// append gives an event its place and time, and returns its seq.
func (room *roomLog) append(e record) int64 {
	room.lastSeq++
	// Time follows seq even if a clock steps back, or nodes' clocks differ.
	room.lastTime = max(room.lastTime, time.Now().UnixMilli())
	e.RoomID, e.Epoch, e.Seq, e.Time = room.id, room.epoch, room.lastSeq, api.UnixMilli(room.lastTime)
	if e.Type == typeMessage {
		room.lastMessage = e.Seq
		room.messages++
		room.sent[e.ActorID]++
	}
	e.insert(room.tx)
	room.appended = append(room.appended, e)
	return e.Seq
}

// save queues the counters that append changed.
func (room *roomLog) save() {
	if len(room.appended) == 0 {
		return
	}
	room.tx.Queue(`UPDATE rooms SET last_seq = $2, last_time = $3, last_message = $4, messages = $5 WHERE id = $1`,
		room.id, room.lastSeq, room.lastTime, room.lastMessage, room.messages)
	bySent := map[int64][]string{}
	for actorID, n := range room.sent {
		bySent[n] = append(bySent[n], actorID)
	}
	for n, actorIDs := range bySent {
		room.tx.Queue(`UPDATE members SET seen = seen + $2 WHERE room_id = $1 AND actor_id`+room.tx.In("$3"),
			room.id, n, db.List(actorIDs))
	}
}

// inRoom runs work on a locked room, outside the group commit.
func (s *Service) inRoom(ctx context.Context, roomID string, work func(*roomLog) error) error {
	var room *roomLog
	err := s.db.Write(ctx, func(tx *db.Tx) error {
		room = lockRoom(tx, roomID)
		if err := tx.Flush(); err != nil {
			return err
		}
		if room.epoch == "" {
			return noRoom()
		}
		if err := work(room); err != nil {
			return err
		}
		room.save()
		return nil
	})
	if err == nil {
		s.announce(room)
	}
	return err
}

// announce passes on what a committed transaction appended.
func (s *Service) announce(room *roomLog) {
	if len(room.appended) > 0 {
		s.hub.publish(room.id, room.appended)
		s.indexer.appended(len(room.appended))
	}
}
