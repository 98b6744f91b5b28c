package demo

import (
	"bufio"
	"context"
	"encoding/json"
	"image"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/tool/demo/sketch"
)

const (
	phoneOwner = "owl"
	// keptNotes is how many notifications fit on the lock screen.
	keptNotes = 3
)

// note is a notification as the phone keeps it.
type note struct {
	Title string `json:"title"`
	Body  string `json:"body,omitempty"`
	Image string `json:"image,omitempty"`

	picture []byte
}

type phoneSettings struct {
	Level  api.Level `json:"level,omitempty"`
	Locale string    `json:"locale,omitempty"`
}

// startPhone returns once the phone is listening to its device's feed, which
// is all that ever fills the lock screen.
func (d *demo) startPhone(ctx context.Context) error {
	feed, err := d.friend.Stream(ctx, "/events")
	if err != nil {
		return err
	}
	d.running.Go(func() {
		defer feed.Close()
		for lines := bufio.NewScanner(feed); lines.Scan(); {
			var payload struct{ Notification *note }
			data, isData := strings.CutPrefix(lines.Text(), "data:")
			if isData && json.Unmarshal([]byte(data), &payload) == nil && payload.Notification != nil {
				d.display(ctx, *payload.Notification)
			}
		}
		// Short of a shutdown, only the end of its session ends a feed.
		d.board.update(func(s *state) { s.SignedOut = true })
	})
	return nil
}

// display does as an operating system does: it fetches the picture now, with
// the phone's own session, and shows the notification with or without it.
func (d *demo) display(ctx context.Context, n note) {
	if n.Image != "" {
		if n.picture = d.download(ctx, n.Image); n.picture != nil {
			n.Image = "demo/pictures/" + db.NewID()
		} else {
			n.Image = ""
		}
	}
	d.board.update(func(s *state) {
		s.Notes = append([]note{n}, s.Notes[:min(len(s.Notes), keptNotes-1)]...)
		s.Notifications++
	})
}

func (d *demo) download(ctx context.Context, address string) []byte {
	link, err := url.Parse(address)
	if err != nil {
		return nil
	}
	picture, _ := d.friend.Download(ctx, path.Base(link.Path), link.Query().Get("size")) // Without it, the rest is shown.
	return picture
}

func (d *demo) servePicture(w http.ResponseWriter, r *http.Request) error {
	now, _ := d.board.watch()
	for _, n := range now.Notes {
		if "/"+n.Image == r.URL.Path {
			w.Header().Set("Content-Type", http.DetectContentType(n.picture))
			w.Header().Set("Cache-Control", "private, no-cache")
			_, _ = w.Write(n.picture) // A caller that has gone cannot be told.
			return nil
		}
	}
	return api.Errorf(api.CodeNotFound, "The phone no longer shows this picture.")
}

func (d *demo) setPhone(ctx context.Context, wanted phoneSettings) error {
	var held phoneSettings
	if err := d.friend.Call(ctx, http.MethodPatch, "/device", wanted, &held); err != nil {
		return err
	}
	d.board.update(func(s *state) { s.Level = held.Level })
	return nil
}

func (d *demo) changePhone(w http.ResponseWriter, r *http.Request) error {
	var wanted phoneSettings
	if err := httpx.Decode(w, r, &wanted); err != nil {
		return err
	}
	if err := d.setPhone(r.Context(), wanted); err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// answer unlocks the phone, which clears its screen, and writes in the room
// that was last active.
func (d *demo) answer(w http.ResponseWriter, r *http.Request) error {
	var in struct {
		Text  string
		Photo bool
	}
	if err := httpx.Decode(w, r, &in); err != nil {
		return err
	}
	rooms, err := d.friend.Rooms(r.Context())
	if err != nil {
		return err
	}
	if len(rooms) == 0 {
		return api.Errorf(api.CodeConflict, "Owl is in no room. Add Owl to one first.")
	}
	room := rooms[0]
	var pictures []image.Image
	if in.Photo {
		pictures = append(pictures, sketch.Lake(sketch.Hour(room.LastSeq%sketch.Hours)))
	}
	if _, err := d.friend.say(r.Context(), room.RoomID, in.Text, pictures...); err != nil {
		return err
	}
	d.board.update(func(s *state) { s.Notes = nil })
	return httpx.NoContent(w)
}
