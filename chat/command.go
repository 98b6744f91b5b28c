package chat

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/httpx"
)

// The types of commands, and of the events that they make.
const (
	typeSend    = "send"
	typeReceipt = "receipt"
	typeMessage = "message"
	typeEdit    = "edit"
	typeDelete  = "delete"
	typeReact   = "react"
	typeMember  = "member"
)

const (
	maxText        = 8000
	maxKey         = 128
	maxAttachments = 20
	maxEmojiBytes  = 64
)

// A write is a command on its way through the writer.
type write struct {
	api.Command
	from auth.Session
	// answer is called once, on the writer's goroutine, and must not block.
	answer  func(api.Ack, error)
	expires time.Time
}

// retryKey identifies a command across its retries. IDs hold no space.
func retryKey(roomID, deviceID, clientMessageID string) string {
	return roomID + " " + deviceID + " " + clientMessageID
}

func (w *write) retryKey() string { return retryKey(w.RoomID, w.from.DeviceID, w.ClientMessageID) }

func makesEvent(commandType string) bool {
	return commandType == typeSend || commandType == typeEdit || commandType == typeDelete || commandType == typeReact
}

func invalid(format string, args ...any) error { return api.Errorf(api.CodeInvalid, format, args...) }

func forbidden(message string) error { return api.Errorf(api.CodeForbidden, "%s", message) }

// noRoom is the answer for a room that the caller is not in, whether or not it exists.
func noRoom() error {
	return api.Errorf(api.CodeNotFound, "There is no such room, or you are not in it.")
}

func noMessage() error { return api.Errorf(api.CodeNotFound, "There is no such message in this room.") }

func checkVersion(version int) error {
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
	case c.Type == typeDelete:
		return nil
	case c.Type == typeReact && !isEmoji(c.Emoji):
		return invalid("A reaction must be exactly one emoji.")
	case c.Type == typeReact:
		return nil
	case utf8.RuneCountInString(c.Text) > maxText:
		return textTooLong()
	case c.Type == typeSend && len(c.Attachments) > maxAttachments:
		return tooManyImages()
	case c.Type == typeSend:
		return checkNotEmpty(c.Text, len(c.Attachments))
	}
	return nil
}

func checkNotEmpty(text string, images int) error {
	if images == 0 && strings.TrimSpace(text) == "" {
		return invalid("A message needs text or an image.")
	}
	return nil
}

func textTooLong() error {
	return api.Errorf(api.CodeTooLarge, "Text may have at most %d code points.", maxText)
}

func tooManyImages() error {
	return api.Errorf(api.CodeTooLarge, "A message may have at most %d images.", maxAttachments)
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
