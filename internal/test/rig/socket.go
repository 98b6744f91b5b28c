package rig

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
)

// Frame has the fields of every frame that the server sends.
type Frame struct {
	api.Event
	Raw string `json:"-"`

	Duplicate bool // ack

	Code      api.Code // error
	Message   string
	Retryable bool

	Reset, More bool // history
	Messages    []api.Event
	Through     int64
	ThroughID   string

	Reason string   // left
	Actors []string // presence
	State  string   // receipt
}

// Socket is a connection to /chat. It reads only when asked to.
type Socket struct {
	Conn *websocket.Conn

	t      testing.TB
	passed []Frame
}

// Connect opens a socket that the caller must close.
func (c *Client) Connect(ctx context.Context) (*Socket, error) {
	conn, _, err := websocket.Dial(ctx, c.URL+"/chat", &websocket.DialOptions{HTTPClient: c.HTTP, HTTPHeader: c.header()})
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(-1)
	return &Socket{Conn: conn, t: c.t}, nil
}

// Dial opens a socket.
func (c *Client) Dial() *Socket {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), Patience)
	defer cancel()
	s, err := c.Connect(ctx)
	require.NoError(c.t, err)
	c.t.Cleanup(s.Close)
	return s
}

// Close drops the connection with no closing handshake.
func (s *Socket) Close() { _ = s.Conn.CloseNow() }

// Write sends a []byte as it is, and anything else as JSON.
func (s *Socket) Write(ctx context.Context, command any) error {
	data, raw := command.([]byte)
	if !raw {
		var err error
		if data, err = json.Marshal(command); err != nil {
			return err
		}
	}
	return s.Conn.Write(ctx, websocket.MessageText, data)
}

// Read returns the next frame on the wire.
func (s *Socket) Read(ctx context.Context) (Frame, error) {
	_, data, err := s.Conn.Read(ctx)
	if err != nil {
		return Frame{}, err
	}
	frame := Frame{Raw: string(data)}
	err = json.Unmarshal(data, &frame)
	return frame, err
}

// Send is Write that must succeed.
func (s *Socket) Send(command any) {
	s.t.Helper()
	require.NoError(s.t, s.Write(s.t.Context(), command))
}

// Await returns the earliest frame of a type that no call has returned yet.
func (s *Socket) Await(frameType string) Frame {
	s.t.Helper()
	return s.AwaitFunc(frameType, func(f Frame) bool { return f.Type == frameType })
}

// AwaitFunc returns the earliest matching frame that no call has returned yet.
// Frames that it passes over are kept for later calls.
func (s *Socket) AwaitFunc(what string, match func(Frame) bool) Frame {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), Patience)
	defer cancel()
	for i := 0; ; i++ {
		if i == len(s.passed) {
			frame, err := s.Read(ctx)
			require.NoError(s.t, err, "awaiting %s after %v", what, s.passed)
			s.passed = append(s.passed, frame)
		}
		if frame := s.passed[i]; match(frame) {
			s.passed = append(s.passed[:i], s.passed[i+1:]...)
			return frame
		}
	}
}

// String is the frame as it came.
func (f Frame) String() string { return f.Raw }

// Join joins a room and returns its history frame.
func (s *Socket) Join(room string) Frame {
	s.t.Helper()
	s.Send(api.Command{Version: api.Version, Type: "join", RoomID: room})
	history := s.Await("history")
	s.Await("joined")
	return history
}

// Drain returns the frames that no call has returned, up to the answer to a
// ping. It shows that something was not sent.
func (s *Socket) Drain() []Frame {
	s.t.Helper()
	s.Send(api.Command{Version: api.Version, Type: "ping"})
	s.Await("pong")
	frames := s.passed
	s.passed = nil
	return frames
}

// AwaitClose reads until the connection ends, and returns the close code, or -1
// if there was none.
func (s *Socket) AwaitClose() websocket.StatusCode {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), Patience)
	defer cancel()
	for {
		if _, err := s.Read(ctx); err != nil {
			require.NoError(s.t, ctx.Err(), "the socket stayed open")
			return websocket.CloseStatus(err)
		}
	}
}
