package hooks

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/hooks/slack"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/secret"
	"github.com/hagaki/hagaki/media"
)

const (
	// maxRead is how much of a text body, or of one field, is looked at.
	maxRead = 1 << 20
	// maxSkipped more is read and dropped, so that the sender gets to its answer.
	maxSkipped = 64 << 20
	maxParts   = 64
	cutMark    = "… [cut]"
)

// A post is one request to a hook, on its way to becoming a message.
type post struct {
	*Service
	from chat.Sender
	api.Command
}

// receive answers "ok", since some senders take anything else for a failure.
func (s *Service) receive(w http.ResponseWriter, r *http.Request) error {
	p := post{Service: s, Command: api.Command{Type: "send", ClientMessageID: chat.IdempotencyKey(r)}}
	if err := p.identify(r.Context(), httpx.Param(r, "hookToken")); err != nil {
		return err
	}
	if err := s.posts.Allow(p.from.ActorID); err != nil {
		return err
	}
	if err := p.read(r); err != nil {
		return err
	}
	// Reading an upload can take long, and the hook may have been revoked meanwhile.
	if err := p.identify(r.Context(), httpx.Param(r, "hookToken")); err != nil {
		return err
	}
	p.Text, p.ClientMessageID = fit(p.Text), cmp.Or(p.ClientMessageID, db.NewID())
	if _, err := s.chat.Post(r.Context(), p.from, p.Command); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, "ok")
	return nil
}

func (p *post) identify(ctx context.Context, token string) error {
	var hook api.Hook
	var maker string
	err := p.db.QueryRow(ctx, `SELECT h.id, h.name, h.room_id, h.created_by FROM hooks h JOIN rooms r ON r.id = h.room_id
		WHERE h.digest = $1 AND NOT r.deleted`, secret.Digest(token)).Scan(&hook.HookID, &hook.Name, &p.RoomID, &maker)
	if errors.Is(err, db.ErrNoRows) {
		return api.Errorf(api.CodeNotFound, "There is no such hook. It may have been revoked, or its room deleted.")
	}
	// No username has a colon. The uploads count as the maker's, so that hooks are no way round a quota.
	p.from = chat.Sender{ActorID: "hook:" + hook.HookID, DeviceID: hook.HookID, Hook: &hook, Uploader: maker}
	return err
}

// read goes by the body and not by its type, which most senders get wrong.
func (p *post) read(r *http.Request) error {
	if form, err := r.MultipartReader(); err == nil {
		return p.readParts(r.Context(), form)
	}
	body := bufio.NewReader(r.Body)
	if isBinary(body) {
		return p.attach(r.Context(), body)
	}
	text, err := readText(body)
	p.Text = slack.Text(text)
	return err
}

// isBinary looks at the start, where every picture and clip has a control byte.
func isBinary(body *bufio.Reader) bool {
	start, _ := body.Peek(512) // An error comes again with the next read.
	utf16 := bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
	return !utf16 && slices.ContainsFunc(start, func(b byte) bool { return b < '\a' })
}

func readText(body io.Reader) (string, error) {
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(body, maxRead), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return "", unreadable(err)
	}
	_, _ = io.CopyN(io.Discard, body, maxSkipped) // What was read is worth posting either way.
	return string(text), nil
}

func unreadable(err error) error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	return api.Errorf(api.CodeInvalid, "The request's body is cut short or malformed: %.200s.", err.Error())
}

// readParts takes every file as an attachment, whatever its field is called.
func (p *post) readParts(ctx context.Context, form *multipart.Reader) error {
	fields := url.Values{}
	for range maxParts {
		part, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // A form that is cut short wraps io.EOF.
			p.Text = slack.Form(fields)
			p.ClientMessageID, p.ReplyTo = cmp.Or(p.ClientMessageID, fields.Get("clientMessageId")), fields.Get("replyTo")
			p.Sensitive = cmp.Or(fields.Get("sensitive"), "false") != "false"
			return nil
		}
		if err != nil {
			return unreadable(err)
		}
		body := bufio.NewReader(part)
		switch name := part.FormName(); {
		case name == "file" || isBinary(body):
			err = p.attach(ctx, body)
		case slices.Contains(slack.Fields, name) || name == "clientMessageId" || name == "replyTo" || name == "sensitive":
			var text string
			text, err = readText(body)
			fields.Set(name, strings.ReplaceAll(text, "\x00", ""))
		}
		if err != nil {
			return err
		}
	}
	return api.Errorf(api.CodeTooLarge, "A form must have fewer than %d parts.", maxParts)
}

func (p *post) attach(ctx context.Context, file io.Reader) error {
	if len(p.Attachments) == media.MaxAttachments {
		return api.Errorf(api.CodeTooLarge, "A message may have at most %d attachments.", media.MaxAttachments)
	}
	stored, err := p.uploads.Upload(ctx, p.from.Uploader, file)
	p.Attachments = append(p.Attachments, stored.Ref)
	return err
}

// fit makes text one that a message can hold, since an alert must not be lost.
func fit(text string) string {
	text = strings.Trim(strings.NewReplacer("\x00", "", "\r\n", "\n").Replace(text), "\n")
	if utf8.RuneCountInString(text) <= chat.MaxText {
		return text
	}
	return fmt.Sprintf("%.*s%s", chat.MaxText-utf8.RuneCountInString(cutMark), text, cutMark)
}
