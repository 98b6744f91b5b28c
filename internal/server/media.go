package server

import (
	"context"

	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/media"
)

func (s *Server) openMedia(ctx context.Context) (err error) {
	mayRead := func(ctx context.Context, actorID, roomID string) (bool, error) {
		role, err := roomlog.Role(s.db.With(ctx), roomID, actorID)
		return role != "", err
	}
	if s.media, err = media.New(ctx, s.db, s.env, s.cfg.Media, s.cfg.Data, mayRead); err != nil {
		return err
	}
	s.add(s.media.Run, func(r routers) { s.media.Routes(r.signedIn) })
	return nil
}
