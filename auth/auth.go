// Package auth owns accounts, devices, sessions and invitations: it says who is
// calling, and tells whoever asks when a session ends on any node.
package auth

import (
	"context"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/httprate"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// Service is one node's view of the accounts.
type Service struct {
	db           *db.DB
	env          httpx.Env
	onSessionEnd func(tx *db.Tx, deviceID string) error
	now          func() time.Time

	passwords *hasher
	guesses   httprate.LimitCounter
	watchers  *watchers
	seen      idSet // devices whose last_seen_at is out of date
}

// New returns the Service. onSessionEnd, if not nil, runs inside every
// transaction that ends a device's session.
func New(d *db.DB, env httpx.Env, onSessionEnd func(tx *db.Tx, deviceID string) error) *Service {
	s := &Service{
		db:           d,
		env:          env.WithDefaults(),
		onSessionEnd: onSessionEnd,
		now:          time.Now,
		passwords:    newHasher(env.NoRateLimit),
		guesses:      httprate.NewLocalLimitCounter(guessWindow),
		watchers:     newWatchers(),
	}
	d.Subscribe(endTopic, s.watchers.end)
	d.OnResync(s.watchers.doubtAll)
	return s
}

// PublicRoutes adds the calls that need no session.
func (s *Service) PublicRoutes(r chi.Router) {
	r.Post("/sessions", httpx.Handle(s.signIn))
	r.Post("/invitations/check", httpx.Handle(s.checkInvitation))
	r.Post("/accounts", httpx.Handle(s.acceptInvitation))
}

// Routes adds the calls that must be behind Require.
func (s *Service) Routes(r chi.Router) {
	r.Delete("/sessions/current", httpx.Handle(s.signOut))
	r.Get("/me", httpx.Handle(s.getMe))
	r.Patch("/me", httpx.Handle(s.patchMe))
	r.Get("/devices", httpx.Handle(s.listDevices))
	r.Delete("/devices/{deviceId}", httpx.Handle(s.revokeDevice))

	person := r.With(only(func(caller Session) bool { return !caller.Bot }, "A bot's token is limited to the bot's rooms."))
	person.Put("/me/password", httpx.Handle(s.changePassword))
	person.Get("/people", httpx.Handle(s.listPeople))

	admin := r.With(only(func(caller Session) bool { return caller.Admin }, adminsOnly))
	admin.Get("/admin/invitations", httpx.Handle(s.listInvitations))
	admin.Post("/admin/invitations", httpx.Handle(s.invite))
	admin.Delete("/admin/invitations/{invitationId}", httpx.Handle(s.withdrawInvitation))
	admin.Get("/admin/people", httpx.Handle(s.listAccounts))
	admin.Patch("/admin/people/{actorId}", httpx.Handle(s.patchAccount))
	admin.Put("/admin/people/{actorId}/password", httpx.Handle(s.resetPassword))
	admin.Post("/admin/bots", httpx.Handle(s.addBot))
	admin.Post("/admin/bots/{actorId}/token", httpx.Handle(s.replaceBotToken))
	admin.Delete("/admin/bots/{actorId}/token", httpx.Handle(s.revokeBotToken))
}

func only(may func(Session) bool, refusal string) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return httpx.Handle(func(w http.ResponseWriter, r *http.Request) error {
			if !may(From(r.Context())) {
				return forbidden(refusal)
			}
			next.ServeHTTP(w, r)
			return nil
		})
	}
}

// pollEvery bounds how long a session that ended unannounced stays watched.
const pollEvery = 5 * time.Second

// Run repairs lost hints for OnEnd and records when devices were last seen,
// until ctx ends.
func (s *Service) Run(ctx context.Context) {
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-s.watchers.wake:
			err = s.checkDoubted(ctx)
		case <-poll.C:
			s.watchers.doubtAll()
			err = s.recordSeen(ctx)
		}
		if err != nil && ctx.Err() == nil {
			s.env.Log.Warn("cannot keep sessions up to date", "error", err)
		}
	}
}
