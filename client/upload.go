package client

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"time"

	"github.com/hagaki/hagaki/api"
)

const (
	// Content of more than one chunk goes up by tus, and resumes where it broke off.
	chunk = 8 << 20
	// firstChunk is enough for the server to tell the format, and to refuse by its limit.
	firstChunk = 4 << 10
	// cleaningRate is the fewest bytes a second that a server is taken to clean and store.
	cleaningRate = 2 << 20
)

// Resumable is content whose upload can go on in a later run of the program.
// Within one call, any large upload resumes by itself.
type Resumable interface {
	io.ReadSeeker
	// Upload returns what Remember was last given for these very bytes, or "".
	Upload() string
	// Remember keeps the ID of an upload that has begun, which is a secret. It is
	// given "" when there is no longer one.
	Remember(upload string)
}

// Upload stores a picture or a clip, read from its start, for one later Message.
func (c *Client) Upload(ctx context.Context, image io.ReadSeeker) (api.Upload, error) {
	return c.upload(ctx, &upload{content: image})
}

// UploadFile is Upload for a [File].
func (c *Client) UploadFile(ctx context.Context, name string, content io.ReadSeeker) (api.Upload, error) {
	return c.upload(ctx, &upload{name: name, content: content, asFile: true})
}

// Limits says what the account may upload.
func (c *Client) Limits(ctx context.Context) (api.MediaLimits, error) {
	return get[api.MediaLimits](ctx, c, "/media/limits")
}

// Discard gives back the quota of uploads that will not be sent. What it
// misses, the server sweeps later.
func (c *Client) Discard(ctx context.Context, refs ...string) {
	for _, ref := range refs {
		if _, _, err := c.attempt(ctx, request{method: http.MethodDelete, path: mediaPath(ref, "")}); codeOf(err) == api.CodeUnavailable {
			return
		}
	}
}

// upload is one attachment on its way. It reads the content, to tell of progress.
type upload struct {
	name     string
	content  io.ReadSeeker
	asFile   bool
	size, at int64
	progress func(at int64)

	// id names it on the server, which has offset bytes of it if located is set.
	id      string
	offset  int64
	located bool
}

func (u *upload) measure() (err error) {
	if u.size, err = u.content.Seek(0, io.SeekEnd); err != nil {
		return unreadable(err)
	}
	return nil
}

func (u *upload) Seek(offset int64, whence int) (at int64, err error) {
	u.at, err = u.content.Seek(offset, whence)
	return u.at, err
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.content.Read(p)
	if u.at += int64(n); u.progress != nil {
		u.progress(u.at)
	}
	return n, err
}

func (u *upload) remember(id string) {
	u.id, u.offset, u.located = id, 0, true
	if kept, ok := u.content.(Resumable); ok {
		kept.Remember(id)
	}
}

func (c *Client) upload(ctx context.Context, u *upload) (api.Upload, error) {
	if err := u.measure(); err != nil {
		return api.Upload{}, err
	}
	if u.size <= chunk {
		r := request{method: http.MethodPost, path: "/media", raw: u, length: u.size}
		if u.asFile {
			r.path += "?as=file&name=" + url.QueryEscape(u.name)
		}
		return call[api.Upload](ctx, c, r)
	}
	kept, lasting := u.content.(Resumable)
	if lasting {
		u.id = kept.Upload()
	}
	stored, err := c.resume(ctx, u)
	failure, refused := errors.AsType[*api.Error](err)
	if err != nil && lasting && (!refused || failure.Retryable || failure.Code == api.CodeUnauthenticated) {
		return stored, err
	}
	if err != nil && u.id != "" {
		// Until it expires, the whole of it would count against the quota.
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		_, _, _ = c.attempt(ending, u.request(http.MethodDelete, nil))
	}
	u.remember("")
	return stored, err
}

// resume takes an upload from wherever it is to its end. Only a time without
// progress counts against RetryFor.
func (c *Client) resume(ctx context.Context, u *upload) (api.Upload, error) {
	pace, furthest := backoff{client: c}, int64(0)
	for restarted := false; ; {
		stored, err := c.step(ctx, u)
		if u.offset > furthest {
			pace, furthest = backoff{client: c}, u.offset
		}
		switch code := codeOf(err); {
		case stored != nil:
			return *stored, nil
		case err == nil:
			continue
		case code == api.CodeNotFound && u.id != "" && !restarted:
			u.remember("")
			restarted, furthest = true, 0
			continue
		case code == api.CodeConflict: // An attempt that was given up has stored more.
			err = api.Errorf(api.CodeUnavailable, "%v", err)
		}
		u.located = false
		if err := pace.wait(ctx, err); err != nil {
			return api.Upload{}, err
		}
	}
}

func (u *upload) request(method string, header http.Header) request {
	r := request{method: method, path: path.Join("/uploads", url.PathEscape(u.id)), header: http.Header{"Tus-Resumable": {"1.0.0"}}}
	maps.Copy(r.header, header)
	return r
}

// step makes the next request of an upload, and returns the attachment after the last.
func (c *Client) step(ctx context.Context, u *upload) (*api.Upload, error) {
	var r request
	switch {
	case u.id == "":
		return nil, c.create(ctx, u)
	case !u.located:
		r = u.request(http.MethodHead, nil)
	case u.offset < u.size:
		r = u.request(http.MethodPatch, http.Header{
			"Content-Type": {"application/offset+octet-stream"}, "Upload-Offset": {strconv.FormatInt(u.offset, 10)},
		})
		if r.raw, r.offset, r.length = u, u.offset, min(chunk, u.size-u.offset); u.offset == 0 {
			r.length = firstChunk
		}
	default:
		return c.finish(ctx, u)
	}
	_, header, err := c.attempt(ctx, r)
	if err != nil {
		return nil, err
	}
	offset, err := strconv.ParseInt(header.Get("Upload-Offset"), 10, 64)
	if err != nil || offset < 0 || offset > u.size || u.located && offset <= u.offset {
		return nil, c.notHagaki("a wrong Upload-Offset")
	}
	u.offset, u.located = offset, true
	return nil, nil
}

func (c *Client) create(ctx context.Context, u *upload) error {
	header := http.Header{"Upload-Length": {strconv.FormatInt(u.size, 10)}}
	if encode := base64.StdEncoding.EncodeToString; u.asFile {
		header.Set("Upload-Metadata", "as "+encode([]byte("file"))+",filename "+encode([]byte(u.name)))
	}
	_, answer, err := c.attempt(ctx, u.request(http.MethodPost, header))
	if err != nil {
		return err
	}
	// Only the last part is taken, so that the token goes to no other address.
	if answer.Get("Location") == "" {
		return c.notHagaki("no Location")
	}
	u.remember(path.Base(answer.Get("Location")))
	return nil
}

func (c *Client) finish(ctx context.Context, u *upload) (stored *api.Upload, err error) {
	r := u.request(http.MethodPost, nil)
	r.path, r.thinking = r.path+"/finish", time.Duration(u.size/cleaningRate)*time.Second
	body, _, err := c.attempt(ctx, r)
	if err != nil {
		return nil, err
	}
	stored = new(api.Upload)
	if err := json.Unmarshal(body, stored); err != nil {
		return nil, c.notHagaki(err)
	}
	return stored, nil
}
