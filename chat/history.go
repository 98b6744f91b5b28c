package chat

import (
	"math"
	"net/http"
	"time"
	_ "time/tzdata" // A static binary may run where the system has no zones.

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

func parseWindow(r *http.Request) (w roomlog.Window, err error) {
	query, side := r.URL.Query(), "before"
	if w.Forward = query.Get("after") != ""; w.Forward {
		side = "after"
	}
	if w.Forward && query.Get("before") != "" {
		return w, invalid(`Give "before" or "after", not both.`)
	}
	if w.Kind = query.Get("kind"); !roomlog.KnownKind(w.Kind) {
		return w, invalid(`The kinds to filter by are "image", "video", "media" (either of those), "audio" and "file".`)
	}
	if w.Seq, err = httpx.Int(r, side, roomlog.Latest.Seq, 0, math.MaxInt64); err != nil {
		return w, err
	}
	w.Limit, err = httpx.Int(r, "limit", roomlog.DefaultPage, 1, roomlog.MaxPage)
	return w, err
}

// readRoom answers with what read finds, on one snapshot, in a room of the caller's.
func (s *Service) readRoom(w http.ResponseWriter, r *http.Request, read func(*db.Tx, roomlog.Head, auth.Session) (any, error)) error {
	caller := auth.From(r.Context())
	var answer any
	err := s.db.Read(r.Context(), func(tx *db.Tx) error {
		h, err := roomlog.MemberHead(tx, httpx.Param(r, "roomId"), caller.ActorID)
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
	return s.readRoom(w, r, func(tx *db.Tx, h roomlog.Head, caller auth.Session) (any, error) {
		return h.Page(tx, window, caller.DeviceID)
	})
}

func (s *Service) getMessage(w http.ResponseWriter, r *http.Request) error {
	return s.readRoom(w, r, func(tx *db.Tx, h roomlog.Head, caller auth.Session) (any, error) {
		found, err := roomlog.Message(tx, h.RoomID, httpx.Param(r, "messageId"))
		if err != nil {
			return nil, err
		}
		found.Epoch = h.Epoch
		events := []api.Event{found.SeenBy(caller.DeviceID)}
		err = roomlog.AddReactions(tx, events)
		return events[0], err
	})
}

func (s *Service) getGallery(w http.ResponseWriter, r *http.Request) error {
	name := r.URL.Query().Get("timeZone")
	zone, err := time.LoadLocation(name)
	if err != nil {
		return invalid("The timeZone %.64q is unknown. Give a name such as Europe/Berlin.", name)
	}
	return s.readRoom(w, r, func(tx *db.Tx, h roomlog.Head, _ auth.Session) (any, error) {
		days, err := h.Days(tx, zone)
		return map[string]any{"days": days, "epoch": h.Epoch, "through": h.Seq}, err
	})
}
