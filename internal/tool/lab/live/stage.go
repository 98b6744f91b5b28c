// Package live owns the experiments that run a real server, fields and faults,
// and plays traffic through one for replay.
// The server has no hook for them: they are its clients and its push service,
// on loopback, and read its queue to know when it is done.
package live

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/server"
	"github.com/hagaki/hagaki/notify"
)

const (
	// publicURL goes into payloads, and is never dialled.
	publicURL = "https://chat.example/"
	// serverURL stands for the server's port of the moment, which a restart changes.
	serverURL = "http://127.0.0.1"
	patience  = 2 * time.Minute
)

// stage is a server on a temporary folder, its push service, and two accounts.
type stage struct {
	cfg     server.Config
	service *service
	http    *http.Transport
	// password is every account's. It is random, since other users of the machine can reach loopback.
	password string

	node *server.Server
	stop func() error
	// feeds is the goroutines that read devices' feeds. They end with the node.
	feeds sync.WaitGroup

	sender  *client.Client
	devices []*device
	// senderName, senderID and readerID are markers that outlast any one message.
	senderName, senderID, readerID string
	planted                        int
}

// perform sets a stage, runs an experiment on it, and clears it away.
func perform(ctx context.Context, configure func(*notify.Config), experiment func(*stage) error) (err error) {
	st := &stage{cfg: server.Defaults(), password: rand.Text(), senderName: newMarker(), senderID: newMarker(), readerID: newMarker()}
	if st.cfg.Data, err = os.MkdirTemp("", "hagaki-lab-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(st.cfg.Data)) }()
	if st.service, err = startService(); err != nil {
		return err
	}
	defer st.service.close()
	st.cfg.Listen, st.cfg.PublicURL, st.cfg.NoRateLimit = "127.0.0.1:0", publicURL, true
	st.cfg.Notify.Allow, st.cfg.Media.FFmpeg = []string{st.service.url}, "off"
	if configure != nil {
		configure(&st.cfg.Notify)
	}
	defer func() { err = errors.Join(err, st.halt()) }()
	if err := st.start(ctx, st.cfg.Notify.MaxLevel); err != nil {
		return err
	}
	for id, name := range map[string]string{st.senderID: st.senderName, st.readerID: "Reader"} {
		if err := st.node.Auth().AddUser(ctx, id, name, st.password, false); err != nil {
			return err
		}
	}
	if st.sender, err = st.signIn(ctx, st.senderID); err != nil {
		return err
	}
	return experiment(st)
}

// start starts the server with a --push-max-level, after a clean stop if it is running.
func (st *stage) start(ctx context.Context, maxLevel api.Level) error {
	if err := st.halt(); err != nil {
		return err
	}
	st.cfg.Notify.MaxLevel = maxLevel
	st.service.change(func() { st.service.maxLevel = maxLevel })
	node, err := server.Open(ctx, st.cfg, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	serving, cancel := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- node.Serve(serving, node.Handler()) }()
	st.node, st.stop = node, func() error { cancel(); return <-served }
	st.http = &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, node.Addr().String())
	}}
	for _, d := range st.devices {
		if err := st.openFeed(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

func (st *stage) halt() error {
	if st.stop == nil {
		return nil
	}
	st.http.CloseIdleConnections()
	err := st.stop()
	st.stop = nil
	st.feeds.Wait()
	st.http.CloseIdleConnections()
	return err
}

// RoundTrip sends to the present server, whatever the request's host.
func (st *stage) RoundTrip(r *http.Request) (*http.Response, error) { return st.http.RoundTrip(r) }

func (st *stage) signIn(ctx context.Context, username string) (*client.Client, error) {
	c, err := client.New(client.Config{Server: serverURL, Transport: st})
	if err == nil {
		_, err = c.SignIn(ctx, client.Credentials{Username: username, Password: st.password})
	}
	return c, err
}

// set changes one setting.
func set(ctx context.Context, c *client.Client, method, path, key string, value any) error {
	return c.Call(ctx, method, path, map[string]any{key: value}, nil)
}

// count answers a query for one number.
func (st *stage) count(ctx context.Context, query string, args ...any) (n int, err error) {
	err = st.node.DB().With(ctx).QueryRow(query, args...).Scan(&n)
	return n, err
}

// settle waits until the queue is empty and all that left it has been heard, and returns that.
func (st *stage) settle(ctx context.Context) ([]push, error) {
	err := until(ctx, "the server's queue to empty", func() (bool, error) {
		waiting, err := st.count(ctx, `SELECT (SELECT COUNT(*) FROM push_outbox) + (SELECT COUNT(*) FROM push_deliveries WHERE lane IS NOT NULL)`)
		if waiting > 0 || err != nil {
			return false, err
		}
		delivered, err := st.count(ctx, `SELECT COUNT(*) FROM push_deliveries WHERE status = 'delivered'`)
		return st.service.shownSoFar() >= delivered, err
	})
	return st.service.take(), err
}

func until(ctx context.Context, what string, done func() (bool, error)) error {
	for deadline := time.After(patience); ; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-deadline:
			return fmt.Errorf("waited %s for %s", patience, what)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
