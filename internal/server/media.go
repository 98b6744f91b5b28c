package server

import (
	"context"

	"github.com/hagaki/hagaki/media"
)

func (s *Server) openMedia(ctx context.Context) (err error) {
	mayRead := func(ctx context.Context, actorID, roomID string) (bool, error) {
		return s.chat.MayRead(ctx, actorID, roomID)
	}
	if s.media, err = media.New(ctx, s.db, s.env, s.cfg.Media, s.cfg.Data, mayRead); err != nil {
		return err
	}
	s.add(s.media.Run, func(r routers) { s.media.Routes(r.signedIn) })
	return nil
}
