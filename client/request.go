package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hagaki/hagaki/api"
)

// askFirstAbove is the size of body from which the server may refuse before
// it is sent. A refusal in mid-upload can be lost in a broken connection.
const askFirstAbove = 1 << 20

const maxRefusal = 1 << 20

// request is one call under /api/v1. Its body is json or raw, or neither.
type request struct {
	method, path string
	header       http.Header
	json         any
	// raw is sent from offset, for length bytes.
	raw            io.ReadSeeker
	offset, length int64
	// unrepeatable is set where a second success would make a second thing.
	unrepeatable bool
	// thinking is how much longer than usual the server may take to answer.
	thinking time.Duration
}

// Call makes a request that the Client has no method for. Path is below
// /api/v1. In is sent as JSON and the answer is decoded into out, unless they
// are nil. A POST is retried only when it is known to have done nothing.
func (c *Client) Call(ctx context.Context, method, path string, in, out any) error {
	body, err := c.do(ctx, request{method: method, path: path, json: in, unrepeatable: method == http.MethodPost})
	if err != nil || out == nil {
		return err
	}
	if err := json.Unmarshal(body, out); err != nil {
		return c.notHagaki(err)
	}
	return nil
}

// call makes a request, and decodes the answer.
func call[T any](ctx context.Context, c *Client, r request) (answer T, err error) {
	body, err := c.do(ctx, r)
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return answer, c.notHagaki(err)
	}
	return answer, nil
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return call[T](ctx, c, request{method: http.MethodGet, path: path})
}

// do makes a request, with retries, and returns the body of a success.
func (c *Client) do(ctx context.Context, r request) ([]byte, error) {
	if r.json != nil {
		encoded, err := json.Marshal(r.json)
		if err != nil {
			return nil, err
		}
		r.raw, r.length = bytes.NewReader(encoded), int64(len(encoded))
	}
	for pace := (backoff{client: c}); ; {
		body, _, err := c.attempt(ctx, r)
		if err == nil || r.unrepeatable && mayHaveActed(err) {
			return body, err
		}
		if err := pace.wait(ctx, err); err != nil {
			return nil, err
		}
	}
}

func mayHaveActed(err error) bool {
	network, ok := errors.AsType[*net.OpError](err)
	return codeOf(err) == api.CodeUnavailable && (!ok || network.Op != "dial")
}

// attempt makes a request once, and returns the body and header of a success.
func (c *Client) attempt(ctx context.Context, r request) ([]byte, http.Header, error) {
	ctx, progress, stop := watch(ctx, c.requestStall+r.thinking)
	defer stop()
	resp, err := c.begin(ctx, r, progress)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(progress.reader(resp.Body))
	if err != nil {
		return nil, nil, unreachable(err)
	}
	return answer, resp.Header, nil
}

// begin makes a request once, and returns a success whose body is still to be read.
func (c *Client) begin(ctx context.Context, r request, progress watchdog) (resp *http.Response, err error) {
	req, err := http.NewRequestWithContext(ctx, r.method, c.base+"/api/v1"+r.path, nil)
	if err != nil {
		return nil, err
	}
	req.Header = c.header()
	maps.Copy(req.Header, r.header)
	if r.json != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	body := &loan{}
	if r.length > 0 {
		if _, err := r.raw.Seek(r.offset, io.SeekStart); err != nil {
			return nil, unreadable(err)
		}
		body.from, body.left = progress.reader(r.raw), r.length
		req.Body, req.ContentLength = io.NopCloser(body), r.length
		if r.length > askFirstAbove {
			req.Header.Set("Expect", "100-continue")
		}
	}
	resp, err = c.http.Do(req)
	failure := body.recall()
	if err != nil {
		return nil, cmp.Or(failure, unreachable(err))
	}
	if failure == nil && resp.StatusCode < http.StatusMultipleChoices {
		return resp, nil
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(progress.reader(resp.Body), maxRefusal))
	if err != nil {
		return nil, cmp.Or(failure, unreachable(err))
	}
	return nil, cmp.Or(failure, c.refusal(r.method, resp, answer))
}

func unreadable(cause error) error { return fmt.Errorf("read the attachment: %w", cause) }

// loan lends a reader to one attempt. A transport may go on reading after it
// has answered, which would disturb the next attempt, or the reader's owner.
type loan struct {
	mu   sync.Mutex
	from io.Reader
	left int64
	err  error
}

func (l *loan) Read(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.from == nil || l.left == 0 {
		return 0, io.EOF
	}
	n, err := l.from.Read(p[:min(int64(len(p)), l.left)])
	if l.left -= int64(n); l.left > 0 && errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF // The file has shrunk.
	}
	if err != nil && !errors.Is(err, io.EOF) {
		l.err = unreadable(err)
	}
	return n, err
}

// recall ends the loan. It returns the reader's own failure, which no retry cures.
func (l *loan) recall() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.from = nil
	return l.err
}
