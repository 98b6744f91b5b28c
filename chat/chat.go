// Package chat owns rooms, their members, and every write to a room's log of
// events. Package roomlog reads the logs, and package live follows them over
// sockets.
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
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// An Uploader stores the attachments that come inside a multipart command.
type Uploader interface {
	Upload(ctx context.Context, actorID string, body io.Reader) (api.Upload, error)
}

// Service is one node's chat.
type Service struct {
	db      *db.DB
	log     *slog.Logger
	uploads Uploader
	metrics metrics

	// commands limits everything that a person asks; events, the commands that
	// become events; changes, what they do to rooms and members.
	commands, events, changes *httpx.Limiter

	writer    *writer
	followers []func(roomID string, events []roomlog.Record)
}

// New returns a chat that accepts no write until Run is called.
func New(d *db.DB, env httpx.Env, uploads Uploader) *Service {
	env = env.WithDefaults()
	s := &Service{
		db: d, log: env.Log, uploads: uploads,
		metrics:  newMetrics(env.Metrics),
		commands: env.Limiter("commands", 10*time.Millisecond, 1000),
		events:   env.Limiter("messages", 100*time.Millisecond, 100),
		changes:  env.Limiter("changes to rooms", time.Second, 200),
	}
	s.writer = newWriter(s)
	return s
}

// Follow has hear called with the events that this Service commits, which it
// must not change. It must be quick, and be added before Run. All other appends,
// on any node, come with a roomlog.TopicAppended.
func (s *Service) Follow(hear func(roomID string, events []roomlog.Record)) {
	s.followers = append(s.followers, hear)
}

// Allow counts one command or search against a person's rate.
func (s *Service) Allow(actorID string) error { return s.commands.Allow(actorID) }

// Routes adds chat's calls to a router that has required a session.
func (s *Service) Routes(r chi.Router) {
	r.Get("/rooms", httpx.Handle(s.listRooms))
	r.Post("/rooms", httpx.Handle(s.createRoom))
	r.Get("/rooms/{roomId}", httpx.Handle(s.getRoom))
	r.Patch("/rooms/{roomId}", httpx.Handle(s.changeRoom))
	r.Delete("/rooms/{roomId}", httpx.Handle(s.deleteRoom))
	r.Put("/rooms/{roomId}/members/{actorId}", httpx.Handle(s.putMember))
	r.Delete("/rooms/{roomId}/members/{actorId}", httpx.Handle(s.removeMember))
	r.Post("/rooms/{roomId}/events", httpx.Handle(s.postEvent))
	r.Get("/rooms/{roomId}/messages", httpx.Handle(s.getPage))
	r.Get("/rooms/{roomId}/messages/{messageId}", httpx.Handle(s.getMessage))
	r.Get("/rooms/{roomId}/gallery", httpx.Handle(s.getGallery))
	r.Get("/rooms/{roomId}/import", httpx.Handle(s.getImport))
	r.Post("/rooms/{roomId}/import", httpx.Handle(s.postImport))
}

// Run commits writes and does the background work until ctx ends. It answers
// every command that was submitted before it returns.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { s.db.KeepClean(ctx, s.log) })
	running.Go(func() { s.erase(ctx) })
	running.Go(func() { s.tidy(ctx) })
	s.writer.run(ctx)
	running.Wait()
}
