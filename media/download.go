package media

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/media/shelf"
)

// stored is an object that the caller may read.
type stored struct {
	key, mediaType, sha256 string
	bytes                  int64
}

// download authorizes every request before it looks at a condition or a range.
// It asks the shelf only when the answer has a body.
func (s *Service) download(w http.ResponseWriter, r *http.Request) error {
	w = uncached{w}
	ref := httpx.Param(r, "ref")
	object, err := s.find(r.Context(), auth.From(r.Context()).ActorID, ref, r.URL.Query().Get("size"))
	if err == nil {
		err = s.serve(w, r, ref, object)
	}
	if err != nil {
		httpx.Fail(w, r, err)
	}
	return nil
}

func (s *Service) find(ctx context.Context, actorID, ref, size string) (stored, error) {
	switch size {
	case "", "display", "thumb", "tiny":
	default:
		return stored{}, api.Errorf(api.CodeInvalid, `The parameter "size" must be display, thumb or tiny, or be left out for the original.`)
	}
	var o stored
	var roomID string
	err := s.db.QueryRow(ctx, `SELECT COALESCE(i.room_id, ''), o.shelf_key, o.media_type, o.sha256, o.bytes
		FROM media_images i JOIN media_objects o ON o.ref = i.ref
		WHERE i.ref = $1 AND o.size IN ($2, 'original')
			AND (i.state = 'claimed' OR i.state = 'ready' AND i.actor_id = $3 AND i.due_at > $4)
		ORDER BY o.size = 'original' LIMIT 1`, ref, size, actorID, after(0),
	).Scan(&roomID, &o.key, &o.mediaType, &o.sha256, &o.bytes)
	allowed := err == nil
	if allowed && roomID != "" {
		allowed, err = s.mayRead(ctx, actorID, roomID)
	}
	if err != nil && !errors.Is(err, db.ErrNoRows) {
		return stored{}, err
	}
	if !allowed {
		return stored{}, api.Errorf(api.CodeNotFound, "There is no such image.")
	}
	return o, nil
}

func (s *Service) serve(w http.ResponseWriter, r *http.Request, ref string, o stored) error {
	// Each of several ranges would cost a call to the shelf. A server may ignore them.
	if strings.Contains(r.Header.Get("Range"), ",") {
		r.Header.Del("Range")
	}
	extension := strings.Replace(strings.TrimPrefix(o.mediaType, "image/"), "jpeg", "jpg", 1)
	answer := &heldAnswer{to: w, patience: s.patience, header: http.Header{
		"Content-Type":        {o.mediaType},
		"Content-Disposition": {fmt.Sprintf(`inline; filename="hagaki-%.8s.%s"`, ref, extension)},
		"Etag":                {`"` + o.sha256 + `"`},
	}}
	content := &lazyObject{ctx: r.Context(), shelf: s.shelf, stored: o}
	defer content.close()
	http.ServeContent(answer, r, "", time.Time{}, content)
	switch {
	case answer.status >= http.StatusBadRequest:
		w.Header()["Content-Range"] = answer.header["Content-Range"]
		refusal := api.Errorf(api.CodeInvalid, "The request's Range or condition does not fit this image of %d bytes.", o.bytes)
		return httpx.JSON(w, answer.status, map[string]any{"error": refusal})
	case content.err == nil:
		answer.begin()
	case !answer.begun:
		return shelfFailed(fmt.Errorf("%s: %w", o.key, content.err))
	case r.Context().Err() == nil:
		// The body is shorter than its Content-Length, which tells the client.
		s.log.Warn("the shelf failed during a download", "key", o.key, "error", content.err)
	}
	return nil
}

// uncached puts on every answer, refusals too, the headers that make a browser
// ask again each time and never run what it gets.
type uncached struct{ http.ResponseWriter }

func (u uncached) WriteHeader(status int) {
	h := u.Header()
	h.Set("Cache-Control", "private, no-cache")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; sandbox")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	u.ResponseWriter.WriteHeader(status)
}

func (u uncached) Unwrap() http.ResponseWriter { return u.ResponseWriter }

// heldAnswer keeps back the status and headers until there is a byte to send.
// http.ServeContent writes them before it reads, too early to report a shelf that is down.
type heldAnswer struct {
	to       http.ResponseWriter
	patience time.Duration
	header   http.Header
	status   int
	begun    bool
}

func (a *heldAnswer) Header() http.Header { return a.header }

func (a *heldAnswer) WriteHeader(status int) { a.status = status }

func (a *heldAnswer) begin() {
	if !a.begun {
		a.begun = true
		maps.Copy(a.to.Header(), a.header)
		a.to.WriteHeader(cmp.Or(a.status, http.StatusOK))
	}
}

// Write gives up on a client that has stopped reading, which would otherwise
// hold a file or a connection to the shelf.
func (a *heldAnswer) Write(p []byte) (int, error) {
	if a.status >= http.StatusBadRequest {
		return len(p), nil // ServeContent's plain text gives way to the protocol's JSON.
	}
	a.begin()
	control := http.NewResponseController(a.to)
	_ = control.SetWriteDeadline(time.Now().Add(a.patience)) // A recorder has no deadlines.
	n, err := a.to.Write(p)
	if err == nil {
		_ = control.SetWriteDeadline(time.Time{})
	}
	return n, err
}

// lazyObject opens its object at the first Read, wherever Seek has got to by then.
type lazyObject struct {
	stored
	ctx    context.Context
	shelf  shelf.Shelf
	offset int64
	body   io.ReadCloser
	err    error
}

func (o *lazyObject) Seek(offset int64, whence int) (int64, error) {
	o.close()
	switch whence {
	case io.SeekCurrent:
		offset += o.offset
	case io.SeekEnd:
		offset += o.bytes
	}
	o.offset = offset
	return offset, nil
}

func (o *lazyObject) Read(p []byte) (n int, err error) {
	if o.body == nil {
		if o.body, o.err = o.shelf.Get(o.ctx, o.key, o.offset); o.err != nil {
			return 0, o.err
		}
	}
	n, err = o.body.Read(p)
	o.offset += int64(n)
	if err != nil && o.offset < o.bytes {
		o.err = err
	}
	return n, err
}

func (o *lazyObject) close() {
	if o.body != nil {
		_ = o.body.Close() // It was only read.
		o.body = nil
	}
}
