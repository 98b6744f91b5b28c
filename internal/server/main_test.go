package server

import (
	"context"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// start serves until the test ends.
func start(t *testing.T, store db.Config, publicURL string) *Server {
	t.Helper()
	cfg := Defaults()
	cfg.Listen, cfg.Data, cfg.Database, cfg.PublicURL, cfg.NoRateLimit = "127.0.0.1:0", store.Dir, store.URL, publicURL, true
	s, err := Open(t.Context(), cfg, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- s.Serve(ctx, s.Handler()) }()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-served)
	})
	return s
}

func (s *Server) stranger(t *testing.T) *rig.Client {
	return rig.Stranger(t, "http://"+s.Addr().String())
}

func (s *Server) signIn(t *testing.T, name string, as func(testing.TB, *db.DB, string) (string, auth.Session)) *rig.Client {
	token, session := as(t, s.db, name)
	c := s.stranger(t)
	c.Session = api.Session{Token: token, ActorID: session.ActorID, DeviceID: session.DeviceID}
	return c
}
