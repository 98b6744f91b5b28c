package faults

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// collect lets the watchers and the pushes catch up, kills every node, and
// reads what one freshly started node finds.
func (w *world) collect() History {
	rooms := w.listRooms()
	w.catchUp(func() (behind int64) {
		for _, watcher := range w.watchers[:watcherCount] {
			for _, room := range rooms {
				behind += room.LastSeq - watcher.cursor(room.RoomID).After
			}
		}
		return behind
	})
	w.stopClients()
	live := w.openLedger()
	w.catchUp(live.waiting)
	live.close()
	for _, node := range w.nodes {
		node.Kill()
	}
	w.nodes[0].Start()

	h := History{Rooms: map[string]Room{}, Images: map[string]bool{}, Pushes: w.pushes()}
	for _, room := range w.listRooms() {
		h.Rooms[room.RoomID] = Room{LastSeq: room.LastSeq, Log: w.readLog(room.RoomID), Ringing: w.ringing[room.RoomID]}
	}
	stored := w.openLedger()
	defer stored.close()
	h.Deliveries = stored.delivered(h.Rooms)
	for _, s := range w.senders {
		h.Commands = append(h.Commands, s.commands...)
		for ref, seed := range s.images {
			h.Images[ref] = w.downloads(ref, seed)
		}
	}
	for _, watcher := range w.watchers {
		h.Views = slices.AppendSeq(h.Views, maps.Values(watcher.views))
	}
	return h
}

// catchUp waits while a backlog shrinks. One that is stuck is for the checker to report.
func (w *world) catchUp(backlog func() int64) {
	least, since := backlog(), time.Now()
	for least > 0 && time.Since(since) < 2*rig.Patience {
		time.Sleep(200 * time.Millisecond)
		if now := backlog(); now != least {
			least, since = now, time.Now()
		}
	}
}

func (w *world) readLog(room string) (log []Message) {
	for page, after := (api.Page{Newer: true}), int64(0); page.Newer; {
		page = api.Page{}
		w.reader.Call("GET", fmt.Sprintf("/rooms/%s/messages?limit=200&after=%d", room, after), nil, &page)
		for _, e := range page.Messages {
			m := Message{Event: Event{e.Seq, e.MessageID}, Actor: e.ActorID, Text: strings.TrimSuffix(e.Text, padding)}
			for _, a := range e.Attachments {
				m.Refs = append(m.Refs, a.Ref)
			}
			log, after = append(log, m), e.Seq
		}
	}
	return log
}

func (w *world) downloads(ref string, seed uint64) bool {
	got := pixels(w.reader.Do("GET", "/media/"+ref, nil).Body)
	return got != nil && bytes.Equal(got, pixels(rig.Noise(imageSide, seed))) &&
		w.reader.Do("GET", "/media/"+ref+"?size=thumb", nil).Status == http.StatusOK
}

func pixels(data []byte) []byte {
	img, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	gray := image.NewGray(img.Bounds())
	draw.Draw(gray, gray.Rect, img, image.Point{}, draw.Src)
	return gray.Pix
}

// pushes tells arrivals apart by the caption in their preview.
func (w *world) pushes() map[Delivery]int {
	pushes := map[Delivery]int{}
	for device, inbox := range w.inboxes {
		for _, push := range inbox.Pushes() {
			var payload struct{ Notification struct{ Body string } }
			require.NoError(w.t, json.Unmarshal(push.Payload, &payload))
			pushes[Delivery{messageText.FindString(payload.Notification.Body), device}]++
		}
	}
	return pushes
}

func (w *world) figures(h History, v Violations, struck map[string]int, took time.Duration) string {
	var acked, lostAcks, repeats, refused, resets, pushes int
	for _, c := range h.Commands {
		if len(c.Acks) == 0 {
			refused++
			continue
		}
		acked, repeats = acked+1, repeats+len(c.Acks)-1
		if c.Acks[0].Duplicate {
			lostAcks++
		}
	}
	for _, view := range h.Views {
		resets += len(view.Runs) - 1
	}
	for _, count := range h.Pushes {
		pushes += count
	}

	var out strings.Builder
	line := func(count any, what string) { fmt.Fprintf(&out, "\n%8v  %s", count, what) }
	line(took.Round(time.Second), fmt.Sprintf("on %d node(s), seed %d", len(w.nodes), w.seed))
	for _, name := range slices.Sorted(maps.Keys(struck)) {
		line(struck[name], "× "+name)
	}
	line(acked, "messages acked")
	line(lostAcks, "of them committed by an attempt whose ack was lost")
	line(repeats, "sent again after their ack")
	line(len(h.Images), "images downloaded and compared")
	line(refused, "commands refused")
	line(w.failedAttempts.Load(), "attempts failed and retried")
	line(w.reconnections.Load(), fmt.Sprintf("reconnections of watchers, with %d resets", resets))
	line(len(h.Deliveries), fmt.Sprintf("deliveries, with %d repeats on the wire", pushes-len(h.Pushes)))
	for _, kind := range []Kind{Lost, Doubled, Reordered, Gap, Phantom, Misjudged, Image, Ringing} {
		line(len(v[kind]), "violations: "+string(kind))
	}
	return out.String()
}
