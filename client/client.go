// Package client talks to a Hagaki server. It makes message keys, retries,
// reconnects and resumes by itself, so a message is posted once and each event
// is seen once, in order.
//
// A refusal is an [*api.Error], which errors.Is matches with the Err value of
// its code. A server that cannot be reached counts as [ErrUnavailable].
package client

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hagaki/hagaki/api"
)

// Config says which server to use, and as whom. Only Server is required.
type Config struct {
	// Server is the address that people open, with any subpath.
	Server string
	// Token is a bot's or a session's. Without one, call SignIn.
	Token string
	// Transport carries the requests. The default is http.DefaultTransport.
	Transport http.RoundTripper
	// RetryFor is how long a call goes on retrying after its first failure.
	// The default is 30 seconds, and a negative value means one attempt.
	RetryFor time.Duration
	// OnRetry, if set, hears of each failure that will be retried after wait.
	OnRetry func(err error, wait time.Duration)
}

// Client is one device of one account. It is safe for concurrent use.
type Client struct {
	base     string // with no final slash
	token    atomic.Pointer[string]
	http     *http.Client
	retryFor time.Duration
	onRetry  func(error, time.Duration)

	// A request that moves no byte for requestStall is dead, and so is a socket
	// after socketStall. The first is long because an image may wait to be decoded.
	requestStall, socketStall time.Duration
}

// New checks the Config. It does not contact the server.
func New(cfg Config) (*Client, error) {
	u, err := url.Parse(strings.TrimSpace(cfg.Server))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || u.User != nil {
		return nil, api.Errorf(api.CodeInvalid, "The server's address must look like https://chat.example.org or http://127.0.0.1:4310.")
	}
	token := strings.TrimSpace(cfg.Token)
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, api.Errorf(api.CodeInvalid, "The token holds a space or another character that no token has.")
	}
	c := &Client{
		base: u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimRight(u.EscapedPath(), "/"),
		http: &http.Client{
			Transport: cfg.Transport,
			// Following one would turn a POST into a GET.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		retryFor:     cmp.Or(cfg.RetryFor, 30*time.Second),
		onRetry:      cfg.OnRetry,
		requestStall: 2 * time.Minute,
		socketStall:  45 * time.Second,
	}
	c.token.Store(&token)
	return c, nil
}

// Server returns the server's address in one spelling, with no final slash.
func (c *Client) Server() string { return c.base }

// Credentials is what a person signs in with.
type Credentials struct {
	Username   string `json:"username"`
	Password   string `json:"password"`
	DeviceName string `json:"deviceName,omitempty"`
	// DeviceID, from an earlier session, continues that device, so that the
	// keys it used still count as used.
	DeviceID string `json:"deviceId,omitempty"`
}

// SignIn starts a session, which the Client uses from then on. Keep its Token
// for a later Config.
func (c *Client) SignIn(ctx context.Context, who Credentials) (api.Session, error) {
	session, err := call[api.Session](ctx, c, request{method: http.MethodPost, path: "/sessions", json: who})
	if err == nil {
		c.token.Store(new(session.Token))
	}
	return session, err
}

// SignOut ends the session. For a bot, that revokes its token.
func (c *Client) SignOut(ctx context.Context) error {
	_, err := c.do(ctx, request{method: http.MethodDelete, path: "/sessions/current"})
	if codeOf(err) == api.CodeUnauthenticated {
		return nil // It is over, perhaps by an attempt whose answer was lost.
	}
	return err
}

// Token returns the token in use, which SignIn replaces.
func (c *Client) Token() string { return *c.token.Load() }

func (c *Client) header() http.Header {
	header := http.Header{}
	if token := c.Token(); token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return header
}

// roomPath returns the path of a room, followed by a formatted rest.
func roomPath(roomID, rest string, args ...any) string {
	return "/rooms/" + url.PathEscape(roomID) + fmt.Sprintf(rest, args...)
}
