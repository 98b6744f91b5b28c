package server

import (
	"context"

	"github.com/hagaki/hagaki/internal/moving"
)

func (s *Server) openMoving(context.Context) error {
	s.moving = moving.New(s.db, s.env, s.auth, s.chat, s.media)
	s.add(s.moving.Run, func(r routers) { s.moving.Routes(r.signedIn, s.untilShutdown) })
	return nil
}
