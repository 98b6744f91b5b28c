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

// converse opens a socket, sends one command, and gives each frame to hear
// until either fails.
func (c *Client) converse(ctx context.Context, command api.Command, hear func(frame []byte) error) error {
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
	writer.Go(func() { c.speak(ctx, conn, command) })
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
	return nil, c.refusal(resp, body)
}

// speak sends the command, then pings, so that a live socket is never silent
// for socketStall. A failure to write shows itself to the reader.
func (c *Client) speak(ctx context.Context, conn *websocket.Conn, command api.Command) {
	for ; ; command = (api.Command{Type: "ping"}) {
		command.Version = api.Version
		if wsjson.Write(ctx, conn, command) != nil {
			return
		}
		select {
		case <-time.After(c.socketStall / 3):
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
