package server

import (
	"context"

	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/hooks"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/door"
	"github.com/hagaki/hagaki/media"
	"github.com/hagaki/hagaki/notify"
)

func (s *Server) openAuth(context.Context) error {
	s.auth = auth.New(s.db, s.env, notify.EndDevice)
	s.add(s.auth.Run, func(r routers) {
		s.auth.PublicRoutes(r.public)
		s.auth.Routes(r.signedIn)
	})
	return nil
}

func (s *Server) openDoor(context.Context) error {
	provider, err := auth.NewProvider(s.auth, s.cfg.OIDC)
	if err != nil {
		return err
	}
	s.door = door.New(s.db, s.env, door.Parts{
		Accounts:           s.auth,
		Provider:           provider,
		CertificateTrouble: s.certificateTrouble,
		ExportOwn:          s.moving.ExportOwn,
		Forget:             []func(*db.Tx, string) error{media.Forget, notify.ForgetPerson, hooks.Forget},
	})
	s.mounts = append(s.mounts, func(r routers) {
		provider.PublicRoutes(r.public)
		s.door.PublicRoutes(r.public)
		s.door.Routes(r.signedIn)
	})
	return nil
}

// SetupLink returns a new one-time link that makes the first administrator, or
// "" once there is one.
func (s *Server) SetupLink(ctx context.Context) (string, error) { return s.door.SetupLink(ctx) }
