package client

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/hagaki/hagaki/api"
)

// One error for each code, for errors.Is. After ErrUnavailable the outcome is
// unknown: repeat the call with the same key.
var (
	ErrInvalid               = ofCode(api.CodeInvalid)
	ErrUnsupportedVersion    = ofCode(api.CodeUnsupportedVersion)
	ErrUnauthenticated       = ofCode(api.CodeUnauthenticated)
	ErrForbidden             = ofCode(api.CodeForbidden)
	ErrNotFound              = ofCode(api.CodeNotFound)
	ErrConflict              = ofCode(api.CodeConflict)
	ErrTooLarge              = ofCode(api.CodeTooLarge)
	ErrUnsupportedMedia      = ofCode(api.CodeUnsupportedMedia)
	ErrAttachmentUnavailable = ofCode(api.CodeAttachmentUnavailable)
	ErrQuotaExceeded         = ofCode(api.CodeQuotaExceeded)
	ErrRateLimited           = ofCode(api.CodeRateLimited)
	ErrUnavailable           = ofCode(api.CodeUnavailable)
)

// ErrReset says that the server cannot continue from where the reader was: its
// data was restored from a backup, or the reader is too far behind. Read a
// Page, and follow on from its end.
var ErrReset = errors.New("the room's events cannot be continued from the last one seen")

func ofCode(code api.Code) error { return api.Errorf(code, "%s", code) }

func codeOf(err error) api.Code {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Code
	}
	return ""
}

// unreachable makes a failure of the network retryable, unless waiting cannot cure it.
func unreachable(cause error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](cause); untrusted || errors.Is(cause, http.ErrSchemeMismatch) {
		return cause
	}
	return fmt.Errorf("%w: %w", api.Errorf(api.CodeUnavailable, "no answer from the server"), cause)
}

// refusal reads a failure, which may be a proxy's page and not Hagaki's JSON.
func (c *Client) refusal(method string, resp *http.Response, body []byte) error {
	var answer struct{ Error *api.Error }
	if err := json.Unmarshal(body, &answer); err != nil || answer.Error == nil || answer.Error.Code == "" {
		switch status := resp.StatusCode; {
		// An answer to HEAD has no body to say more in.
		case method == http.MethodHead && status == http.StatusNotFound:
			answer.Error = api.Errorf(api.CodeNotFound, "The upload has expired.")
		case method == http.MethodHead && status == http.StatusUnauthorized:
			answer.Error = api.Errorf(api.CodeUnauthenticated, "The session has ended. Sign in again.")
		case status == http.StatusRequestEntityTooLarge:
			answer.Error = api.Errorf(api.CodeTooLarge, "A proxy in front of the server refused the request as too large.")
		case status == http.StatusTooManyRequests:
			answer.Error = api.Errorf(api.CodeRateLimited, "A proxy in front of the server answered %s.", resp.Status)
		case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout:
			answer.Error = api.Errorf(api.CodeUnavailable, "The server, or a proxy in front of it, answered %s.", resp.Status)
		case resp.Header.Get("Location") != "":
			return fmt.Errorf("%s redirects to %s; use the server's final address", c.base, resp.Header.Get("Location"))
		default:
			return c.notHagaki(resp.Status)
		}
	}
	if seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 31); err == nil {
		answer.Error.RetryAfter = time.Duration(seconds) * time.Second
	}
	return answer.Error
}

func (c *Client) notHagaki(what any) error {
	return fmt.Errorf("%s did not answer as Hagaki does (%v); check the address and its subpath", c.base, what)
}
