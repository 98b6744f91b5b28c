package media

import (
	"context"
	"net/http"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/media/format"
)

// unsentLife is how long an upload may be ready, or go without new bytes.
const unsentLife = 24 * time.Hour

// attachment is a live row with its objects.
type attachment struct {
	api.Attachment
	name, roomID, messageID string
	// pending is the task of its job, if it has one.
	pending format.Task
	objects map[string]object // by size
}

// A right is the SQL condition on which the person $2 may read the row i at the time $3.
type right string

var (
	ownUnsent right = `i.state = 'ready' AND i.actor_id = $2 AND i.due_at > $3`
	// mayRead is the one rule for downloads.
	mayRead = ownUnsent + right(` OR i.state = 'claimed' AND (i.portrait = '`+ofPerson+`' OR `+roomlog.HasMember("i.room_id", "$2")+`)`)
)

// noAttachment is the one answer for what does not exist and what is not the caller's to see.
func noAttachment() error { return api.Errorf(api.CodeNotFound, "There is no such attachment.") }

// find authorizes and loads in one query, since a gallery asks for hundreds at once.
func (s *Service) find(ctx context.Context, ref, actorID string, by right) (*attachment, error) {
	return s.load(ctx, string(by), ref, actorID, after(0))
}

// load takes a condition on the row i, whose first argument is its ref.
func (s *Service) load(ctx context.Context, condition string, args ...any) (*attachment, error) {
	a := &attachment{objects: map[string]object{}}
	err := s.db.With(ctx).Each(`SELECT i.ref, i.media_type, i.width, i.height, i.duration_ms, i.name,
			COALESCE(i.room_id, ''), COALESCE(i.message_id, ''), COALESCE(j.task, ''), o.size, o.shelf_key, o.media_type, o.sha256, o.bytes
		FROM media_items i JOIN media_objects o ON o.ref = i.ref LEFT JOIN media_jobs j ON j.ref = i.ref
		WHERE i.ref = $1 AND (`+condition+`)`, args, func(row db.Row) error {
		var o object
		err := row.Scan(&a.Ref, &a.MediaType, &a.Width, &a.Height, &a.DurationMs, &a.name,
			&a.roomID, &a.messageID, (*string)(&a.pending), &o.size, &o.key, &o.mediaType, &o.sha256, &o.bytes)
		a.objects[o.size] = o
		return err
	})
	if err == nil && len(a.objects) == 0 {
		err = noAttachment()
	}
	return a, err
}

func (a *attachment) kind() string { return api.KindOf(a.MediaType) }

// object returns what serves as a size. A picture that is small enough is its
// own thumbnail, and whatever needs no other form is its own display.
func (a *attachment) object(size string) (object, bool) {
	if o, found := a.objects[size]; found {
		return o, true
	}
	return a.objects[format.Original], size == format.Display || a.kind() == api.KindImage
}

func (s *Service) infoOf(a *attachment) api.MediaInfo {
	_, hasThumb := a.objects[format.Thumb]
	return api.MediaInfo{
		Attachment: a.Attachment, Bytes: a.objects[format.Original].bytes, Kind: a.kind(), Cleaned: a.kind() != api.KindFile,
		Name: a.name, Poster: hasThumb && a.kind() == api.KindVideo, Converting: a.pending == format.Convert && s.converts,
	}
}

func (s *Service) uploadOf(a *attachment, removed []string) api.Upload {
	info := s.infoOf(a)
	return api.Upload{
		Attachment: info.Attachment, Bytes: info.Bytes, Kind: info.Kind, Cleaned: info.Cleaned,
		Name: info.Name, Poster: info.Poster, Converting: info.Converting, Removed: append([]string{}, removed...),
	}
}

func (s *Service) showInfo(w http.ResponseWriter, r *http.Request) error {
	a, err := s.find(r.Context(), httpx.Param(r, "ref"), auth.From(r.Context()).ActorID, mayRead)
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, s.infoOf(a))
}

// draft is an attachment that is yet to be stored.
type draft struct {
	*format.Result
	actorID, name string
	// paid is what the uploader's quota already counts of it.
	paid int64
	// also, if set, runs in the transaction that makes it ready.
	also func(tx *db.Tx, ref string, removed []string) error
}

// create stores a draft as an unsent upload.
func (s *Service) create(ctx context.Context, d draft) (api.Upload, error) {
	a := &attachment{pending: d.Later, objects: map[string]object{}, Attachment: api.Attachment{
		Ref: newRef(), MediaType: d.Forms[0].MediaType, Width: d.Width, Height: d.Height, DurationMs: d.Duration.Milliseconds(),
	}}
	if a.kind() == api.KindFile {
		a.name = fileName(d.name)
	}
	for _, form := range d.Forms {
		a.objects[form.Size] = object{bytes: form.Bytes}
	}
	err := s.write(ctx, write{ref: a.Ref, forms: d.Forms, payer: d.actorID, paid: d.paid, record: func(tx *db.Tx, bytes int64) error {
		tx.Queue(`INSERT INTO media_items (ref, actor_id, state, media_type, width, height, duration_ms, name, bytes, unfinished, due_at)
			VALUES ($1, $2, 'ready', $3, $4, $5, $6, $7, $8, FALSE, $9)`,
			a.Ref, d.actorID, a.MediaType, a.Width, a.Height, a.DurationMs, a.name, bytes, after(unsentLife))
		if a.pending != "" {
			queueJob(tx, a.Ref, a.pending)
		}
		if d.also != nil {
			return d.also(tx, a.Ref, d.Removed)
		}
		return nil
	}})
	if err != nil {
		return api.Upload{}, err
	}
	return s.uploadOf(a, d.Removed), nil
}

// copy gives the caller an unsent upload of what they may read. It has objects
// of its own, so it outlives the original and tells nothing of it.
func (s *Service) copy(w http.ResponseWriter, r *http.Request) error {
	ctx, actorID := r.Context(), auth.From(r.Context()).ActorID
	arriving, err := s.limits.beginUpload(s.db.With(ctx), actorID)
	if err != nil {
		return err
	}
	defer arriving.end()
	a, err := s.find(ctx, httpx.Param(r, "ref"), actorID, mayRead)
	if err != nil {
		return err
	}
	result := &format.Result{Width: a.Width, Height: a.Height, Duration: time.Duration(a.DurationMs) * time.Millisecond, Later: a.pending}
	for _, size := range []string{format.Original, format.Display, format.Thumb, format.Tiny} {
		if o, found := a.objects[size]; found {
			result.Forms = append(result.Forms, s.formOf(o))
		}
	}
	upload, err := s.create(ctx, draft{Result: result, actorID: actorID, name: a.name})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, upload)
}

// Discard deletes an upload that its uploader decided not to send.
func (s *Service) Discard(ctx context.Context, actorID, ref string) error {
	return s.db.Write(ctx, func(tx *db.Tx) error {
		count, err := condemn(tx, `ref = $1 AND actor_id = $2 AND state = 'ready'`, ref, actorID)
		if err == nil && count == 0 {
			return api.Errorf(api.CodeNotFound, "You have no such unsent upload.")
		}
		return err
	})
}

func (s *Service) discard(w http.ResponseWriter, r *http.Request) error {
	if err := s.Discard(r.Context(), auth.From(r.Context()).ActorID, httpx.Param(r, "ref")); err != nil {
		return err
	}
	return httpx.NoContent(w)
}
