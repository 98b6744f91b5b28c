package server

import (
	"context"
	"net/http"

	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/chat/live"
)

func (s *Server) openChat(context.Context) error {
	s.chat = chat.New(s.db, s.env, s.media)
	s.add(s.chat.Run, func(r routers) { s.chat.Routes(r.signedIn) })
	s.live = live.New(s.db, s.env, s.auth, s.chat)
	s.add(s.live.Run, func(r routers) { r.root.Method(http.MethodGet, "/chat", s.live.Handler()) })
	return nil
}
