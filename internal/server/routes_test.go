package server

import (
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/authtest"
)

func TestCrossSiteRequestsAndSocketsAreRefused(t *testing.T) {
	s := start(t, db.Config{Dir: t.TempDir()}, "https://Chat.Example.org:443")
	ana := s.signIn(t, "ana", authtest.Person)
	for _, c := range []struct {
		header, value string
		allowed       bool
	}{
		{"Origin", ana.URL, true},
		{"Origin", "https://chat.example.org", true},
		{"Sec-Fetch-Site", "same-origin", true},
		{"Sec-Fetch-Site", "none", true},
		{"Origin", "https://other.example.org", false},
		{"Origin", "http://chat.example.org", false},
		{"Origin", "null", false},
		{"Sec-Fetch-Site", "same-site", false},
		{"Sec-Fetch-Site", "cross-site", false},
	} {
		page := ana.On(ana.URL)
		page.Header.Set(c.header, c.value)
		for _, call := range [][2]string{{"GET", "/rooms"}, {"POST", "/rooms"}, {"POST", "/sessions"}} {
			assert.Equal(t, c.allowed, page.Do(call[0], call[1], nil).Status != http.StatusForbidden, "%v %v", call, c)
		}
		socket, err := page.Connect(t.Context())
		if assert.Equal(t, c.allowed, err == nil, "socket %v", c) && err == nil {
			socket.Close()
		}
		assert.Equal(t, http.StatusOK, page.Get("/").Status, "a link from elsewhere opens the app")
	}
}

func TestASubpathWorksWhetherOrNotTheProxyRemovesIt(t *testing.T) {
	s := start(t, db.Config{Dir: t.TempDir()}, "https://example.org/chat")
	ana := s.signIn(t, "ana", authtest.Person)
	for _, root := range []string{ana.URL, ana.URL + "/chat"} {
		c := ana.On(root)
		socket := c.Dial()
		socket.Join(c.CreateRoom("trip"))
		socket.Close()
		for _, path := range []string{"", "/", "/rooms/any", "/readyz"} {
			assert.Equal(t, http.StatusOK, c.Get(path).Status, root+path)
		}
		assert.Equal(t, api.CodeNotFound, c.Do(http.MethodGet, "/nothing", nil).Failure().Code)
	}
}

func TestPublicURL(t *testing.T) {
	for given, want := range map[string]string{
		"":                           "http://localhost:4310/",
		"http://Example.org:80":      "http://example.org/",
		"https://example.org:80/a//": "https://example.org:80/a/",
		"example.org":                "",
		"https://example.org/?a=b":   "",
		"https://me@example.org":     "",
	} {
		u, err := (&Config{PublicURL: given}).publicURL(&net.TCPAddr{IP: net.IPv6unspecified, Port: 4310})
		if want == "" {
			assert.ErrorContains(t, err, "--public-url")
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, want, u.String())
	}
}
