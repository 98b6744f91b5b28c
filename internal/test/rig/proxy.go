package rig

import (
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Proxy is a TCP path to a server that can be stalled and cut. Its methods
// may be called from any goroutine.
type Proxy struct {
	Addr string // host:port
	URL  string

	mu      sync.Mutex
	changed *sync.Cond
	links   map[*link]bool
	stalled [2]bool // by direction
}

// The directions of a link.
const (
	toServer = iota
	toClient
)

// link is one connection, as the ends that each direction writes to.
type link [2]net.Conn

// StartProxy starts a proxy to target, a loopback "host:port".
func StartProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &Proxy{Addr: listener.Addr().String(), URL: "http://" + listener.Addr().String(), links: map[*link]bool{}}
	p.changed = sync.NewCond(&p.mu)

	var accepting, copying sync.WaitGroup
	accepting.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", target)
			if err != nil {
				client.Close()
				continue
			}
			l := &link{toServer: server, toClient: client}
			p.change(func() { p.links[l] = true })
			copying.Go(func() { p.copy(l, toServer, client) })
			copying.Go(func() { p.copy(l, toClient, server) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		accepting.Wait()
		p.Cut()
		copying.Wait()
	})
	return p
}

// Stall holds all bytes until Flow, on present and later connections.
func (p *Proxy) Stall() { p.change(func() { p.stalled = [2]bool{true, true} }) }

// StallReplies holds only the server's bytes. With a Cut, that loses the answer
// to a request that did arrive.
func (p *Proxy) StallReplies() { p.change(func() { p.stalled[toClient] = true }) }

// Flow ends a stall.
func (p *Proxy) Flow() { p.change(func() { p.stalled = [2]bool{} }) }

// Cut closes every present connection, and loses the bytes that were held.
func (p *Proxy) Cut() {
	p.change(func() {
		for l := range p.links {
			p.drop(l)
		}
	})
}

func (p *Proxy) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
	p.changed.Broadcast()
}

func (p *Proxy) drop(l *link) {
	l[toServer].Close()
	l[toClient].Close()
	delete(p.links, l)
}

func (p *Proxy) copy(l *link, direction int, from net.Conn) {
	defer p.change(func() { p.drop(l) })
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		p.mu.Lock()
		for p.stalled[direction] && p.links[l] {
			p.changed.Wait()
		}
		p.mu.Unlock()
		if err != nil {
			return
		}
		if _, err := l[direction].Write(buffer[:n]); err != nil {
			return
		}
	}
}
