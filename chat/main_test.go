package chat

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/authtest"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/media"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A node is chat, with real sessions and media, behind a real HTTP server.
type node struct {
	*Service
	t    testing.TB
	cfg  db.Config
	url  string
	stop func()
}

// startNode runs a node with no rate limits. Each of prepare may change the
// service before it runs.
func startNode(t testing.TB, cfg db.Config, prepare ...func(*Service)) *node {
	t.Helper()
	return startNodeIn(t, cfg, httpx.Env{NoRateLimit: true}, prepare...)
}

func startNodeIn(t testing.TB, cfg db.Config, env httpx.Env, prepare ...func(*Service)) *node {
	t.Helper()
	env = env.WithDefaults()
	d := dbtest.Open(t, cfg)
	sessions := auth.New(d, env, nil)
	s := New(d, env, sessions)
	for _, f := range prepare {
		f(s)
	}
	images, err := media.New(t.Context(), d, env, media.Config{DecodeMemory: 1 << 30, MaxUpload: 1 << 20}, cfg.Dir, s.MayRead)
	require.NoError(t, err)

	r := chi.NewRouter()
	r.Use(httpx.Linger)
	r.Handle("/chat", s.Socket())
	r.With(sessions.Require).Route("/api/v1", func(r chi.Router) {
		sessions.Routes(r)
		images.Routes(r)
		s.Routes(r, images.Upload)
	})
	server := httptest.NewServer(r)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.Run(ctx) })
	running.Go(func() { sessions.Run(ctx) })
	n := &node{Service: s, t: t, cfg: cfg, url: server.URL, stop: sync.OnceFunc(func() {
		server.Close()
		cancel()
		running.Wait()
	})}
	t.Cleanup(n.stop)
	return n
}

// A scene is a room that ana owns and ben is in. Eve is outside it.
type scene struct {
	*node
	ana, ben, eve *rig.Client
	room          string
}

func (n *node) scene() *scene {
	s := &scene{node: n, ana: n.person("ana"), ben: n.person("ben"), eve: n.person("eve")}
	s.room = s.ana.CreateRoom("trip", s.ben)
	return s
}

// inScene runs a test on each database.
func inScene(t *testing.T, test func(*testing.T, *scene)) {
	t.Parallel()
	dbtest.EachConfig(t, func(t *testing.T, cfg db.Config) { test(t, startNode(t, cfg).scene()) })
}

func (n *node) person(name string) *rig.Client { return n.client(authtest.Person(n.t, n.db, name)) }

func (n *node) client(token string, session auth.Session) *rig.Client {
	c := rig.Stranger(n.t, n.url)
	c.Session = api.Session{Token: token, ActorID: session.ActorID, DeviceID: session.DeviceID}
	return c
}

func (n *node) count(query string, args ...any) (count int) {
	n.t.Helper()
	require.NoError(n.t, n.db.QueryRow(n.t.Context(), `SELECT COUNT(*) FROM `+query, args...).Scan(&count))
	return count
}

func (s *scene) path(rest string) string { return "/rooms/" + s.room + rest }

// command completes c for the scene's room, with a new key unless it has one.
func (s *scene) command(c api.Command) api.Command {
	c.Version, c.RoomID = api.Version, s.room
	if c.ClientMessageID == "" && makesEvent(c.Type) {
		c.ClientMessageID = db.NewID()
	}
	return c
}

func (s *scene) try(who *rig.Client, c api.Command) rig.Response {
	s.t.Helper()
	return who.Do(http.MethodPost, s.path("/events"), s.command(c))
}

func (s *scene) do(who *rig.Client, c api.Command) (ack api.Ack) {
	s.t.Helper()
	who.Call(http.MethodPost, s.path("/events"), s.command(c), &ack)
	return ack
}

func (s *scene) say(who *rig.Client, text string) api.Ack {
	s.t.Helper()
	return s.do(who, api.Command{Type: typeSend, Text: text})
}

// fill sends n messages over one socket, and waits for their acks.
func (s *scene) fill(who *rig.Client, n int, text string) {
	s.t.Helper()
	socket := who.Dial()
	defer socket.Close()
	for from := 0; from < n; from += 100 {
		for i := from; i < min(n, from+100); i++ {
			socket.Send(s.command(api.Command{Type: typeSend, Text: fmt.Sprint(text, i)}))
		}
		for range min(n-from, 100) {
			socket.Await("ack")
		}
	}
}

func (s *scene) joined(who *rig.Client) *rig.Socket {
	s.t.Helper()
	socket := who.Dial()
	socket.Join(s.room)
	return socket
}

func (s *scene) seenAs(who *rig.Client) (room api.Room) {
	s.t.Helper()
	who.Call(http.MethodGet, s.path(""), nil, &room)
	return room
}

func requireRefusal(t *testing.T, answer rig.Response, code api.Code) {
	t.Helper()
	require.NotNil(t, answer.Failure(), "%d %s", answer.Status, answer.Body)
	require.Equal(t, code, answer.Failure().Code, answer.Failure().Message)
}

func ofType(frames []rig.Frame, frameType string) (matching []rig.Frame) {
	for _, f := range frames {
		if f.Type == frameType {
			matching = append(matching, f)
		}
	}
	return matching
}
