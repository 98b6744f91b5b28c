package notify

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/notify/disclosure"
	"github.com/hagaki/hagaki/notify/webpush"
)

// room is a Chat of one room, "trip". The real one is tested in internal/test/e2e.
type room struct {
	mu       sync.Mutex
	messages map[string]Message
	members  map[string]Member
	level    api.Level
	// told counts the members that Members has returned.
	told int
}

func (r *room) change(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *room) add(text string, changes ...func(*Message)) (m Message) {
	r.change(func() {
		m = Message{
			ID: db.NewID(), RoomID: "trip", RoomName: "Trip", SenderID: "ana", SenderName: "Ana",
			Text: text, Seq: int64(len(r.messages) + 1), Time: time.Now(),
		}
		for _, change := range changes {
			change(&m)
		}
		r.messages[m.ID] = m
	})
	return m
}

func (r *room) message(id string, edit func(*Message)) {
	r.change(func() {
		m := r.messages[id]
		edit(&m)
		r.messages[id] = m
	})
}

func (r *room) member(actor string, edit func(*Member)) {
	r.change(func() {
		m := r.members[actor]
		m.ActorID = actor
		edit(&m)
		r.members[actor] = m
	})
}

func (r *room) Messages(_ context.Context, ids []string) (map[string]Message, error) {
	found := map[string]Message{}
	r.change(func() {
		for _, id := range ids {
			if m, ok := r.messages[id]; ok {
				m.RoomLevel = r.level
				found[id] = m
			}
		}
	})
	return found, nil
}

func (r *room) Members(_ context.Context, roomID string, among []string) (found []Member, _ error) {
	r.change(func() {
		if among == nil {
			among = slices.Collect(maps.Keys(r.members))
		}
		for _, actor := range among {
			if m, ok := r.members[actor]; ok && roomID == "trip" {
				found = append(found, m)
			}
		}
		r.told += len(found)
	})
	return found, nil
}

func (r *room) Room(context.Context, string) (_ string, level api.Level, _ error) {
	r.change(func() { level = r.level })
	return "Trip", level, nil
}

type pushService struct {
	w   *world
	url string
	mux *http.ServeMux
}

// startPushService must come before the nodes that are to reach it.
func (w *world) startPushService() *pushService {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	w.t.Cleanup(server.Close)
	w.config.Allow = append(w.config.Allow, server.URL)
	return &pushService{w, server.URL, mux}
}

// inbox is a subscription. It records every request, whatever it answers.
type inbox struct {
	w            *world
	subscription object

	mu       sync.Mutex
	answers  []http.HandlerFunc
	payloads []string
	times    []time.Time
}

// subscribe makes a new inbox p's target. It gives answers in turn, then 201.
func (s *pushService) subscribe(p *phone, answers ...http.HandlerFunc) *inbox {
	receiver, err := webpush.NewReceiver()
	require.NoError(s.w.t, err)
	path := "/secret-" + rand.Text()
	p256dh, auth := receiver.Strings()
	box := &inbox{w: s.w, answers: answers, subscription: object{"endpoint": s.url + path, "keys": object{"p256dh": p256dh, "auth": auth}}}
	s.mux.HandleFunc("POST "+path, func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		payload, err := receiver.Decrypt(body)
		assert.NoError(s.w.t, err)
		box.take(string(payload))(rw, r)
	})
	p.call("PUT", "/device/push", box.subscription)
	return box
}

func (b *inbox) take(payload string) http.HandlerFunc {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.payloads, b.times = append(b.payloads, payload), append(b.times, time.Now())
	if len(b.payloads) > len(b.answers) {
		return status(http.StatusCreated)
	}
	return b.answers[len(b.payloads)-1]
}

func (b *inbox) received() ([]string, []time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.payloads), slices.Clone(b.times)
}

// shown returns "title: body" of each request so far.
func (b *inbox) shown() (all []string) {
	payloads, _ := b.received()
	for _, payload := range payloads {
		var p struct{ Notification disclosure.Notification }
		require.NoError(b.w.t, json.Unmarshal([]byte(payload), &p))
		all = append(all, p.Notification.Title+": "+p.Notification.Body)
	}
	return all
}

func (b *inbox) await(requests int) {
	b.w.t.Helper()
	b.w.until("the requests arrive", func() bool { return len(b.shown()) >= requests })
}

const blank = "Hagaki: New message"

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = io.WriteString(w, "secret-answer")
	}
}

func comeBackIn(seconds string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", seconds)
		w.WriteHeader(http.StatusTooManyRequests)
	}
}

// hang answers with code once release is closed.
func hang(release <-chan struct{}, code int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			w.WriteHeader(code)
		case <-r.Context().Done():
		}
	}
}
