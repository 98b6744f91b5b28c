// Package demo owns `hagaki demo`: an ordinary server on a temporary folder,
// wrapped so that a browser needs no sign-in and shows another account's phone
// beside the app.
//
// The server has no hook for it. Whatever the demo does, it does as a client or
// as something that stands between the browser and the server.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/hagaki/hagaki/internal/server"
)

// grace is short because the phone opens a socket to answer, and nobody is there to read.
const grace = 500 * time.Millisecond

type demo struct {
	node *server.Server
	self *http.Client
	// listenHost is the host part of --listen, which may be a name.
	listenHost string
	// stopping is closed when streams must end, and ready once the fields below it are set.
	stopping <-chan struct{}
	ready    chan struct{}

	visitor, friend *account
	firstRoom       string

	board *board
	// running is the phone, and the relays, which the HTTP server does not wait for.
	running sync.WaitGroup
}

// Run serves the demo until ctx ends, and then removes its folder. Once the
// sample conversation is in place it tells out where to look.
func Run(ctx context.Context, listen string, out io.Writer, log *slog.Logger) (err error) {
	cfg := server.Defaults()
	cfg.Listen, cfg.Notify.Grace = listen, grace
	if cfg.Data, err = os.MkdirTemp("", "hagaki-demo-"); err != nil {
		return fmt.Errorf("cannot make the demo's folder: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(cfg.Data)) }()
	node, err := server.Open(ctx, cfg, log)
	if err != nil {
		return err
	}

	serving, stop := context.WithCancel(ctx)
	defer stop()
	d := &demo{node: node, stopping: serving.Done(), ready: make(chan struct{}), board: newBoard(node.DB())}
	d.listenHost, _, _ = net.SplitHostPort(listen) // The server is listening on it, so it is well formed.
	// This transport uses no proxy: it only ever calls the demo itself.
	d.self = &http.Client{Transport: &http.Transport{}}
	defer d.self.CloseIdleConnections()

	var seedErr error
	d.running.Go(func() {
		if err := d.seed(serving); err == nil {
			close(d.ready)
			d.greet(out)
		} else if serving.Err() == nil {
			seedErr = fmt.Errorf("cannot make the sample conversation: %w", err)
			stop()
		}
	})
	err = node.Serve(serving, d.handler())
	stop()
	d.running.Wait()
	return errors.Join(err, seedErr)
}

func (d *demo) greet(out io.Writer) {
	text := fmt.Sprintf("Hagaki is listening at %s\nOpen it in a browser. This demo needs no sign-in, and Ctrl-C erases it.\n", d.node.URL())
	if !netip.MustParseAddrPort(d.node.Addr().String()).Addr().IsLoopback() {
		text += "Anyone who can reach this address is the sample administrator.\n"
	}
	_, _ = io.WriteString(out, text) // The demo works without a terminal.
}
