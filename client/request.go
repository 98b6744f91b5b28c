package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/hagaki/hagaki/api"
)

// askFirstAbove is the size of body from which the server may refuse before
// it is sent. A refusal in mid-upload can be lost in a broken connection.
const askFirstAbove = 1 << 20

// request is one call under /api/v1. Its body is json or raw, or neither.
type request struct {
	method, path string
	json         any
	raw          io.ReadSeeker
	// unrepeatable is set where a second success would make a second thing.
	unrepeatable bool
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

// do makes a request, with retries, and returns the body of a success.
func (c *Client) do(ctx context.Context, r request) ([]byte, error) {
	if r.json != nil {
		encoded, err := json.Marshal(r.json)
		if err != nil {
			return nil, err
		}
		r.raw = bytes.NewReader(encoded)
	}
	for pace := (backoff{client: c}); ; {
		body, err := c.attempt(ctx, r)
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

func (c *Client) attempt(ctx context.Context, r request) (answer []byte, err error) {
	ctx, progress, stop := watch(ctx, c.requestStall)
	defer stop()
	req, err := http.NewRequestWithContext(ctx, r.method, c.base+"/api/v1"+r.path, nil)
	if err != nil {
		return nil, err
	}
	req.Header = c.header()
	if r.json != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if r.raw != nil {
		if req.ContentLength, err = rewind(r.raw); err != nil {
			return nil, fmt.Errorf("read the image: %w", err)
		}
		body := &loan{from: progress.reader(r.raw)}
		defer func() { err = cmp.Or(body.recall(), err) }()
		req.Body = io.NopCloser(body)
		if req.ContentLength > askFirstAbove {
			req.Header.Set("Expect", "100-continue")
		}
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, unreachable(err)
	}
	defer resp.Body.Close()
	if answer, err = io.ReadAll(progress.reader(resp.Body)); err != nil {
		return nil, unreachable(err)
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		return nil, c.refusal(resp, answer)
	}
	return answer, nil
}

func rewind(body io.Seeker) (size int64, err error) {
	if size, err = body.Seek(0, io.SeekEnd); err != nil {
		return 0, err
	}
	_, err = body.Seek(0, io.SeekStart)
	return size, err
}

// loan lends a reader to one attempt. A transport may go on reading after it
// has answered, which would disturb the next attempt, or the reader's owner.
type loan struct {
	mu   sync.Mutex
	from io.Reader
	err  error
}

func (l *loan) Read(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.from == nil {
		return 0, io.EOF
	}
	n, err := l.from.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		l.err = fmt.Errorf("read the image: %w", err)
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
