package chat

import (
	"context"
	"errors"
	"time"

	"github.com/hagaki/hagaki/internal/bell"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/search"
	"github.com/hagaki/hagaki/internal/db"
)

const (
	erasePoll = 5 * time.Second
	// expireStep is how many events one transaction expires, so that sends can
	// take turns with it.
	expireStep = 200
)

// erase removes deleted rooms, and messages that have outlived their room's
// retention. Each step holds the room's lock, so every node may run it.
func (s *Service) erase(ctx context.Context) {
	changed := bell.New()
	defer s.db.Subscribe(topicClosed, changed.Hear)()
	for {
		var more bool
		attempt(ctx, s.log, "erase old messages", func(ctx context.Context) (err error) {
			more, err = s.eraseSome(ctx, time.Now())
			return err
		})
		if !more && !changed.Wait(ctx, erasePoll) {
			return
		}
	}
}

// eraseSome takes one step in some rooms that need it, and reports whether any did.
func (s *Service) eraseSome(ctx context.Context, now time.Time) (bool, error) {
	type due struct {
		id      string
		deleted bool
	}
	rooms, err := db.All(s.db.With(ctx), func(d *due) []any { return []any{&d.id, &d.deleted} },
		`SELECT r.id, r.deleted FROM rooms r WHERE r.deleted OR (r.retention > 0 AND
			(SELECT e.created_at FROM events e WHERE e.room_id = r.id AND e.seq = r.expired_seq + 1) + r.retention * 1000 <= $1)
		LIMIT 10`, now.UnixMilli())
	if err != nil {
		return false, err
	}
	for _, room := range rooms {
		if room.deleted {
			err = s.db.Write(ctx, func(tx *db.Tx) error { return purge(tx, room.id) })
			s.indexer.erased()
		} else {
			err = s.inRoom(ctx, room.id, func(room *roomLog) error { return room.expire(now) })
		}
		if err != nil && !errors.Is(err, noRoom()) {
			return false, err
		}
	}
	return len(rooms) > 0, nil
}

// expire deletes the next messages that are past the retention. Nobody sent
// these delete events, so their actorId is empty.
func (room *roomLog) expire(now time.Time) error {
	var done, retention int64
	if err := room.tx.QueryRow(`SELECT expired_seq, retention FROM rooms WHERE id = $1`, room.id).Scan(&done, &retention); err != nil {
		return err
	}
	next, err := head{roomID: room.id}.replay(room.tx, done, expireStep)
	if err != nil || retention == 0 {
		return err
	}
	for i := range next {
		e := &next[i]
		if e.Time.UnixMilli()+retention*1000 > now.UnixMilli() {
			break
		}
		done = e.Seq
		if e.Type != typeMessage || e.Deleted {
			continue
		}
		if err := room.delete(e); err != nil {
			return err
		}
		room.append(record{Event: api.Event{Type: typeDelete, MessageID: db.NewID(), Target: e.MessageID}})
	}
	room.tx.Queue(`UPDATE rooms SET expired_seq = $2 WHERE id = $1`, room.id, done)
	return nil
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
