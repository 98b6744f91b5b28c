package httpx

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
)

// bigAnswer is more than the kernel takes for a client that does not read.
const bigAnswer = 12 << 20

type guarded struct {
	*guard
	*httptest.Server
	t    *testing.T
	mux  *chi.Mux
	done chan struct{} // hears of each request that has ended
}

func newGuarded(t *testing.T, requests, answers int64, patience time.Duration) *guarded {
	g := &guarded{guard: Env{}.WithDefaults().newGuard(requests, answers, patience), t: t, mux: chi.NewRouter(), done: make(chan struct{}, 100)}
	echo := Handle(func(w http.ResponseWriter, r *http.Request) error {
		var v struct{ Text string }
		if err := Decode(w, r, &v); err != nil {
			return err
		}
		return JSON(w, http.StatusOK, len(v.Text))
	})
	g.mux.Post("/echo", echo)
	g.mux.With(SmallBodies).Post("/public", echo)
	g.mux.Post("/upload", Handle(func(w http.ResponseWriter, r *http.Request) error {
		n, err := io.Copy(io.Discard, r.Body)
		if err != nil {
			return err
		}
		return JSON(w, http.StatusOK, n)
	}))
	g.mux.Get("/big", Handle(func(w http.ResponseWriter, _ *http.Request) error {
		return JSON(w, http.StatusOK, strings.Repeat("a", bigAnswer))
	}))
	handler := g.wrap(Linger(g.mux))
	g.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r)
		g.done <- struct{}{}
	}))
	t.Cleanup(g.Close)
	return g
}

// begin sends the start of a request, and leaves the connection open.
func (g *guarded) begin(format string, args ...any) net.Conn {
	conn, err := net.Dial("tcp", g.Listener.Addr().String())
	require.NoError(g.t, err)
	g.t.Cleanup(func() { _ = conn.Close() })
	require.NoError(g.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = fmt.Fprintf(conn, format, args...)
	require.NoError(g.t, err)
	return conn
}

func (g *guarded) stall(path string, declared int) net.Conn {
	return g.begin("POST %s HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n\r\n{", path, declared)
}

func (g *guarded) awaitWaiting(p *pool, charges int) {
	require.Eventually(g.t, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.waiting.Len() == charges
	}, time.Minute, time.Millisecond)
}

func (g *guarded) post(path string, body io.Reader) *http.Response {
	answer, err := g.Client().Post(g.URL+path, "application/json", body)
	require.NoError(g.t, err)
	g.t.Cleanup(func() { _ = answer.Body.Close() })
	return answer
}

func answerOn(t *testing.T, conn net.Conn) *http.Response {
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	return answer
}

func refusalIn(t *testing.T, answer *http.Response) api.Error {
	var body struct{ Error api.Error }
	require.NoError(t, json.NewDecoder(answer.Body).Decode(&body))
	return body.Error
}

func TestBodiesBeforeSignInAreSmall(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, 1<<20, 1<<20, time.Hour)
	g.Start()
	text := `{"text":"` + strings.Repeat("a", smallBody) + `"}`
	assert.Equal(t, http.StatusOK, g.post("/echo", strings.NewReader(text)).StatusCode)
	assert.EqualValues(t, smallBody, refusalIn(t, answerOn(t, g.stall("/public", MaxJSON))).Limit, "refused before it has arrived")
	assert.EqualValues(t, smallBody, refusalIn(t, g.post("/public", io.MultiReader(strings.NewReader(text)))).Limit, "of unknown length")
}

func TestTheLongestStalledBodyMakesWayForOthers(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, 2*requestCost+4096, 1<<20, time.Hour)
	g.Start()
	first := g.stall("/echo", 2)
	g.awaitWaiting(g.requests, 1)
	second := g.stall("/echo", 2)
	g.awaitWaiting(g.requests, 2)

	assert.Equal(t, http.StatusOK, g.post("/echo", strings.NewReader("{}")).StatusCode)
	refusal := refusalIn(t, answerOn(t, first))
	assert.Equal(t, "busy", refusal.Reason)
	assert.True(t, refusal.Retryable)
	_, err := second.Write([]byte("}"))
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, answerOn(t, second).StatusCode)
}

func TestRequestsPastTheBudgetAreRefusedUntilOthersEnd(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, requestCost+4096, 1<<20, time.Hour)
	working, finish := make(chan struct{}), make(chan struct{})
	g.mux.Get("/work", func(http.ResponseWriter, *http.Request) { close(working); <-finish })
	g.Start()
	g.begin("GET /work HTTP/1.1\r\nHost: h\r\n\r\n")
	<-working
	refused := answerOn(t, g.stall("/echo", 2))
	assert.Equal(t, "1", refused.Header.Get("Retry-After"))
	assert.Equal(t, "busy", refusalIn(t, refused).Reason)
	close(finish)
	<-g.done
	<-g.done
	assert.Equal(t, http.StatusOK, g.post("/echo", strings.NewReader("{}")).StatusCode)
}

func TestAnUnreadAnswerMakesWayForOthers(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, 1<<20, bigAnswer+4096, time.Hour)
	g.Start()
	unread := answerOn(t, g.begin("GET /big HTTP/1.1\r\nHost: h\r\n\r\n"))
	require.Eventually(t, func() bool {
		return answerOn(t, g.begin("GET /big HTTP/1.1\r\nHost: h\r\n\r\n")).StatusCode == http.StatusOK
	}, time.Minute, readerGrace)
	_, err := io.Copy(io.Discard, unread.Body)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestAStalledClientIsGivenUp(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, 1<<20, bigAnswer, 50*time.Millisecond)
	g.Start()
	assert.Equal(t, "body_stalled", refusalIn(t, answerOn(t, g.stall("/upload", 100))).Reason)
	<-g.done
	g.begin("GET /big HTTP/1.1\r\nHost: h\r\n\r\n")
	<-g.done
	assert.Zero(t, g.answers.held)
	assert.Zero(t, g.requests.held)

	// No handler reads these bodies, but net/http would wait for them for good.
	for _, line := range []string{"POST /nowhere", "GET /big"} {
		_, err := io.Copy(io.Discard, g.begin("%s HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\n\r\n", line))
		assert.NotErrorIs(t, err, os.ErrDeadlineExceeded, line)
	}
}

func TestAQuietStreamOutlastsThePatienceAndHoldsNoBudget(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		t.Run(fmt.Sprint("HTTP/2 ", http2), func(t *testing.T) {
			t.Parallel()
			const patience = time.Second
			g := newGuarded(t, requestCost+4096, 1<<20, patience)
			g.mux.Post("/stream", func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				w.Header().Set("Content-Type", "text/event-stream")
				w.(http.Flusher).Flush()
				select {
				case <-time.After(2 * patience):
					_, _ = io.WriteString(w, "still here")
				case <-r.Context().Done():
				}
			})
			g.EnableHTTP2 = http2
			g.StartTLS()
			stream := g.post("/stream", strings.NewReader("{}"))
			assert.Equal(t, http.StatusOK, g.post("/echo", strings.NewReader("{}")).StatusCode)
			got, err := io.ReadAll(stream.Body)
			require.NoError(t, err)
			assert.Equal(t, "still here", string(got))
		})
	}
}

func TestLargeBodiesAndFilesPassInPieces(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, 1<<20, 1<<20, time.Hour)
	content, file := strings.Repeat("0123456789", 300_000), filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	g.mux.Post("/file", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) })
	g.Start()
	for path, want := range map[string]string{"/upload": "3000000\n", "/file": content} {
		body := strings.NewReader(map[string]string{"/upload": content}[path])
		got, err := io.ReadAll(g.post(path, body).Body)
		require.NoError(t, err)
		assert.True(t, want == string(got), path)
	}
}

func TestTheLongestUnfinishedHeadMakesWayForOthers(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, 1<<20, 1<<20, time.Hour)
	guardConnections(g.Config, 2*connectionCost)
	g.Start()
	first, second := g.begin("POST /echo HTTP/1.1\r\n"), g.begin("POST /echo HTTP/1.1\r\n")
	assert.Equal(t, http.StatusOK, g.post("/echo", strings.NewReader("{}")).StatusCode)
	_, err := io.Copy(io.Discard, first)
	assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	_, err = io.WriteString(second, "Host: h\r\n\r\n")
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, answerOn(t, second).StatusCode)
}
