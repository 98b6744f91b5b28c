package search

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

const (
	maxQuery       = 200
	defaultResults = 20
	searchTime     = 2 * time.Second
)

// Answer is a page of results, newest first.
type Answer struct {
	Messages []Found `json:"messages"`
	Next     string  `json:"next,omitempty"`
	// Indexing says that some messages were not searched.
	Indexing bool `json:"indexing"`
}

// Found is a message, with the ranges of its text that matched.
type Found struct {
	api.Event
	Matches [][2]int `json:"matches"`
}

// MarshalJSON adds the matches to the event's own JSON, which would otherwise be all.
func (f Found) MarshalJSON() ([]byte, error) {
	event, err := json.Marshal(f.Event)
	if err != nil {
		return nil, err
	}
	matches, err := json.Marshal(f.Matches)
	return fmt.Appendf(event[:len(event)-1], `,"matches":%s}`, matches), err
}

func parseRequest(r *http.Request) (req request, err error) {
	text, err := httpx.Query(r, "q")
	if err != nil {
		return req, err
	}
	if text == "" {
		return req, api.Errorf(api.CodeInvalid, `Give the words to find in the parameter "q".`)
	}
	if utf8.RuneCountInString(text) > maxQuery {
		return req, api.Errorf(api.CodeTooLarge, "A search may have at most %d characters.", maxQuery).Because("query_too_long").WithLimit(maxQuery)
	}
	req.query, req.before = parse(text), end
	if before := r.URL.Query().Get("before"); before != "" {
		if req.before, err = parsePlace(before); err != nil {
			return req, api.Errorf(api.CodeInvalid, `The parameter "before" must be the "next" of an earlier search.`)
		}
	}
	limit, err := httpx.Int(r, "limit", defaultResults, 1, roomlog.MaxPage)
	req.limit = int(limit)
	return req, err
}

func (s *Service) search(w http.ResponseWriter, r *http.Request) error {
	caller := auth.From(r.Context())
	req, err := parseRequest(r)
	if err != nil {
		return err
	}
	roomID, err := httpx.Query(r, "roomId")
	if err != nil {
		return err
	}
	if err := s.chat.Allow(caller.ActorID); err != nil {
		return err
	}
	answer := Answer{Messages: []Found{}}
	if err := s.db.Read(r.Context(), func(tx *db.Tx) error { return answer.fill(tx, caller, roomID, req) }); err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, answer)
}

// fill searches one of the caller's rooms or, with no roomID, all of them.
func (a *Answer) fill(tx *db.Tx, caller auth.Session, roomID string, req request) error {
	rooms := map[string]roomlog.Head{}
	err := tx.Each(`SELECT r.id, r.epoch FROM members m JOIN rooms r ON r.id = m.room_id WHERE m.actor_id = $1 AND $2 IN ('', r.id)`,
		[]any{caller.ActorID, roomID}, func(row db.Row) error {
			var h roomlog.Head
			err := row.Scan(&h.RoomID, &h.Epoch)
			rooms[h.RoomID] = h
			return err
		})
	if err != nil {
		return err
	}
	if len(rooms) == 0 && roomID != "" {
		return roomlog.NoRoom()
	}
	req.roomIDs, req.deadline = slices.Collect(maps.Keys(rooms)), time.Now().Add(searchTime)
	found, err := find(tx, req)
	if err != nil {
		return err
	}
	bytes := 0
	for i, at := range found.places {
		if bytes >= roomlog.MaxRunBytes {
			found.next = &found.places[i-1]
			break
		}
		records, err := rooms[at.roomID].Replay(tx, at.seq-1, 1)
		if err != nil {
			return err
		}
		for _, message := range records {
			a.Messages = append(a.Messages, Found{message.SeenBy(caller.DeviceID), req.ranges(message.Text)})
			bytes += len(message.Text)
		}
	}
	if a.Indexing = found.partial; found.next != nil {
		a.Next = found.next.String()
	}
	return nil
}
