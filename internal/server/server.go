// Package server owns the wiring: it joins the features into one node, and
// starts and stops it.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/chat/live"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/door"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/moving"
	"github.com/hagaki/hagaki/media"
	"github.com/hagaki/hagaki/notify"
)

// requestGrace is how long requests in flight may take once the node stops.
const requestGrace = 8 * time.Second

// Server is one node, listening but not yet serving.
type Server struct {
	cfg      Config
	env      httpx.Env
	registry *prometheus.Registry
	proxies  []string
	tls      *tls.Config

	listener, metricsListener net.Listener
	domain                    domain

	db     *db.DB
	auth   *auth.Service
	chat   *chat.Service
	live   *live.Hub
	media  *media.Service
	moving *moving.Service
	notify *notify.Service
	door   *door.Service

	// Each feature adds its background work and its routes as it opens.
	workers []func(context.Context)
	mounts  []func(routers)

	router  chi.Router
	handler http.Handler

	draining atomic.Bool
	// streams ends when event streams must, since they never finish by themselves.
	streams    context.Context
	endStreams context.CancelFunc
}

// Open checks the configuration, connects to the database and the shelf, and
// listens. Its errors name the cause and the remedy. Serve must follow.
func Open(ctx context.Context, cfg Config, log *slog.Logger) (*Server, error) {
	s := &Server{cfg: cfg, registry: newRegistry()}
	s.env = httpx.Env{Log: log, Metrics: s.registry, NoRateLimit: cfg.NoRateLimit}.WithDefaults()
	s.streams, s.endStreams = context.WithCancel(context.Background())
	err := s.openNetwork()
	if err == nil {
		err = s.openFeatures(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	s.route()
	return s, nil
}

func (s *Server) openNetwork() (err error) {
	if err := s.cfg.check(); err != nil {
		return err
	}
	if s.proxies, err = s.cfg.proxies(); err != nil {
		return err
	}
	if s.cfg.TLSCert != "" {
		if s.tls, err = loadTLS(&s.cfg, s.env.Log); err != nil {
			return err
		}
	}
	if s.listener, err = listen("--listen", s.cfg.Listen); err != nil {
		return err
	}
	if s.cfg.MetricsListen != "" {
		if s.metricsListener, err = listen("--metrics-listen", s.cfg.MetricsListen); err != nil {
			return err
		}
	}
	s.env.PublicURL, err = s.cfg.publicURL(s.listener.Addr())
	return err
}

func (s *Server) openFeatures(ctx context.Context) (err error) {
	if s.db, err = db.Open(ctx, db.Config{URL: s.cfg.Database, Dir: s.cfg.Data, Server: s.listener.Addr().String(), Log: s.env.Log}); err != nil {
		return err
	}
	for _, open := range []func(context.Context) error{s.openAuth, s.openMedia, s.openChat, s.openNotify, s.openHooks, s.openMoving, s.openLastBackup, s.openDomain, s.openDoor} {
		if err := open(ctx); err != nil {
			return err
		}
	}
	return nil
}

// URL returns the public address, with no slash at its end.
func (s *Server) URL() string { return strings.TrimSuffix(s.env.PublicURL.String(), "/") }

// Addr returns the address that the node listens on.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Auth returns the node's accounts.
func (s *Server) Auth() *auth.Service { return s.auth }

// DB returns the node's database, which is open until Serve returns.
func (s *Server) DB() *db.DB { return s.db }

// Handler returns everything that the node serves.
func (s *Server) Handler() http.Handler { return s.handler }

// Serve serves h, which is Handler or wraps it, until ctx ends. It then lets
// requests finish, closes the sockets, and closes the database.
func (s *Server) Serve(ctx context.Context, h http.Handler) (err error) {
	working, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	for _, run := range s.workers {
		running.Go(func() { run(working) })
	}

	failed := make(chan error, 4)
	public, private := newHTTPServer(h, s.env.Log), newHTTPServer(s.metricsHandler(), s.env.Log)
	if public.TLSConfig = s.tls; s.tls != nil {
		running.Go(func() { failed <- public.ServeTLS(s.listener, "", "") })
	} else {
		running.Go(func() { failed <- public.Serve(s.listener) })
	}
	if d := s.domain; d.keeper != nil {
		running.Go(func() { failed <- public.Serve(tls.NewListener(d.secure, d.keeper.TLSConfig())) })
		if d.plain != nil {
			plain := newHTTPServer(d.keeper.PlainHandler(s.env.PublicURL), s.env.Log)
			public.RegisterOnShutdown(func() { _ = plain.Close() })
			running.Go(func() { failed <- plain.Serve(d.plain) })
		}
	}
	if s.metricsListener != nil {
		running.Go(func() { failed <- private.Serve(s.metricsListener) })
	}

	select {
	case err = <-failed:
	case <-ctx.Done():
		s.draining.Store(true)
		s.env.Log.Info("shutting down", "drain", s.cfg.Drain.String())
		time.Sleep(s.cfg.Drain)
	}
	s.endStreams()
	grace, cancel := context.WithTimeout(working, requestGrace)
	defer cancel()
	if public.Shutdown(grace) != nil {
		s.env.Log.Warn("cutting off requests that did not finish in time")
	}
	_, _ = public.Close(), private.Close()
	stopWork()
	running.Wait()
	return errors.Join(err, s.close())
}

func (s *Server) close() error {
	s.endStreams()
	for _, listener := range []net.Listener{s.listener, s.metricsListener, s.domain.secure, s.domain.plain} {
		if listener != nil {
			_ = listener.Close() // It is already closed if it was served.
		}
	}
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}
