package roomlog

import (
	"cmp"
	"math"
	"slices"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
)

const (
	// DefaultPage and MaxPage count a page's entries.
	DefaultPage = 50
	MaxPage     = 200
	// MaxRunBytes ends a page or a replay early, after the entry that reaches it.
	MaxRunBytes = 512 << 10
)

// Head is where a room's log ends.
type Head struct {
	RoomID, Epoch string
	Seq           int64
	// ID is the messageId at Seq, and empty in a room with no events.
	ID string
	// Expired is the seq up to which retention has taken the messages.
	Expired int64
}

// MemberHead is the permission check of every read of a log. It fails with
// NoRoom for an outsider.
func MemberHead(q db.Querier, roomID, actorID string) (Head, error) {
	h := Head{RoomID: roomID}
	err := q.QueryRow(`SELECT r.epoch, r.last_seq, COALESCE(e.id, ''), r.expired_seq
		FROM members m JOIN rooms r ON r.id = m.room_id
		LEFT JOIN events e ON e.room_id = r.id AND e.seq = r.last_seq
		WHERE m.room_id = $1 AND m.actor_id = $2`, roomID, actorID).Scan(&h.Epoch, &h.Seq, &h.ID, &h.Expired)
	return h, orNoRoom(err)
}

// A run gathers a room's events until it has limit of them, or MaxRunBytes.
type run struct {
	Head
	limit   int64
	records []Record
	bytes   int
	// cut says that an event was left out.
	cut bool
}

// read adds what rest picks out of the room, whose ID is $1.
func (r *run) read(q db.Querier, rest string, args ...any) error {
	return q.Each(selectRecords+`WHERE e.room_id = $1 AND `+rest, append([]any{r.RoomID}, args...), func(row db.Row) error {
		if r.cut = int64(len(r.records)) == r.limit || r.bytes >= MaxRunBytes; r.cut {
			return nil
		}
		r.records = append(r.records, Record{Event: api.Event{Epoch: r.Epoch}})
		size, err := r.records[len(r.records)-1].scan(row)
		r.bytes += size
		return err
	})
}

// Replay reads the next events of every type after a seq: at most limit, and
// fewer if they are long.
func (h Head) Replay(q db.Querier, after, limit int64) ([]Record, error) {
	r := run{Head: h, limit: limit}
	err := r.read(q, `e.seq > $2 AND e.seq <= $3 ORDER BY e.seq`, after, after+limit)
	return r.records, err
}

// SentBy reads a person's next undeleted messages in a room after a seq, and
// none at the end. It checks no permission.
func SentBy(q db.Querier, roomID, actorID string, after int64) ([]Record, error) {
	r := run{Head: Head{RoomID: roomID}, limit: MaxPage}
	err := r.read(q, `e.seq > $2 AND e.actor_id = $3 AND e.type = 'message' AND NOT e.deleted ORDER BY e.seq LIMIT $4`, after, actorID, MaxPage)
	return r.records, err
}

// A Window picks a page: the last Limit entries before Seq or, going Forward,
// the first after it.
type Window struct {
	Seq, Limit int64
	Forward    bool
	// Kind, if set, is one for which KnownKind holds. It keeps the messages that
	// have such an attachment.
	Kind string
}

// Latest is the page that a newcomer gets.
var Latest = Window{Seq: math.MaxInt64, Limit: DefaultPage}

// Each of these starts with the condition of the index that serves it.
const (
	notices    = `e.type IN ('member', 'room')`
	attached   = `e.attachments <> '' AND `
	mediaType  = `e.attachments LIKE '%"mediaType":"`
	withVisual = attached + `(` + mediaType + `image/%' OR ` + mediaType + `video/%')`
)

var kinds = map[string]string{
	"":      `e.type IN ('message', 'member', 'room')`,
	"image": attached + mediaType + `image/%'`,
	"video": attached + mediaType + `video/%'`,
	"audio": attached + mediaType + `audio/%'`,
	"file":  attached + mediaType + `application/%'`,
	"media": withVisual,
}

// KnownKind reports whether a Window can filter by kind.
func KnownKind(kind string) bool { return kinds[kind] != "" }

// Page reads message, member and room events, with their reactions. Messages
// that retention took are left out.
func (h Head) Page(q db.Querier, w Window, deviceID string) (api.Page, error) {
	w.Seq = min(w.Seq, h.Seq+1)
	behind := Window{Seq: w.Seq - 1, Forward: !w.Forward, Kind: w.Kind}
	if w.Forward {
		behind.Seq = w.Seq + 1
	}
	near, err := h.walk(q, w)
	if err != nil {
		return api.Page{}, err
	}
	far, err := h.walk(q, behind)
	if err != nil {
		return api.Page{}, err
	}
	page := api.Page{Messages: SeenBy(deviceID, near.records), Epoch: h.Epoch, Through: h.Seq, More: far.cut, Newer: near.cut}
	if !w.Forward {
		slices.Reverse(page.Messages)
		page.More, page.Newer = page.Newer, page.More
	}
	return page, AddReactions(q, page.Messages)
}

// walk reads a window in its own direction. The expired part of the log is read
// apart, so that finding its few notices does not cost all of its messages.
func (h Head) walk(q db.Querier, w Window) (run, error) {
	type part struct {
		after, through int64
		filter         string
	}
	parts, order := []part{{h.Expired, h.Seq, kinds[w.Kind]}}, ` ORDER BY e.seq DESC`
	if w.Kind == "" {
		parts = append(parts, part{0, h.Expired, notices})
	}
	if w.Forward {
		slices.Reverse(parts)
		order = ` ORDER BY e.seq`
	}
	r := run{Head: h, limit: w.Limit}
	for _, p := range parts {
		if w.Forward {
			p.after = max(p.after, w.Seq)
		} else {
			p.through = min(p.through, w.Seq-1)
		}
		if r.cut || p.after >= p.through {
			continue
		}
		if err := r.read(q, p.filter+` AND e.seq > $2 AND e.seq <= $3`+order+` LIMIT $4`, p.after, p.through, w.Limit+1); err != nil {
			return r, err
		}
	}
	return r, nil
}

// AddReactions fills in the reactions of one room's events, given oldest first.
func AddReactions(q db.Querier, events []api.Event) error {
	if len(events) == 0 {
		return nil
	}
	return q.Each(`SELECT target_seq, emoji, actor_id FROM reactions
		WHERE room_id = $1 AND target_seq BETWEEN $2 AND $3 ORDER BY seq`,
		[]any{events[0].RoomID, events[0].Seq, events[len(events)-1].Seq},
		func(row db.Row) error {
			var seq int64
			var emoji, actorID string
			if err := row.Scan(&seq, &emoji, &actorID); err != nil {
				return err
			}
			if at, found := slices.BinarySearchFunc(events, seq, func(e api.Event, seq int64) int { return cmp.Compare(e.Seq, seq) }); found {
				events[at].Reactions = withReaction(events[at].Reactions, emoji, actorID)
			}
			return nil
		})
}

func withReaction(reactions []api.Reaction, emoji, actorID string) []api.Reaction {
	at := slices.IndexFunc(reactions, func(r api.Reaction) bool { return r.Emoji == emoji })
	if at < 0 {
		return append(reactions, api.Reaction{Emoji: emoji, Actors: []string{actorID}})
	}
	reactions[at].Actors = append(reactions[at].Actors, actorID)
	return reactions
}
