// Package virtual owns the experiments that need no server, size and timing.
// They drive the notifier's own decision, payload, scheduling and encryption
// code on a virtual clock, and their figures depend on the seed alone. Replay
// compares that model with what a Player recorded of a real server.
package virtual

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
	"github.com/hagaki/hagaki/notify/disclosure"
	"github.com/hagaki/hagaki/notify/webpush"
)

// These addresses go into requests that are built and never sent.
const (
	baseURL  = "https://chat.example/"
	endpoint = "https://push.example/device"
)

// epoch is when every watch starts.
var epoch = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

// stream returns the random numbers of one purpose, so that no figure depends
// on what else ran, or in which order.
func stream(seed int64, purpose ...any) *rand.Rand {
	hash := fnv.New64a()
	_, _ = fmt.Fprintln(hash, purpose...) // A hash takes every write.
	return rand.New(rand.NewPCG(uint64(seed), hash.Sum64()))
}

func indicator(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

// id is as long as the server's IDs.
func id(kind string, n int) string { return fmt.Sprintf("%s%0*d", kind, 26-len(kind), n) }

func content(s *scenario.Scenario, m scenario.Message) disclosure.Content {
	c := disclosure.Content{RoomID: id("room", m.Room), Room: s.Rooms[m.Room].Name, Sender: s.People[m.Sender].Name, Text: m.Text}
	if m.Photo {
		c.Attachments = []disclosure.Attachment{{Ref: id("photo", m.Conversation), Kind: api.KindImage}}
	}
	return c
}

func messageRow(s *scenario.Scenario, m scenario.Message) finding.Row {
	return finding.Row{
		"sent": epoch.Add(m.At), "room": s.Rooms[m.Room].Name, "sender": s.People[m.Sender].Name,
		"language": m.Language, "text": m.Text, "photo": m.Photo,
	}
}

// wire is a server's identity and one subscription.
type wire struct {
	vapid    *webpush.VAPID
	receiver *webpush.Receiver
}

func newWire() (w wire, err error) {
	key, err := webpush.NewVAPIDKey()
	if err == nil {
		w.vapid, err = webpush.NewVAPID(key)
	}
	if err == nil {
		w.receiver, err = webpush.NewReceiver()
	}
	return w, err
}

// request is what a push service is handed.
type request struct {
	transport scenario.Transport
	header    http.Header
	body      []byte
}

func (w wire) send(ctx context.Context, via scenario.Transport, n disclosure.Notification, now time.Time) (request, error) {
	var req *http.Request
	var err error
	if via == scenario.Ntfy {
		req, err = webpush.NtfyRequest(ctx, endpoint, "", webpush.NtfyMessage{Title: n.Title, Message: n.Body, Click: n.Navigate})
	} else {
		req, err = w.vapid.Request(ctx, baseURL, endpoint, w.receiver.Keys, n.Payload(), now)
	}
	if err != nil {
		return request{}, err
	}
	body, err := io.ReadAll(req.Body)
	return request{via, req.Header, body}, err
}

// views returns what the push service and the device make of a request.
func (w wire) views(r request) (service, device finding.Row, err error) {
	service = finding.Row{"transport": r.transport, "bytes": len(r.body), "headers": r.header}
	if r.transport == scenario.Ntfy {
		service["body"] = json.RawMessage(r.body)
		return service, finding.Row{"payload": json.RawMessage(r.body)}, nil
	}
	payload, err := w.receiver.Decrypt(r.body)
	return service, finding.Row{"payload": json.RawMessage(payload)}, err
}
