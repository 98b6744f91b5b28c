package media

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/media/picture"
	"github.com/hagaki/hagaki/media/shelf"
)

// formOverhead is what a multipart form may hold beside the file.
const formOverhead = 64 << 10

// Upload cleans and stores the image in body, as an unsent upload of actorID.
// It reads body to its end before it takes a decode slot. The caller bounds how
// long that may take, with httpx.WatchBody.
func (s *Service) Upload(ctx context.Context, actorID string, body io.Reader) (upload api.Upload, err error) {
	defer func() { s.uploads.WithLabelValues(outcome(err)).Inc() }()
	end, err := s.limits.begin(actorID)
	if err != nil {
		return upload, err
	}
	defer end()

	spool, err := createSpool(s.spoolDir)
	if err != nil {
		return upload, fmt.Errorf("spooling an upload: %w", err)
	}
	defer spool.Close()
	size, err := io.Copy(spool, io.LimitReader(clientBody{body, s}, int64(s.maxUpload)+1))
	if err != nil {
		return upload, fmt.Errorf("spooling an upload: %w", err)
	}
	if size > int64(s.maxUpload) {
		return upload, s.tooLarge()
	}
	// Someone with no room at all costs no decoding.
	if err := s.limits.fits(s.db.With(ctx), actorID, 1); err != nil {
		return upload, err
	}

	stalls := s.stalls.Load()
	err = s.pictures.Process(ctx, spool, size, func(result *picture.Result) (err error) {
		// An upload holds its decode slot while it is stored. If each in the queue
		// waited out a hung shelf in turn, the last would get no answer for minutes.
		if s.stalls.Load() != stalls {
			return shelfFailed(shelf.ErrStalled)
		}
		upload, err = s.store(ctx, actorID, result)
		return err
	})
	return upload, err
}

func outcome(err error) string {
	if err == nil {
		return "stored"
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return string(refusal.Code)
	}
	return string(api.CodeUnavailable)
}

func (s *Service) tooLarge() error {
	return api.Errorf(api.CodeTooLarge, "An upload may be at most %s.", s.maxUpload)
}

// clientBody tells a failure to read, which is the client's, from a failure to spool.
type clientBody struct {
	io.Reader
	s *Service
}

func (b clientBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // Only a bare EOF is the end; a wrapped one is a failure.
		err = b.s.unreadable(err, "The upload ended before all of it had arrived.")
	}
	return n, err
}

// unreadable is the refusal for a body that could not be read. It drops the
// cause, which may quote the body and so the file's name.
func (s *Service) unreadable(err error, otherwise string) error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return s.tooLarge()
	}
	return api.Errorf(api.CodeInvalid, "%s", otherwise)
}

func (s *Service) post(w http.ResponseWriter, r *http.Request) error {
	body, err := s.fileOf(w, r)
	if err != nil {
		return err
	}
	upload, err := s.Upload(r.Context(), auth.From(r.Context()).ActorID, body)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, upload)
}

// fileOf returns the request's body or, of a form, the field "file". A form is
// streamed: ParseMultipartForm would leave the uncleaned file on disk by name.
func (s *Service) fileOf(w http.ResponseWriter, r *http.Request) (io.Reader, error) {
	declared, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	isForm := declared == "multipart/form-data"
	limit := int64(s.maxUpload)
	if isForm {
		limit += formOverhead
	}
	if r.ContentLength > limit {
		return nil, s.tooLarge()
	}
	httpx.WatchBody(w, r, s.patience)
	r.Body = http.MaxBytesReader(w, r.Body, limit)
	if !isForm {
		return r.Body, nil
	}
	form, err := r.MultipartReader()
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "The form's Content-Type names no boundary.")
	}
	for {
		part, err := form.NextPart()
		if err != nil {
			return nil, s.unreadable(err, `The form has no readable field named "file".`)
		}
		if part.FormName() == "file" {
			return part, nil
		}
	}
}

// discard deletes an upload that its uploader decided not to send.
func (s *Service) discard(w http.ResponseWriter, r *http.Request) error {
	err := s.db.Write(r.Context(), func(tx *db.Tx) error {
		count, err := condemn(tx, `ref = $1 AND actor_id = $2 AND state = 'ready'`, httpx.Param(r, "ref"), auth.From(r.Context()).ActorID)
		if err == nil && count == 0 {
			return api.Errorf(api.CodeNotFound, "You have no such unsent upload.")
		}
		return err
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}
