package chat

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"net"
	"net/http"
	"sync"

	"github.com/coder/websocket"
)

const (
	// idleBuffer replaces the HTTP server's two 4 KiB buffers, which an idle
	// socket would otherwise keep.
	idleBuffer = 512
	flushSize  = 64 << 10
)

// wire is a socket's connection. It can hold writes back, so that many queued
// frames leave in one system call.
type wire struct {
	net.Conn

	mu   sync.Mutex
	held *bytes.Buffer
}

var heldBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// upgrade accepts a WebSocket over a wire. On failure it has answered.
func upgrade(w http.ResponseWriter, r *http.Request) (*websocket.Conn, *wire, error) {
	hijacker := &wireHijacker{ResponseWriter: w}
	// The server's guard has judged the origin, knowing the public URL.
	ws, err := websocket.Accept(hijacker, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	return ws, hijacker.wire, err
}

type wireHijacker struct {
	http.ResponseWriter
	wire *wire
}

func (h *wireHijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	h.wire = &wire{Conn: conn}
	reader := buffered.Reader
	if reader.Buffered() == 0 {
		reader = bufio.NewReaderSize(h.wire, idleBuffer)
	}
	return h.wire, bufio.NewReadWriter(reader, bufio.NewWriterSize(h.wire, idleBuffer)), nil
}

func (c *wire) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held != nil {
		return c.held.Write(p)
	}
	return c.Conn.Write(p)
}

// send writes frames as text messages. Only one goroutine may call it at a time.
func (c *wire) send(ws *websocket.Conn, frames [][]byte) error {
	for len(frames) > 0 {
		c.mu.Lock()
		c.held = heldBuffers.Get().(*bytes.Buffer)
		c.mu.Unlock()
		var err error
		for size := 0; len(frames) > 0 && size < flushSize && err == nil; frames = frames[1:] {
			size += len(frames[0])
			err = ws.Write(context.Background(), websocket.MessageText, frames[0])
		}
		if err := cmp.Or(c.flush(), err); err != nil {
			return err
		}
	}
	return nil
}

// flush writes what is held, and stops holding. It does not keep the lock while
// the peer is slow, so the library's pings and pongs can join the queue.
func (c *wire) flush() (err error) {
	out := heldBuffers.Get().(*bytes.Buffer)
	for {
		c.mu.Lock()
		out, c.held = c.held, out
		if out.Len() == 0 || err != nil {
			heldBuffers.Put(c.held)
			c.held = nil
			c.mu.Unlock()
			out.Reset()
			heldBuffers.Put(out)
			return err
		}
		c.mu.Unlock()
		_, err = c.Conn.Write(out.Bytes())
		out.Reset()
	}
}
