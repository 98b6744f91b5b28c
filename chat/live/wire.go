package live

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync"

	"github.com/coder/websocket"
)

const (
	// These replace the HTTP server's two 4 KiB buffers, which an idle socket
	// would otherwise keep. They hold a usual command, and any control frame.
	readBuffer    = 320
	controlBuffer = 128

	// The first byte of a final text frame, and of a close frame (RFC 6455, 5.2).
	textFrame  = 0x81
	closeFrame = 0x88
)

// wire is a socket's connection. The library reads it, and writes its control
// frames. Messages are *parcel here, so that a room's watchers share the bytes
// and many leave in one system call, and because the library's locks cost more
// for each message than all the rest of a fan-out.
type wire struct {
	net.Conn

	mu        sync.Mutex
	closeSent bool
}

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
		reader = bufio.NewReaderSize(h.wire, readBuffer)
	}
	return h.wire, bufio.NewReadWriter(reader, bufio.NewWriterSize(h.wire, controlBuffer)), nil
}

// Write takes the library's frames, whole.
func (c *wire) Write(frames []byte) (int, error) {
	if err := c.send(net.Buffers{frames}); err != nil {
		return 0, err
	}
	return len(frames), nil
}

// send writes whole frames, and none after a close frame.
func (c *wire) send(frames net.Buffers) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closeSent {
		return net.ErrClosed
	}
	c.closeSent = len(frames[0]) > 0 && frames[0][0] == closeFrame
	_, err := frames.WriteTo(c.Conn)
	return err
}

// frame makes a message of v's JSON.
func frame(v any) *parcel { return frameText(encode(v)) }

// encode is json.Marshal for the package's own types, which always encode.
func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("encoding %T: %v", v, err))
	}
	return data
}

func frameText(message []byte) *parcel {
	out := make([]byte, 0, 10+len(message))
	switch n := len(message); {
	case n < 126:
		out = append(out, textFrame, byte(n))
	case n < 1<<16:
		out = binary.BigEndian.AppendUint16(append(out, textFrame, 126), uint16(n))
	default:
		out = binary.BigEndian.AppendUint64(append(out, textFrame, 127), uint64(n))
	}
	return &parcel{bytes: append(out, message...)}
}
