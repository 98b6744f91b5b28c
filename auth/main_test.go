package auth_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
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
	"github.com/hagaki/hagaki/internal/test/rig"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const password = "correct horse"

type fields = map[string]any

// node is a running Service behind its routes, with a clock that stands still.
type node struct {
	*auth.Service
	t      *testing.T
	db     *db.DB
	router chi.Router
	clock  atomic.Int64

	mu    sync.Mutex
	ended []string // the devices that the hook heard of
}

func start(t *testing.T, d *db.DB, env httpx.Env) *node {
	n := &node{t: t, db: d}
	n.clock.Store(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli())
	n.Service = auth.New(d, env, func(tx *db.Tx, deviceID string) error {
		tx.AfterCommit(func() {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.ended = append(n.ended, deviceID)
		})
		return nil
	})
	n.Cheapen()
	n.SetClock(func() time.Time { return time.UnixMilli(n.clock.Load()) })
	r := chi.NewRouter()
	r.Use(httpx.Linger)
	n.PublicRoutes(r)
	n.Routes(r.With(n.Require))
	r.With(n.Require).Patch("/admin/people/{actorId}", httpx.Handle(n.changeAccount))
	n.router = r

	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { n.Run(ctx) })
	t.Cleanup(func() {
		stop()
		running.Wait()
	})
	return n
}

// changeAccount is the server's call, less what it does to rooms and invitations.
func (n *node) changeAccount(w http.ResponseWriter, r *http.Request) error {
	var change auth.Change
	if err := httpx.Decode(w, r, &change); err != nil {
		return err
	}
	return n.Administer(r, func(tx *db.Tx) error {
		_, _, err := n.Apply(tx, httpx.Param(r, "actorId"), change)
		return err
	})
}

func onEach(t *testing.T, test func(t *testing.T, n *node)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d *db.DB) { test(t, start(t, d, httpx.Env{})) })
}

// onTwo gives a test two Services, each with connections of its own. On SQLite
// they hear no hints of each other, as two processes would not.
func onTwo(t *testing.T, test func(t *testing.T, nodes [2]*node)) {
	t.Parallel()
	dbtest.EachConfig(t, func(t *testing.T, cfg db.Config) {
		test(t, [2]*node{start(t, dbtest.Open(t, cfg), httpx.Env{}), start(t, dbtest.Open(t, cfg), httpx.Env{})})
	})
}

// onSQLite is for what does not depend on the database.
func onSQLite(t *testing.T, env httpx.Env) *node {
	return start(t, dbtest.Open(t, db.Config{Dir: t.TempDir()}), env)
}

func (n *node) pass(d time.Duration) { n.clock.Add(d.Milliseconds()) }

// call may be used from any goroutine.
func (n *node) call(token, route string, body any, adjust ...func(*http.Request)) rig.Response {
	method, path, _ := strings.Cut(route, " ")
	encoded, _ := json.Marshal(body)
	r := httptest.NewRequest(method, path, strings.NewReader(string(encoded)))
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	for _, f := range adjust {
		f(r)
	}
	w := httptest.NewRecorder()
	n.router.ServeHTTP(w, r)
	return rig.Response{Status: w.Code, Header: w.Header(), Body: w.Body.Bytes()}
}

func read[T any](t *testing.T, status int, answer rig.Response) (value T) {
	t.Helper()
	require.Equal(t, status, answer.Status, "%s", answer.Body)
	require.NoError(t, json.Unmarshal(answer.Body, &value))
	return value
}

func (n *node) expect(status int, token, route string, body any) {
	n.t.Helper()
	answer := n.call(token, route, body)
	require.Equal(n.t, status, answer.Status, "%s: %s", route, answer.Body)
}

// refused requires a refusal for this reason.
func (n *node) refused(reason string, answer rig.Response) {
	n.t.Helper()
	require.NotNil(n.t, answer.Failure(), "%d %s", answer.Status, answer.Body)
	require.Equal(n.t, reason, answer.Failure().Reason, "%s", answer.Body)
}

func (n *node) prove(s api.Session) {
	n.expect(204, s.Token, "POST /me/proof", fields{"password": password})
}

func (n *node) trySignIn(username, password string, adjust ...func(*http.Request)) rig.Response {
	return n.call("", "POST /sessions", fields{"username": username, "password": password}, adjust...)
}

func (n *node) signIn(username string) api.Session {
	n.t.Helper()
	return read[api.Session](n.t, 201, n.trySignIn(username, password))
}

func (n *node) add(username string, admin bool) api.Session {
	n.t.Helper()
	require.NoError(n.t, n.AddUser(n.t.Context(), username, "", password, admin))
	return n.signIn(username)
}

func (n *node) works(s api.Session) bool { return n.call(s.Token, "GET /me", nil).Status == 200 }

// atOnce makes count calls together, and counts their statuses.
func atOnce(count int, call func(i int) rig.Response) map[int]int {
	statuses := make([]int, count)
	var calls sync.WaitGroup
	for i := range count {
		calls.Go(func() { statuses[i] = call(i).Status })
	}
	calls.Wait()
	counts := map[int]int{}
	for _, status := range statuses {
		counts[status]++
	}
	return counts
}

// queue is atOnce for calls that hash a password. It holds them all just
// before the hash, past their first checks, until finish is called.
func (n *node) queue(count int, call func(i int) rig.Response) (finish func() map[int]int) {
	release := n.HoldHashing()
	done := make(chan map[int]int)
	go func() { done <- atOnce(count, call) }()
	rig.Until(n.t, "the calls wait to hash", func() bool { return n.Waiting() == count })
	return func() map[int]int {
		release()
		return <-done
	}
}
