package notify

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/dbtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const patience = time.Minute

type object = map[string]any

// world is a database, one room and one push service. Ana sends the messages.
type world struct {
	t       testing.TB
	db      *db.DB
	room    *room
	service *pushService
	config  Config
	log     logBuffer
}

// eachWorld runs a test on both databases.
func eachWorld(t *testing.T, test func(t *testing.T, w *world)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d *db.DB) { test(t, newWorld(t, d)) })
}

func newWorld(t testing.TB, d *db.DB) *world {
	w := &world{t: t, db: d, room: &room{messages: map[string]Message{}, members: map[string]Member{}, level: api.LevelPreview}}
	w.service = w.startPushService()
	return w
}

func (w *world) exec(query string, args ...any) {
	w.t.Helper()
	_, err := w.db.Exec(w.t.Context(), query, args...)
	require.NoError(w.t, err)
}

func (w *world) count(from string, args ...any) (n int) {
	w.t.Helper()
	require.NoError(w.t, w.db.QueryRow(w.t.Context(), `SELECT COUNT(*) FROM `+from, args...).Scan(&n))
	return n
}

func (w *world) until(what string, condition func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(10 * time.Millisecond) {
		require.True(w.t, time.Now().Before(deadline), "gave up waiting until %s\n%s", what, &w.log)
	}
}

func (w *world) expanded() {
	w.t.Helper()
	w.until("the outbox is empty", func() bool { return w.count(`push_outbox`) == 0 })
}

func (w *world) settled() {
	w.t.Helper()
	w.expanded()
	w.until("nothing waits", func() bool { return w.count(`push_deliveries WHERE lane IS NOT NULL OR holder <> ''`) == 0 })
}

// hurry lets every wait run out.
func (w *world) hurry() {
	w.exec(`UPDATE push_devices SET not_before = 0`)
	w.exec(`UPDATE push_deliveries SET due_at = 0`)
	w.db.Publish(topicDue, "")
}

// send commits a message of Ana's, with any changes to it.
func (w *world) send(text string, changes ...func(*Message)) (id string) {
	w.t.Helper()
	m := w.room.add(text, changes...)
	require.NoError(w.t, w.db.Write(w.t.Context(), func(tx *db.Tx) error {
		Enqueue(tx, m.RoomID, m.ID)
		return nil
	}))
	return m.ID
}

// node is one notifier, behind a server that takes a device's ID for its token.
type node struct {
	*Service
	w      *world
	server *httptest.Server
}

// idleNode serves calls, but does no work until run.
func (w *world) idleNode() *node {
	env := httpx.Env{
		PublicURL: &url.URL{Scheme: "https", Host: "chat.example", Path: "/"}, NoRateLimit: true,
		Log: slog.New(slog.NewTextHandler(&w.log, nil)),
	}.WithDefaults()
	s, err := New(w.t.Context(), w.db, env, w.config, auth.New(w.db, env, EndDevice), w.room)
	require.NoError(w.t, err)
	router := chi.NewRouter()
	router.Use(httpx.Linger)
	s.Routes(router)
	router.Handle("/events", s.Feed())
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		id := r.Header.Get("Authorization")
		actor, _, _ := strings.Cut(id, "/")
		router.ServeHTTP(rw, r.WithContext(auth.With(r.Context(), auth.Session{ID: id, ActorID: actor, DeviceID: id})))
	}))
	w.t.Cleanup(server.Close)
	return &node{s, w, server}
}

func (n *node) run() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { n.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	n.w.t.Cleanup(stop)
	return stop
}

func (w *world) node() *node {
	n := w.idleNode()
	n.run()
	return n
}

// phone is a signed-in device of a member of the room.
type phone struct {
	*node
	id, actor string
	// origin is its Origin header.
	origin string
}

func (n *node) phone(actor string) *phone {
	id := actor + "/" + db.NewID()
	require.NoError(n.w.t, n.db.Write(n.w.t.Context(), func(tx *db.Tx) error {
		tx.Queue(`INSERT INTO accounts (id, display_name) VALUES ($1, $1) ON CONFLICT DO NOTHING`, actor)
		tx.Queue(`INSERT INTO devices (id, actor_id, name) VALUES ($1, $2, 'Phone')`, id, actor)
		tx.Queue(`INSERT INTO sessions (id, device_id, created_at) VALUES ($1, $1, 0)`, id)
		return nil
	}))
	n.w.room.member(actor, func(*Member) {})
	return &phone{node: n, id: id, actor: actor}
}

func (p *phone) signOut() {
	require.NoError(p.w.t, p.db.Write(p.w.t.Context(), func(tx *db.Tx) error {
		tx.Queue(`DELETE FROM sessions WHERE id = $1`, p.id)
		return EndDevice(tx, p.id)
	}))
}

func (p *phone) request(method, path string, body any) *http.Response {
	p.w.t.Helper()
	text, err := json.Marshal(body)
	require.NoError(p.w.t, err)
	ctx, cancel := context.WithTimeout(p.w.t.Context(), patience)
	p.w.t.Cleanup(cancel)
	if body == nil {
		text = nil
	}
	req, err := http.NewRequestWithContext(ctx, method, p.server.URL+path, bytes.NewReader(text))
	require.NoError(p.w.t, err)
	req.Header.Set("Authorization", p.id)
	req.Header.Set("Origin", p.origin)
	answer, err := p.server.Client().Do(req)
	require.NoError(p.w.t, err)
	return answer
}

func (p *phone) try(method, path string, body any) (status int, answer string) {
	p.w.t.Helper()
	response := p.request(method, path, body)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(p.w.t, err)
	return response.StatusCode, string(text)
}

func (p *phone) call(method, path string, body any) (answer string) {
	p.w.t.Helper()
	status, answer := p.try(method, path, body)
	require.Less(p.w.t, status, 300, "%s %s: %s\n%s", method, path, answer, &p.w.log)
	return answer
}

func (p *phone) at(level api.Level) *phone {
	p.call("PATCH", "/device", object{"level": level})
	return p
}

func (p *phone) decisions(query string) []explanation {
	p.w.t.Helper()
	var answer struct{ Decisions []explanation }
	require.NoError(p.w.t, json.Unmarshal([]byte(p.call("GET", "/notifications"+query, nil)), &answer))
	return answer.Decisions
}

// why returns this device's decision, less what only identifies it.
func (p *phone) why(messageID string) (mine explanation) {
	p.w.t.Helper()
	for _, e := range p.decisions("?messageId=" + messageID) {
		if e.DeviceID == p.id {
			require.Equal(p.w.t, [3]string{messageID, "trip", "Phone"}, [3]string{e.MessageID, e.RoomID, e.DeviceName})
			e.MessageID, e.RoomID, e.DeviceID, e.DeviceName, e.Time = "", "", "", "", api.Time{}
			mine = e
		}
	}
	return mine
}

func (p *phone) awaitAttempts(messageID string, attempts int) explanation {
	p.w.t.Helper()
	p.w.until("the attempts are recorded", func() bool { return p.why(messageID).Attempts >= attempts })
	return p.why(messageID)
}

// reader reads /events.
type reader struct {
	io.Closer
	lines *bufio.Scanner
}

func (p *phone) feed() reader {
	response := p.request("GET", "/events", nil)
	require.Equal(p.w.t, "text/event-stream", response.Header.Get("Content-Type"))
	p.w.t.Cleanup(func() { response.Body.Close() })
	return reader{response.Body, bufio.NewScanner(response.Body)}
}

// next returns an event as it was written, or "" at the end.
func (r reader) next() (event string) {
	for r.lines.Scan() && (r.lines.Text() != "" || event == "") {
		if line := r.lines.Text(); line != "" && line != ":" {
			event += line + "\n"
		}
	}
	return event
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
