// Package servertest runs a whole server inside a test's own process.
package servertest

import (
	"context"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/server"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// Server is a running node.
type Server struct{ *server.Server }

// Serve starts a node with its data in dir, on a free port and with no rate
// limits, unless adjust says otherwise.
func Serve(dir string, adjust ...func(*server.Config)) (s Server, stop func() error, err error) {
	cfg := server.Defaults()
	cfg.Listen, cfg.Data, cfg.NoRateLimit = "127.0.0.1:0", dir, true
	for _, f := range adjust {
		f(&cfg)
	}
	if s.Server, err = server.Open(context.Background(), cfg, slog.New(slog.DiscardHandler)); err != nil {
		return s, nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- s.Serve(ctx, s.Handler()) }()
	return s, func() error {
		cancel()
		return <-served
	}, nil
}

// Start is Serve until the test ends.
func Start(t testing.TB, adjust ...func(*server.Config)) Server {
	t.Helper()
	premigrate := func(cfg *server.Config) { dbtest.Premigrate(t, db.Config{URL: cfg.Database, Dir: cfg.Data}) }
	s, stop, err := Serve(t.TempDir(), append(adjust, premigrate)...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stop()) })
	return s
}

// SignIn returns a new device of the account name. As is authtest's Person,
// Admin or Bot.
func (s Server) SignIn(t testing.TB, name string, as func(testing.TB, *db.DB, string) (string, auth.Session)) *rig.Client {
	t.Helper()
	token, session := as(t, s.DB(), name)
	c := rig.Stranger(t, "http://"+s.Addr().String())
	c.Session = api.Session{Token: token, ActorID: session.ActorID, DeviceID: session.DeviceID}
	return c
}
