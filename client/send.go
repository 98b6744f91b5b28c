package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"unicode/utf8"

	"github.com/hagaki/hagaki/api"
)

// maxImages is the protocol's limit for one message.
const maxImages = 20

// Message is what Send posts.
type Message struct {
	// Key makes the message post once however often this device sends it to
	// the room, across runs of the program too. Without one, Send makes a key
	// for its own retries.
	Key string
	// Text is the message, or the caption of its images.
	Text string
	// Attachments are the refs of earlier uploads.
	Attachments []string
	// Images are uploaded, each from its start, and follow Attachments.
	Images []io.ReadSeeker
	// ReplyTo is the ID of the message that this one answers.
	ReplyTo string
	// Sensitive keeps the message out of every notification's content.
	Sensitive bool
}

// Send posts a message. The Ack means that it is on the server's disk; its
// Duplicate says that an earlier attempt, or run, had already put it there.
func (c *Client) Send(ctx context.Context, roomID string, m Message) (api.Ack, error) {
	if len(m.Attachments)+len(m.Images) > maxImages {
		return api.Ack{}, api.Errorf(api.CodeTooLarge, "A message may have at most %d images.", maxImages)
	}
	if m.Key != "" && len(m.Images) > 0 {
		// An empty send is a duplicate if the key is used, and is otherwise
		// refused without using it. So a rerun uploads nothing.
		ack, err := c.post(ctx, roomID, api.Command{Type: "send", ClientMessageID: m.Key})
		if codeOf(err) != api.CodeInvalid {
			return ack, err
		}
	}
	refs := slices.Clone(m.Attachments)
	for i, image := range m.Images {
		upload, err := c.Upload(ctx, image)
		if err != nil {
			c.discard(ctx, refs[len(m.Attachments):])
			return api.Ack{}, fmt.Errorf("%s: %w", nameOf(image, i), err)
		}
		refs = append(refs, upload.Ref)
	}
	ack, err := c.post(ctx, roomID, api.Command{
		Type: "send", ClientMessageID: m.Key, Text: m.Text, Attachments: refs, ReplyTo: m.ReplyTo, Sensitive: m.Sensitive,
	})
	if code := codeOf(err); code != "" && code != api.CodeUnavailable {
		c.discard(ctx, refs[len(m.Attachments):])
	}
	return ack, err
}

func nameOf(image io.Reader, index int) string {
	if file, ok := image.(interface{ Name() string }); ok {
		return file.Name()
	}
	return fmt.Sprintf("image %d", index+1)
}

// discard gives back the quota of uploads that will not be sent. What it
// misses, the server sweeps later.
func (c *Client) discard(ctx context.Context, refs []string) {
	for _, ref := range refs {
		if _, err := c.attempt(ctx, request{method: http.MethodDelete, path: "/media/" + url.PathEscape(ref)}); err != nil {
			return
		}
	}
}

// Edit replaces the text of one of the account's own messages.
func (c *Client) Edit(ctx context.Context, roomID, messageID, text string) (api.Ack, error) {
	return c.post(ctx, roomID, api.Command{Type: "edit", Target: messageID, Text: text})
}

// Delete deletes a message and its images.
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

// Upload stores an image, read from its start, for one later Message.
func (c *Client) Upload(ctx context.Context, image io.ReadSeeker) (api.Upload, error) {
	return call[api.Upload](ctx, c, request{method: http.MethodPost, path: "/media", raw: image})
}

// Download returns an image. Size is "display", "thumb" or "tiny", or "" for
// the original without its metadata.
func (c *Client) Download(ctx context.Context, ref, size string) ([]byte, error) {
	path := "/media/" + url.PathEscape(ref)
	if size != "" {
		path += "?size=" + url.QueryEscape(size)
	}
	return c.do(ctx, request{method: http.MethodGet, path: path})
}
