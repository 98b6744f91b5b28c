package server

import (
	"context"

	"github.com/hagaki/hagaki/auth"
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
