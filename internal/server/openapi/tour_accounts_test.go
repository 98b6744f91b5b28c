package openapi_test

import (
	"strings"

	"github.com/stretchr/testify/assert"

	"github.com/hagaki/hagaki/internal/test/rig"
)

func (x tour) accounts() {
	var spare, used struct{ InvitationID, URL string }
	x.ana.Call("POST", "/admin/invitations", nil, &spare)
	x.ana.Call("POST", "/admin/invitations", object{"admin": false, "expiresInSeconds": 60}, &used)
	x.get(x.ana, "/admin/invitations")
	x.ana.Call("DELETE", "/admin/invitations/"+spare.InvitationID, nil, nil)

	_, token, _ := strings.Cut(used.URL, "#invite=")
	cho := x.ana.On(x.ana.URL)
	cho.Call("POST", "/invitations/check", object{"invitation": token}, nil)
	cho.Call("POST", "/accounts", object{"invitation": token, "username": "cho", "password": "the first one", "displayName": "Cho"}, &cho.Session)
	cho.Call("PUT", "/me/password", object{"current": "the first one", "password": rig.Password}, nil)
	cho.Call("PATCH", "/me", object{"displayName": "チョ", "receipts": false}, nil)
	phone := cho.SignIn("cho")
	x.get(cho, "/me", "/devices", "/people")
	cho.Call("DELETE", "/devices/"+phone.DeviceID, nil, nil)
	cho.Call("DELETE", "/sessions/current", nil, nil)
	assert.Equal(x.t, 401, cho.Do("GET", "/me", nil).Status)

	x.ana.Call("PUT", "/admin/people/cho/password", object{"password": "a third one"}, nil)
	x.ana.Call("PATCH", "/admin/people/cho", object{"disabled": true, "admin": false}, nil)
	x.ana.Call("POST", "/admin/bots", object{"username": "camera", "displayName": "Camera"}, nil)
	x.ana.Call("POST", "/admin/bots/camera/token", nil, nil)
	x.ana.Call("DELETE", "/admin/bots/camera/token", nil, nil)
	x.get(x.ana, "/admin/people")
}
