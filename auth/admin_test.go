package auth_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func (n *node) isAdmin(s api.Session) bool {
	return read[struct{ Admin bool }](n.t, 200, n.call(s.Token, "GET /me", nil)).Admin
}

func TestOneAdministratorAlwaysRemains(t *testing.T) {
	onTwo(t, func(t *testing.T, nodes [2]*node) {
		n := nodes[0]
		pair := []api.Session{n.add("ana", true), n.add("ben", false)}
		n.expect(409, pair[0].Token, "PATCH /admin/people/ana", fields{"admin": false})
		n.expect(409, pair[0].Token, "PATCH /admin/people/ana", fields{"disabled": true})
		require.True(t, n.isAdmin(pair[0]))

		for round := range 10 {
			_, err := n.db.Exec(t.Context(), `UPDATE accounts SET admin = TRUE`)
			require.NoError(t, err)
			// In turn, each steps down and each demotes the other.
			statuses := atOnce(2, func(i int) rig.Response {
				return nodes[i].call(pair[i].Token, "PATCH /admin/people/"+pair[(i+round)%2].ActorID, fields{"admin": false})
			})
			require.Equal(t, 1, statuses[200], statuses)
			require.NotEqual(t, n.isAdmin(pair[0]), n.isAdmin(pair[1]))
		}
	})
}

func TestADisabledAccountCannotSignInUntilEnabled(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		ana, ben := n.add("ana", true), n.add("ben", false)
		n.expect(403, ben.Token, "PATCH /admin/people/ben", fields{"admin": true})
		n.expect(404, ana.Token, "PATCH /admin/people/nobody", fields{"disabled": true})
		n.expect(200, ana.Token, "PATCH /admin/people/Ben", fields{"disabled": true})
		assert.Equal(t, 403, n.trySignIn("ben", password).Status)
		assert.Equal(t, 401, n.trySignIn("ben", "a guess").Status)

		listed := n.call(ana.Token, "GET /admin/people", nil)
		assert.NotContains(t, string(listed.Body), "argon2")
		assert.Subset(t, read[struct{ People []fields }](t, 200, listed).People[1], fields{"actorId": "ben", "disabled": true, "signedIn": false})

		n.expect(200, ana.Token, "PATCH /admin/people/ben", fields{"disabled": false})
		assert.False(t, n.works(ben), "an old token stays dead")
		n.signIn("ben")
	})
}

func TestABotIsOnePermanentDevice(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		ana := n.add("ana", true)
		first := read[api.Session](t, 201, n.call(ana.Token, "POST /admin/bots", fields{"username": "Camera"}))
		n.expect(204, ana.Token, "DELETE /admin/bots/camera/token", nil)
		bot := read[api.Session](t, 201, n.call(ana.Token, "POST /admin/bots/camera/token", nil))
		assert.Equal(t, first.DeviceID, bot.DeviceID)
		assert.Subset(t, read[fields](t, 200, n.call(bot.Token, "GET /me", nil)), fields{"actorId": "camera", "bot": true})

		for _, route := range []string{"GET /people", "PUT /me/password", "POST /admin/bots"} {
			n.expect(403, bot.Token, route, nil)
		}
		n.expect(409, ana.Token, "POST /admin/bots", fields{"username": "ana"})
		n.expect(404, ana.Token, "POST /admin/bots/ana/token", nil)
		n.expect(400, ana.Token, "PATCH /admin/people/camera", fields{"admin": true})
		n.expect(400, ana.Token, "PUT /admin/people/camera/password", fields{"password": password})
		n.expect(400, ana.Token, "PATCH /admin/people/ana", fields{"displayName": "Not hers"})
		n.expect(200, ana.Token, "PATCH /admin/people/camera", fields{"displayName": " 庭 "})
		assert.Subset(t, read[fields](t, 200, n.call(bot.Token, "GET /me", nil)), fields{"displayName": "庭"})
		n.expect(200, ana.Token, "PATCH /admin/people/camera", fields{"disabled": true})
		n.expect(409, ana.Token, "POST /admin/bots/camera/token", nil)
	})
}
