package server

import (
	"context"

	"github.com/hagaki/hagaki/hooks"
)

func (s *Server) openHooks(context.Context) error {
	service, err := hooks.New(s.db, s.env, s.auth, s.chat, s.media, s.cfg.Notify.Allow)
	if err != nil {
		return err
	}
	s.add(service.Run, func(r routers) {
		service.HookRoutes(r.root)
		service.Routes(r.signedIn)
	})
	return nil
}
