package auth_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
)

type device struct {
	DeviceID, Name string
	LastSeenAt     api.Time
	Current        bool
}

func (n *node) devices(s api.Session) []device {
	return read[struct{ Devices []device }](n.t, 200, n.call(s.Token, "GET /devices", nil)).Devices
}

func TestOneSeesAndRevokesOnlyOnesOwnDevices(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		desk, ben := n.add("ana", false), n.add("ben", true)
		phone := read[api.Session](t, 201, n.call("", "POST /sessions", fields{"username": "ana", "password": password, "deviceName": " 携帯 "}))
		phone = read[api.Session](t, 201, n.continueDevice("ana", phone.DeviceID))
		now := api.UnixMilli(n.clock.Load())
		assert.Equal(t, []device{{desk.DeviceID, "Unnamed device", now, true}, {phone.DeviceID, "携帯", now, false}}, n.devices(desk))

		n.expect(404, ben.Token, "PATCH /devices/"+phone.DeviceID, fields{"name": "Mine"})
		n.expect(204, desk.Token, "PATCH /devices/"+phone.DeviceID, fields{"name": "Kitchen"})
		again := fields{"username": "ana", "password": password, "deviceId": phone.DeviceID, "deviceName": "Safari"}
		phone = read[api.Session](t, 201, n.call("", "POST /sessions", again))
		assert.Equal(t, "Kitchen", n.devices(phone)[0].Name, "a chosen name outlives a sign-in")

		n.expect(404, ben.Token, "DELETE /devices/"+phone.DeviceID, nil)
		n.expect(404, desk.Token, "DELETE /devices/%00", nil)
		require.True(t, n.works(phone))
		n.expect(204, desk.Token, "DELETE /devices/"+phone.DeviceID, nil)
		assert.Len(t, n.devices(desk), 1)
	})
}

func TestAProfileChangesWholeOrNotAtAll(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		ana := n.add("ana", false)
		n.expect(400, ana.Token, "PATCH /me", fields{"displayName": "\x1b[2J", "receipts": false})
		me := read[fields](t, 200, n.call(ana.Token, "PATCH /me", fields{"displayName": "Аня", "admin": true, "actorId": "ben"}))
		assert.Subset(t, me, fields{"actorId": "ana", "displayName": "Аня", "admin": false, "receipts": true})
		me = read[fields](t, 200, n.call(ana.Token, "PATCH /me", fields{"receipts": false}))
		assert.Subset(t, me, fields{"displayName": "Аня", "receipts": false})
		assert.JSONEq(t, `{"people":[{"actorId":"ana","displayName":"Аня","bot":false,"disabled":false}]}`,
			string(n.call(ana.Token, "GET /people", nil).Body))
	})
}

func TestChangingAPasswordNeedsTheCurrentOne(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		ana := n.add("ana", false)
		n.refused("password_short", n.call(ana.Token, "PUT /me/password", fields{"current": password, "password": "short"}))
		n.expect(204, ana.Token, "PUT /me/password", fields{"current": password, "password": "a new password"})
		assert.True(t, n.works(ana))
		n.refused("proof_needed", n.call(ana.Token, "PUT /me/password", fields{"password": "a thief's password"}))
		assert.Equal(t, 201, n.trySignIn("ana", "a new password").Status)

		guess := fields{"current": password, "password": "a thief's password"}
		for range 10 {
			n.expect(403, ana.Token, "PUT /me/password", guess)
		}
		n.expect(429, ana.Token, "PUT /me/password", guess)
	})
}
