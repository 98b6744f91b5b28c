// Package door owns coming and going: invitations to the server and to its
// rooms, and disabling, downloading and deleting an account. Each of these
// changes accounts and rooms in one transaction, so it sits above both.
//
// Locks are taken in the order accounts, invitations, rooms.
package door

import (
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// Parts are the features that the door works with.
type Parts struct {
	Accounts *auth.Service
	Provider *auth.Provider
	// CertificateTrouble says why the certificate could not be obtained or renewed, if so.
	CertificateTrouble func(context.Context) (string, error)
	// ExportOwn answers with all that the caller has sent.
	ExportOwn func(http.ResponseWriter, *http.Request) error
	// Forget removes what other features keep about a deleted account.
	Forget []func(tx *db.Tx, actorID string) error
}

// Service is one node's door.
type Service struct {
	Parts
	db  *db.DB
	env httpx.Env
}

// New returns the Service.
func New(d *db.DB, env httpx.Env, parts Parts) *Service {
	return &Service{Parts: parts, db: d, env: env.WithDefaults()}
}

// Tables lists the tables that this package owns.
func Tables() []db.Table {
	return []db.Table{
		// A link that was withdrawn or used after the backup must not work again.
		{Name: "invitations", Kept: db.NoRow},
		{Name: "switches", Kept: db.EveryRow},
	}
}

// PublicRoutes adds the calls that need no session.
func (s *Service) PublicRoutes(r chi.Router) {
	r.Get("/sign-in", httpx.Handle(s.describeSignIn))
	r.Post("/invitations/check", httpx.Handle(s.checkInvitation))
	r.Post("/invitations/username", httpx.Handle(s.suggestUsername))
	r.Post("/invitations/passkey", httpx.Handle(s.offerPasskey))
	r.Post("/accounts", httpx.Handle(s.signUp))
}

// Routes adds the calls that must be behind auth's Require.
func (s *Service) Routes(r chi.Router) {
	person := r.With(auth.OnlyPeople)
	person.Post("/invitations/accept", httpx.Handle(s.acceptInvitation))
	person.Get("/rooms/{roomId}/invitations", httpx.Handle(s.listRoomInvitations))
	person.Post("/rooms/{roomId}/invitations", httpx.Handle(s.inviteToRoom))
	person.Delete("/rooms/{roomId}/invitations/{invitationId}", httpx.Handle(s.withdrawFromRoom))
	person.Post("/qr", httpx.Handle(s.drawLink))
	person.Get("/me/export", httpx.Handle(s.download))
	person.Delete("/me", httpx.Handle(s.deleteOwnAccount))

	admin := r.With(auth.OnlyAdmins)
	admin.Get("/admin/invitations", httpx.Handle(s.listInvitations))
	admin.Post("/admin/invitations", httpx.Handle(s.invite))
	admin.Delete("/admin/invitations/{invitationId}", httpx.Handle(s.withdrawInvitation))
	admin.Patch("/admin/people/{actorId}", httpx.Handle(s.changeAccount))
	admin.Delete("/admin/people/{actorId}", httpx.Handle(s.deleteAccount))
	admin.Get("/admin/settings", httpx.Handle(s.getSettings))
	admin.Patch("/admin/settings", httpx.Handle(s.changeSettings))
}
