package auth_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/credential"
	"github.com/hagaki/hagaki/internal/test/rig"
)

type claims = credential.Claims

// federated is a node with a provider.
type federated struct {
	*node
	provider *credential.Provider
}

func (n *node) federate(signUp bool) federated {
	remote := credential.StartProvider(n.t)
	remote.Config.SignUp = signUp
	provider, err := auth.NewProvider(n.Service, remote.Config)
	require.NoError(n.t, err)
	provider.PublicRoutes(n.router)
	return federated{n, remote}
}

// leave goes to the provider, and returns what the browser has on coming back.
func (f federated) leave(token, purpose string, who claims) (back fields, cookies func(*http.Request)) {
	started := f.call(token, "POST /oidc/start", fields{"purpose": purpose})
	return f.provider.Visit(read[struct{ URL string }](f.t, 200, started).URL, who), cookiesOf(started)
}

func (f federated) visit(token, purpose string, who claims) rig.Response {
	back, cookies := f.leave(token, purpose, who)
	return f.call(token, "POST /oidc/finish", back, cookies)
}

func TestAnAccountIsTiedToASubjectAndNeverToAName(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		f := n.federate(true)
		ana := n.add("ana", true)
		namesake := read[api.Session](t, 201, f.visit("", "sign-in", claims{"sub": "1", "preferred_username": "Ana", "name": "アナ"}))
		assert.Subset(t, read[fields](t, 200, n.call(namesake.Token, "GET /me", nil)), fields{"actorId": "ana2", "displayName": "アナ", "admin": false})
		assert.Equal(t, "ana2", read[api.Session](t, 201, f.visit("", "sign-in", claims{"sub": "1", "preferred_username": "renamed"})).ActorID)

		require.NoError(t, n.SetPassword(t.Context(), "ana2", password))
		assert.Equal(t, "ana2", read[api.Session](t, 201, f.visit("", "sign-in", claims{"sub": "1"})).ActorID, "a reset leaves the identity that made it")
		n.expect(200, ana.Token, "PATCH /admin/people/ana2", fields{"disabled": true})
		n.refused("account_disabled", f.visit("", "sign-in", claims{"sub": "1"}))

		_, err := n.db.Exec(t.Context(), `UPDATE identities SET issuer = 'https://earlier.example.org'`)
		require.NoError(t, err)
		assert.Equal(t, "user", read[api.Session](t, 201, f.visit("", "sign-in", claims{"sub": "1"})).ActorID, "another issuer's subject is another person")
	})
}

func TestWithoutSignUpOnlyALinkedAccountSignsIn(t *testing.T) {
	onEach(t, func(t *testing.T, n *node) {
		f := n.federate(false)
		ana, ben := n.add("ana", false), n.add("ben", false)
		her := claims{"sub": "1", "preferred_username": "ana"}
		n.refused("oidc_unknown", f.visit("", "sign-in", her))
		n.refused("proof_needed", n.call(ana.Token, "POST /oidc/start", fields{"purpose": "link"}))
		n.prove(ana)
		n.prove(ben)
		require.Equal(t, 204, f.visit(ana.Token, "link", her).Status)
		n.refused("oidc_taken", f.visit(ben.Token, "link", her))
		ana = read[api.Session](t, 201, f.visit("", "sign-in", her))
		assert.Equal(t, "ana", ana.ActorID)

		now := time.UnixMilli(n.clock.Load())
		n.refused("oidc_failed", f.visit(ana.Token, "prove", her))
		n.refused("oidc_failed", f.visit(ana.Token, "prove", claims{"sub": "1", "auth_time": now.Add(-time.Hour).Unix()}))
		n.refused("oidc_unknown", f.visit(ana.Token, "prove", claims{"sub": "2", "auth_time": now.Unix()}))
		n.refused("proof_needed", n.call(ana.Token, "POST /me/proof", nil))
		require.Equal(t, 204, f.visit(ana.Token, "prove", claims{"sub": "1", "auth_time": now.Unix()}).Status)
		n.expect(204, ana.Token, "POST /me/proof", nil)

		require.NoError(t, n.SetPassword(t.Context(), "ana", password))
		n.refused("oidc_unknown", f.visit("", "sign-in", her))
	})
}

func TestAVisitIsFinishedOnceByTheBrowserThatBeganIt(t *testing.T) {
	f := onSQLite(t, httpx.Env{}).federate(true)
	address, err := url.Parse(read[struct{ URL string }](t, 200, f.call("", "POST /oidc/start", nil)).URL)
	require.NoError(t, err)
	assert.Subset(t, address.Query(), url.Values{"code_challenge_method": {"S256"}, "redirect_uri": {"http://localhost/"}})

	theirs, _ := f.leave("", "sign-in", claims{"sub": "them"})
	mine, cookies := f.leave("", "sign-in", claims{"sub": "me"})
	f.refused("oidc_failed", f.call("", "POST /oidc/finish", theirs))
	f.refused("oidc_failed", f.call("", "POST /oidc/finish", theirs, cookies))
	assert.Equal(t, 201, f.call("", "POST /oidc/finish", mine, cookies).Status)
	f.refused("oidc_failed", f.call("", "POST /oidc/finish", mine, cookies))

	mine, cookies = f.leave("", "sign-in", claims{"sub": "me"})
	f.refused("oidc_failed", f.call("", "POST /oidc/finish", fields{"state": mine["state"], "code": theirs["code"]}, cookies))
	for claim, wrong := range (claims{"nonce": "another", "aud": "another", "iss": "https://example.net", "exp": 1, "sub": ""}) {
		assert.Equal(t, 403, f.visit("", "sign-in", claims{"sub": "me", claim: wrong}).Status, claim)
	}
}

func TestProviderFlagsAreChecked(t *testing.T) {
	for want, cfg := range map[string]auth.ProviderConfig{
		"needs both":        {SignUp: true},
		"only for loopback": {Issuer: "http://auth.example.org", ClientID: "hagaki"},
		"must look like":    {Issuer: "auth.example.org", ClientID: "hagaki"},
	} {
		_, err := auth.NewProvider(nil, cfg)
		assert.ErrorContains(t, err, want)
	}
}
