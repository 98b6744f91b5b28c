package server

import (
	"context"
	"net/http"

	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/chat/live"
	"github.com/hagaki/hagaki/chat/search"
)

func (s *Server) openChat(context.Context) error {
	s.chat = chat.New(s.db, s.env, s.media)
	s.add(s.chat.Run, func(r routers) { s.chat.Routes(r.signedIn) })
	s.live = live.New(s.db, s.env, s.auth, s.chat)
	s.add(s.live.Run, func(r routers) { r.root.Method(http.MethodGet, "/chat", s.live.Handler()) })
	finder := search.New(s.db, s.env, s.chat)
	s.add(finder.Run, func(r routers) { finder.Routes(r.signedIn) })
	return nil
}
