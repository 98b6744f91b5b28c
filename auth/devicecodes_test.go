package auth_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// tokenOf returns the secret in the link that an answer holds.
func (n *node) tokenOf(answer rig.Response) string {
	_, token, _ := strings.Cut(read[struct{ URL string }](n.t, 201, answer).URL, "=")
	return token
}

func (n *node) showCode(s api.Session) fields {
	return fields{"code": n.tokenOf(n.call(s.Token, "POST /me/device-code", nil)), "deviceName": "Tablet"}
}

// claim's answer serves as the body of both confirm and collect.
func (n *node) claim(code fields) fields {
	return read[fields](n.t, 200, n.call("", "POST /device-codes/claim", code))
}

func (n *node) addByCode(s api.Session) api.Session {
	claim := n.claim(n.showCode(s))
	n.expect(204, s.Token, "POST /me/device-code/confirm", claim)
	return read[api.Session](n.t, 201, n.call("", "POST /device-codes/collect", claim))
}

func TestACodeAddsOneDeviceOnceConfirmed(t *testing.T) {
	onTwo(t, func(t *testing.T, nodes [2]*node) {
		n := nodes[0]
		ana := n.add("ana", false)
		code := n.showCode(ana)
		assert.Equal(t, map[int]int{200: 1, 404: 5}, atOnce(6, func(i int) rig.Response { return nodes[i%2].call("", "POST /device-codes/claim", code) }))

		code = n.showCode(ana)
		n.refused("code_spent", n.call(ana.Token, "POST /me/device-code/confirm", nil))
		claim := nodes[1].claim(code)
		assert.Equal(t, fields{"state": "claimed", "deviceName": "Tablet", "number": claim["number"]},
			read[fields](t, 200, n.call(ana.Token, "GET /me/device-code", nil)))
		n.expect(204, "", "POST /device-codes/collect", claim)
		n.refused("code_spent", n.call(ana.Token, "POST /me/device-code/confirm", fields{"number": "other"}))
		n.refused("code_spent", n.call(n.signIn("ana").Token, "POST /me/device-code/confirm", claim))
		n.expect(204, ana.Token, "POST /me/device-code/confirm", claim)

		n.refused("code_spent", n.call("", "POST /device-codes/collect", fields{"claim": code["code"]}))
		assert.Equal(t, map[int]int{201: 1, 404: 5}, atOnce(6, func(i int) rig.Response { return nodes[i%2].call("", "POST /device-codes/collect", claim) }))
		assert.Len(t, n.devices(ana), 3)
	})
}

func TestACodeEndsWithItsTimeOrItsSession(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		n.add("ana", false)
		for _, end := range []func(api.Session){
			func(api.Session) { n.pass(5 * time.Minute) },
			func(s api.Session) { n.expect(204, s.Token, "DELETE /me/device-code", nil) },
			func(s api.Session) { n.expect(204, s.Token, "DELETE /sessions/current", nil) },
			func(s api.Session) { n.showCode(s) },
		} {
			ana := n.signIn("ana")
			claim := n.claim(n.showCode(ana))
			n.expect(204, ana.Token, "POST /me/device-code/confirm", claim)
			end(ana)
			n.refused("code_spent", n.call("", "POST /device-codes/collect", claim))
		}
	})
}
