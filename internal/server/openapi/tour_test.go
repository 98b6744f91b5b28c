package openapi_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hagaki/hagaki/internal/server"
	"github.com/hagaki/hagaki/internal/test/authtest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/servertest"
)

// tour makes every call of a real server, through the spec.
type tour struct {
	*spec
	ana, ben *rig.Client
	push     *rig.PushService
	room     string
}

func TestRealAnswersAndFramesFitTheDocument(t *testing.T) {
	push := rig.StartPushService(t)
	node := servertest.Start(t, func(cfg *server.Config) { cfg.Notify.Allow, cfg.Notify.Grace = []string{push.URL}, 0 })
	x := tour{spec: load(t, "/"), push: push, ana: node.SignIn(t, "ana", authtest.Admin), ben: node.SignIn(t, "ben", authtest.Person)}
	x.ana.HTTP.Transport, x.ben.HTTP.Transport = x.spec, x.spec
	x.room = x.ana.CreateRoom("Garden", x.ben)

	for _, path := range []string{"/healthz", "/readyz", "/api/v1/openapi.yaml"} {
		assert.Equal(t, 200, x.ana.Get(path).Status)
	}
	x.accounts()
	x.notifications()
	x.media()
	x.moving()
	x.hooks()
	x.socket()
	x.rooms()
	assert.Empty(t, x.unseen, "the document has answers that the server never gave")
}

func (x tour) get(who *rig.Client, paths ...string) {
	for _, path := range paths {
		who.Call("GET", path, nil, nil)
	}
}
