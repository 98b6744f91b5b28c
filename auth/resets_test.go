package auth_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func (n *node) resetLink(by api.Session, username string) fields {
	return fields{"reset": n.tokenOf(n.call(by.Token, "POST /admin/people/"+username+"/reset-link", nil)), "password": password}
}

type told struct {
	api.Session
	PasswordResets []fields
}

func TestAResetLinkWorksOnceAndShutsOutAnIntruder(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		ana, intruder := n.add("ana", true), n.add("ben", false)
		planted := n.addPasskey(intruder)
		link := n.resetLink(ana, "Ben")
		assert.True(t, n.works(intruder), "nothing changes until it is used")
		assert.Equal(t, fields{"actorId": "ben", "displayName": "ben"}, read[fields](t, 200, n.call("", "POST /resets/check", link)))
		n.refused("password_short", n.call("", "POST /resets", fields{"reset": link["reset"], "password": "short"}))

		link["password"] = "of his own choosing"
		race := n.queue(6, func(int) rig.Response { return n.call("", "POST /resets", link) })
		assert.Equal(t, map[int]int{201: 1, 404: 5}, race())
		assert.False(t, n.works(intruder))
		n.refused("passkey_refused", n.call("", "POST /sessions", n.sign(planted)))
		n.refused("wrong_credentials", n.trySignIn("ben", password))
		assert.Equal(t, 201, n.trySignIn("ben", "of his own choosing").Status)
	})
}

func TestAResetLinkEndsWithItsTimeOrItsReason(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		ana, maker := n.add("ana", true), n.add("maker", true)
		there := func(field, username string, first bool) func() {
			return func() {
				n.expect(200, ana.Token, "PATCH /admin/people/"+username, fields{field: first})
				n.expect(200, ana.Token, "PATCH /admin/people/"+username, fields{field: !first})
			}
		}
		n.add("ben", false)
		for how, end := range map[string]func(){
			"a day passes":     func() { n.pass(24 * time.Hour) },
			"there is a newer": func() { n.resetLink(ana, "ben") },
			"he remembers": func() {
				n.expect(204, n.signIn("ben").Token, "PUT /me/password", fields{"current": password, "password": password})
			},
			"its maker is demoted": there("admin", "maker", false),
			"he is disabled":       there("disabled", "ben", true),
			"he is promoted":       there("admin", "ben", true),
		} {
			link := n.resetLink(maker, "ben")
			end()
			assert.Equal(t, 404, n.call("", "POST /resets", link).Status, how)
		}
	})
}

func TestWhoeverResetsAPasswordCannotHideIt(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		ana := n.add("ana", true)
		n.add("ben", false)
		n.expect(200, ana.Token, "PATCH /me", fields{"displayName": "Аня"})
		snoop := read[told](t, 201, n.call("", "POST /resets", n.resetLink(ana, "ben")))
		byAna := fields{"by": "ana", "byName": "Аня", "at": "2026-01-01T00:00:00.000Z"}
		assert.Equal(t, []fields{byAna}, snoop.PasswordResets)
		n.expect(204, snoop.Token, "DELETE /me/resets", nil)
		assert.Empty(t, read[told](t, 200, n.call(snoop.Token, "GET /me", nil)).PasswordResets)

		n.pass(24 * time.Hour)
		require.NoError(t, n.SetPassword(t.Context(), "ben", password))
		byOperator := fields{"by": "", "byName": "", "at": "2026-01-02T00:00:00.000Z"}
		assert.Equal(t, []fields{byOperator, byAna}, read[told](t, 201, n.trySignIn("ben", password)).PasswordResets)

		n.pass(365 * 24 * time.Hour)
		assert.Equal(t, []fields{byOperator}, read[told](t, 201, n.trySignIn("ben", password)).PasswordResets, "one that nobody has seen waits")
	})
}
