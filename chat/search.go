package chat

import (
	"math"
	"net/http"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/chat/search"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

const (
	maxQuery       = 200
	defaultResults = 20
	// maxCandidates bounds one call's work; next continues from there.
	maxCandidates = 2000
	// searchCatchUp is how long a search may spend on messages not yet indexed.
	searchCatchUp = 2 * time.Second
)

type searchAnswer struct {
	Messages []api.Event `json:"messages"`
	Next     string      `json:"next,omitempty"`
	// Indexing says that the newest messages were not searched.
	Indexing bool `json:"indexing"`
}

type searchRequest struct {
	query         search.Query
	roomID        string
	before, limit int64
}

func parseSearch(r *http.Request) (req searchRequest, err error) {
	text, err := httpx.Query(r, "q")
	if err != nil {
		return req, err
	}
	if text == "" {
		return req, invalid(`Give the words to find in the parameter "q".`)
	}
	if utf8.RuneCountInString(text) > maxQuery {
		return req, api.Errorf(api.CodeTooLarge, "A search may have at most %d characters.", maxQuery)
	}
	req.query = search.Parse(text)
	if req.roomID, err = httpx.Query(r, "roomId"); err != nil {
		return req, err
	}
	if req.before, err = httpx.Int(r, "before", math.MaxInt64, 0, math.MaxInt64); err != nil {
		return req, err
	}
	req.limit, err = httpx.Int(r, "limit", defaultResults, 1, roomlog.MaxPage)
	return req, err
}

func (s *Service) search(w http.ResponseWriter, r *http.Request) error {
	caller := auth.From(r.Context())
	req, err := parseSearch(r)
	if err != nil {
		return err
	}
	if err := s.commands.Allow(caller.ActorID); err != nil {
		return err
	}
	current, err := s.indexer.catchUp(r.Context(), caller.ActorID, time.Now().Add(searchCatchUp))
	if err != nil {
		return err
	}
	answer := searchAnswer{Messages: []api.Event{}, Indexing: !current}
	if err := s.db.Read(r.Context(), func(tx *db.Tx) error { return answer.fill(tx, caller, req) }); err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, answer)
}

func (a *searchAnswer) fill(tx *db.Tx, caller auth.Session, req searchRequest) error {
	heads, err := db.All(tx, func(h *roomlog.Head) []any { return []any{&h.RoomID, &h.Epoch} },
		`SELECT r.id, r.epoch FROM members m JOIN rooms r ON r.id = m.room_id WHERE m.actor_id = $1 AND $2 IN ('', r.id)`,
		caller.ActorID, req.roomID)
	if err != nil {
		return err
	}
	if len(heads) == 0 && req.roomID != "" {
		return roomlog.NoRoom()
	}
	rooms, roomIDs := map[string]roomlog.Head{}, []string{}
	for _, h := range heads {
		rooms[h.RoomID], roomIDs = h, append(roomIDs, h.RoomID)
	}
	for tried, size := 0, int(req.limit)+1; ; size *= 2 {
		hits, err := search.Find(tx, req.query, roomIDs, req.before, size)
		if err != nil {
			return err
		}
		for _, hit := range hits {
			if tried++; tried > maxCandidates || int64(len(a.Messages)) == req.limit {
				a.Next = strconv.FormatInt(req.before, 10)
				return nil
			}
			found, err := rooms[hit.RoomID].Replay(tx, hit.Seq-1, 1)
			if err != nil {
				return err
			}
			if len(found) > 0 && req.query.Matches(found[0].Text) {
				a.Messages = append(a.Messages, found[0].SeenBy(caller.DeviceID))
			}
			req.before = hit.ID
		}
		if len(hits) < size {
			return nil
		}
	}
}
