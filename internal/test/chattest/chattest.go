// Package chattest runs chat, with its sockets and with real sessions and
// media, behind a real HTTP server, and sets a scene in it.
package chattest

import (
	"context"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/chat/live"
	"github.com/hagaki/hagaki/chat/search"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/authtest"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/media"
)

// A Node is one running server.
type Node struct {
	Chat   *chat.Service
	Hub    *live.Hub
	DB     *db.DB
	T      testing.TB
	Config db.Config
	URL    string
	Stop   func()
}

// Start runs a node with no rate limits. Each of prepare may change the node
// before it runs.
func Start(t testing.TB, cfg db.Config, prepare ...func(*Node)) *Node {
	t.Helper()
	return StartIn(t, cfg, httpx.Env{NoRateLimit: true}, prepare...)
}

// StartIn is Start in an environment of the test's choosing.
func StartIn(t testing.TB, cfg db.Config, env httpx.Env, prepare ...func(*Node)) *Node {
	t.Helper()
	env = env.WithDefaults()
	d := dbtest.Open(t, cfg)
	sessions := auth.New(d, env, nil)
	store, err := media.New(t.Context(), d, env, media.Config{DecodeMemory: 1 << 30, MaxUpload: 1 << 20}, cfg.Dir)
	require.NoError(t, err)
	n := &Node{Chat: chat.New(d, env, store), DB: d, T: t, Config: cfg}
	n.Hub = live.New(d, env, sessions, n.Chat)
	finder := search.New(d, env, n.Chat)
	for _, f := range prepare {
		f(n)
	}

	r := chi.NewRouter()
	r.Use(httpx.Linger)
	r.Handle("/chat", n.Hub.Handler())
	r.With(sessions.Require).Route("/api/v1", func(r chi.Router) {
		sessions.Routes(r)
		store.Routes(r)
		n.Chat.Routes(r)
		finder.Routes(r)
	})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, run := range []func(context.Context){n.Chat.Run, n.Hub.Run, finder.Run, sessions.Run} {
		running.Go(func() { run(ctx) })
	}
	server := httptest.NewServer(r)
	n.URL, n.Stop = server.URL, sync.OnceFunc(func() {
		server.Close()
		cancel()
		running.Wait()
	})
	t.Cleanup(n.Stop)
	return n
}

// Person returns a new device of the account name, which it makes if need be.
func (n *Node) Person(name string) *rig.Client {
	token, session := authtest.Person(n.T, n.DB, name)
	c := rig.Stranger(n.T, n.URL)
	c.Session = api.Session{Token: token, ActorID: session.ActorID, DeviceID: session.DeviceID}
	return c
}

// Count counts the rows of what follows FROM.
func (n *Node) Count(from string, args ...any) (count int) {
	n.T.Helper()
	require.NoError(n.T, n.DB.QueryRow(n.T.Context(), `SELECT COUNT(*) FROM `+from, args...).Scan(&count))
	return count
}

// Write runs work in a transaction that must commit.
func (n *Node) Write(work func(*db.Tx) error) {
	n.T.Helper()
	require.NoError(n.T, n.DB.Write(n.T.Context(), work))
}

// Exec runs a statement that must succeed.
func (n *Node) Exec(query string, args ...any) {
	n.T.Helper()
	_, err := n.DB.Exec(n.T.Context(), query, args...)
	require.NoError(n.T, err)
}
