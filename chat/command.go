package chat

import (
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/media"
)

// The types of commands that the writer takes, beside the events' own edit, delete and react.
const (
	typeSend    = "send"
	typeReceipt = "receipt"
)

const (
	// MaxText is in code points.
	MaxText       = 8000
	maxKey        = 128
	maxEmojiBytes = 64
)

// A Sender is who the server knows a command to come from.
type Sender struct {
	// Retry keys are each device's own.
	ActorID, DeviceID string
	// Hook marks a sender that is no account, and that the caller has found to
	// be allowed to post in the command's room.
	Hook *api.Hook
	// Uploader, if set, takes ActorID's place as the one whose uploads are attached.
	Uploader string
}

// A write is a command on its way through the writer.
type write struct {
	api.Command
	from Sender
	// answer is called once, on the writer's goroutine, and must not block.
	answer  func(api.Ack, error)
	expires time.Time
}

func (w *write) retryKey() string {
	return roomlog.RetryKey(w.RoomID, w.from.DeviceID, w.ClientMessageID)
}

// size is about how many bytes w holds beyond what every command does.
func (w *write) size() int64 {
	n := len(w.Text) + len(w.RoomID) + len(w.ClientMessageID) + len(w.Target) + len(w.ReplyTo) + len(w.Emoji) + len(w.State)
	for _, ref := range w.Attachments {
		n += len(ref) + 16
	}
	return int64(n + len(w.Epoch) + len(w.AfterID))
}

// Submit queues a command that makes an event, or a receipt. Unless it fails,
// answer is called once, after the commit, and must not block.
func (s *Service) Submit(from Sender, c api.Command, answer func(api.Ack, error)) error {
	if c.Type != typeReceipt {
		if err := checkKey(c.ClientMessageID); err != nil {
			return err
		}
	}
	return s.writer.submit(&write{Command: c, from: from, answer: answer})
}

// Post submits a command and waits. One whose caller has gone is still written.
func (s *Service) Post(ctx context.Context, from Sender, c api.Command) (api.Ack, error) {
	done := make(chan outcome, 1)
	if err := s.Submit(from, c, func(ack api.Ack, err error) { done <- outcome{ack, err} }); err != nil {
		return api.Ack{}, err
	}
	select {
	case o := <-done:
		return o.ack, o.err
	case <-ctx.Done():
		return api.Ack{}, ctx.Err()
	}
}

// MakesEvent reports whether a command of this type is answered with an ack.
func MakesEvent(commandType string) bool {
	return commandType == typeSend || commandType == roomlog.TypeEdit || commandType == roomlog.TypeDelete || commandType == roomlog.TypeReact
}

func invalid(format string, args ...any) *api.Error {
	return api.Errorf(api.CodeInvalid, format, args...)
}

func forbidden(reason, message string) error {
	return api.Errorf(api.CodeForbidden, "%s", message).Because(reason)
}

// CheckVersion refuses a command of another version of the protocol.
func CheckVersion(version int) error {
	if version != api.Version {
		return api.Errorf(api.CodeUnsupportedVersion, `This server speaks version %d: send "version":%[1]d.`, api.Version)
	}
	return nil
}

func checkKey(key string) error {
	if n := utf8.RuneCountInString(key); n < 1 || n > maxKey || !httpx.Storable(key) {
		return invalid("clientMessageId must be 1 to %d characters of text.", maxKey)
	}
	return nil
}

// checkBody judges what can be judged without the room. It runs after the key
// is looked up, because a retry is a duplicate whatever its body holds.
func checkBody(c *api.Command) error {
	switch {
	case c.Type != typeSend && c.Target == "":
		return invalid("The %s command needs a target, which is a messageId.", c.Type)
	case c.Type == roomlog.TypeDelete:
		return nil
	case c.Type == roomlog.TypeReact && !isEmoji(c.Emoji):
		return invalid("A reaction must be exactly one emoji.").Because("not_emoji")
	case c.Type == roomlog.TypeReact:
		return nil
	case utf8.RuneCountInString(c.Text) > MaxText:
		return textTooLong()
	case c.Type == typeSend && len(c.Attachments) > media.MaxAttachments:
		return tooManyAttachments()
	case c.Type == typeSend:
		return checkNotEmpty(c.Text, len(c.Attachments))
	}
	return nil
}

func checkNotEmpty(text string, attachments int) error {
	if attachments == 0 && strings.TrimSpace(text) == "" {
		return invalid("A message needs text or an attachment.").Because("empty_message")
	}
	return nil
}

func textTooLong() error {
	return api.Errorf(api.CodeTooLarge, "Text may have at most %d code points.", MaxText).Because("text_too_long").WithLimit(MaxText)
}

func tooManyAttachments() error {
	return api.Errorf(api.CodeTooLarge, "A message may have at most %d attachments.", media.MaxAttachments).
		Because("too_many_attachments").WithLimit(media.MaxAttachments)
}

// isEmoji accepts one grapheme cluster that holds a symbol, asks for emoji
// presentation, or is from the emoji blocks, whose newest members Go may not know.
func isEmoji(s string) bool {
	return len(s) <= maxEmojiBytes && uniseg.GraphemeClusterCount(s) == 1 &&
		strings.ContainsFunc(s, func(r rune) bool {
			return r == '\uFE0F' || r == '\u20E3' || (r >= 0x1F000 && r <= 0x1FAFF) ||
				(r > unicode.MaxASCII && unicode.In(r, unicode.So, unicode.Sm))
		})
}

// bareEmoji drops the selectors for emoji and text presentation, which
// keyboards add or not as they please.
var bareEmoji = strings.NewReplacer("\uFE0F", "", "\uFE0E", "").Replace
