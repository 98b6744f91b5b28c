package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
)

const (
	readyTimeout = 3 * time.Second
	// shelfTimeout keeps a shelf that hangs from failing a probe that waits one second.
	shelfTimeout = 750 * time.Millisecond
)

// ready fails only where a balancer would do better to send people elsewhere. A
// shelf that is down is down for every node, and a full disk is cured by people
// who sign in and delete; so the answer names those, and is still 200.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) error {
	if s.draining.Load() {
		return api.Errorf(api.CodeUnavailable, "This node is shutting down.")
	}
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	room, err := s.db.Room(ctx)
	if err != nil {
		s.env.Log.Warn("not ready", "part", "database", "error", err)
		return api.Errorf(api.CodeUnavailable, "The database does not answer.")
	}
	if room == db.Exhausted {
		return api.Errorf(api.CodeUnavailable, "The database's disk is full, and its reserve is used up.").Because("disk_full")
	}
	answer := "ready\n"
	if room == db.Full {
		answer += "The disk is full: people can read, sign in and delete, but not send.\n"
	}
	// The server opens only once its shelf has answered, so this node's settings are right.
	ctx, cancel = context.WithTimeout(ctx, shelfTimeout)
	defer cancel()
	if err := s.media.Ready(ctx); err != nil {
		s.env.Log.Warn("the shelf does not answer", "error", err)
		answer += "The shelf does not answer: text works, but uploads and downloads fail.\n"
	}
	_, _ = fmt.Fprint(w, answer)
	return nil
}
