// Package hooks owns how other programs use rooms without a socket: incoming
// hooks, which post what cameras and monitors send, and bots' outgoing webhooks.
package hooks

import (
	"fmt"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/notify/webpush"
)

// Service is one node's hooks and webhooks.
type Service struct {
	db       *db.DB
	env      httpx.Env
	accounts *auth.Service
	chat     *chat.Service
	uploads  chat.Uploader
	client   *webpush.Client

	posts    *httpx.Limiter
	attempts *prometheus.CounterVec
	// due rings when a webhook may have something to send.
	due bell.Bell
}

// New returns a service that follows rooms, which must not be running yet.
// Webhooks may reach public HTTPS addresses, and the origins in allow.
func New(d *db.DB, env httpx.Env, accounts *auth.Service, rooms *chat.Service, uploads chat.Uploader, allow []string) (*Service, error) {
	client, err := webpush.NewClient(allow, webpush.SystemNetwork())
	if err != nil {
		return nil, fmt.Errorf("--push-allow: %w", err)
	}
	s := &Service{
		db: d, env: env, accounts: accounts, chat: rooms, uploads: uploads, client: client, due: bell.New(),
		posts: env.Limiter("posts to this hook", time.Second, 60),
		attempts: promauto.With(env.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "hagaki_webhook_attempts_total", Help: "Posts to bots' webhooks that this node made.",
		}, []string{"outcome"}),
	}
	s.attempts.WithLabelValues(string(webpush.Accepted)) // It is served from the start, as 0.
	rooms.Follow(func(string, []roomlog.Record) { s.due.Ring() })
	return s, nil
}

// HookRoutes adds the hooks' own URLs to a router that needs no session.
func (s *Service) HookRoutes(r chi.Router) { r.Post("/hooks/{hookToken}", httpx.Handle(s.receive)) }

// Routes adds the calls that manage them to a router that has required a session.
func (s *Service) Routes(r chi.Router) {
	r.Get("/rooms/{roomId}/hooks", httpx.Handle(s.listHooks))
	r.Post("/rooms/{roomId}/hooks", httpx.Handle(s.addHook))
	r.Delete("/rooms/{roomId}/hooks/{hookId}", httpx.Handle(s.revokeHook))
	r = r.With(auth.OnlyAdmins)
	r.Get("/admin/webhooks", httpx.Handle(s.listWebhooks))
	r.Put("/admin/bots/{actorId}/webhook", httpx.Handle(s.putWebhook))
	r.Delete("/admin/bots/{actorId}/webhook", httpx.Handle(s.deleteWebhook))
}

// Forget ends the hooks that a deleted account made, and its webhook if it was a bot.
func Forget(tx *db.Tx, actorID string) error {
	tx.Queue(`DELETE FROM hooks WHERE created_by = $1`, actorID)
	tx.Queue(`DELETE FROM webhooks WHERE actor_id = $1`, actorID)
	return tx.Flush()
}

// Tables lists the tables that this package owns. They refer to chat's.
func Tables() []db.Table {
	return []db.Table{
		{Name: "hooks", Kept: db.EveryRow},
		{Name: "webhooks", Kept: db.EveryRow},
		{Name: "webhook_cursors", Kept: db.EveryRow},
	}
}
