package server

import (
	"context"
	"net/http"

	"github.com/hagaki/hagaki/chat"
)

func (s *Server) openChat(context.Context) error {
	s.chat = chat.New(s.db, s.env, s.auth)
	s.add(s.chat.Run, func(r routers) {
		r.root.Method(http.MethodGet, "/chat", s.chat.Socket())
		s.chat.Routes(r.signedIn, s.media.Upload)
	})
	return nil
}
