package moving

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"mime"
	"net/http"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/moving/export"
)

func (s *Service) exportRoom(w http.ResponseWriter, r *http.Request) error {
	ctx, actorID, roomID := r.Context(), auth.From(r.Context()).ActorID, httpx.Param(r, "roomId")
	name, err := roomlog.NameFor(s.db.With(ctx), roomID, actorID)
	if err != nil {
		return err
	}
	return s.streamZIP(w, r, name, func(to export.ZIP, o options) error { return s.writeRoom(ctx, to, actorID, roomID, o) })
}

// ExportOwn answers with all that the caller has sent, in rooms that they have left too.
func (s *Service) ExportOwn(w http.ResponseWriter, r *http.Request) error {
	ctx, actorID := r.Context(), auth.From(r.Context()).ActorID
	q := s.db.With(ctx)
	account, err := auth.Find(q, actorID)
	if err != nil {
		return err
	}
	rooms, err := roomlog.EverIn(q, actorID)
	if err != nil {
		return err
	}
	return s.streamZIP(w, r, actorID, func(to export.ZIP, o options) error {
		o.OnlyOwn = true
		number := 0
		for _, roomID := range rooms {
			sent, err := roomlog.SentBy(q, roomID, actorID, 0)
			if err != nil {
				return err
			}
			if len(sent) == 0 {
				continue
			}
			name, err := nameFor(q, roomID, actorID)
			if err != nil {
				return err
			}
			// The number keeps the folder from being a name that Windows reserves, or another's.
			number++
			folder := fmt.Sprintf("rooms/%d %s", number, export.FileName(name))
			if err := s.writeRoom(ctx, to.Under(folder), actorID, roomID, o); err != nil {
				return err
			}
		}
		return to.Put("account.json", time.Now(), func(out io.Writer) error {
			return json.NewEncoder(out).Encode(map[string]any{"actorId": actorID, "displayName": account.DisplayName, "createdAt": account.CreatedAt})
		})
	})
}

// nameFor gives someone who has left a room its ID, since they may not learn its present name.
func nameFor(q db.Querier, roomID, actorID string) (string, error) {
	name, err := roomlog.NameFor(q, roomID, actorID)
	if errors.Is(err, roomlog.NoRoom()) {
		return roomID, nil
	}
	return name, err
}

func (s *Service) streamZIP(w http.ResponseWriter, r *http.Request, name string, write func(export.ZIP, options) error) error {
	zone, err := zoneNamed(r.URL.Query().Get("tz"))
	if err != nil {
		zone = time.UTC // A browser's name for its zone is no reason to refuse, and the pages say which they use.
	}
	end, err := s.exports.take(auth.From(r.Context()).ActorID)
	if err != nil {
		return err
	}
	defer end()
	name = export.FileName(name) + time.Now().In(zone).Format(" 2006-01-02") + ".zip"
	w.Header().Set("Content-Type", "application/zip")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	w.Header().Set("Cache-Control", "no-store")
	archive := export.NewZIP(w)
	if err = write(archive, options{Zone: zone, Language: r.URL.Query().Get("lang")}); err == nil {
		err = archive.Close()
	}
	if err == nil {
		return nil
	}
	if r.Context().Err() == nil {
		s.log.Warn("an export was cut short", "error", err)
	}
	panic(http.ErrAbortHandler) // Ending in order would pass half an export off as whole.
}

// options shape an export.
type options struct {
	Zone     *time.Location
	Language string
	// OnlyOwn keeps just what the person sent, which they may take from a room that they have left too.
	OnlyOwn bool
}

// writeRoom exports a room as a person may read it.
func (s *Service) writeRoom(ctx context.Context, to export.Folder, actorID, roomID string, o options) error {
	q := s.db.With(ctx)
	name, err := nameFor(q, roomID, actorID)
	if err != nil {
		return err
	}
	room := export.Room{RoomID: roomID, Name: name, People: map[string]string{}}
	err = q.Each(`SELECT id, display_name FROM accounts`, nil, func(row db.Row) error {
		var id, name string
		err := row.Scan(&id, &name)
		room.People[id] = name
		return err
	})
	if err != nil {
		return err
	}
	source := roomSource{member{s, actorID}, roomID, o.OnlyOwn}
	_, err = export.Write(ctx, to, export.Job{Room: room, Source: source, Zone: o.Zone, Language: o.Language})
	return err
}

type roomSource struct {
	member
	roomID  string
	onlyOwn bool
}

func (r roomSource) History(ctx context.Context) iter.Seq2[api.Event, error] {
	if !r.onlyOwn {
		return r.member.History(ctx, r.roomID)
	}
	return r.runs(ctx, func(q db.Querier, after int64) ([]api.Event, error) {
		sent, err := roomlog.SentBy(q, r.roomID, r.actorID, after)
		return roomlog.SeenBy("", sent), err
	})
}

func (r roomSource) Info(ctx context.Context, ref string) (api.MediaInfo, error) {
	return r.media.Info(ctx, r.actorID, ref)
}

func (r roomSource) Open(ctx context.Context, ref, size string) (io.ReadCloser, error) {
	return r.media.Open(ctx, r.actorID, ref, size)
}
