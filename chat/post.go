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

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/media"
)

const maxFormParts = 64

// IdempotencyKey returns the header of that name. Its draft standard quotes the
// key; most people do not.
func IdempotencyKey(r *http.Request) string {
	key := r.Header.Get("Idempotency-Key")
	if len(key) > 2 && strings.HasPrefix(key, `"`) && strings.HasSuffix(key, `"`) {
		return key[1 : len(key)-1]
	}
	return key
}

// postEvent takes a command over HTTP, as JSON or as a form with attachments.
func (s *Service) postEvent(w http.ResponseWriter, r *http.Request) error {
	caller := auth.From(r.Context())
	if err := s.Allow(caller.ActorID); err != nil {
		return err
	}
	roomID, headerKey := httpx.Param(r, "roomId"), IdempotencyKey(r)
	c := &write{
		Command: api.Command{Version: api.Version, Type: typeSend, RoomID: roomID, ClientMessageID: headerKey},
		from:    Sender{ActorID: caller.ActorID, DeviceID: caller.DeviceID},
	}
	var err error
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "multipart/form-data" {
		err = s.readForm(r, c)
	} else {
		err = httpx.Decode(w, r, &c.Command)
	}
	c.RoomID, c.ClientMessageID = cmp.Or(c.RoomID, roomID), cmp.Or(c.ClientMessageID, headerKey)
	if err := cmp.Or(err, checkPosted(&c.Command, roomID, headerKey)); err != nil {
		return err
	}
	ack, err := s.Post(r.Context(), c.from, c.Command)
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
		return CheckVersion(c.Version)
	case !MakesEvent(c.Type):
		return invalid(`The type %.40q cannot be posted: use "send", "edit", "delete" or "react".`, c.Type)
	case c.RoomID != roomID:
		return invalid("The body's roomId differs from the one in the path.")
	case c.ClientMessageID == "":
		return invalid("Give a clientMessageId, or an Idempotency-Key header, so that a retry posts once.")
	case headerKey != "" && c.ClientMessageID != headerKey:
		return invalid("The clientMessageId differs from the Idempotency-Key header.")
	}
	return nil
}

// readForm fills in a send from a form, and uploads its files. If the send is
// then refused, they expire as any unsent upload does.
func (s *Service) readForm(r *http.Request, c *write) error {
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
			err = s.attach(r.Context(), c, part)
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

// attach uploads one file. It spares that work for a retry, which must be a
// duplicate even if an upload would now be refused, and for an outsider.
func (s *Service) attach(ctx context.Context, c *write, file io.Reader) error {
	if checkKey(c.ClientMessageID) == nil {
		err := s.db.QueryRow(ctx, `SELECT seq FROM events WHERE retry_key = $1`, c.retryKey()).Scan(new(int64))
		if !errors.Is(err, db.ErrNoRows) {
			return err
		}
	}
	if _, err := roomlog.MemberHead(s.db.With(ctx), c.RoomID, c.from.ActorID); err != nil {
		if errors.Is(err, roomlog.NoRoom()) {
			// The writer has the last word: the key may yet follow, and be a retry.
			c.Attachments = []string{""}
			return nil
		}
		return err
	}
	if len(c.Attachments) == media.MaxAttachments {
		return tooManyAttachments()
	}
	stored, err := s.uploads.Upload(ctx, c.from.ActorID, file)
	c.Attachments = append(c.Attachments, stored.Ref)
	return err
}

func readField(c *api.Command, part *multipart.Part) error {
	name := part.FormName()
	known := name == "text" || name == "clientMessageId" || name == "replyTo" || name == "sensitive"
	if !known && part.FileName() != "" {
		return invalid(`An attachment goes in a field named "file", not %.40q.`, name)
	}
	data, err := io.ReadAll(io.LimitReader(part, httpx.MaxJSON+1))
	value := strings.TrimPrefix(string(data), "\uFEFF")
	switch {
	case err != nil:
		return malformedForm(err)
	case len(data) > httpx.MaxJSON:
		return textTooLong()
	case !httpx.Storable(value):
		return invalid(`The field %.40q must be UTF-8 text without NUL. An attachment goes in a field named "file".`, name)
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
