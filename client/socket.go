package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/hagaki/hagaki/api"
)

// maxFrame is far above the largest history frame.
const maxFrame = 64 << 20

// The server takes 1,000 commands at once and then 100 a second, from all of an account's devices.
const (
	commandsAtOnce = 500
	commandPause   = 15 * time.Millisecond
)

// outbox holds the commands that wait for a socket. Adding to it never waits.
type outbox struct {
	mu      sync.Mutex
	waiting []api.Command
	added   chan struct{}
}

func newOutbox(commands ...api.Command) *outbox {
	return &outbox{waiting: commands, added: make(chan struct{}, 1)}
}

func (o *outbox) add(command api.Command) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting = append(o.waiting, command)
	select {
	case o.added <- struct{}{}:
	default:
	}
}

func (o *outbox) take() (commands []api.Command) {
	o.mu.Lock()
	defer o.mu.Unlock()
	commands, o.waiting = o.waiting, nil
	return commands
}

// converse opens a socket, sends what comes into out, and gives each frame to
// hear until either fails.
func (c *Client) converse(ctx context.Context, out *outbox, hear func(frame []byte) error) error {
	conn, err := c.dial(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var writer sync.WaitGroup
	defer func() {
		cancel()
		_ = conn.CloseNow() // It fails only if the connection has ended already.
		writer.Wait()
	}()
	writer.Go(func() { c.speak(ctx, conn, out) })
	for {
		frame, err := c.readFrame(ctx, conn)
		if err != nil {
			return whyClosed(err)
		}
		if err := hear(frame); err != nil {
			return err
		}
	}
}

func (c *Client) dial(ctx context.Context) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, c.socketStall)
	defer cancel()
	conn, resp, err := websocket.Dial(ctx, c.base+"/chat", &websocket.DialOptions{HTTPClient: c.http, HTTPHeader: c.header()})
	switch {
	case err == nil:
		conn.SetReadLimit(maxFrame)
		return conn, nil
	case resp == nil || resp.StatusCode == http.StatusSwitchingProtocols:
		return nil, unreachable(err)
	}
	body, _ := io.ReadAll(resp.Body) // Dial has already read it into memory.
	return nil, c.refusal(http.MethodGet, resp, body)
}

// speak sends commands, and pings between them so that a live socket is never
// silent for socketStall. A failure to write shows itself to the reader.
func (c *Client) speak(ctx context.Context, conn *websocket.Conn, out *outbox) {
	for sent := 0; ; {
		for _, command := range out.take() {
			if sent++; sent > commandsAtOnce {
				time.Sleep(commandPause)
			}
			command.Version = api.Version
			if wsjson.Write(ctx, conn, command) != nil {
				return
			}
		}
		select {
		case <-out.added:
		case <-time.After(c.socketStall / 3):
			out.add(api.Command{Type: "ping"})
		case <-ctx.Done():
			return
		}
	}
}

func (c *Client) readFrame(ctx context.Context, conn *websocket.Conn) ([]byte, error) {
	ctx, progress, stop := watch(ctx, c.socketStall)
	defer stop()
	var frame []byte
	_, reader, err := conn.Reader(ctx)
	if err == nil {
		frame, err = io.ReadAll(progress.reader(reader))
	}
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return frame, err
}

// whyClosed tells the two close codes that mean "stay away" from the rest.
func whyClosed(err error) error {
	switch websocket.CloseStatus(err) {
	case websocket.StatusPolicyViolation:
		return api.Errorf(api.CodeUnauthenticated, "This token is unknown, or its session has ended. Sign in again.")
	case websocket.StatusNormalClosure:
		return errors.New("the server closed the socket for good")
	default:
		return unreachable(err)
	}
}
