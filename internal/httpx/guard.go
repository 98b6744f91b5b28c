package httpx

import (
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/memory"
)

const (
	// requestCost is a request's goroutine and buffers, with an answer up to smallAnswer.
	requestCost = 32 << 10
	smallAnswer = 8 << 10
	// connectionCost is what a connection may gather before its request's head is whole.
	connectionCost = 64 << 10
	// patience is how long a client may send nothing of a body, or take no piece of an answer.
	patience = 30 * time.Second
	piece    = 64 << 10
	// readerGrace is how long an answer waits before it may be cut off to make
	// room. A body has no grace, since its sender can be told to try again.
	readerGrace = time.Second
)

// Busy refuses a request for which there is no memory now.
func Busy() error {
	return api.Errorf(api.CodeUnavailable, "The server is too busy to take this now. Try again.").Because("busy")
}

// DiskFull refuses to add to a database whose disk is full.
func DiskFull() error {
	return api.Errorf(api.CodeUnavailable, "The server's disk is full, so nothing can be added. Deleting still works.").Because("disk_full")
}

// A guard bounds what all requests together hold, and how long each may stall.
type guard struct {
	requests, answers *pool
	patience          time.Duration
	refused, cut      prometheus.Counter
}

// Guard returns the outermost middleware of a server. Beneath it, a handler
// needs no deadline of its own, though it may set one.
func (e Env) Guard() func(http.Handler) http.Handler {
	return e.newGuard(memory.Requests.Bytes(), memory.Answers.Bytes(), patience).wrap
}

func (e Env) newGuard(requests, answers int64, patience time.Duration) *guard {
	shed := promauto.With(e.Metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "hagaki_http_shed_total", Help: "Requests refused, and slow clients cut off, for want of memory.",
	}, []string{"how"})
	return &guard{
		requests: &pool{size: requests}, answers: &pool{size: answers}, patience: patience,
		refused: shed.WithLabelValues("refused"), cut: shed.WithLabelValues("cut"),
	}
}

func (g *guard) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := newExchange(g, w, r)
		defer x.release()
		if x.take(&x.request, requestCost+headSize(r)) {
			// A copy, since net/http looks at the original's body once the handler is done.
			guarded := *r
			if r.Body != http.NoBody {
				guarded.Body = body{x, r.Body}
			}
			next.ServeHTTP(x, &guarded)
		} else {
			x.abandonBody()
			Fail(x, r, Busy())
		}
		x.finish(r)
	})
}

func headSize(r *http.Request) int64 {
	const entry = 64
	size := len(r.RequestURI)
	for name, values := range r.Header {
		for _, value := range values {
			size += entry + len(name) + len(value)
		}
	}
	return int64(size)
}

// GuardConnections bounds the server's connections that are between requests,
// or have sent part of one's head. It closes the one that has waited longest.
// Call it once server.ConnState is set.
func GuardConnections(server *http.Server) { guardConnections(server, memory.Connections.Bytes()) }

func guardConnections(server *http.Server, size int64) {
	lobby, also := &pool{size: size}, server.ConnState
	var charges sync.Map
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if also != nil {
			also(conn, state)
		}
		if secure, ok := conn.(*tls.Conn); ok {
			conn = secure.NetConn() // Closing the other would wait to say goodbye.
		}
		if c, ok := charges.LoadAndDelete(conn); ok {
			c.(*charge).release()
		}
		if state == http.StateNew {
			limitUnsent(conn)
		}
		if c := (&charge{pool: lobby}); (state == http.StateNew || state == http.StateIdle) && c.take(connectionCost) {
			c.wait(0, func() { _ = conn.Close() })
			charges.Store(conn, c)
		}
	}
}
