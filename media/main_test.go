package media

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
	"github.com/hagaki/hagaki/media/picture"
	"github.com/hagaki/hagaki/media/shelf"
)

func TestMain(m *testing.M) {
	picture.RunChild()
	goleak.VerifyTestMain(m)
}

var (
	small   = rig.Noise(24, 1)
	errDown = errors.New("the shelf is down")
)

// fixture is a Service on a folder shelf that a test can break. A bearer token
// is taken for an actor ID. Nothing runs in the background.
type fixture struct {
	*Service
	t      *testing.T
	dir    string
	url    string
	faulty *faultyShelf
}

func each(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d *db.DB) { test(t, start(t, d, t.TempDir(), Config{})) })
}

// onSQLite is for behaviour that the database has no part in.
func onSQLite(t *testing.T, cfg Config) *fixture {
	t.Parallel()
	dir := t.TempDir()
	return start(t, dbtest.Open(t, db.Config{Dir: dir}), dir, cfg)
}

func start(t *testing.T, d *db.DB, dir string, cfg Config) *fixture {
	f := &fixture{t: t, dir: dir}
	var err error
	cfg.FFmpeg = cmp.Or(cfg.FFmpeg, "off")
	env := httpx.Env{}.WithDefaults()
	f.Service, err = New(t.Context(), d, env, cfg, dir)
	require.NoError(t, err)
	f.faulty = &faultyShelf{Shelf: f.shelf}
	f.shelf = f.faulty

	router := chi.NewRouter()
	router.Use(env.Guard(), httpx.Linger)
	f.Routes(router)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		actorID := r.Header.Get("Authorization")[len("Bearer "):]
		r = r.WithContext(auth.With(r.Context(), auth.Session{ActorID: actorID, Admin: actorID == "admin"}))
		http.StripPrefix("/api/v1", router).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func (f *fixture) as(actorID string) *rig.Client {
	client := rig.Stranger(f.t, f.url)
	client.Token = actorID
	return client
}

func (f *fixture) upload(actorID string) string {
	f.t.Helper()
	upload, err := f.Upload(f.t.Context(), actorID, bytes.NewReader(small))
	require.NoError(f.t, err)
	return upload.Ref
}

// claim commits even after a refusal, as a batch of sends does.
func (f *fixture) claim(actorID, roomID, messageID string, refs ...string) (attachments []api.Attachment, refusal error) {
	assert.NoError(f.t, f.db.Write(f.t.Context(), func(tx *db.Tx) error {
		attachments, refusal = Claim(tx, actorID, roomID, messageID, refs)
		return nil
	}))
	return attachments, refusal
}

func (f *fixture) admit(actorID, roomID string) {
	f.t.Helper()
	f.exec(`INSERT INTO members (room_id, actor_id, role, joined_seq, seen) VALUES ($1, $2, 'member', 0, 0) ON CONFLICT DO NOTHING`, roomID, actorID)
}

// send returns the ref of an image that ana, a member of the room, has sent to it.
func (f *fixture) send(roomID, messageID string) string {
	f.t.Helper()
	f.admit("ana", roomID)
	ref := f.upload("ana")
	_, err := f.claim("ana", roomID, messageID, ref)
	require.NoError(f.t, err)
	return ref
}

func (f *fixture) release(messageID string) {
	f.t.Helper()
	require.NoError(f.t, f.db.Write(f.t.Context(), func(tx *db.Tx) error { return Release(tx, messageID) }))
}

func (f *fixture) exec(query string, args ...any) {
	f.t.Helper()
	_, err := f.db.Exec(f.t.Context(), query, args...)
	require.NoError(f.t, err)
}

// pass moves everything that is due closer, as if that many milliseconds had gone by.
func (f *fixture) pass(ms int64) {
	f.t.Helper()
	f.exec(`UPDATE media_items SET due_at = due_at - $1`, ms)
	f.exec(`UPDATE media_jobs SET due_at = due_at - $1`, ms)
}

func (f *fixture) rows() []string {
	f.t.Helper()
	refs, err := db.Column[string](f.db.With(f.t.Context()), `SELECT ref FROM media_items`)
	require.NoError(f.t, err)
	return refs
}

func (f *fixture) objects() (keys []string) {
	f.t.Helper()
	for object, err := range f.shelf.List(f.t.Context()) {
		require.NoError(f.t, err)
		keys = append(keys, object.Key)
	}
	return keys
}

// holdsOnly requires that the database has just these images, and the shelf just their objects.
func (f *fixture) holdsOnly(refs ...string) {
	f.t.Helper()
	require.ElementsMatch(f.t, refs, f.rows())
	keys, err := db.Column[string](f.db.With(f.t.Context()), `SELECT shelf_key FROM media_objects`)
	require.NoError(f.t, err)
	require.ElementsMatch(f.t, keys, f.objects())
	require.GreaterOrEqual(f.t, len(keys), len(refs))
}

func (f *fixture) sweepNow() {
	f.t.Helper()
	require.NoError(f.t, f.sweep(f.t.Context()))
}

// settle sweeps, also what needs a second removal.
func (f *fixture) settle() {
	f.t.Helper()
	f.sweepNow()
	f.pass(settling.Milliseconds())
	f.sweepNow()
}

// uploaded returns the upload in an answer that must be a success.
func uploaded(t *testing.T, response rig.Response) (upload api.Upload) {
	t.Helper()
	require.Equal(t, http.StatusCreated, response.Status, "%s", response.Body)
	require.NoError(t, json.Unmarshal(response.Body, &upload))
	return upload
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func sample(t *testing.T, folder, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Samples(t, folder), name))
	require.NoError(t, err)
	return data
}

func refusedFor(t *testing.T, response rig.Response, status int, reason string, limit int64) {
	t.Helper()
	require.Equal(t, status, response.Status, "%.200s", response.Body)
	assert.Equal(t, reason, response.Failure().Reason)
	assert.Equal(t, limit, response.Failure().Limit)
}

func refused(t *testing.T, response rig.Response, status int, code api.Code, message string) {
	t.Helper()
	require.Equal(t, status, response.Status, "%.200s", response.Body)
	assert.Equal(t, code, response.Failure().Code)
	assert.Contains(t, response.Failure().Message, message)
}

// faultyShelf asks a function before each call, and fails with its error.
type faultyShelf struct {
	shelf.Shelf
	before atomic.Pointer[func(call, key string) error]
}

func (s *faultyShelf) on(before func(call, key string) error) { s.before.Store(&before) }

func (s *faultyShelf) stop() { s.on(func(string, string) error { return errDown }) }

func (s *faultyShelf) mend() { s.before.Store(nil) }

func (s *faultyShelf) fault(call, key string) error {
	if before := s.before.Load(); before != nil {
		return (*before)(call, key)
	}
	return nil
}

func (s *faultyShelf) Put(ctx context.Context, key string, body io.Reader, size int64) error {
	if err := s.fault("put", key); err != nil {
		return err
	}
	return s.Shelf.Put(ctx, key, body, size)
}

func (s *faultyShelf) Get(ctx context.Context, key string, offset int64) (io.ReadCloser, error) {
	if err := s.fault("get", key); err != nil {
		return nil, err
	}
	return s.Shelf.Get(ctx, key, offset)
}

func (s *faultyShelf) Delete(ctx context.Context, key string) error {
	if err := s.fault("delete", key); err != nil {
		return err
	}
	return s.Shelf.Delete(ctx, key)
}
