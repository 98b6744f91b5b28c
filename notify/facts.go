package notify

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/notify/disclosure"
)

// maxAsked is the most IDs in one question to chat.
const maxAsked = 500

// recipient is a member with their choice for the room.
type recipient struct {
	Member
	roomChoice
}

// facts is what some decisions rest on, as of one moment.
type facts struct {
	now        time.Time
	maxLevel   api.Level
	messages   map[string]Message
	recipients map[string]map[string]recipient // by room, then actor
	quiet      map[string]disclosure.Quiet
	// mentioned is filled on demand, by message.
	mentioned map[string]map[string]bool
}

// question asks how a message stands with a person.
type question struct{ messageID, actorID string }

func (s *Service) gather(ctx context.Context, questions ...question) (*facts, error) {
	f := &facts{
		now: time.Now(), maxLevel: s.maxLevel,
		recipients: map[string]map[string]recipient{}, mentioned: map[string]map[string]bool{},
	}
	var ids, actors []string
	for _, q := range questions {
		ids, actors = append(ids, q.messageID), append(actors, q.actorID)
	}
	var err error
	if f.messages, err = s.messages(ctx, distinct(ids)); err != nil {
		return nil, err
	}
	byRoom := map[string][]string{}
	for _, q := range questions {
		if m, ok := f.messages[q.messageID]; ok {
			byRoom[m.RoomID] = append(byRoom[m.RoomID], q.actorID)
		}
	}
	for roomID, actors := range byRoom {
		if f.recipients[roomID], err = s.recipients(ctx, roomID, distinct(actors)); err != nil {
			return nil, err
		}
	}
	f.quiet, err = s.quietHours(ctx, distinct(actors))
	return f, err
}

// distinct sorts ids in place.
func distinct(ids []string) []string {
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (s *Service) messages(ctx context.Context, ids []string) (map[string]Message, error) {
	all := map[string]Message{}
	for some := range slices.Chunk(ids, maxAsked) {
		found, err := s.chat.Messages(ctx, some)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, found)
	}
	return all, nil
}

// recipients returns those of actors who are members of the room.
func (s *Service) recipients(ctx context.Context, roomID string, actors []string) (map[string]recipient, error) {
	recipients := make(map[string]recipient, len(actors))
	for some := range slices.Chunk(actors, maxAsked) {
		members, err := s.chat.Members(ctx, roomID, some)
		if err != nil {
			return nil, err
		}
		for _, m := range members {
			recipients[m.ActorID] = recipient{m, roomChoice{Level: api.LevelPreview}}
		}
	}
	query := `SELECT actor_id, level, mentions_only FROM push_rooms WHERE room_id = $1 AND actor_id` + s.db.In("$2")
	err := s.db.With(ctx).Each(query, []any{roomID, db.List(actors)}, func(row db.Row) error {
		var actor string
		var choice roomChoice
		err := row.Scan(&actor, &choice.Level, &choice.MentionsOnly)
		if member, ok := recipients[actor]; ok {
			recipients[actor] = recipient{member.Member, choice}
		}
		return err
	})
	return recipients, err
}

// visible reports whether the person may know of the message.
func (f *facts) visible(q question) bool {
	_, member := f.recipients[f.messages[q.messageID].RoomID][q.actorID]
	return member
}

// weigh returns what bears on a message ringing on a device.
func (f *facts) weigh(messageID string, d *device) (disclosure.Limits, disclosure.Circumstances) {
	limits := disclosure.Limits{Server: f.maxLevel, Room: api.LevelPreview, Member: api.LevelPreview, Device: d.level}
	m, exists := f.messages[messageID]
	if exists {
		limits.Room, limits.Sensitive = m.RoomLevel, m.Sensitive
	}
	mine, member := f.recipients[m.RoomID][d.actorID]
	if member {
		limits.Member = mine.Level
	}
	return limits, disclosure.Circumstances{
		Deleted:     !exists || m.Deleted,
		NotMember:   !member || m.Seq <= mine.JoinedSeq,
		OwnMessage:  m.SenderID == d.actorID,
		NoTarget:    d.lane() == "",
		Unaddressed: mine.MentionsOnly && !f.addresses(m, d.actorID),
		Quiet:       f.quiet[d.actorID].Covers(f.now),
		Read:        m.Seq <= mine.ReadSeq,
	}
}

// judge decides whether, and at which level, a message rings on a device.
func (f *facts) judge(messageID string, d *device) (disclosure.Decision, disclosure.Skip) {
	limits, circumstances := f.weigh(messageID, d)
	decision := disclosure.Decide(limits)
	return decision, circumstances.Skip(decision.Level)
}

func (f *facts) addresses(m Message, actorID string) bool {
	if f.mentioned[m.ID] == nil {
		f.mentioned[m.ID] = disclosure.Mentioned(m.Text)
	}
	return m.ReplyToActor == actorID || f.mentioned[m.ID][actorID]
}

func (f *facts) content(messageID string) disclosure.Content {
	m := f.messages[messageID]
	c := disclosure.Content{RoomID: m.RoomID, Room: m.RoomName, Sender: m.SenderName, Text: m.Text, Hook: m.Hook, Attachments: m.Attachments}
	if m.Direct {
		c.Room = ""
	}
	return c
}
