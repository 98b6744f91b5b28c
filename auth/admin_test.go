package auth_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

type invitation struct{ InvitationID, URL string }

func (n *node) invite(by api.Session, body fields) invitation {
	return read[invitation](n.t, 201, n.call(by.Token, "POST /admin/invitations", body))
}

func (n *node) accept(link, username string) rig.Response {
	token := strings.TrimPrefix(link, "http://localhost/#invite=")
	return n.call("", "POST /accounts", fields{"invitation": token, "username": username, "password": password, "admin": true})
}

func (n *node) isAdmin(s api.Session) bool {
	return read[struct{ Admin bool }](n.t, 200, n.call(s.Token, "GET /me", nil)).Admin
}

func (n *node) setupLink() string {
	link, err := n.SetupLink(n.t.Context())
	require.NoError(n.t, err)
	return link
}

func TestSetupLinksOfSeveralNodesMakeOneAdministrator(t *testing.T) {
	onTwo(t, func(t *testing.T, nodes [2]*node) {
		nodes[0].add("early", false)
		links := []string{nodes[0].setupLink(), nodes[1].setupLink(), nodes[1].setupLink()}
		race := nodes[0].queue(12, func(i int) rig.Response { return nodes[0].accept(links[i%3], fmt.Sprint("admin", i)) })
		assert.Equal(t, map[int]int{201: 1, 404: 11}, race())
		var admins int
		require.NoError(t, nodes[0].db.QueryRow(t.Context(), `SELECT COUNT(*) FROM accounts WHERE admin`).Scan(&admins))
		assert.Equal(t, 1, admins)
		assert.Empty(t, nodes[1].setupLink())
	})
}

func TestAnAdministratorFromTheCommandLineEndsTheSetupLink(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		link := n.setupLink()
		n.add("ana", true)
		assert.Equal(t, 404, n.accept(link, "ben").Status)
	})
}

func TestAnInvitationIsUsedOnce(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		ana := n.add("ana", true)
		link := n.invite(ana, nil).URL
		assert.Equal(t, 409, n.accept(link, "Ana").Status)
		assert.Equal(t, 400, n.accept(link, "no spaces").Status)
		race := n.queue(8, func(i int) rig.Response { return n.accept(link, fmt.Sprint("guest", i)) })
		assert.Equal(t, map[int]int{201: 1, 404: 7}, race())
		assert.Equal(t, 404, n.accept(link, "ana").Status, "a spent link tells no names")

		assert.False(t, n.isAdmin(read[api.Session](t, 201, n.accept(n.invite(ana, nil).URL, "ben"))))
		assert.True(t, n.isAdmin(read[api.Session](t, 201, n.accept(n.invite(ana, fields{"admin": true}).URL, "cho"))))
	})
}

func TestAnInvitationEndsWithItsTimeOrItsMaker(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		ana, ben := n.add("ana", true), n.add("ben", true)
		for _, seconds := range []int64{0, -1, 1 << 62} {
			n.expect(400, ana.Token, "POST /admin/invitations", fields{"expiresInSeconds": seconds})
		}
		kept, brief, withdrawn, orphan := n.invite(ana, nil), n.invite(ana, fields{"expiresInSeconds": 60}), n.invite(ana, nil), n.invite(ben, nil)
		n.pass(time.Minute)
		n.expect(204, ana.Token, "DELETE /admin/invitations/"+withdrawn.InvitationID, nil)
		n.expect(200, ana.Token, "PATCH /admin/people/ben", fields{"admin": false})
		for _, ended := range []invitation{brief, withdrawn, orphan} {
			assert.Equal(t, 404, n.accept(ended.URL, "guest").Status)
		}
		open := read[struct{ Invitations []invitation }](t, 200, n.call(ana.Token, "GET /admin/invitations", nil))
		assert.Equal(t, []invitation{{InvitationID: kept.InvitationID}}, open.Invitations)
		_, token, _ := strings.Cut(kept.URL, "=")
		assert.JSONEq(t, `{"admin":false,"expiresAt":"2026-01-08T00:00:00.000Z"}`,
			string(n.call("", "POST /invitations/check", fields{"invitation": token}).Body))
	})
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
		n.expect(200, ana.Token, "PATCH /admin/people/camera", fields{"disabled": true})
		n.expect(409, ana.Token, "POST /admin/bots/camera/token", nil)
	})
}
