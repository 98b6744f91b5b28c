package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/hagaki/hagaki/internal/moving/archive"
	"github.com/hagaki/hagaki/internal/moving/importer"
)

// Import is `hagaki import`.
type Import struct {
	File      string `arg:"" help:"The export: a ZIP file, a folder, or the chat's own file."`
	Room      string `placeholder:"NEW_NAME" help:"The name of the room to make."`
	DateOrder string `enum:",dmy,mdy,ymd" default:"" placeholder:"dmy|mdy" help:"How to read dates, if the file leaves it open."`
	Chat      string `placeholder:"NAME" help:"Which chat to take from an export of several, by name or ID."`
	DryRun    bool   `help:"Only say what the export holds. This needs no server."`
	zoneFlag
	jsonFlag
	sessionFlags
}

// Help implements kong.HelpProvider.
func (*Import) Help() string {
	return `It reads the exports of WhatsApp, Telegram Desktop (JSON) and Hagaki. After an interruption the same command goes on, and once it is done it adds nothing. Examples:

  hagaki import "WhatsApp Chat - Family.zip" --room Family --time-zone Europe/Berlin
  hagaki import DataExport_2027-01-31 --chat "Lake trip" --room "Lake trip"`
}

// Run imports the chat.
func (c *Import) Run(ctx context.Context) (err error) {
	defer finish(&err)
	t := standard()
	if strings.TrimSpace(c.Room) == "" && !c.DryRun {
		return usagef("give --room the name of the room to make")
	}
	zone, err := c.zone()
	if err != nil {
		return err
	}
	bundle, err := archive.OpenPath(c.File)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return usagef("%v", err)
	}
	if err != nil {
		return err
	}
	defer bundle.Close()
	chat, err := archive.Read(ctx, bundle, archive.Options{Zone: zone, DateOrder: c.DateOrder, Chat: c.Chat})
	if question, asked := errors.AsType[*archive.Question](err); asked {
		for _, choice := range question.Chats {
			t.notef("chat %s: %q (%d entries)", choice.ID, choice.Name, choice.Messages)
		}
		return usagef("%v", err)
	}
	if err != nil {
		return err
	}
	c.tellOfReading(t, chat.Summary, zone)
	if c.DryRun {
		return c.printSummary(t, chat.Summary, zone)
	}
	return c.bringIn(ctx, t, chat, zone)
}

// tellOfReading names every choice that was made for the person.
func (c *Import) tellOfReading(t console, s archive.Summary, zone *time.Location) {
	if s.DateOrder != "" && s.DateOrder != c.DateOrder {
		t.notef("the file's dates are read in the order %s", s.DateOrder)
	}
	if s.Assumed > 0 {
		t.notef("the file changes its style of date, and %s could be read either way; the nearest or most usual order was taken, and --date-order sets another",
			english.Plural(s.Assumed, "date", ""))
	}
	if s.Zoneless && c.TimeZone == "" {
		t.notef("the file's times have no zone, and are taken as this machine's (%s); --time-zone sets another", s.Last.In(zone).Format("MST -07:00"))
	}
	if len(s.Undated) > 0 {
		t.notef("these lines come before the first message and are left out, or start with a date that does not exist or was pasted, and continue the message before: %s",
			strings.Trim(fmt.Sprint(s.Undated), "[]"))
	}
}

func (c *Import) printSummary(t console, s archive.Summary, zone *time.Location) error {
	if c.JSON {
		return writeJSON(t.out, s)
	}
	var people []string
	for _, person := range s.People {
		people = append(people, fmt.Sprintf("%s (%d)", person.Name, person.Messages))
	}
	return t.printf("Source: %s\nMessages: %d, from %s to %s\nPeople: %s\nAttachments: %d, and %d more that the export lacks\nNotices, which are not imported: %d\n",
		s.Source, s.Messages, s.First.In(zone).Format(time.DateTime), s.Last.In(zone).Format(time.DateTime),
		inert(strings.Join(people, ", ")), s.Attachments, s.Missing, s.Notices)
}

func (c *Import) bringIn(ctx context.Context, t console, chat *archive.Chat, zone *time.Location) error {
	hagaki, err := c.connect(t)
	if err != nil {
		return err
	}
	bar := meter{console: t, label: "Importing"}
	report, err := importer.Run(ctx, hagaki, importer.Job{
		Chat: chat, Room: c.Room, Progress: func(done int) { bar.set(int64(done), int64(chat.Messages)) },
	})
	bar.clear()
	for _, p := range report.Problems {
		t.notef("left out of message %d (%s): %s: %v", p.Message, p.Time.In(zone).Format(time.DateTime), p.Name, p.Why)
	}
	if err != nil {
		if report.RoomID != "" {
			t.notef("the import is not finished; the same command goes on from here")
		}
		return err
	}
	return c.result(t, report, "%q (%s) holds %s, %d of them new, and %s. Attachments left out: %d.", c.Room, report.RoomID,
		english.Plural(report.Messages, "imported message", ""), report.Added, english.Plural(report.Attachments, "attachment", ""), report.Skipped)
}
