package notify

import (
	"context"
	"slices"
	"time"

	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
)

const (
	// gatherFor lets messages pile up, so that a busy server pays for one
	// commit and one look at a room's members, not for one a message.
	gatherFor = 100 * time.Millisecond
	// These bound how long one batch keeps SQLite's only writer. A message's
	// deliveries are never split, so the second can be passed.
	maxOutboxBatch = 500
	maxQueuedBatch = 500
	// fewListeners is up to how many listeners it is cheaper to ask whether
	// each is in a room than to ask for all of its members.
	fewListeners = 32
)

// listener is a device that has a target or a feed.
type listener struct {
	deviceID string
	member   Member
}

// expansion is the deliveries that replace one outbox row.
type expansion struct {
	messageID, roomID string
	seq, createdAt    int64
	// devices is grouped by when they are due: a group is one statement.
	devices map[int64][]string
}

// expand empties the outbox until ctx ends.
func (s *Service) expand(ctx context.Context) {
	woken := bell.New()
	defer s.db.Subscribe(topicOutbox, woken.Hear)()
	for {
		more, err := s.expandBatch(ctx)
		s.report(ctx, "expand the outbox", err)
		if more && err == nil {
			continue
		}
		select {
		case <-ctx.Done():
		case <-woken:
		case <-time.After(pollEvery):
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(gatherFor):
		}
	}
}

func (s *Service) expandBatch(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	batch, err := db.All(s.db.With(ctx), func(e *expansion) []any { return []any{&e.messageID, &e.roomID} },
		`SELECT message_id, room_id FROM push_outbox ORDER BY message_id LIMIT $1`, maxOutboxBatch)
	if err != nil || len(batch) == 0 {
		return false, err
	}
	planned, err := s.address(ctx, batch)
	if err != nil {
		return false, err
	}
	taken, err := s.queue(ctx, planned)
	return taken > 0 && (len(batch) == maxOutboxBatch || len(planned) < len(batch)), err
}

// address fills in who is to get the first messages of batch, and returns those.
func (s *Service) address(ctx context.Context, batch []expansion) ([]expansion, error) {
	among, err := db.Column[string](s.db.With(ctx),
		`SELECT DISTINCT actor_id FROM push_devices WHERE `+listening+` LIMIT $1`, fewListeners+1)
	if err != nil || len(among) == 0 {
		return batch, err
	}
	if len(among) > fewListeners {
		among = nil
	}
	rooms := map[string][]listener{}
	var heard []string
	for i, most := 0, 0; i < len(batch); i++ {
		listeners, known := rooms[batch[i].roomID]
		if !known {
			if listeners, err = s.listeners(ctx, batch[i].roomID, among); err != nil {
				return nil, err
			}
			rooms[batch[i].roomID] = listeners
		}
		if len(listeners) > 0 {
			heard = append(heard, batch[i].messageID)
		}
		if most += len(listeners); most >= maxQueuedBatch {
			batch = batch[:i+1]
		}
	}
	messages, err := s.messages(ctx, heard)
	now := time.Now()
	for i, e := range batch {
		if m, ok := messages[e.messageID]; ok {
			s.timetable(&batch[i], m, rooms[e.roomID], now)
		}
	}
	return batch, err
}

func (s *Service) listeners(ctx context.Context, roomID string, among []string) ([]listener, error) {
	members, err := s.chat.Members(ctx, roomID, among)
	if err != nil || len(members) == 0 {
		return nil, err
	}
	byActor, actors := make(map[string]Member, len(members)), make([]string, len(members))
	for i, m := range members {
		byActor[m.ActorID], actors[i] = m, m.ActorID
	}
	listeners, err := db.All(s.db.With(ctx), func(l *listener) []any { return []any{&l.deviceID, &l.member.ActorID} },
		`SELECT device_id, actor_id FROM push_devices WHERE `+listening+` AND actor_id`+s.db.In("$1"), db.List(actors))
	for i := range listeners {
		listeners[i].member = byActor[listeners[i].member.ActorID]
	}
	return listeners, err
}

// timetable leaves out only the devices for which the reason can be told later
// without a row. Everything else is decided at each attempt.
func (s *Service) timetable(e *expansion, m Message, listeners []listener, now time.Time) {
	e.seq, e.createdAt, e.devices = m.Seq, m.Time.UnixMilli(), map[int64][]string{}
	random := chance()
	for _, l := range listeners {
		if l.member.ActorID != m.SenderID && m.Seq > l.member.JoinedSeq {
			dueAt := s.schedule.First(m.Time, now, l.member.Online, random).UnixMilli()
			e.devices[dueAt] = append(e.devices[dueAt], l.deviceID)
		}
	}
}

// queue swaps outbox rows for their deliveries. Of nodes that planned the same
// message, only the one that deletes its row queues it.
func (s *Service) queue(ctx context.Context, batch []expansion) (taken int, err error) {
	ids := make([]string, len(batch))
	for i, e := range batch {
		ids[i] = e.messageID
	}
	queued := 0
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		mine, err := takeFromOutbox(tx, ids)
		taken = len(mine)
		slices.Sort(mine)
		for _, e := range batch {
			if _, ok := slices.BinarySearch(mine, e.messageID); !ok {
				continue
			}
			for dueAt, devices := range e.devices {
				// The lane is read here, as a target may have changed since it was planned.
				tx.QueueEach(`INSERT INTO push_deliveries (device_id, lane, message_id, room_id, seq, created_at, due_at)
					SELECT device_id, `+firstLane(s.schedule)+`, CAST($1 AS TEXT), CAST($2 AS TEXT), CAST($3 AS BIGINT), CAST($4 AS BIGINT), CAST($5 AS BIGINT)
					FROM push_devices WHERE device_id`+tx.In("$6")+` AND `+listening+` AND since <= $4
					ON CONFLICT DO NOTHING RETURNING 1`,
					[]any{e.messageID, e.roomID, e.seq, e.createdAt, dueAt, db.List(devices)},
					func(db.Row) error { queued++; return nil })
				tx.Signal(topicDue, "")
			}
		}
		return err
	})
	if err == nil {
		s.metrics.queued.Add(float64(queued))
	}
	return taken, err
}

// takeFromOutbox deletes rows, and returns those that no other node had taken.
func takeFromOutbox(tx *db.Tx, ids []string) ([]string, error) {
	if !tx.Postgres() { // There is no other node, and asking would keep sends waiting twice as long.
		tx.Queue(`DELETE FROM push_outbox WHERE message_id`+tx.In("$1"), db.List(ids))
		return ids, nil
	}
	return db.Column[string](tx, `DELETE FROM push_outbox WHERE message_id IN (
		SELECT message_id FROM push_outbox WHERE message_id`+tx.In("$1")+tx.SkipLocked()+`) RETURNING message_id`, db.List(ids))
}
