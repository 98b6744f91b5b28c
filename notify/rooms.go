package notify

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/media"
	"github.com/hagaki/hagaki/notify/disclosure"
)

// Rooms answers the notifier's questions from the rooms' logs. Online says
// whether a person has a socket open on any node.
func Rooms(d *db.DB, online func(actorID string) bool) Chat { return rooms{d, online} }

type rooms struct {
	db     *db.DB
	online func(actorID string) bool
}

func (v rooms) Messages(ctx context.Context, ids []string) (map[string]Message, error) {
	messages := make(map[string]Message, len(ids))
	err := v.db.Read(ctx, func(tx *db.Tx) error {
		found, err := roomlog.Records(tx, `WHERE e.id`+tx.In("$1"), db.List(ids))
		if err != nil {
			return err
		}
		around, err := db.All(tx, func(m *Message) []any {
			return []any{&m.ID, &m.RoomName, &m.Direct, &m.RoomLevel, &m.SenderName, &m.ReplyToActor}
		}, `SELECT e.id, r.name, r.pair IS NOT NULL, r.max_level, COALESCE(a.display_name, ''),
				COALESCE((SELECT t.actor_id FROM events t WHERE t.id = e.target AND t.imported_at IS NULL), '')
			FROM events e JOIN rooms r ON r.id = e.room_id LEFT JOIN accounts a ON a.id = e.actor_id
			WHERE e.type = 'message' AND NOT r.deleted AND e.id`+tx.In("$1"), db.List(ids))
		for _, m := range around {
			messages[m.ID] = m
		}
		for i := range found {
			if m, ok := messages[found[i].MessageID]; ok {
				m.take(&found[i].Event)
				messages[m.ID] = m
			}
		}
		return cmp.Or(err, nameFiles(tx, messages))
	})
	return messages, err
}

// nameFiles looks up the names that a preview can show: a file's, if it is sent alone.
func nameFiles(q db.Querier, messages map[string]Message) error {
	files := map[string]*disclosure.Attachment{}
	for _, m := range messages {
		if len(m.Attachments) == 1 && m.Attachments[0].Kind == api.KindFile {
			files[m.Attachments[0].Ref] = &m.Attachments[0]
		}
	}
	if len(files) == 0 {
		return nil
	}
	names, err := media.FileNames(q, slices.Collect(maps.Keys(files)))
	for ref, name := range names {
		files[ref].Name = name
	}
	return err
}

// take fills in what the message's own event says.
func (m *Message) take(e *api.Event) {
	m.RoomID, m.SenderID, m.Seq, m.Time = e.RoomID, e.ActorID, e.Seq, e.Time.Time
	m.Text, m.Sensitive, m.Deleted = e.Text, e.Sensitive, e.Deleted
	if e.Hook != nil {
		m.SenderName, m.Hook = e.Hook.Name, true
	}
	for _, a := range e.Attachments {
		m.Attachments = append(m.Attachments, disclosure.Attachment{Ref: a.Ref, Kind: api.KindOf(a.MediaType)})
	}
}

func (v rooms) Room(ctx context.Context, roomID string) (name string, maxLevel api.Level, err error) {
	room, err := roomlog.Describe(v.db.With(ctx), roomID)
	return room.Name, room.MaxLevel, err
}

func (v rooms) Members(ctx context.Context, roomID string, among []string) ([]Member, error) {
	query, args := `SELECT actor_id, joined_seq, read_seq FROM members WHERE room_id = $1`, []any{roomID}
	if among != nil {
		query, args = query+` AND actor_id`+v.db.In("$2"), append(args, db.List(among))
	}
	members, err := db.All(v.db.With(ctx), func(m *Member) []any { return []any{&m.ActorID, &m.JoinedSeq, &m.ReadSeq} }, query, args...)
	for i := range members {
		members[i].Online = v.online(members[i].ActorID)
	}
	return members, err
}
