package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/hagaki/hagaki/api"
)

const readyTimeout = 3 * time.Second

func (s *Server) ready(w http.ResponseWriter, r *http.Request) error {
	if s.draining.Load() {
		return api.Errorf(api.CodeUnavailable, "This node is shutting down.")
	}
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	part, err := "database", s.db.Ping(ctx)
	if err == nil {
		part, err = "shelf", s.media.Ready(ctx)
	}
	if err != nil {
		s.env.Log.Warn("not ready", "part", part, "error", err)
		return api.Errorf(api.CodeUnavailable, "The %s does not answer.", part)
	}
	_, _ = fmt.Fprintln(w, "ready")
	return nil
}
