package chat

import (
	"context"
	"errors"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
)

const (
	// topicTidy says that there may be messages to expire or withdraw.
	topicTidy = "chat.tidy"
	tidyPoll  = 5 * time.Second
	// tidyStep is how many events one transaction deals with, so that sends can
	// take turns with it.
	tidyStep = 200
	// goneNotice is how long the members of a deleted room can learn that it was.
	goneNotice = 90 * 24 * time.Hour
)

// tidy deletes the messages that have outlived their room's retention, or their
// sender's account. Each step holds the room's lock, so every node may run it.
func (s *Service) tidy(ctx context.Context) {
	due := bell.New()
	defer s.db.Subscribe(topicTidy, due.Hear)()
	var daily time.Time
	for {
		if time.Since(daily) > 24*time.Hour && bell.Attempt(ctx, s.log, "look after rooms", s.lookAfterRooms) {
			daily = time.Now()
		}
		var expired, withdrawn bool
		start := time.Now()
		ok := bell.Attempt(ctx, s.log, "delete old messages", func(ctx context.Context) (err error) {
			if expired, err = s.expireSome(ctx, time.Now()); err == nil {
				withdrawn, err = s.withdrawSome(ctx)
			}
			return err
		})
		if ok && (expired || withdrawn) {
			bell.Sleep(ctx, eraseRest*time.Since(start))
		} else if !due.Wait(ctx, tidyPoll) {
			return
		}
	}
}

func (s *Service) lookAfterRooms(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `DELETE FROM former_members WHERE reason = 'deleted' AND ended_at < $1`, time.Now().Add(-goneNotice).UnixMilli())
	return errors.Join(err, s.adoptOrphans(ctx))
}

// expireSome takes one step in some rooms that need it, and reports whether any did.
func (s *Service) expireSome(ctx context.Context, now time.Time) (bool, error) {
	roomIDs, err := db.Column[string](s.db.With(ctx), `SELECT r.id FROM rooms r WHERE NOT r.deleted AND r.retention > 0 AND
		(SELECT e.created_at FROM events e WHERE e.room_id = r.id AND e.seq = r.expired_seq + 1) + r.retention * 1000 <= $1
		LIMIT 10`, now.UnixMilli())
	if err != nil {
		return false, err
	}
	for _, roomID := range roomIDs {
		err := s.inRoom(ctx, roomID, func(room *lockedRoom) error { return room.expire(now) })
		if err != nil && !errors.Is(err, roomlog.NoRoom()) {
			return false, err
		}
	}
	return len(roomIDs) > 0, nil
}

// expire deletes the next messages that are past the retention. Nobody sent
// these delete events, so their actorId is empty.
func (room *lockedRoom) expire(now time.Time) error {
	var done, retention int64
	if err := room.tx.QueryRow(`SELECT expired_seq, retention FROM rooms WHERE id = $1`, room.id).Scan(&done, &retention); err != nil {
		return err
	}
	next, err := roomlog.Head{RoomID: room.id}.Replay(room.tx, done, tidyStep)
	if err != nil || retention == 0 {
		return err
	}
	for i := range next {
		e := &next[i]
		if e.Time.UnixMilli()+retention*1000 > now.UnixMilli() {
			break
		}
		done = e.Seq
		if e.Type != roomlog.TypeMessage || e.Deleted {
			continue
		}
		if err := room.delete(e); err != nil {
			return err
		}
		room.note(api.Event{Type: roomlog.TypeDelete, Target: e.MessageID})
	}
	room.tx.Queue(`UPDATE rooms SET expired_seq = $2 WHERE id = $1`, room.id, done)
	return nil
}
