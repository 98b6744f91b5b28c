package client_test

import (
	"context"
	"crypto/rand"
	"errors"
	"log"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/test/authtest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/servertest"
)

// node serves the tests and the examples.
var node servertest.Server

func TestMain(m *testing.M) { goleak.VerifyTestMain(withNode{m}) }

type withNode struct{ *testing.M }

func (m withNode) Run() int {
	dir, err := os.MkdirTemp("", "hagaki-client-")
	must(err)
	defer os.RemoveAll(dir)
	var stop func() error
	node, stop, err = servertest.Serve(dir)
	must(err)
	defer func() {
		http.DefaultClient.CloseIdleConnections()
		must(stop())
	}()
	must(prepareExamples(dir))
	return m.M.Run()
}

// prepareExamples makes the account, the room and the file that they name.
func prepareExamples(dir string) error {
	ctx := context.Background()
	must(node.Auth().AddUser(ctx, "ana", "", rig.Password, false))
	c, err := client.New(client.Config{Server: node.URL()})
	must(err)
	session, err := c.SignIn(ctx, client.Credentials{Username: "ana", Password: rig.Password})
	must(err)
	_, err = c.CreateRoom(ctx, "Garden")
	photo := dir + "/bed.png"
	return errors.Join(err, os.WriteFile(photo, rig.Noise(64, 1), 0o600), os.Setenv("PHOTO", photo),
		os.Setenv("HAGAKI_SERVER", node.URL()), os.Setenv("HAGAKI_TOKEN", session.Token), os.Setenv("PASSWORD", rig.Password))
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// scene is a room, its owner, and a member whose Client goes through a proxy.
type scene struct {
	*client.Client
	ctx           context.Context
	owner, member *rig.Client
	proxy         *rig.Proxy
	room          string
}

func newScene(t *testing.T, cfg client.Config) *scene {
	t.Parallel()
	s := &scene{proxy: rig.StartProxy(t, node.Addr().String())}
	var cancel func()
	s.ctx, cancel = context.WithTimeout(t.Context(), rig.Patience)
	t.Cleanup(cancel)
	name := strings.ToLower(rand.Text())
	s.owner, s.member = node.SignIn(t, "owner-"+name, authtest.Person), node.SignIn(t, name, authtest.Person)
	s.room = s.owner.CreateRoom("Trip", s.member)
	cfg.Server, cfg.Token = s.proxy.URL, s.member.Token
	s.Client = connect(t, cfg)
	return s
}

func connect(t *testing.T, cfg client.Config) *client.Client {
	c, err := client.New(cfg)
	require.NoError(t, err)
	return c
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
