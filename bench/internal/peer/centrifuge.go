package peer

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/centrifugal/centrifuge"
)

type tuning struct {
	socket centrifuge.WebsocketConfig
	client centrifuge.ConnectReply
}

// tunings gives centrifuge, for each kind of work, the options that its documentation advises for
// that work. They pull against each other, so no single server of its could have all three.
var tunings = map[string]tuning{
	"centrifuge-default": {},
	// Gather a client's messages for a moment, and write them all in one system call.
	"centrifuge-throughput": {
		socket: centrifuge.WebsocketConfig{UseWriteBufferPool: true, WriteBufferSize: 128 << 10},
		client: centrifuge.ConnectReply{WriteDelay: 100 * time.Millisecond, WriteWithTimer: true, MaxMessagesInFrame: -1, ReplyWithoutQueue: true},
	},
	// Write at once, and let a client that has fallen behind catch up in one frame.
	"centrifuge-latency": {
		client: centrifuge.ConnectReply{MaxMessagesInFrame: -1},
	},
	// Keep no writer goroutine, no write buffer and no deep stack for an idle client.
	"centrifuge-memory": {
		socket: centrifuge.WebsocketConfig{UseWriteBufferPool: true, ReadBufferSize: 512, ProcessCommandsOffReadLoop: true},
		client: centrifuge.ConnectReply{WriteDelay: 10 * time.Millisecond, WriteWithTimer: true, ReplyWithoutQueue: true},
	},
}

// newCentrifuge returns a node with the in-memory broker, history and recovery. It believes any
// token and permits everything, and has no presence: all work that Hagaki does and it is spared.
func newCentrifuge(name string) (http.Handler, error) {
	t, ok := tunings[name]
	if !ok {
		return nil, fmt.Errorf("no peer is named %q", name)
	}
	node, err := centrifuge.New(centrifuge.Config{})
	if err != nil {
		return nil, err
	}
	node.OnConnecting(func(context.Context, centrifuge.ConnectEvent) (centrifuge.ConnectReply, error) {
		return t.client, nil
	})
	node.OnConnect(func(c *centrifuge.Client) {
		c.OnSubscribe(func(_ centrifuge.SubscribeEvent, done centrifuge.SubscribeCallback) {
			done(centrifuge.SubscribeReply{Options: centrifuge.SubscribeOptions{EnableRecovery: true}}, nil)
		})
		c.OnPublish(func(_ centrifuge.PublishEvent, done centrifuge.PublishCallback) {
			done(centrifuge.PublishReply{Options: centrifuge.PublishOptions{HistorySize: 1000, HistoryTTL: 5 * time.Minute}}, nil)
		})
	})
	if err := node.Run(); err != nil {
		return nil, err
	}
	// Its pings are JSON messages, which the generator does not decode and so cannot answer.
	t.socket.PingPongConfig = centrifuge.PingPongConfig{PingInterval: 25 * time.Second, PongTimeout: -1}
	sockets := centrifuge.NewWebsocketHandler(node, t.socket)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user := &centrifuge.Credentials{UserID: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")}
		sockets.ServeHTTP(w, r.WithContext(centrifuge.SetCredentials(r.Context(), user)))
	}), nil
}
