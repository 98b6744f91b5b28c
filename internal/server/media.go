package server

import (
	"context"

	"github.com/hagaki/hagaki/media"
)

func (s *Server) openMedia(ctx context.Context) (err error) {
	if s.media, err = media.New(ctx, s.db, s.env, s.cfg.Media, s.cfg.Data); err != nil {
		return err
	}
	s.add(s.media.Run, func(r routers) { s.media.Routes(r.signedIn) })
	return nil
}
