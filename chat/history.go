package chat

import (
	"errors"
	"math"
	"net/http"
	"slices"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

const (
	defaultPage = 50
	maxPage     = 200
)

// head is where a room's log ends.
type head struct {
	roomID, epoch string
	seq           int64
	// id is the messageId at seq, and empty in a room with no events.
	id string
}

// memberHead is the permission check of every read of a log.
func memberHead(q db.Querier, roomID, actorID string) (head, error) {
	h := head{roomID: roomID}
	err := q.QueryRow(`SELECT r.epoch, r.last_seq, COALESCE(e.id, '')
		FROM members m JOIN rooms r ON r.id = m.room_id
		LEFT JOIN events e ON e.room_id = r.id AND e.seq = r.last_seq
		WHERE m.room_id = $1 AND m.actor_id = $2`, roomID, actorID).Scan(&h.epoch, &h.seq, &h.id)
	if errors.Is(err, db.ErrNoRows) {
		return h, noRoom()
	}
	return h, err
}

// read is records for this room, whose ID is $1.
func (h head) read(q db.Querier, rest string, args ...any) ([]record, error) {
	found, err := records(q, `WHERE e.room_id = $1 AND `+rest, append([]any{h.roomID}, args...)...)
	for i := range found {
		found[i].Epoch = h.epoch
	}
	return found, err
}

// replay reads up to limit events of every type after a seq.
func (h head) replay(q db.Querier, after, limit int64) ([]record, error) {
	return h.read(q, `e.seq > $2 AND e.seq <= $3 ORDER BY e.seq`, after, after+limit)
}

// A window picks a page: the last limit entries before a seq or, going
// forward, the first after it.
type window struct {
	seq, limit      int64
	forward, images bool
}

var latest = window{seq: math.MaxInt64, limit: defaultPage}

// page reads message and member events, with their reactions.
func (h head) page(q db.Querier, w window, deviceID string) (api.Page, error) {
	filter := `e.type IN ('message', 'member')`
	if w.images {
		filter = `e.attachments <> ''`
	}
	near, far := ` AND e.seq < $2 ORDER BY e.seq DESC`, ` AND e.seq >= $2 ORDER BY e.seq`
	if w.forward {
		near, far = ` AND e.seq > $2 ORDER BY e.seq`, ` AND e.seq <= $2 ORDER BY e.seq DESC`
	}
	found, err := h.read(q, filter+near+` LIMIT $3`, w.seq, w.limit+1)
	if err != nil {
		return api.Page{}, err
	}
	var behind []record
	if w.forward || w.seq <= h.seq {
		if behind, err = h.read(q, filter+far+` LIMIT 1`, w.seq); err != nil {
			return api.Page{}, err
		}
	}
	page := api.Page{Epoch: h.epoch, Through: h.seq, More: len(behind) > 0, Newer: int64(len(found)) > w.limit}
	page.Messages = seenBy(deviceID, found[:min(int64(len(found)), w.limit)])
	if !w.forward {
		slices.Reverse(page.Messages)
		page.More, page.Newer = page.Newer, page.More
	}
	return page, addReactions(q, page.Messages)
}

// addReactions fills in the reactions of one room's events, given oldest first.
func addReactions(q db.Querier, events []api.Event) error {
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
			if at := slices.IndexFunc(events, func(e api.Event) bool { return e.Seq == seq }); at >= 0 {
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

func parseWindow(r *http.Request) (w window, err error) {
	query, side := r.URL.Query(), "before"
	if w.forward = query.Get("after") != ""; w.forward {
		side = "after"
	}
	if w.forward && query.Get("before") != "" {
		return w, invalid(`Give "before" or "after", not both.`)
	}
	if w.images = query.Get("kind") == "image"; !w.images && query.Get("kind") != "" {
		return w, invalid(`The only kind to filter by is "image".`)
	}
	if w.seq, err = httpx.Int(r, side, latest.seq, 0, math.MaxInt64); err != nil {
		return w, err
	}
	w.limit, err = httpx.Int(r, "limit", defaultPage, 1, maxPage)
	return w, err
}

// readRoom answers with what read finds, on one snapshot, in a room of the caller's.
func (s *Service) readRoom(w http.ResponseWriter, r *http.Request, read func(*db.Tx, head, auth.Session) (any, error)) error {
	caller := auth.From(r.Context())
	var answer any
	err := s.db.Read(r.Context(), func(tx *db.Tx) error {
		h, err := memberHead(tx, httpx.Param(r, "roomId"), caller.ActorID)
		if err == nil {
			answer, err = read(tx, h, caller)
		}
		return err
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, answer)
}

func (s *Service) getPage(w http.ResponseWriter, r *http.Request) error {
	window, err := parseWindow(r)
	if err != nil {
		return err
	}
	return s.readRoom(w, r, func(tx *db.Tx, h head, caller auth.Session) (any, error) {
		return h.page(tx, window, caller.DeviceID)
	})
}

func (s *Service) getMessage(w http.ResponseWriter, r *http.Request) error {
	return s.readRoom(w, r, func(tx *db.Tx, h head, caller auth.Session) (any, error) {
		found, err := message(tx, h.roomID, httpx.Param(r, "messageId"))
		if err != nil {
			return nil, err
		}
		found.Epoch = h.epoch
		events := []api.Event{found.seenBy(caller.DeviceID)}
		err = addReactions(tx, events)
		return events[0], err
	})
}
