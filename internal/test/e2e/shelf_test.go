package e2e

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

func TestAShelfThatIsDownDelaysOnlyRemoval(t *testing.T) {
	t.Parallel()
	minio := testenv.StartMinIO(t)
	s := storage{t: t, data: t.TempDir(), s3: minio.S3}
	metrics := testenv.FreeAddress(t)
	node := rig.Start(t, s.flags("--metrics-listen", metrics)...)
	ana := node.Person("ana")
	room := ana.CreateRoom("trip")
	kept, deleted := ana.Upload(rig.Noise(32, 1)).Ref, ana.Upload(rig.Noise(32, 2)).Ref
	ana.Send(room, "kept", "", kept)
	message := ana.Send(room, "deleted", "", deleted)

	minio.Kill()
	deleteMessage(ana, room, message.MessageID)
	for _, size := range []string{"", "display", "thumb", "tiny"} {
		assert.Equal(t, 404, ana.Do("GET", "/media/"+deleted+"?size="+size, nil).Status)
	}
	assert.Equal(t, 503, ana.Do("GET", "/media/"+kept, nil).Status)
	assert.Equal(t, 503, ana.Do("POST", "/media", rig.Noise(32, 3)).Status)
	ready := ana.Get("/readyz")
	assert.Equal(t, 200, ready.Status, "or a balancer would stop text too")
	assert.Contains(t, string(ready.Body), "The shelf does not answer")
	assert.Contains(t, string(rig.Stranger(t, "http://"+metrics).Get("/metrics").Body), "hagaki_shelf_up 0")

	second := storage{t: t, data: t.TempDir(), s3: minio.S3}.run("serve", "--listen", "127.0.0.1:0")
	assert.Equal(t, 1, second.Code)
	assert.Contains(t, second.Stderr, "connection refused")
	assert.Contains(t, second.Stderr, "check that the server is running, and that --s3-endpoint")

	minio.Start()
	s.awaitShelved(kept)
	assert.Equal(t, 200, ana.Do("GET", "/media/"+kept, nil).Status)
	assert.Contains(t, string(rig.Stranger(t, "http://"+metrics).Get("/metrics").Body), "hagaki_shelf_up 1")
}

func TestAHungShelfIsRetryableWhileChatGoesOn(t *testing.T) {
	t.Parallel()
	s := storage{t: t, data: t.TempDir(), s3: testenv.MinIO(t)}
	path := rig.StartProxy(t, s.s3.Endpoint[len("http://"):])
	through := s
	through.s3.Endpoint = path.URL
	ana := rig.Start(t, through.flags()...).Person("ana")
	room := ana.CreateRoom("trip")
	ref := ana.Upload(rig.Noise(32, 1)).Ref

	path.Stall()
	// Were each of these to wait its turn for the shelf, they would outlast the deadline.
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	var waiting sync.WaitGroup
	var answered atomic.Int64
	try := func(method, path string, body any) {
		waiting.Go(func() {
			response, err := ana.Fetch(ctx, method, "/api/v1"+path, body)
			answered.Add(1)
			if assert.NoError(t, err) && assert.Equal(t, 503, response.Status) {
				assert.True(t, response.Failure().Retryable)
				assert.NotEmpty(t, response.Header.Get("Retry-After"))
			}
		})
	}
	try("GET", "/media/"+ref, nil)
	for i := range 120 {
		try("POST", "/media", rig.Noise(16, uint64(i)))
	}
	ana.Send(room, "text", "still here")
	ana.Send(room, "image", "", ref)
	assert.Less(t, answered.Load(), int64(121), "chat did not wait for them")
	waiting.Wait()

	path.Cut()
	path.Flow()
	s.awaitShelved(ref, ana.Upload(rig.Noise(32, 2)).Ref)
}

// tripwire stands between a node and its S3 server. Once set, it lets a number
// of requests of one method take effect, and then answers none.
type tripwire struct {
	mu      sync.Mutex
	method  string
	allowed int
	tripped bool
}

func (w *tripwire) set(method string, allowed int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.method, w.allowed, w.tripped = method, allowed, false
}

func (w *tripwire) isTripped() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.tripped
}

func startTripwire(t *testing.T, s3 *testenv.S3) *tripwire {
	target, err := url.Parse(s3.Endpoint)
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport = &http.Transport{DisableKeepAlives: true}
	w := &tripwire{}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		if r.Method != w.method {
			w.mu.Unlock()
			forward.ServeHTTP(out, r)
			return
		}
		answer := httptest.NewRecorder()
		if w.allowed > 0 {
			forward.ServeHTTP(answer, r)
		}
		w.allowed--
		w.tripped = w.allowed <= 0
		hang := w.tripped
		w.mu.Unlock()
		if hang {
			_, _ = io.Copy(io.Discard, r.Body) // Only then is the node's death noticed.
			<-r.Context().Done()
			return
		}
		maps.Copy(out.Header(), answer.Header())
		out.WriteHeader(answer.Code)
	}))
	t.Cleanup(server.Close)
	s3.Endpoint = server.URL
	return w
}

func TestAKillAtAnyStepLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	const objects = 3 // of a PNG: original, thumb and tiny
	for name, database := range map[string]func(testenv.T) string{"sqlite": func(testenv.T) string { return "" }, "postgres": testenv.Postgres} {
		t.Run(name, func(t *testing.T) {
			s := storage{t: t, data: t.TempDir(), database: database(t), s3: testenv.MinIO(t)}
			through := s
			wire := startTripwire(t, &through.s3)
			node := rig.Start(t, through.flags()...)
			ana := node.Person("ana")
			room := ana.CreateRoom("trip")
			image := rig.Noise(32, 1)
			kept := ana.Upload(image).Ref
			ana.Send(room, "kept", "", kept)

			killAndRecover := func(left int) {
				rig.Until(t, "the node is at that step", wire.isTripped)
				node.Kill()
				wire.set("", 0)
				require.Len(t, s.objects(), objects+left)
				if s.database != "" { // Other nodes may be at work, so there the sweeper waits for leases to end.
					s.withDatabase(func(ctx context.Context, d *db.DB) error {
						_, err := d.Exec(ctx, `UPDATE media_items SET due_at = due_at - $1`, (5 * time.Minute).Milliseconds())
						return err
					})
				}
				node.Start()
				s.awaitShelved(kept)
			}
			for done := range objects + 1 {
				// What an earlier round left is due for its second removal, which must not trip this one.
				s.withDatabase(func(ctx context.Context, d *db.DB) error {
					_, err := d.Exec(ctx, `DELETE FROM media_items WHERE state = 'deleting'`)
					return err
				})
				message := ana.Send(room, fmt.Sprint(done), "", ana.Upload(image).Ref)
				wire.set("DELETE", done)
				deleteMessage(ana, room, message.MessageID)
				killAndRecover(objects - done)

				wire.set("PUT", done)
				var uploading sync.WaitGroup
				uploading.Go(func() {
					_, err := ana.Fetch(t.Context(), "POST", "/api/v1/media", image)
					assert.Error(t, err)
				})
				killAndRecover(done)
				uploading.Wait()
			}
			assert.Len(t, s.objects(), objects)
			s.mustRun("check", "--deep")
		})
	}
}
