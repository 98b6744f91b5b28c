package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/hagaki/hagaki/api"
)

func mediaPath(ref, size string) string {
	path := "/media/" + url.PathEscape(ref)
	if size != "" {
		path += "?size=" + url.QueryEscape(size)
	}
	return path
}

// Info returns an attachment's kind and size, and a file's name.
func (c *Client) Info(ctx context.Context, ref string) (api.MediaInfo, error) {
	return get[api.MediaInfo](ctx, c, mediaPath(ref, "")+"/info")
}

// Download returns an attachment whole. Size is "display", "thumb" or "tiny",
// or "" for the original without its metadata. For clips and files, use Open.
func (c *Client) Download(ctx context.Context, ref, size string) ([]byte, error) {
	return c.do(ctx, request{method: http.MethodGet, path: mediaPath(ref, size)})
}

// Open is Download as a stream, which resumes by itself when it breaks off.
func (c *Client) Open(ctx context.Context, ref, size string) (io.ReadCloser, error) {
	d := &download{ctx: ctx, client: c, path: mediaPath(ref, size), pace: backoff{client: c}}
	if err := d.connect(); err != nil {
		return nil, err
	}
	return d, nil
}

type download struct {
	ctx        context.Context
	client     *Client
	path, etag string
	offset     int64
	pace       backoff
	// body is nil between connections.
	body io.Reader
	stop func()
}

var errChanged = errors.New("the attachment changed during its download, or a proxy ignores ranges")

func (d *download) connect() error {
	for {
		r := request{method: http.MethodGet, path: d.path, header: http.Header{"Accept-Encoding": {"identity"}}}
		if d.offset > 0 {
			r.header.Set("Range", fmt.Sprintf("bytes=%d-", d.offset))
			r.header.Set("If-Range", d.etag)
		}
		ctx, progress, stop := watch(d.ctx, d.client.requestStall)
		resp, err := d.client.begin(ctx, r, progress) //nolint:bodyclose // Close does.
		if err == nil {
			d.body, d.etag = progress.reader(resp.Body), resp.Header.Get("Etag")
			d.stop = func() {
				_ = resp.Body.Close() // It was only read.
				stop()
			}
			if d.offset > 0 && resp.StatusCode != http.StatusPartialContent {
				return errors.Join(errChanged, d.Close())
			}
			return nil
		}
		stop()
		if err := d.pace.wait(d.ctx, err); err != nil {
			return err
		}
	}
}

func (d *download) Read(p []byte) (int, error) {
	for d.body != nil {
		n, err := d.body.Read(p)
		if d.offset += int64(n); n > 0 {
			d.pace = backoff{client: d.client}
		}
		if errors.Is(err, io.EOF) {
			return n, io.EOF
		}
		if n > 0 || err == nil {
			return n, nil // A failure comes again with the next read.
		}
		if err := errors.Join(d.Close(), d.pace.wait(d.ctx, unreachable(err))); err != nil {
			return 0, err
		}
		if err := d.connect(); err != nil {
			return 0, err
		}
	}
	return 0, io.ErrClosedPipe
}

func (d *download) Close() error {
	if d.body != nil {
		d.stop()
		d.body = nil
	}
	return nil
}

// Stream makes a GET below /api/v1 whose answer does not end, such as that of
// "/events". It is not retried, and lasts until it is closed or ctx ends.
func (c *Client) Stream(ctx context.Context, path string) (io.ReadCloser, error) {
	_, unwatched, stop := watch(ctx, c.requestStall)
	defer stop()
	resp, err := c.begin(ctx, request{method: http.MethodGet, path: path}, unwatched)
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}
