package notify

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/notify/disclosure"
)

// roomChoice is what a person chose for one room.
type roomChoice struct {
	Level        api.Level `json:"level"`
	MentionsOnly bool      `json:"mentionsOnly"`
}

// callerIn returns the caller's place in a room, which must be theirs.
func (s *Service) callerIn(ctx context.Context, roomID string) (recipient, error) {
	me := auth.From(ctx).ActorID
	recipients, err := s.recipients(ctx, roomID, []string{me})
	if err == nil && len(recipients) == 0 {
		err = api.Errorf(api.CodeNotFound, "There is no such room.").Because("no_room")
	}
	return recipients[me], err
}

func (s *Service) getRoomChoice(w http.ResponseWriter, r *http.Request) error {
	mine, err := s.callerIn(r.Context(), httpx.Param(r, "roomId"))
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, mine.roomChoice)
}

// listRoomChoices gives, by room, the caller's choices that are not the default.
func (s *Service) listRoomChoices(w http.ResponseWriter, r *http.Request) error {
	choices := map[string]roomChoice{}
	err := s.db.With(r.Context()).Each(`SELECT room_id, level, mentions_only FROM push_rooms
		WHERE actor_id = $1 AND (level <> 'preview' OR mentions_only)`, []any{auth.From(r.Context()).ActorID},
		func(row db.Row) error {
			var roomID string
			var choice roomChoice
			err := row.Scan(&roomID, &choice.Level, &choice.MentionsOnly)
			choices[roomID] = choice
			return err
		})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"rooms": choices})
}

// putRoomChoice leaves a field that is not given as it was, so that turning
// mentionsOnly on cannot undo a strict level.
func (s *Service) putRoomChoice(w http.ResponseWriter, r *http.Request) error {
	roomID := httpx.Param(r, "roomId")
	mine, err := s.callerIn(r.Context(), roomID)
	if err != nil {
		return err
	}
	var put struct {
		Level        *api.Level `json:"level"`
		MentionsOnly *bool      `json:"mentionsOnly"`
	}
	if err := httpx.Decode(w, r, &put); err != nil {
		return err
	}
	if err := errors.Join(checkLevels(put.Level), s.changes.Allow(mine.ActorID)); err != nil {
		return err
	}
	err = s.db.Write(r.Context(), func(tx *db.Tx) error {
		tx.Queue(`INSERT INTO push_rooms (room_id, actor_id, level, mentions_only)
			VALUES ($1, $2, COALESCE($3, 'preview'), COALESCE($4, FALSE))
			ON CONFLICT (room_id, actor_id) DO UPDATE
			SET level = COALESCE($3, push_rooms.level), mentions_only = COALESCE($4, push_rooms.mentions_only)`,
			roomID, mine.ActorID, (*string)(put.Level), put.MentionsOnly)
		tx.Signal(roomlog.TopicListed, roomID+" "+mine.ActorID)
		return nil
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

func (s *Service) getQuietHours(w http.ResponseWriter, r *http.Request) error {
	hours := `{"timeZone":"","spans":[]}`
	err := s.db.QueryRow(r.Context(), `SELECT hours FROM push_quiet_hours WHERE actor_id = $1`, auth.From(r.Context()).ActorID).Scan(&hours)
	if err != nil && !errors.Is(err, db.ErrNoRows) {
		return err
	}
	return httpx.JSON(w, http.StatusOK, json.RawMessage(hours))
}

func (s *Service) putQuietHours(w http.ResponseWriter, r *http.Request) error {
	var hours disclosure.QuietHours
	if err := httpx.Decode(w, r, &hours); err != nil {
		return err
	}
	me := auth.From(r.Context()).ActorID
	if _, err := hours.Parse(); err != nil {
		return err
	}
	if err := s.changes.Allow(me); err != nil {
		return err
	}
	hours.Spans = append([]disclosure.Span{}, hours.Spans...)
	text, err := json.Marshal(hours)
	if err != nil {
		return err
	}
	_, err = s.db.Exec(r.Context(), `INSERT INTO push_quiet_hours (actor_id, hours) VALUES ($1, $2)
		ON CONFLICT (actor_id) DO UPDATE SET hours = excluded.hours`, me, string(text))
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, hours)
}

type parsedQuiet struct {
	text string
	disclosure.Quiet
}

// quietHours returns the hours of those actors who have any.
func (s *Service) quietHours(ctx context.Context, actors []string) (map[string]disclosure.Quiet, error) {
	all := map[string]disclosure.Quiet{}
	query := `SELECT actor_id, hours FROM push_quiet_hours WHERE actor_id` + s.db.In("$1")
	err := s.db.With(ctx).Each(query, []any{db.List(actors)}, func(row db.Row) error {
		var actor, text string
		if err := row.Scan(&actor, &text); err != nil {
			return err
		}
		cached, _ := s.quiet.Load(actor)
		parsed, _ := cached.(parsedQuiet)
		if parsed.text != text {
			parsed = parsedQuiet{text, s.parseStoredHours(text)}
			s.quiet.Store(actor, parsed)
		}
		all[actor] = parsed.Quiet
		return nil
	})
	return all, err
}

// parseStoredHours ignores hours that this node cannot read, such as those in a
// zone newer than its tables. Failing would hold up everybody's pushes.
func (s *Service) parseStoredHours(text string) disclosure.Quiet {
	var hours disclosure.QuietHours
	malformed := json.Unmarshal([]byte(text), &hours)
	quiet, err := hours.Parse()
	if err := errors.Join(malformed, err); err != nil {
		s.env.Log.Warn("ignoring a person's quiet hours", "error", err)
	}
	return quiet
}
