package server

import (
	"context"
	"net/http"

	"github.com/hagaki/hagaki/notify"
)

func (s *Server) openNotify(ctx context.Context) (err error) {
	if s.notify, err = notify.New(ctx, s.db, s.env, s.cfg.Notify, s.auth, notify.Rooms(s.db, s.live.Online)); err != nil {
		return err
	}
	s.add(s.notify.Run, func(r routers) {
		feed := s.untilShutdown(s.notify.Feed())
		r.root.With(s.auth.Require).Method(http.MethodGet, "/events", feed)
		r.signedIn.Method(http.MethodGet, "/events", feed)
		s.notify.Routes(r.signedIn)
	})
	return nil
}
