package server

import (
	"crypto/tls"
	"fmt"
	stdlog "log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/hagaki/hagaki/internal/httpx"
)

// listen leaves TCP keep-alive on, which finds the dead peers of event streams.
func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w; give %s a free HOST:PORT, such as 127.0.0.1:4311", address, err, flag)
	}
	return listener, nil
}

// serverLog takes net/http's own lines. On a public port, scanners fail
// handshakes all day, which would bury the lines that matter.
type serverLog struct{ log *slog.Logger }

func (l serverLog) Write(line []byte) (int, error) {
	if text := strings.TrimSpace(string(line)); strings.HasPrefix(text, "http: TLS handshake error") {
		l.log.Debug(text)
	} else {
		l.log.Warn(text)
	}
	return len(line), nil
}

func newHTTPServer(handler http.Handler, log *slog.Logger) *http.Server {
	// Shutdown waits five seconds for a connection that has yet to send a request,
	// and browsers open those in advance.
	var unused sync.Map
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 15 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          stdlog.New(serverLog{log}, "", 0),
		ConnState: func(c net.Conn, state http.ConnState) {
			if state == http.StateNew {
				unused.Store(c, nil)
			} else {
				unused.Delete(c)
			}
		},
	}
	httpx.GuardConnections(server)
	server.RegisterOnShutdown(func() {
		for c := range unused.Range {
			_ = c.(net.Conn).Close()
		}
	})
	return server
}

// certificate is a key pair that is read again when its files change, so that a
// renewal needs no restart.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu       sync.Mutex
	pair     *tls.Certificate
	modified [2]time.Time
}

func loadTLS(cfg *Config, log *slog.Logger) (*tls.Config, error) {
	c := &certificate{certFile: cfg.TLSCert, keyFile: cfg.TLSKey, log: log}
	if err := c.load(); err != nil {
		return nil, err
	}
	return &tls.Config{GetCertificate: c.get, MinVersion: tls.VersionTLS12}, nil
}

// stat leaves the time of an unreadable file zero; load then names the cause.
func (c *certificate) stat() (modified [2]time.Time) {
	for i, name := range []string{c.certFile, c.keyFile} {
		if info, err := os.Stat(name); err == nil {
			modified[i] = info.ModTime()
		}
	}
	return modified
}

func (c *certificate) load() error {
	c.modified = c.stat()
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("cannot load --tls-cert and --tls-key: %w; they must be PEM files of a certificate and its key", err)
	}
	c.pair = &pair
	return nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stat() != c.modified {
		if err := c.load(); err != nil {
			c.log.Warn("keeping the earlier certificate", "error", err)
		}
	}
	return c.pair, nil
}
