package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/hagaki/hagaki/api"
)

// maxAttachments is the protocol's limit for one message.
const maxAttachments = 20

// Message is what Send posts.
type Message struct {
	// Key makes the message post once however often this device sends it to
	// the room, across runs of the program too. Without one, Send makes a key
	// for its own retries.
	Key string
	// Text is the message, or the caption of its attachments.
	Text string
	// Attachments are the refs of earlier uploads.
	Attachments []string
	// Images are pictures and clips, which the server cleans or refuses. They are
	// uploaded, each from its start, and follow Attachments.
	Images []io.ReadSeeker
	// ReplyTo is the ID of the message that this one answers.
	ReplyTo string
	// Sensitive keeps the message out of every notification's content.
	Sensitive bool
	// Files follow Images, and may hold anything.
	Files []File
	// Progress, if set, hears how many bytes of Images and Files have been sent.
	// The count falls back when some must be sent again.
	Progress func(sent, total int64)
}

// File is any content. What is not a picture or a clip that the server can
// clean is stored unchanged, under Name.
type File struct {
	Name    string
	Content io.ReadSeeker
}

// Send posts a message. The Ack means that it is on the server's disk; its
// Duplicate says that an earlier attempt, or run, had already put it there.
func (c *Client) Send(ctx context.Context, roomID string, m Message) (api.Ack, error) {
	uploads, err := m.uploads()
	if err != nil {
		return api.Ack{}, err
	}
	if m.Key != "" && len(uploads) > 0 {
		// An empty send is a duplicate if the key is used, and is otherwise
		// refused without using it. So a rerun uploads nothing.
		ack, err := c.post(ctx, roomID, api.Command{Type: "send", ClientMessageID: m.Key})
		if codeOf(err) != api.CodeInvalid {
			return ack, err
		}
	}
	if err := c.checkLimits(ctx, uploads); err != nil {
		return api.Ack{}, err
	}
	refs := slices.Clone(m.Attachments)
	for _, u := range uploads {
		stored, err := c.upload(ctx, u)
		if err != nil {
			c.Discard(ctx, refs[len(m.Attachments):]...)
			return api.Ack{}, fmt.Errorf("%s: %w", u.name, err)
		}
		refs = append(refs, stored.Ref)
	}
	ack, err := c.post(ctx, roomID, api.Command{
		Type: "send", ClientMessageID: m.Key, Text: m.Text, Attachments: refs, ReplyTo: m.ReplyTo, Sensitive: m.Sensitive,
	})
	if code := codeOf(err); code != "" && code != api.CodeUnavailable {
		c.Discard(ctx, refs[len(m.Attachments):]...)
	}
	return ack, err
}

func (m Message) uploads() (all []*upload, err error) {
	if len(m.Attachments)+len(m.Images)+len(m.Files) > maxAttachments {
		return nil, api.Errorf(api.CodeTooLarge, "A message may have at most %d attachments.", maxAttachments).
			Because("too_many_attachments").WithLimit(maxAttachments)
	}
	for i, image := range m.Images {
		u := &upload{name: fmt.Sprintf("image %d", i+1), content: image}
		if file, ok := image.(interface{ Name() string }); ok {
			u.name = file.Name()
		}
		all = append(all, u)
	}
	for _, file := range m.Files {
		all = append(all, &upload{name: file.Name, content: file.Content, asFile: true})
	}
	var total int64
	for _, u := range all {
		if err := u.measure(); err != nil {
			return nil, fmt.Errorf("%s: %w", u.name, err)
		}
		if before := total; m.Progress != nil {
			u.progress = func(at int64) { m.Progress(before+at, total) }
		}
		total += u.size
	}
	return all, nil
}

// checkLimits refuses a later upload before an earlier one is sent for nothing.
// The server refuses the first by itself, as soon as it knows its size.
func (c *Client) checkLimits(ctx context.Context, uploads []*upload) error {
	var total int64
	for _, u := range uploads {
		total += u.size
	}
	if len(uploads) < 2 || total <= askFirstAbove {
		return nil
	}
	limits, err := c.Limits(ctx)
	if err != nil {
		return err
	}
	for _, u := range uploads {
		if largest := max(limits.MaxFile, limits.MaxUpload); u.size > largest {
			return api.Errorf(api.CodeTooLarge, "%s has %d bytes, and this server takes at most %d.", u.name, u.size, largest).
				Because("file_too_large").WithLimit(largest)
		}
		if kept, ok := u.content.(Resumable); ok && kept.Upload() != "" {
			total -= u.size // It already has its room.
		}
	}
	if total > limits.Room {
		return api.Errorf(api.CodeQuotaExceeded, "The attachments have %d bytes, and your quota and the server's disk leave room for %d.", total, limits.Room)
	}
	return nil
}

// Edit replaces the text of one of the account's own messages.
func (c *Client) Edit(ctx context.Context, roomID, messageID, text string) (api.Ack, error) {
	return c.post(ctx, roomID, api.Command{Type: "edit", Target: messageID, Text: text})
}

// Delete deletes a message and its attachments.
func (c *Client) Delete(ctx context.Context, roomID, messageID string) (api.Ack, error) {
	return c.post(ctx, roomID, api.Command{Type: "delete", Target: messageID})
}

// React puts an emoji on a message, or takes it off.
func (c *Client) React(ctx context.Context, roomID, messageID, emoji string, on bool) (api.Ack, error) {
	return c.post(ctx, roomID, api.Command{Type: "react", Target: messageID, Emoji: emoji, On: &on})
}

func (c *Client) post(ctx context.Context, roomID string, command api.Command) (api.Ack, error) {
	// Encoding would replace the bad bytes in silence, and could make two keys one.
	if !utf8.ValidString(command.Text) || !utf8.ValidString(command.ClientMessageID) {
		return api.Ack{}, api.Errorf(api.CodeInvalid, "The text and the key must be UTF-8.")
	}
	command.Version = api.Version
	command.ClientMessageID = cmp.Or(command.ClientMessageID, rand.Text())
	return call[api.Ack](ctx, c, request{method: http.MethodPost, path: roomPath(roomID, "/events"), json: command})
}
