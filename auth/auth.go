// Package auth owns accounts, their credentials, devices and sessions: it says
// who is calling, and tells whoever asks when a session ends on any node.
package auth

import (
	"context"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/httprate"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/hagaki/hagaki/internal/bell"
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
	passkeys  *webauthn.WebAuthn // nil where the public URL cannot have any
	starts    *httpx.Limiter     // sign-ins that take a ticket
	seen      idSet              // devices whose last_seen_at is out of date
}

// New returns the Service. onSessionEnd, if not nil, runs inside every
// transaction that ends a device's session.
func New(d *db.DB, env httpx.Env, onSessionEnd func(tx *db.Tx, deviceID string) error) *Service {
	env = env.WithDefaults()
	s := &Service{
		db:           d,
		env:          env,
		onSessionEnd: onSessionEnd,
		now:          time.Now,
		passwords:    newHasher(env.NoRateLimit),
		guesses:      httprate.NewLocalLimitCounter(guessWindow),
		watchers:     newWatchers(),
		passkeys:     newRelyingParty(env.PublicURL),
		starts:       env.Limiter("sign-ins", 2*time.Second, 60),
	}
	d.Subscribe(endTopic, s.watchers.end)
	d.OnResync(s.watchers.doubtAll)
	return s
}

// PublicRoutes adds the calls that need no session.
func (s *Service) PublicRoutes(r chi.Router) {
	r.Post("/sessions", httpx.Handle(s.signIn))
	r.Post("/passkeys/challenge", httpx.Handle(s.challengePasskey))
	r.Post("/resets/check", httpx.Handle(s.checkResetLink))
	r.Post("/resets", httpx.Handle(s.useResetLink))
	r.Post("/device-codes/claim", httpx.Handle(s.claimDeviceCode))
	r.Post("/device-codes/collect", httpx.Handle(s.collectDeviceCode))
}

// Routes adds the calls that must be behind Require.
func (s *Service) Routes(r chi.Router) {
	r.Delete("/sessions/current", httpx.Handle(s.signOut))
	r.Get("/me", httpx.Handle(s.getMe))
	r.Patch("/me", httpx.Handle(s.patchMe))
	r.Get("/devices", httpx.Handle(s.listDevices))
	r.Patch("/devices/{deviceId}", httpx.Handle(s.renameDevice))
	r.Delete("/devices/{deviceId}", httpx.Handle(s.revokeDevice))

	person := r.With(OnlyPeople)
	person.Get("/people", httpx.Handle(s.listPeople))
	person.Post("/me/proof", httpx.Handle(s.prove))
	person.Get("/me/credentials", httpx.Handle(s.listCredentials))
	person.Put("/me/password", httpx.Handle(s.changePassword))
	person.Delete("/me/password", httpx.Handle(s.removePassword))
	person.Post("/me/passkeys/options", httpx.Handle(s.offerPasskey))
	person.Post("/me/passkeys", httpx.Handle(s.addPasskey))
	person.Delete("/me/passkeys/{passkeyId}", httpx.Handle(s.removePasskey))
	person.Delete("/me/provider", httpx.Handle(s.removeIdentity))
	person.Delete("/me/resets", httpx.Handle(s.dismissResets))
	person.Post("/me/device-code", httpx.Handle(s.makeDeviceCode))
	person.Get("/me/device-code", httpx.Handle(s.getDeviceCode))
	person.Post("/me/device-code/confirm", httpx.Handle(s.confirmDeviceCode))
	person.Delete("/me/device-code", httpx.Handle(s.withdrawDeviceCode))

	admin := r.With(OnlyAdmins)
	admin.Get("/admin/people", httpx.Handle(s.listAccounts))
	admin.Post("/admin/people/{actorId}/reset-link", httpx.Handle(s.makeResetLink))
	admin.Put("/admin/people/{actorId}/password", httpx.Handle(s.resetPassword))
	admin.Post("/admin/bots", httpx.Handle(s.addBot))
	admin.Post("/admin/bots/{actorId}/token", httpx.Handle(s.replaceBotToken))
	admin.Delete("/admin/bots/{actorId}/token", httpx.Handle(s.revokeBotToken))
}

// OnlyPeople refuses bots. It goes behind Require.
func OnlyPeople(next http.Handler) http.Handler {
	return only(next, func(caller Session) bool { return !caller.Bot }, forbidden("bots_may_not", "A bot's token is limited to the bot's rooms."))
}

// OnlyAdmins refuses all but administrators. It goes behind Require.
func OnlyAdmins(next http.Handler) http.Handler {
	return only(next, func(caller Session) bool { return caller.Admin }, errAdminsOnly())
}

func only(next http.Handler, may func(Session) bool, refusal error) http.Handler {
	return httpx.Handle(func(w http.ResponseWriter, r *http.Request) error {
		if !may(From(r.Context())) {
			return refusal
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

// pollEvery bounds how long a session that ended unannounced stays watched.
const pollEvery = 5 * time.Second

// Run repairs lost hints for OnEnd, records when devices were last seen and
// drops expired tickets, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	sweep := time.NewTicker(ceremonyLife)
	defer sweep.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-s.watchers.wake:
			err = s.checkDoubted(ctx)
			bell.Sleep(ctx, doubtRest)
		case <-poll.C:
			s.watchers.doubtAll()
			err = s.recordSeen(ctx)
		case <-sweep.C:
			_, err = s.db.Exec(ctx, `DELETE FROM tickets WHERE expires_at <= $1`, s.now().UnixMilli())
		}
		if err != nil && ctx.Err() == nil {
			s.env.Log.Warn("cannot keep sessions up to date", "error", err)
		}
	}
}
