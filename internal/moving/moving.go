// Package moving owns the server's part in bringing a chat in and taking one
// out. Its subpackages do the work, and the command line uses them too.
package moving

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/media"
)

// Service exports rooms, and imports chats for the app.
type Service struct {
	db    *db.DB
	log   *slog.Logger
	auth  *auth.Service
	chat  *chat.Service
	media *media.Service

	imports, exports *turns
}

// New returns a Service, which needs Run.
func New(d *db.DB, env httpx.Env, accounts *auth.Service, rooms *chat.Service, store *media.Service) *Service {
	return &Service{db: d, log: env.Log, auth: accounts, chat: rooms, media: store, imports: newTurns(1, 256<<20), exports: newTurns(2, 64<<20)}
}

// Run waits, once ctx has ended, for the imports, whose sockets the HTTP server does not wait for.
func (s *Service) Run(ctx context.Context) {
	<-ctx.Done()
	s.imports.drain()
}

// Routes adds the routes to a router that requires a session. The context of
// an import must end when the server stops, which untilShutdown sees to.
func (s *Service) Routes(r chi.Router, untilShutdown func(http.Handler) http.Handler) {
	r.Get("/rooms/{roomId}/export", httpx.Handle(s.exportRoom))
	r.With(untilShutdown).Get("/imports", httpx.Handle(s.importChat))
}

// zoneNamed returns UTC for no name.
func zoneNamed(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, api.Errorf(api.CodeInvalid, "A time zone is named like Europe/Berlin.")
	}
	return zone, nil
}
