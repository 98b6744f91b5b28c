package disclosure

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
	"golang.org/x/text/unicode/bidi"

	"github.com/hagaki/hagaki/api"
)

const (
	// MaxPayload is the plaintext that a 2,048-byte Web Push body holds.
	MaxPayload = 1945
	// MaxBaseURL and maxName keep room for a caption whatever else is there.
	MaxBaseURL = 256
	maxName    = 300

	ellipsis = "…"
)

// Content is all that a notification could say about a message.
type Content struct {
	RoomID string
	// Room is the room's name, which a direct room does not have.
	Room   string
	Sender string
	Text   string
	// Hook says that Sender is a hook's name, and no person's.
	Hook        bool
	Attachments []Attachment
}

// Attachment is one of a message's. Only a file has a Name.
type Attachment struct{ Ref, Kind, Name string }

// Reader is what a payload may depend on besides its message.
type Reader struct {
	// BaseURL is the server's public URL, ending with a slash.
	BaseURL string
	// Locale is a language tag. One without a translation gives English.
	Locale string
}

// Notification is what the operating system is given.
type Notification struct {
	Title    string `json:"title"`
	Body     string `json:"body,omitempty"`
	Image    string `json:"image,omitempty"`
	Tag      string `json:"tag"`
	Navigate string `json:"navigate"`
	Silent   bool   `json:"silent,omitempty"`
}

// Fields is a set of a message's parts.
type Fields int64

// The parts that can leave the server. Their values are stored.
const (
	FieldSender Fields = 1 << iota
	FieldRoom
	FieldText
	FieldImage
	FieldFileName
)

// Names lists the set; it is never nil.
func (f Fields) Names() []string {
	names := []string{}
	for bit, name := range []string{"sender", "room", "text", "image", "file"} {
		if f&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Render returns what level allows of c, and which parts that is. Its Payload
// is at most MaxPayload bytes. Any level below sender renders as content-free;
// at none, the caller sends nothing.
func Render(level api.Level, c Content, r Reader) (Notification, Fields) {
	if level.Rank() < api.LevelSender.Rank() {
		return contentFree(r), 0
	}
	words := wordsFor(r.Locale)
	if c.Hook {
		c.Sender = words.hook + c.Sender
	}
	n, fields := whoAndWhere(c.RoomID, c.Room, c.Sender, r), FieldSender|FieldRoom
	if level != api.LevelPreview {
		return n, fields
	}
	if at := slices.IndexFunc(c.Attachments, func(a Attachment) bool { return a.Kind == api.KindImage || a.Kind == api.KindVideo }); at >= 0 {
		n.Image = r.BaseURL + "api/v1/media/" + url.PathEscape(c.Attachments[at].Ref) + "?size=tiny"
		fields |= FieldImage
	}
	switch text := strings.TrimSpace(c.Text); {
	case text != "":
		n.Body = "."
		n.Body = cut(text, MaxPayload-len(n.Payload())+len(n.Body))
		fields |= FieldText
	case len(c.Attachments) == 1 && c.Attachments[0].Name != "":
		n.Body = label(c.Attachments[0].Name)
		fields |= FieldFileName
	case len(c.Attachments) > 0:
		n.Body = words.describe(c.Attachments)
	}
	return n, fields
}

// contentFree is handed nothing of the message, so it can leak nothing.
func contentFree(r Reader) Notification {
	return Notification{Title: "Hagaki", Body: wordsFor(r.Locale).newMessage, Tag: "hagaki", Navigate: r.BaseURL + "#unread"}
}

// Cover is the push that stands in for no message. It has a tag of its own, so
// that it replaces only the cover before it.
func Cover(r Reader) Notification {
	return Notification{Title: "Hagaki", Body: wordsFor(r.Locale).cover, Tag: "hagaki-cover", Navigate: r.BaseURL, Silent: true}
}

func whoAndWhere(roomID, room, sender string, r Reader) Notification {
	title := cmp.Or(label(sender), "Hagaki")
	if room != "" {
		title += " · " + label(room)
	}
	n := contentFree(r)
	n.Title = title
	if roomID != "" {
		n.Tag, n.Navigate = "room-"+roomID, r.BaseURL+"rooms/"+url.PathEscape(roomID)
	}
	return n
}

// Payload returns n as Declarative Web Push JSON, on one line.
func (n Notification) Payload() []byte {
	return encode(struct {
		WebPush      int          `json:"web_push"`
		Notification Notification `json:"notification"`
	}{8030, n})
}

// encode leaves < and & as they are: their escapes would take six bytes each.
func encode(v any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // Strings always encode.
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// label fits a name into a title, where it must not reorder the name beside it.
func label(name string) string {
	name = cut(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, name), maxName)
	if strings.ContainsFunc(name, rightToLeft) {
		return "\u2068" + name + "\u2069"
	}
	return name
}

func rightToLeft(r rune) bool {
	properties, _ := bidi.LookupRune(r)
	return slices.Contains([]bidi.Class{bidi.R, bidi.AL}, properties.Class())
}

// cut returns s if it takes at most limit bytes inside a JSON string, and else
// as many whole grapheme clusters as fit before an ellipsis.
func cut(s string, limit int) string {
	if len(s) <= limit && quotedLen(s) <= limit {
		return s
	}
	kept, used, state := 0, len(ellipsis), -1
	for {
		var cluster string
		cluster, _, _, state = uniseg.FirstGraphemeClusterInString(s[kept:], state)
		if used += quotedLen(cluster); used > limit || cluster == "" {
			return s[:kept] + ellipsis
		}
		kept += len(cluster)
	}
}

func quotedLen(s string) int { return len(encode(s)) - len(`""`) }
