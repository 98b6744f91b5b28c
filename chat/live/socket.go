package live

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/httpx"
)

// A socket is one open connection to /chat. It has one goroutine, which reads;
// another runs only while there is something to write.
type socket struct {
	hub     *Hub
	session auth.Session
	ws      *websocket.Conn
	wire    *wire
	// forgetSession stops watching for the session's end.
	forgetSession func()
	// answered is when the goroutine that reads last finished a message.
	answered time.Time

	mu sync.Mutex
	// changed is signalled when a command is answered, the writer takes frames or
	// stops, a ping ends, or the socket starts to close.
	changed  sync.Cond
	watchers []*watcher
	inFlight int
	outbound
	list    listNews
	pinger  *time.Timer
	pinging bool
}

// Handler serves /chat. The caller must have refused cross-site requests.
func (h *Hub) Handler() http.Handler { return httpx.Handle(h.accept) }

func (h *Hub) accept(w http.ResponseWriter, r *http.Request) error {
	if r.Header.Get("Upgrade") == "" {
		return api.Errorf(api.CodeInvalid, "This address takes a WebSocket. Behind a proxy, pass on the Upgrade and Connection headers.")
	}
	session, err := h.sessions.Authenticate(r)
	if errors.Is(err, &api.Error{Code: api.CodeUnauthenticated}) {
		// A browser cannot see why an upgrade failed, but it can see a close code.
		if ws, _, err := upgrade(w, r); err == nil {
			_ = ws.Close(websocket.StatusPolicyViolation, "no valid session")
		}
		return nil
	}
	if err != nil {
		return err
	}
	sock := &socket{hub: h, session: session}
	sock.changed.L = &sock.mu
	sock.writing = true // Nothing may be written until start.
	if err := h.add(sock); err != nil {
		return err
	}
	ws, conn, err := upgrade(w, r)
	if err != nil {
		h.remove(sock)
		return nil //nolint:nilerr // The library has answered.
	}
	// The handler returns, which lets go of the HTTP server's buffers and stack.
	sock.start(ws, conn)
	return nil
}

// end returns once nothing of the socket is left running. The hub waits for that.
func (s *socket) end() {
	s.forgetSession()
	for _, w := range s.watchers {
		s.hub.unwatch(w)
	}
	s.cut(websocket.StatusInternalError, "")
	_ = s.ws.CloseNow()
	s.mu.Lock()
	s.pinger.Stop()
	if s.list.timer != nil {
		s.list.timer.Stop()
	}
	for s.writing || s.pinging {
		s.changed.Wait()
	}
	s.mu.Unlock()
	s.hub.metrics.sockets.Dec()
	s.hub.remove(s)
}

func (s *socket) start(ws *websocket.Conn, conn *wire) {
	s.hub.metrics.sockets.Inc()
	s.forgetSession = s.hub.sessions.OnEnd(s.session.ID, func() { s.cut(websocket.StatusPolicyViolation, "the session has ended") })
	ws.SetReadLimit(maxDiscard)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ws, s.wire, s.writing = ws, conn, false
	// The first ping comes at a random time, so that a crowd is not pinged at once.
	every := s.hub.pingEvery
	s.pinger = time.AfterFunc(every/2+rand.N(every/2), s.ping) //nolint:gosec // Jitter is no secret.
	s.wake()
	go s.readNext()
}

// ping drops a peer that has stopped answering, or reading.
func (s *socket) ping() {
	s.mu.Lock()
	s.pinging = s.closing == nil
	proceed := s.pinging
	s.mu.Unlock()
	if !proceed {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), s.hub.pingEvery)
	defer cancel()
	err := s.ws.Ping(ctx)
	if err != nil {
		s.cut(websocket.StatusTryAgainLater, "no answer to a ping")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing == nil {
		s.pinger.Reset(s.hub.pingEvery)
	}
	s.pinging = false
	s.changed.Broadcast()
}
