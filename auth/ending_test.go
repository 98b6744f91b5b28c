package auth_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func (n *node) sessionID(s api.Session) string {
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.Header.Set("Authorization", "bearer "+s.Token)
	session, err := n.Authenticate(r)
	require.NoError(n.t, err)
	return session.ID
}

// watch counts the calls that OnEnd makes.
func (n *node) watch(sessionID string) *atomic.Int32 {
	calls := new(atomic.Int32)
	n.t.Cleanup(n.OnEnd(sessionID, func() { calls.Add(1) }))
	return calls
}

func TestEveryWayOfEndingASessionIsHeard(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		admin := n.add("admin", true)
		bystander := n.watch(n.sessionID(admin))
		check := func(how string, victim api.Session, end func()) {
			calls := n.watch(n.sessionID(victim))
			n.OnEnd(n.sessionID(victim), func() { t.Error("a stopped watcher was called") })()
			n.ended = nil
			end()
			rig.Until(t, how, func() bool { return calls.Load() == 1 })
			assert.Contains(t, n.ended, victim.DeviceID, how)
			assert.False(t, n.works(victim), how)
		}
		newPassword := fields{"current": password, "password": "a new password"}
		for name, end := range map[string]func(victim, other api.Session){
			"sign-out": func(s, _ api.Session) { n.expect(204, s.Token, "DELETE /sessions/current", nil) },
			"revoke":   func(s, other api.Session) { n.expect(204, other.Token, "DELETE /devices/"+s.DeviceID, nil) },
			"continue": func(s, _ api.Session) { n.continueDevice(s.ActorID, s.DeviceID) },
			"change":   func(_, other api.Session) { n.expect(204, other.Token, "PUT /me/password", newPassword) },
			"reset":    func(_, _ api.Session) { n.expect(204, admin.Token, "PUT /admin/people/reset/password", newPassword) },
			"disable": func(_, _ api.Session) {
				n.expect(200, admin.Token, "PATCH /admin/people/disable", fields{"disabled": true})
			},
			"set": func(_, _ api.Session) { require.NoError(t, n.SetPassword(t.Context(), "Set", "a new password")) },
		} {
			victim, other := n.add(name, false), n.signIn(name)
			check(name, victim, func() { end(victim, other) })
		}
		bot := read[api.Session](t, 201, n.call(admin.Token, "POST /admin/bots", fields{"username": "bot"}))
		check("a new token", bot, func() { bot = read[api.Session](t, 201, n.call(admin.Token, "POST /admin/bots/bot/token", nil)) })
		check("a revoked token", bot, func() { n.expect(204, admin.Token, "DELETE /admin/bots/bot/token", nil) })
		assert.Zero(t, bystander.Load())
	})
}

func TestAnEndIsHeardOnAnotherNodeAndAfterTheFact(t *testing.T) {
	onTwo(t, func(t *testing.T, nodes [2]*node) {
		ana, ben := nodes[0].add("ana", false), nodes[0].add("ben", false)
		id := nodes[1].sessionID(ana)
		early, bystander := nodes[1].watch(id), nodes[1].watch(nodes[1].sessionID(ben))

		// Once this has been checked so have the two above, and only a hint or the poll is left.
		gone := nodes[1].watch("a session that ended earlier")
		rig.Until(t, "the earlier end is heard", func() bool { return gone.Load() == 1 })

		nodes[0].expect(204, ana.Token, "DELETE /sessions/current", nil)
		assert.False(t, nodes[1].works(ana))
		rig.Until(t, "the other node hears", func() bool { return early.Load() == 1 })
		assert.Zero(t, bystander.Load())
	})
}

func TestASessionOutlivesAHookThatFails(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		ana := n.add("ana", false)
		broken := errors.New("the hook failed")
		s := auth.New(n.db, httpx.Env{}, func(*db.Tx, string) error { return broken })
		s.Cheapen()
		require.ErrorIs(t, s.SetPassword(t.Context(), "ana", "a new password"), broken)
		assert.True(t, n.works(ana))
		n.signIn("ana")
	})
}
