// Package chat owns rooms, their members, each room's log of events, and the
// sockets that follow those logs.
//
// The events table is the truth. Whatever is held in memory, or heard from
// another node, is a hint that the table can correct.
package chat

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// workTimeout bounds one piece of database work that no request bounds.
const workTimeout = 10 * time.Second

// Service is one node's chat.
type Service struct {
	db       *db.DB
	env      httpx.Env
	log      *slog.Logger
	sessions *auth.Service
	metrics  metrics
	// pingEvery is how often a socket is pinged, and how long it has to answer.
	pingEvery time.Duration

	// commands limits everything that a person asks; events, the commands that
	// become events; changes, what they do to rooms and members.
	commands, events, changes *httpx.Limiter

	writer  *writer
	hub     *hub
	indexer *indexer
}

// New returns a chat that accepts no write until Run is called.
func New(d *db.DB, env httpx.Env, sessions *auth.Service) *Service {
	env = env.WithDefaults()
	s := &Service{
		db: d, env: env, log: env.Log, sessions: sessions, pingEvery: 20 * time.Second,
		metrics:  newMetrics(env.Metrics),
		commands: env.Limiter("commands", 10*time.Millisecond, 1000),
		events:   env.Limiter("messages", 100*time.Millisecond, 100),
		changes:  env.Limiter("changes to rooms", time.Second, 200),
	}
	s.hub = newHub(d, env.Log)
	s.indexer = newIndexer(d, env.Log)
	s.writer = newWriter(s)
	return s
}

// Routes adds chat's calls to a router that has required a session. Upload
// stores the images of a multipart command.
func (s *Service) Routes(r chi.Router, upload func(ctx context.Context, actorID string, image io.Reader) (api.Upload, error)) {
	r.Get("/rooms", httpx.Handle(s.listRooms))
	r.Post("/rooms", httpx.Handle(s.createRoom))
	r.Get("/rooms/{roomId}", httpx.Handle(s.getRoom))
	r.Patch("/rooms/{roomId}", httpx.Handle(s.changeRoom))
	r.Delete("/rooms/{roomId}", httpx.Handle(s.deleteRoom))
	r.Put("/rooms/{roomId}/members/{actorId}", httpx.Handle(s.putMember))
	r.Delete("/rooms/{roomId}/members/{actorId}", httpx.Handle(s.removeMember))
	r.Post("/rooms/{roomId}/events", httpx.Handle(poster{s, upload}.post))
	r.Get("/rooms/{roomId}/messages", httpx.Handle(s.getPage))
	r.Get("/rooms/{roomId}/messages/{messageId}", httpx.Handle(s.getMessage))
	r.Get("/search", httpx.Handle(s.search))
}

// Run commits writes and does the background work until ctx ends. It then
// answers the commands that sockets have in flight, and closes the sockets.
func (s *Service) Run(ctx context.Context) {
	writing, stopWriting := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { s.writer.run(writing) })
	running.Go(func() { s.indexer.run(ctx) })
	running.Go(func() { s.indexer.scrub(ctx) })
	running.Go(func() { s.erase(ctx) })
	s.hub.run(ctx)
	stopWriting()
	running.Wait()
}

// attempt does one piece of background work, and logs its failure.
func attempt(ctx context.Context, log *slog.Logger, what string, work func(context.Context) error) bool {
	bounded, cancel := context.WithTimeout(ctx, workTimeout)
	defer cancel()
	err := work(bounded)
	if err != nil && ctx.Err() == nil {
		log.Warn("could not "+what+"; it will be tried again", "error", err)
	}
	return err == nil
}
