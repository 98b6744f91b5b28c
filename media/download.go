package media

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/media/format"
	"github.com/hagaki/hagaki/media/shelf"
)

// content is what a download gives.
type content struct {
	object
	// data stands in for an object that is not on the shelf.
	data []byte
}

// contentOf returns a size of an attachment. If that is a picture's and still to
// be made or cleaned, it is done first.
func (s *Service) contentOf(ctx context.Context, a *attachment, size string) (content, error) {
	o, found := a.object(size)
	if !found {
		return content{}, api.Errorf(api.CodeNotFound, "This attachment has no picture to show for it.")
	}
	awaited := a.pending == format.Reclean || a.pending == format.MakeDisplay && size != format.Original
	if !awaited || o.size != format.Original {
		return content{object: o}, nil
	}
	made, err := s.doJobNow(a.Ref)
	switch refusal, refused := errors.AsType[*api.Error](err); {
	case made != nil: // Reading must work on a full disk too.
		digest := fmt.Sprintf("%x", sha256.Sum256(made.data))
		return content{object{size: made.size, mediaType: made.mediaType, sha256: digest, bytes: int64(len(made.data))}, made.data}, nil
	case refused && !refusal.Retryable: // The limits have shrunk since its upload.
		size = format.Thumb
	case err != nil:
		return content{}, err
	}
	if a, err = s.load(ctx, live, a.Ref); err != nil {
		return content{}, err
	}
	o, _ = a.object(size)
	return content{object: o}, nil
}

func (s *Service) open(ctx context.Context, c content, offset int64) (io.ReadCloser, error) {
	if c.data != nil {
		return io.NopCloser(bytes.NewReader(c.data[offset:])), nil
	}
	body, err := s.shelf.Get(ctx, c.key, offset)
	if err != nil {
		return nil, shelfFailed(fmt.Errorf("%s: %w", c.key, err))
	}
	return body, nil
}

// download authorizes every request before it looks at a condition or a range.
// It asks the shelf only when the answer has a body.
func (s *Service) download(w http.ResponseWriter, r *http.Request) error {
	if err := s.serve(w, r); err != nil {
		httpx.Fail(guarded{w}, r, err)
	}
	return nil
}

func (s *Service) serve(w http.ResponseWriter, r *http.Request) error {
	ctx, actorID, query := r.Context(), auth.From(r.Context()).ActorID, r.URL.Query()
	size := query.Get("size")
	still := size == format.Thumb || size == format.Tiny
	if size != "" && size != format.Display && !still {
		return api.Errorf(api.CodeInvalid, `The parameter "size" must be display, thumb or tiny, or be left out for the original.`)
	}
	a, err := s.find(ctx, httpx.Param(r, "ref"), actorID, mayRead)
	if err != nil {
		return err
	}
	c, err := s.contentOf(ctx, a, cmp.Or(size, format.Original))
	if err != nil {
		return err
	}
	var from origin
	if !still && a.kind() != api.KindFile { // Nobody saves a thumbnail, and finding out takes two queries.
		if from, err = s.originOf(ctx, a, actorID, zoneOf(query.Get("tz"))); err != nil {
			return err
		}
	}
	disposition := "inline"
	if a.kind() == api.KindFile {
		disposition = "attachment"
	}
	return s.answer(w, r, c, mime.FormatMediaType(disposition, map[string]string{"filename": downloadName(a, c.mediaType, from)}))
}

func (s *Service) answer(w http.ResponseWriter, r *http.Request, c content, disposition string) error {
	plan, offset := planAnswer(r, c)
	if plan.status >= http.StatusBadRequest {
		w.Header()["Content-Range"] = plan.header["Content-Range"]
		refusal := api.Errorf(api.CodeInvalid, "The request's Range or condition does not fit this attachment of %d bytes.", c.bytes)
		return httpx.JSON(guarded{w}, plan.status, map[string]any{"error": refusal})
	}
	length, _ := strconv.ParseInt(plan.header.Get("Content-Length"), 10, 64) // An answer with no body has none.
	var body io.ReadCloser
	if length > 0 && r.Method != http.MethodHead {
		var err error
		if body, err = s.open(r.Context(), c, offset); err != nil {
			return err
		}
		defer body.Close()
	}
	maps.Copy(w.Header(), plan.header)
	w.Header().Set("Content-Disposition", disposition)
	guarded{w}.WriteHeader(plan.status)
	if body == nil {
		return nil
	}
	// Neither end is wrapped, so the kernel sends a folder's file by itself. A
	// failure leaves the body shorter than its Content-Length, which tells the client.
	if _, err := io.CopyN(w, body, length); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, shelf.ErrStalled) {
		s.log.Warn("the shelf failed during a download", "key", c.key, "error", err)
	}
	return nil
}

// planned is the head of an answer that has not been sent.
type planned struct {
	status int
	header http.Header
}

func (p *planned) Header() http.Header         { return p.header }
func (p *planned) WriteHeader(status int)      { p.status = status }
func (p *planned) Write(b []byte) (int, error) { return len(b), nil }

// planAnswer has http.ServeContent judge conditions and ranges as for a HEAD. Left
// to send the body, it would write the status too early to report a shelf that is down.
func planAnswer(r *http.Request, c content) (plan *planned, offset int64) {
	// Each of several ranges would cost a call to the shelf. A server may ignore them.
	if strings.Contains(r.Header.Get("Range"), ",") {
		r.Header.Del("Range")
	}
	plan = &planned{header: http.Header{"Content-Type": {c.mediaType}, "Etag": {`"` + c.sha256 + `"`}}}
	position := io.NewSectionReader(nil, 0, c.bytes)
	http.ServeContent(plan, &http.Request{Method: http.MethodHead, Header: r.Header}, "", time.Time{}, position)
	offset, _ = position.Seek(0, io.SeekCurrent) // It cannot fail.
	return plan, offset
}

// guarded puts on an answer, a refusal too, the headers that make a browser ask
// again each time and never run what it gets.
type guarded struct{ http.ResponseWriter }

func (g guarded) WriteHeader(status int) {
	h := g.Header()
	h.Set("Cache-Control", "private, no-cache")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; sandbox")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	g.ResponseWriter.WriteHeader(status)
}

func (g guarded) Unwrap() http.ResponseWriter { return g.ResponseWriter }
