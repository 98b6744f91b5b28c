package chat

import (
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

const (
	maxFormParts = 64
	// formStall is how long a form's body may bring nothing.
	formStall = 30 * time.Second
)

// poster takes commands over HTTP, as JSON or as a form with images.
type poster struct {
	*Service
	upload func(ctx context.Context, actorID string, image io.Reader) (api.Upload, error)
}

func (p poster) post(w http.ResponseWriter, r *http.Request) error {
	c := &write{from: auth.From(r.Context())}
	if err := p.commands.Allow(c.from.ActorID); err != nil {
		return err
	}
	roomID, headerKey := httpx.Param(r, "roomId"), r.Header.Get("Idempotency-Key")
	// The header's draft standard quotes the key; most people do not.
	if len(headerKey) > 2 && strings.HasPrefix(headerKey, `"`) && strings.HasSuffix(headerKey, `"`) {
		headerKey = headerKey[1 : len(headerKey)-1]
	}
	c.Command = api.Command{Version: api.Version, Type: typeSend, RoomID: roomID, ClientMessageID: headerKey}
	var err error
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "multipart/form-data" {
		err = p.readForm(w, r, c)
	} else {
		err = httpx.Decode(w, r, &c.Command)
	}
	c.RoomID, c.ClientMessageID = cmp.Or(c.RoomID, roomID), cmp.Or(c.ClientMessageID, headerKey)
	if err := cmp.Or(err, checkPosted(&c.Command, roomID, headerKey)); err != nil {
		return err
	}
	ack, err := p.commit(r.Context(), c)
	if err != nil {
		return err
	}
	if ack.Duplicate {
		return httpx.JSON(w, http.StatusOK, ack)
	}
	return httpx.JSON(w, http.StatusCreated, ack)
}

func checkPosted(c *api.Command, roomID, headerKey string) error {
	switch {
	case c.Version != api.Version:
		return checkVersion(c.Version)
	case !makesEvent(c.Type):
		return invalid(`The type %.40q cannot be posted: use "send", "edit", "delete" or "react".`, c.Type)
	case c.RoomID != roomID:
		return invalid("The body's roomId differs from the one in the path.")
	case c.ClientMessageID == "":
		return invalid("Give a clientMessageId, or an Idempotency-Key header, so that a retry posts once.")
	case headerKey != "" && c.ClientMessageID != headerKey:
		return invalid("The clientMessageId differs from the Idempotency-Key header.")
	}
	return checkKey(c.ClientMessageID)
}

// commit submits a command and waits. One whose caller has gone is still written.
func (s *Service) commit(ctx context.Context, c *write) (api.Ack, error) {
	done := make(chan outcome, 1)
	c.answer = func(ack api.Ack, err error) { done <- outcome{ack, err} }
	if err := s.writer.submit(c); err != nil {
		return api.Ack{}, err
	}
	select {
	case o := <-done:
		return o.ack, o.err
	case <-ctx.Done():
		return api.Ack{}, ctx.Err()
	}
}

// readForm fills in a send from a form, and uploads its images. If the send is
// then refused, they expire as any unsent upload does.
func (p poster) readForm(w http.ResponseWriter, r *http.Request, c *write) error {
	httpx.WatchBody(w, r, formStall)
	form, err := r.MultipartReader()
	if err != nil {
		return malformedForm(err)
	}
	for range maxFormParts {
		part, err := form.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // A form that is cut short wraps io.EOF.
			return nil
		case err != nil:
			return malformedForm(err)
		case part.FormName() == "file":
			err = p.attach(r.Context(), c, part)
		default:
			err = readField(&c.Command, part)
		}
		if err != nil {
			return err
		}
	}
	return api.Errorf(api.CodeTooLarge, "A form must have fewer than %d parts.", maxFormParts)
}

func malformedForm(err error) error {
	if stalled, ok := errors.AsType[*api.Error](err); ok {
		return stalled
	}
	return invalid("The multipart form is malformed: %.200s.", err.Error())
}

// attach uploads one image. It spares that work for a retry, which must be a
// duplicate even if an upload would now be refused, and for an outsider.
func (p poster) attach(ctx context.Context, c *write, image io.Reader) error {
	if checkKey(c.ClientMessageID) == nil {
		err := p.db.QueryRow(ctx, `SELECT seq FROM events WHERE retry_key = $1`, c.retryKey()).Scan(new(int64))
		if !errors.Is(err, db.ErrNoRows) {
			return err
		}
	}
	if _, err := memberHead(p.db.With(ctx), c.RoomID, c.from.ActorID); err != nil {
		if errors.Is(err, noRoom()) {
			// The writer has the last word: the key may yet follow, and be a retry.
			c.Attachments = []string{""}
			return nil
		}
		return err
	}
	if len(c.Attachments) == maxAttachments {
		return tooManyImages()
	}
	stored, err := p.upload(ctx, c.from.ActorID, image)
	c.Attachments = append(c.Attachments, stored.Ref)
	return err
}

func readField(c *api.Command, part *multipart.Part) error {
	name := part.FormName()
	known := name == "text" || name == "clientMessageId" || name == "replyTo" || name == "sensitive"
	if !known && part.FileName() != "" {
		return invalid(`An image goes in a field named "file", not %.40q.`, name)
	}
	data, err := io.ReadAll(io.LimitReader(part, httpx.MaxJSON+1))
	value := strings.TrimPrefix(string(data), "\uFEFF")
	switch {
	case err != nil:
		return malformedForm(err)
	case len(data) > httpx.MaxJSON:
		return textTooLong()
	case !httpx.Storable(value):
		return invalid(`The field %.40q must be UTF-8 text without NUL. An image goes in a field named "file".`, name)
	case name == "text":
		c.Text = strings.ReplaceAll(value, "\r\n", "\n") // Browsers send a form's line breaks as CRLF.
	case name == "clientMessageId":
		c.ClientMessageID = value
	case name == "replyTo":
		c.ReplyTo = value
	case name == "sensitive":
		if c.Sensitive, err = strconv.ParseBool(value); err != nil {
			return invalid(`The field "sensitive" must be true or false.`)
		}
	}
	return nil
}
