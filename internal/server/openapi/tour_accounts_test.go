package openapi_test

import (
	"net/http/cookiejar"
	"strings"

	"github.com/stretchr/testify/assert"

	"github.com/hagaki/hagaki/internal/server"
	"github.com/hagaki/hagaki/internal/test/authtest"
	"github.com/hagaki/hagaki/internal/test/credential"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/servertest"
)

const origin = "http://localhost"

type link struct{ InvitationID, URL string }

func (l link) token() string { return l.URL[strings.Index(l.URL, "=")+1:] }

func (x tour) accounts() {
	var spare, used link
	x.ana.Call("POST", "/admin/invitations", nil, &spare)
	x.ana.Call("POST", "/admin/invitations", object{"admin": false, "expiresInSeconds": 60}, &used)
	x.get(x.ana, "/admin/invitations")
	x.ana.Call("DELETE", "/admin/invitations/"+spare.InvitationID, nil, nil)

	token := used.token()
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
	x.ana.Call("PATCH", "/admin/settings", object{"ownersInviteNewcomers": true}, nil)
	x.get(x.ana, "/admin/settings")
	x.credentials()
}

// credentials needs a server of its own, at an address that can have passkeys.
func (x tour) credentials() {
	provider := credential.StartProvider(x.t)
	node := servertest.Start(x.t, func(cfg *server.Config) { cfg.PublicURL, cfg.OIDC = origin, provider.Config })
	ana, ben := node.SignIn(x.t, "ana", authtest.Admin), node.SignIn(x.t, "ben", authtest.Person)
	ana.HTTP.Transport, ben.HTTP.Transport = x.spec, x.spec
	ana.HTTP.Jar, _ = cookiejar.New(nil)
	guest := ana.On(ana.URL)

	links := "/rooms/" + ana.CreateRoom("Garden") + "/invitations"
	var made link
	ana.Call("POST", links, object{"label": "Cousins", "uses": 3}, &made)
	ana.Call("POST", "/qr", object{"url": made.URL}, nil)
	x.get(ana, links, "/sign-in")
	ben.Call("POST", "/invitations/accept", object{"invitation": made.token()}, nil)
	guest.Call("POST", "/invitations/username", object{"invitation": made.token(), "displayName": "チョ"}, nil)
	var options credential.Options
	guest.Call("POST", "/invitations/passkey", object{"invitation": made.token(), "username": "cho"}, &options)
	key, first := credential.Create(x.t, origin, options)
	guest.Call("POST", "/accounts", object{"invitation": made.token(), "username": "cho", "passkey": first}, &guest.Session)
	ana.Call("DELETE", links+"/"+made.InvitationID, nil, nil)

	guest.Call("POST", "/passkeys/challenge", nil, &options)
	guest.Call("POST", "/me/proof", object{"passkey": key.Get(options)}, nil)
	guest.Call("POST", "/me/passkeys/options", nil, &options)
	_, second := credential.Create(x.t, origin, options)
	guest.Call("POST", "/me/passkeys", object{"passkey": second, "name": "Laptop"}, nil)
	guest.Call("DELETE", "/me/passkeys/"+key.ID(), nil, nil)
	guest.Call("DELETE", "/me/password", nil, nil)
	for _, purpose := range []string{"link", "sign-in"} {
		guest.Call("POST", "/oidc/start", object{"purpose": purpose}, &made)
		guest.Call("POST", "/oidc/finish", provider.Visit(made.URL, credential.Claims{"sub": "1"}), nil)
	}
	x.get(guest, "/me/credentials", "/me/export?tz=Asia/Tokyo&lang=ja")
	guest.Call("DELETE", "/me/provider", nil, nil)
	guest.Call("PATCH", "/devices/"+guest.DeviceID, object{"name": "Phone"}, nil)

	var claim struct{ Claim, Number string }
	guest.Call("POST", "/me/device-code", nil, &made)
	guest.Call("POST", "/device-codes/claim", object{"code": made.token(), "deviceName": "Tablet"}, &claim)
	guest.Call("POST", "/device-codes/collect", object{"claim": claim.Claim}, nil)
	x.get(guest, "/me/device-code")
	guest.Call("POST", "/me/device-code/confirm", object{"number": claim.Number}, nil)
	guest.Call("POST", "/device-codes/collect", object{"claim": claim.Claim}, nil)
	guest.Call("DELETE", "/me/device-code", nil, nil)

	ana.Call("POST", "/admin/people/ana/reset-link", nil, &made)
	ana.Call("POST", "/resets/check", object{"reset": made.token()}, nil)
	ana.Call("POST", "/resets", object{"reset": made.token(), "password": rig.Password}, &ana.Session)
	x.get(ana, "/me")
	ana.Call("DELETE", "/me/resets", nil, nil)
	guest.Call("DELETE", "/me", object{"messages": "keep"}, nil)
	ana.Call("DELETE", "/admin/people/ben", object{"messages": "delete", "password": rig.Password}, nil)
	x.get(ana, "/people")
}
