package credential

import (
	"encoding/json"
	"maps"
	"net"
	"net/http"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/auth"
)

// Provider is mockoidc on loopback.
type Provider struct {
	Config auth.ProviderConfig

	t    testing.TB
	mock *mockoidc.MockOIDC
}

// StartProvider serves until the test ends.
func StartProvider(t testing.TB) *Provider {
	mock, err := mockoidc.NewServer(nil)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, mock.Start(listener, nil))
	t.Cleanup(func() { _ = mock.Server.Close() })
	return &Provider{auth.ProviderConfig{Issuer: mock.Issuer(), ClientID: mock.ClientID, ClientSecret: mock.ClientSecret}, t, mock}
}

// Claims go into the ID token, over the provider's own.
type Claims map[string]any

// Visit signs in at address, and returns the state and the code that the browser comes back with.
func (p *Provider) Visit(address string, claims Claims) map[string]any {
	p.mock.QueueUser(person{claims})
	request, err := http.NewRequestWithContext(p.t.Context(), http.MethodGet, address, nil)
	require.NoError(p.t, err)
	answer, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	require.NoError(p.t, err)
	defer answer.Body.Close()
	back, err := answer.Location()
	require.NoError(p.t, err)
	return map[string]any{"state": back.Query().Get("state"), "code": back.Query().Get("code")}
}

type person struct{ claims Claims }

func (p person) ID() string { return p.claims["sub"].(string) }

func (p person) Userinfo([]string) ([]byte, error) { return json.Marshal(p.claims) }

func (p person) Claims(_ []string, own *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	all := jwt.MapClaims{"iss": own.Issuer, "aud": own.Audience, "exp": own.ExpiresAt, "iat": own.IssuedAt, "nonce": own.Nonce}
	maps.Copy(all, p.claims)
	return all, nil
}
