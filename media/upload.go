package media

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/media/format"
	"github.com/hagaki/hagaki/media/shelf"
)

// formOverhead is what a multipart form may hold beside the file.
const formOverhead = 64 << 10

// Incoming is content that arrives in one piece.
type Incoming struct {
	ActorID string
	Body    io.Reader
	// Size, if known, is the least that Body holds. A limit is then refused sooner.
	Size int64
	// AsFile takes any content, and keeps under Name what cannot be cleaned.
	AsFile bool
	Name   string
}

// Upload cleans and stores the picture or clip in body, as an unsent upload of actorID.
func (s *Service) Upload(ctx context.Context, actorID string, body io.Reader) (api.Upload, error) {
	return s.Receive(ctx, Incoming{ActorID: actorID, Body: body})
}

// Receive stores an unsent upload. It reads the body to its end before it takes
// a decoder, so a slow sender holds up nobody.
func (s *Service) Receive(ctx context.Context, in Incoming) (upload api.Upload, err error) {
	defer func() { s.countUpload(err) }()
	if err := s.formats.Admit(in.Size, in.AsFile); err != nil {
		return upload, err
	}
	spool, err := s.openSpool(ctx, in.ActorID, in.Size)
	if err != nil {
		return upload, err
	}
	defer spool.close()
	body := clientBody{in.Body, s}
	head, err := io.ReadAll(io.LimitReader(body, format.HeadSize))
	if err != nil {
		return upload, err
	}
	kind, err := s.formats.Identify(head, in.AsFile)
	if err != nil {
		return upload, err
	}
	content, err := spool.fill(io.MultiReader(format.InMemory(head), body), kind.Admit)
	if err != nil {
		return upload, err
	}
	return s.clean(ctx, kind, content, draft{actorID: in.ActorID, name: in.Name}, spool.arriving)
}

// clean completes a draft from content, and stores it.
func (s *Service) clean(ctx context.Context, kind format.Format, content *io.SectionReader, d draft, arriving *arrival) (upload api.Upload, err error) {
	stalls := s.stalls.Load()
	err = kind.Clean(ctx, content, func(result *format.Result) (err error) {
		// An upload holds its decoder while it is stored. If each in the queue
		// waited out a hung shelf in turn, the last would get no answer for minutes.
		if s.stalls.Load() != stalls {
			return shelfFailed(shelf.ErrStalled)
		}
		arriving.handOver()
		d.Result = result
		upload, err = s.create(ctx, d)
		return err
	})
	return upload, err
}

// spool is where an upload waits uncleaned, in a file that has no name. It counts
// against its sender's quota and the disk from the moment that its size is known.
type spool struct {
	file     *os.File
	arriving *arrival
	room     *promise
	expected int64
}

func (s *Service) openSpool(ctx context.Context, actorID string, size int64) (_ *spool, err error) {
	q, p := s.db.With(ctx), &spool{room: &promise{}, expected: size}
	if p.arriving, err = s.limits.beginUpload(q, actorID); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	if err := p.arriving.growTo(max(size, 1)); err != nil {
		return nil, err
	}
	room, err := s.space.admit(q, size)
	if err != nil {
		return nil, err
	}
	p.room = room
	if p.file, err = createSpool(s.space.spoolDir); err != nil {
		return nil, spoolFailed(err)
	}
	return p, nil
}

// fill reads body to its end, while admit allows the size so far.
func (p *spool) fill(body io.Reader, admit func(size int64) error) (*io.SectionReader, error) {
	if err := admit(p.expected); err != nil {
		return nil, err
	}
	var size int64
	_, err := io.Copy(writerFunc(func(data []byte) (int, error) {
		size += int64(len(data))
		if err := cmp.Or(admit(size), p.arriving.growTo(size), p.room.spend(int64(len(data)))); err != nil {
			return 0, err
		}
		return p.file.Write(data)
	}), body)
	if err != nil {
		return nil, spoolFailed(err)
	}
	return io.NewSectionReader(p.file, 0, size), nil
}

func (p *spool) close() {
	if p.file != nil {
		_ = p.file.Close() // Closing is what deletes it.
	}
	p.room.end()
	p.arriving.end()
}

func spoolFailed(err error) error {
	if refusal, ok := errors.AsType[*api.Error](orDiskFull(err)); ok {
		return refusal
	}
	return fmt.Errorf("spooling an upload: %w", err)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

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
		return s.formats.Admit(s.formats.Largest()+1, false)
	}
	return api.Errorf(api.CodeInvalid, "%s", otherwise)
}

func (s *Service) post(w http.ResponseWriter, r *http.Request) error {
	asFile, err := parseAs(r.URL.Query().Get("as"))
	if err != nil {
		return err
	}
	name, err := httpx.Query(r, "name")
	if err != nil {
		return err
	}
	in, err := s.incoming(w, r)
	if err != nil {
		return err
	}
	in.AsFile, in.Name = asFile, cmp.Or(name, in.Name)
	upload, err := s.Receive(r.Context(), in)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, upload)
}

func parseAs(as string) (asFile bool, err error) {
	if as != "" && as != api.KindFile {
		return false, api.Errorf(api.CodeInvalid, `The value of "as" must be file, or be left out.`)
	}
	return as != "", nil
}

// incoming returns the request's body or, of a form, the field "file". A form is
// streamed: ParseMultipartForm would leave the uncleaned file on disk by name.
func (s *Service) incoming(w http.ResponseWriter, r *http.Request) (Incoming, error) {
	in := Incoming{ActorID: auth.From(r.Context()).ActorID, Body: r.Body, Size: max(0, r.ContentLength)}
	if declared, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); declared != "multipart/form-data" {
		return in, nil
	}
	in.Size = max(0, in.Size-formOverhead)
	if err := s.formats.Admit(in.Size, false); err != nil {
		return in, err
	}
	r.Body = http.MaxBytesReader(w, r.Body, s.formats.Largest()+formOverhead)
	form, err := r.MultipartReader()
	if err != nil {
		return in, api.Errorf(api.CodeInvalid, "The form's Content-Type names no boundary.")
	}
	for {
		part, err := form.NextPart()
		if err != nil {
			return in, s.unreadable(err, `The form has no readable field named "file".`)
		}
		if part.FormName() == "file" {
			in.Body, in.Name = part, part.FileName()
			return in, nil
		}
	}
}

// putPoster takes the still that a sender's app made of a video, for a server that cannot.
func (s *Service) putPoster(w http.ResponseWriter, r *http.Request) error {
	ctx, actorID := r.Context(), auth.From(r.Context()).ActorID
	video, err := s.find(ctx, httpx.Param(r, "ref"), actorID, ownUnsent)
	if err != nil {
		return err
	}
	if video.kind() != api.KindVideo {
		return api.Errorf(api.CodeInvalid, "Only a video has a poster.")
	}
	in, err := s.incoming(w, r)
	if err != nil {
		return err
	}
	spool, err := s.openSpool(ctx, actorID, in.Size)
	if err != nil {
		return err
	}
	defer spool.close()
	still, err := spool.fill(clientBody{in.Body, s}, s.formats.AdmitPoster)
	if err != nil {
		return err
	}
	forms, err := s.formats.Poster(ctx, still)
	if err != nil {
		return err
	}
	spool.arriving.handOver()
	err = s.replace(ctx, video.Ref, actorID, forms, func(tx *db.Tx) error {
		// What the room has seen must not change under it.
		err := tx.QueryRow(`SELECT 1 FROM media_items WHERE ref = $1 AND state = 'ready'`, video.Ref).Scan(new(int))
		if errors.Is(err, db.ErrNoRows) {
			return noAttachment()
		}
		return err
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}
