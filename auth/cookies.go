package auth

import (
	"net/http"
	"strings"
	"time"

	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/secret"
)

const (
	sessionCookie = "hagaki_session"
	// browserCookie is a random secret by which a browser is known again. It
	// outlives signing out, and names nobody.
	browserCookie = "hagaki_browser"

	// cookieLife is the most that browsers allow.
	cookieLife = 400 * 24 * time.Hour
)

func cookie(r *http.Request, name string) string {
	if c, err := r.Cookie(name); err == nil && httpx.Storable(c.Value) {
		return c.Value
	}
	return ""
}

// setCookie removes the cookie if value is empty.
func (s *Service) setCookie(w http.ResponseWriter, r *http.Request, name, value string) {
	// A server with a public HTTPS address may also be opened over plain HTTP
	// on a LAN, where a browser would drop a Secure cookie.
	behindHTTPS := s.env.PublicURL.Scheme == "https" && !strings.HasPrefix(r.Header.Get("Origin"), "http://")
	c := &http.Cookie{ //nolint:gosec // Secure follows the scheme.
		Name:     name,
		Value:    value,
		Path:     s.env.PublicURL.EscapedPath(),
		MaxAge:   int(cookieLife.Seconds()),
		Secure:   r.TLS != nil || behindHTTPS,
		HttpOnly: true,
		SameSite: http.SameSiteStrictMode,
	}
	if value == "" {
		c.MaxAge = -1
	}
	http.SetCookie(w, c)
}

// DropOwnCookie removes the cookie of a session that has ended. It leaves alone
// a cookie of a session other than the caller's.
func (s *Service) DropOwnCookie(w http.ResponseWriter, r *http.Request) {
	if cookie(r, sessionCookie) == presentedToken(r) {
		s.setCookie(w, r, sessionCookie, "")
	}
}

// browserMark is the digest of the request's browserCookie. Without one, it matches no device.
func browserMark(r *http.Request) string { return secret.Digest(cookie(r, browserCookie)) }
