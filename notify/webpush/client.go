package webpush

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"
)

const (
	// Timeout bounds one attempt, from the dial to the end of the answer.
	Timeout = 10 * time.Second
	// Concurrency is the most attempts that a caller should have open to an
	// origin that answers. That many connections are kept alive.
	Concurrency = 32

	maxAnswer = 16 << 10
)

// Outcome is what an attempt means for its push.
type Outcome string

// The outcomes. Only Busy and Unreachable are worth another attempt.
const (
	Accepted    Outcome = "accepted"
	Busy        Outcome = "busy"
	Unreachable Outcome = "unreachable"
	Gone        Outcome = "target-gone"
	Rejected    Outcome = "rejected"
	NotAllowed  Outcome = "not-allowed"
)

// Result is all that is kept of an attempt.
type Result struct {
	Outcome Outcome
	// Code is the HTTP status, or 0 if no answer came.
	Code       int
	RetryAfter time.Duration
	// Said is the service's own word on a refusal. Redact it before it is shown.
	Said string
	// Err says why no answer came. It may name the host, but never the path.
	Err error
}

// Client sends to public HTTPS endpoints and to the operator's exceptions. It
// follows no redirect and uses no proxy, since either would evade the guard.
type Client struct {
	allowed          map[string]bool
	guarded, trusted *http.Transport
}

// NewClient lets the origins in allow be private or plain HTTP.
func NewClient(allow []string, network Network) (*Client, error) {
	allowed, err := parseOrigins(allow)
	return &Client{allowed, newTransport(network.dialPublic), newTransport(network.Dial)}, err
}

func newTransport(dial func(context.Context, string, string) (net.Conn, error)) *http.Transport {
	return &http.Transport{
		DialContext:            dial,
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    Timeout,
		MaxIdleConns:           16 * Concurrency,
		MaxIdleConnsPerHost:    Concurrency,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: maxAnswer,
		DisableCompression:     true,
		// Without pings, a dead HTTP/2 connection would be reused for minutes.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second, PingTimeout: Timeout},
	}
}

// Do makes one attempt.
func (c *Client) Do(req *http.Request) Result {
	transport := c.guarded
	if c.allowed[Origin(req.URL)] {
		transport = c.trusted
	} else if req.URL.Scheme != "https" {
		return Result{Outcome: NotAllowed, Err: errNotPublic}
	}
	ctx, cancel := context.WithTimeout(req.Context(), Timeout)
	defer cancel()
	answer, err := transport.RoundTrip(req.WithContext(ctx))
	if errors.Is(err, errNotPublic) {
		return Result{Outcome: NotAllowed, Err: errNotPublic}
	}
	if err != nil {
		return Result{Outcome: Unreachable, Err: withoutAnswer(err)}
	}
	defer answer.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(answer.Body, maxAnswer)) // The status counts, even if the rest is cut off.
	result := Result{Outcome: outcomeOf(answer.StatusCode), Code: answer.StatusCode}
	if result.Outcome != Accepted {
		result.Said = reasonIn(answer, body)
	}
	if result.Outcome == Busy {
		result.RetryAfter = retryAfter(answer.Header.Get("Retry-After"))
	}
	return result
}

// withoutAnswer drops the text of an error that could quote a malformed answer,
// which in turn could echo the request.
func withoutAnswer(err error) error {
	if _, ok := errors.AsType[net.Error](err); ok {
		return err
	}
	if cert, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return cert
	}
	return errors.New("the connection ended without an HTTP answer")
}

func outcomeOf(code int) Outcome {
	switch {
	case code >= 200 && code < 300:
		return Accepted
	case code == http.StatusNotFound, code == http.StatusGone:
		return Gone
	case code == http.StatusTooManyRequests, code == http.StatusRequestTimeout, code >= 500,
		code == http.StatusNotAcceptable: // Microsoft's service throttles with it.
		return Busy
	}
	return Rejected
}

// retryAfter reads seconds or a date. Anything else asks for no wait.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(0, time.Until(date))
	}
	return 0
}

// Close drops the connections that are kept alive.
func (c *Client) Close() {
	c.guarded.CloseIdleConnections()
	c.trusted.CloseIdleConnections()
}
