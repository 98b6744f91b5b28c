package chat

import (
	"context"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/notify"
)

// MayRead answers media's question: is this person in that room now?
func (s *Service) MayRead(ctx context.Context, actorID, roomID string) (bool, error) {
	m, err := findMember(s.db.With(ctx), roomID, actorID)
	return m.role != "", err
}

// ForNotifier answers the notifier's questions.
func (s *Service) ForNotifier() notify.Chat { return notifierView{s} }

type notifierView struct{ *Service }

func (v notifierView) Messages(ctx context.Context, ids []string) (map[string]notify.Message, error) {
	messages := make(map[string]notify.Message, len(ids))
	err := v.db.With(ctx).Each(`SELECT e.id, e.room_id, r.name, r.pair IS NOT NULL, r.max_level, e.actor_id, a.display_name,
			e.seq, e.created_at, e.flag, e.deleted, e.text, e.attachments,
			CASE WHEN e.target = '' THEN '' ELSE COALESCE((SELECT t.actor_id FROM events t WHERE t.id = e.target), '') END
		FROM events e JOIN rooms r ON r.id = e.room_id JOIN accounts a ON a.id = e.actor_id
		WHERE e.type = 'message' AND NOT r.deleted AND e.id`+v.db.In("$1"), []any{db.List(ids)},
		func(row db.Row) error {
			var m notify.Message
			var created int64
			var stored string
			err := row.Scan(&m.ID, &m.RoomID, &m.RoomName, &m.Direct, &m.RoomLevel, &m.SenderID, &m.SenderName,
				&m.Seq, &created, &m.Sensitive, &m.Deleted, &m.Text, &stored, &m.ReplyToActor)
			if err != nil {
				return err
			}
			attachments, err := parseAttachments(stored)
			for _, a := range attachments {
				m.Refs = append(m.Refs, a.Ref)
			}
			m.Time = time.UnixMilli(created)
			messages[m.ID] = m
			return err
		})
	return messages, err
}

func (v notifierView) Room(ctx context.Context, roomID string) (name string, maxLevel api.Level, err error) {
	err = v.db.QueryRow(ctx, `SELECT name, max_level FROM rooms WHERE id = $1`, roomID).Scan(&name, &maxLevel)
	return name, maxLevel, err
}

func (v notifierView) Members(ctx context.Context, roomID string, among []string) ([]notify.Member, error) {
	query, args := `SELECT actor_id, joined_seq, read_seq FROM members WHERE room_id = $1`, []any{roomID}
	if among != nil {
		query, args = query+` AND actor_id`+v.db.In("$2"), append(args, db.List(among))
	}
	members, err := db.All(v.db.With(ctx), func(m *notify.Member) []any { return []any{&m.ActorID, &m.JoinedSeq, &m.ReadSeq} },
		query, args...)
	for i := range members {
		members[i].Online = v.hub.presence.has(anywhere, members[i].ActorID)
	}
	return members, err
}
