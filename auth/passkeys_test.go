package auth_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/credential"
	"github.com/hagaki/hagaki/internal/test/rig"
)

const origin = "http://localhost"

func (n *node) passkeyOptions(s api.Session) credential.Options {
	n.prove(s)
	return read[credential.Options](n.t, 200, n.call(s.Token, "POST /me/passkeys/options", nil))
}

func (n *node) addPasskey(s api.Session) *credential.Passkey {
	key, made := credential.Create(n.t, origin, n.passkeyOptions(s))
	n.expect(204, s.Token, "POST /me/passkeys", fields{"passkey": made, "name": "Phone"})
	return key
}

// sign answers a new challenge.
func (n *node) sign(key *credential.Passkey) fields {
	return fields{"passkey": key.Get(read[credential.Options](n.t, 200, n.call("", "POST /passkeys/challenge", nil)))}
}

func TestAPasskeySignsInOnAnyNodeAndItsAnswerWorksOnce(t *testing.T) {
	onTwo(t, func(t *testing.T, nodes [2]*node) {
		key := nodes[0].addPasskey(nodes[0].add("ana", false))
		answer := nodes[0].sign(key)
		assert.Equal(t, map[int]int{201: 1, 403: 5}, atOnce(6, func(i int) rig.Response { return nodes[i%2].call("", "POST /sessions", answer) }))
		assert.Equal(t, "ana", read[api.Session](t, 201, nodes[1].call("", "POST /sessions", nodes[0].sign(key))).ActorID)
	})
}

func TestAPasskeyThatMisbehavesIsRefused(t *testing.T) {
	n := onSQLite(t, httpx.Env{})
	admin, ana := n.add("admin", true), n.add("ana", false)
	key := n.addPasskey(ana)
	for how, spoil := range map[string]func(*credential.Passkey){
		"on another site":      func(p *credential.Passkey) { p.Origin = "https://example.net" },
		"with nobody verified": func(p *credential.Passkey) { p.Flags = protocol.FlagUserPresent },
		"as a copy":            func(p *credential.Passkey) { p.Counter = 0 },
	} {
		spoiled := *key
		spoil(&spoiled)
		assert.Equal(t, 403, n.call("", "POST /sessions", n.sign(&spoiled)).Status, how)
	}
	n.refused("passkey_refused", n.call("", "POST /sessions", fields{"passkey": fields{"id": 7}}))
	n.refused("passkey_refused", n.call(admin.Token, "POST /me/proof", n.sign(key)))
	late := n.sign(key)
	n.pass(10 * time.Minute)
	n.refused("passkey_refused", n.call("", "POST /sessions", late))

	n.prove(admin)
	_, forAna := credential.Create(t, origin, n.passkeyOptions(ana))
	n.refused("passkey_refused", n.call(admin.Token, "POST /me/passkeys", fields{"passkey": forAna}))

	n.expect(201, "", "POST /sessions", n.sign(key))
	n.expect(200, admin.Token, "PATCH /admin/people/ana", fields{"disabled": true})
	n.refused("account_disabled", n.call("", "POST /sessions", n.sign(key)))
}

func TestCredentialsChangeOnlyWithAFreshProofAndOneAlwaysStays(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		ana := n.add("ana", false)
		n.refused("proof_needed", n.call(ana.Token, "POST /me/passkeys/options", nil))
		n.prove(ana)
		n.refused("last_way_in", n.call(ana.Token, "DELETE /me/password", nil))
		key := n.addPasskey(ana)
		n.refused("proof_needed", n.call(n.signIn("ana").Token, "DELETE /me/password", nil))
		n.expect(204, ana.Token, "DELETE /me/password", nil)
		n.refused("wrong_credentials", n.trySignIn("ana", password))

		n.pass(5 * time.Minute)
		n.refused("proof_needed", n.call(ana.Token, "DELETE /me/passkeys/"+key.ID(), nil))
		n.expect(204, ana.Token, "POST /me/proof", n.sign(key))
		n.refused("last_way_in", n.call(ana.Token, "DELETE /me/passkeys/"+key.ID(), nil))
		n.expect(204, ana.Token, "PUT /me/password", fields{"password": password})
		n.prove(ana)
		n.expect(204, ana.Token, "DELETE /me/passkeys/"+key.ID(), nil)
		n.refused("passkey_refused", n.call("", "POST /sessions", n.sign(key)))
		assert.JSONEq(t, `{"password":true,"passkeys":[],"provider":false,"proved":true}`, string(n.call(ana.Token, "GET /me/credentials", nil).Body))
	})
}

func TestPasskeysAreOfferedOnlyWhereBrowsersAllowThem(t *testing.T) {
	for public, want := range map[string]bool{
		"https://example.org/chat/": true, "http://localhost:4310/": true, "http://nas.lan/": false, "http://127.0.0.1/": false, "https://192.0.2.1/": false,
	} {
		parsed, err := url.Parse(public)
		require.NoError(t, err)
		assert.Equal(t, want, auth.New(new(db.DB), httpx.Env{PublicURL: parsed}, nil).OffersPasskeys(), public)
	}
}
