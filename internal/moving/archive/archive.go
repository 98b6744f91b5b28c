// Package archive reads the chat exports of WhatsApp, Telegram Desktop and
// Hagaki as one kind of message.
//
// An export is untrusted and may be large. Nothing is unpacked to disk, and a
// chat is read in passes that each hold one message at a time.
package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/hagaki/hagaki/api"
)

// The programs whose exports are read.
const (
	WhatsApp = "whatsapp"
	Telegram = "telegram"
	Hagaki   = "hagaki"
)

const (
	// MaxMessages bounds one chat.
	MaxMessages = 2_000_000
	// maxText is above the 65,536 characters that WhatsApp allows, and maxRecord
	// bounds the JSON of one message.
	maxText   = 300 << 10
	maxRecord = 2 << 20
	maxAuthor = 100
)

// Message is one message of an export.
type Message struct {
	// ID is the export's own, if it has any. ReplyTo is another message's.
	ID, ReplyTo string
	Author      string
	Time        time.Time
	Text        string
	Attachments []Attachment
	Reactions   []api.ImportedReaction

	Edited, Deleted, Forwarded, Sensitive bool
}

// Attachment is a file that a message names. The export may lack it.
type Attachment struct {
	// Path is from the chat's folder, or empty if the export gives none.
	Path string
	// Name is the file's own or, without a Path, the export's word for it.
	Name string
	// Unchanged says that it was already shared as a file, whatever its format.
	Unchanged bool
}

// Options settle what an export leaves open.
type Options struct {
	// Zone is that of times which are written without one.
	Zone *time.Location
	// DateOrder is "dmy", "mdy", "ymd", or "" to settle it from the file.
	DateOrder string
	// Chat picks one of several, by name or ID.
	Chat string
}

// Choice is one of an export's chats.
type Choice struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Messages int    `json:"messages,omitempty"`
}

// Question says that the export cannot be read without an option: a Chat from
// Chats, or a DateOrder from Readings, which holds what Date is in each order.
type Question struct {
	Chats    []Choice          `json:"chats,omitempty"`
	Date     string            `json:"date,omitempty"`
	Readings map[string]string `json:"readings,omitempty"`

	text string
}

func (q *Question) Error() string { return q.text }

func refuse(reason, format string, args ...any) error {
	return api.Errorf(api.CodeInvalid, format, args...).Because(reason)
}

// format reads one chat from its start, each time that each is called.
type format interface {
	// each gives use every message, and notes in s what else it met.
	each(ctx context.Context, s *Summary, use func(Message) error) error
}

// Chat is one conversation that is ready to be read.
type Chat struct {
	Summary
	bundle *Bundle
	file   File
	format format
}

// Read finds the chat in a bundle, and reads it through for its Summary. So
// whatever is wrong with it shows now, as an *api.Error or a *Question.
func Read(ctx context.Context, b *Bundle, o Options) (*Chat, error) {
	o.Zone = cmp.Or(o.Zone, time.UTC)
	file, source, err := b.chatFile(&o)
	if err != nil {
		return nil, err
	}
	if b.allowance > 0 && file.Size > b.allowance {
		return nil, api.Errorf(api.CodeTooLarge, "%s unpacks to more than %d times the size of its ZIP file. If you trust it, unpack it and import the folder.",
			file.Path, maxInflation).Because("import_inflated")
	}
	c := &Chat{Summary: Summary{Source: source, Name: b.title(file)}, bundle: b, file: file}
	switch source {
	case WhatsApp:
		c.format, err = openWhatsApp(ctx, c, o)
	case Telegram:
		c.format, err = openTelegram(ctx, c, o)
	default:
		c.format, err = openHagaki(c)
	}
	if err != nil {
		return nil, err
	}
	return c, c.summarize(ctx)
}

// Each gives use every message, in the file's order.
func (c *Chat) Each(ctx context.Context, use func(Message) error) error {
	return c.each(ctx, &Summary{}, use)
}

func (c *Chat) each(ctx context.Context, s *Summary, use func(Message) error) error {
	count := 0
	return c.format.each(ctx, s, func(m Message) error {
		if count++; count > MaxMessages {
			return api.Errorf(api.CodeTooLarge, "A chat may have at most %d messages. Export a shorter period.", MaxMessages).
				Because("import_too_many_messages").WithLimit(MaxMessages)
		}
		if len(m.Text) > maxText {
			return tooLong(c.file, fmt.Sprint("message ", count))
		}
		m.Author, m.Text = cmp.Or(OneLine(m.Author), "?"), strings.ReplaceAll(m.Text, "\x00", "")
		return use(m)
	})
}

func tooLong(file File, where string) error {
	return refuse("import_damaged", "%s, %s: this is far longer than any message, so the file is not an export as it was made.", file.Path, where)
}

// Find returns an attachment's file, if the export has it.
func (c *Chat) Find(a Attachment) (File, bool) {
	if !inside(path.Clean(a.Path)) || a.Path == "" {
		return File{}, false
	}
	return c.bundle.find(path.Join(path.Dir(c.file.Path), a.Path))
}

// Allowance returns how many bytes of attachments may be unpacked in all.
func (c *Chat) Allowance() int64 { return cmp.Or(c.bundle.allowance, 1<<62) }

// OneLine makes a name of at most 100 characters that cannot disturb the text around it.
func OneLine(name string) string {
	name = strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case isMark(r):
			return -1
		case unicode.IsControl(r):
			return ' '
		}
		return r
	}, name)), " ")
	if len(name) <= maxAuthor {
		return name
	}
	letters := []rune(name)
	return strings.TrimSpace(string(letters[:min(len(letters), maxAuthor)]))
}

// isMark is true of byte order and direction marks, which exports scatter through their text.
func isMark(r rune) bool {
	return r == '\uFEFF' || r >= '\u061C' && unicode.Is(unicode.Bidi_Control, r)
}

// chatFile returns the file that holds the chat. It clears o.Chat if that picked it.
func (b *Bundle) chatFile(o *Options) (File, string, error) {
	depth := func(f File) int { return strings.Count(f.Path, "/") }
	top := slices.SortedFunc(slices.Values(b.top), func(a, b File) int { return cmp.Or(depth(a)-depth(b), strings.Compare(a.Path, b.Path)) })
	var found []File
	sources := map[string]string{}
	for _, file := range top {
		if len(found) > 0 && depth(file) > depth(found[0]) {
			break
		}
		source, err := sniff(file)
		if err != nil && len(top) == 1 {
			return File{}, "", err
		}
		if source != "" {
			found, sources[file.Path] = append(found, file), source
		}
	}
	// A chat's attachments may be exports too. The chat itself has a telling name.
	for _, telling := range []func(name string) bool{
		func(name string) bool { return path.Base(name) == "_chat.txt" },
		func(name string) bool { return sameName(path.Base(name), b.name+".txt") },
	} {
		if kept := slices.DeleteFunc(slices.Clone(found), func(f File) bool { return !telling(f.Path) }); len(kept) > 0 && o.Chat == "" {
			found = kept
		}
	}
	if len(found) == 0 {
		return File{}, "", noChat(top)
	}
	picked := 0
	if len(found) > 1 {
		var choices []Choice
		for _, file := range found {
			choices = append(choices, Choice{ID: file.Path, Name: file.Path})
		}
		var err error
		if picked, err = choose(choices, o.Chat); err != nil {
			return File{}, "", err
		}
		o.Chat = ""
	}
	return found[picked], sources[found[picked].Path], nil
}

func noChat(files []File) error {
	if slices.ContainsFunc(files, func(f File) bool {
		return path.Base(f.Path) == "messages.html" || path.Base(f.Path) == "export_results.html"
	}) {
		return refuse("import_html", `This is Telegram's export as HTML. Export again, with the format "Machine-readable JSON".`)
	}
	return refuse("import_no_chat", "No chat was found. Give WhatsApp's ZIP or text file, whose lines start with a date and a time; "+
		"Telegram Desktop's folder or result.json; or an export of Hagaki's.")
}

// sniff names the program that wrote a file, or returns "".
func sniff(file File) (source string, err error) {
	var head []byte
	err = file.readText(func(text io.Reader) (err error) {
		head, err = io.ReadAll(io.LimitReader(text, 16<<10))
		return err
	})
	start := strings.TrimSpace(string(head))
	has := func(key string) bool { return strings.Contains(start, `"`+key+`"`) }
	switch {
	case err != nil || strings.HasSuffix(file.Path, ".html"):
		return "", err
	case !strings.HasPrefix(start, "{"):
		if slices.ContainsFunc(strings.FieldsFunc(start, endsLine), func(line string) bool { return frameOf(line) != nil }) {
			return WhatsApp, nil
		}
	case has("messageId") && has("actorId"):
		return Hagaki, nil
	case has("messages") || has("chats") || has("personal_information") || has("about"):
		return Telegram, nil
	}
	return "", nil
}

func sameName(a, b string) bool {
	return strings.EqualFold(norm.NFC.String(OneLine(a)), norm.NFC.String(OneLine(b)))
}

// choose returns the index of the chat that wanted names. A lone chat needs no name.
func choose(chats []Choice, wanted string) (int, error) {
	if wanted == "" && len(chats) == 1 {
		return 0, nil
	}
	if i := slices.IndexFunc(chats, func(c Choice) bool { return c.ID == wanted }); i >= 0 && wanted != "" {
		return i, nil
	}
	named := func(c Choice) bool { return wanted != "" && sameName(c.Name, wanted) }
	matches := slices.DeleteFunc(slices.Clone(chats), func(c Choice) bool { return !named(c) })
	problem := fmt.Sprintf("The export holds %d chats.", len(chats))
	switch {
	case len(matches) == 1:
		return slices.IndexFunc(chats, named), nil
	case len(matches) > 1:
		chats, problem = matches, fmt.Sprintf("%d chats are named %q.", len(matches), wanted)
	case wanted != "":
		problem = fmt.Sprintf("The export holds no chat named %q.", wanted)
	}
	return 0, &Question{Chats: chats, text: problem + " Give --chat a name or an ID from the list."}
}

var errEnough = errors.New("enough has been read")
