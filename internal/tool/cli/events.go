package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
)

// printer prints events as JSON or in words.
type printer struct {
	console console
	json    bool
	// In words, an event may come after its room's name and its own ID.
	withRoom, withID bool
	client           *client.Client
	names            map[string]string
}

func (p *printer) print(ctx context.Context, event api.Event) error {
	if p.json {
		return writeJSON(p.console.out, event)
	}
	var prefix string
	if p.withID {
		prefix = event.MessageID + " "
	}
	if p.withRoom {
		prefix += fmt.Sprintf("%q ", p.nameOf(ctx, event))
	}
	return p.console.printf("%s%s\n", inert(prefix), describe(event, time.Local))
}

func (p *printer) nameOf(ctx context.Context, event api.Event) string {
	if p.names == nil {
		p.names = map[string]string{}
	}
	if event.Name != "" {
		p.names[event.RoomID] = event.Name
	} else if p.names[event.RoomID] == "" {
		room, _ := p.client.Room(ctx, event.RoomID) // One that is gone by now goes by its ID.
		p.names[event.RoomID] = cmp.Or(room.Name, event.RoomID)
	}
	return p.names[event.RoomID]
}

// describe puts an event in words. Every line but the first is indented, so
// that no text can pass for another person's message.
func describe(e api.Event, zone *time.Location) string {
	var what string
	switch e.Type {
	case "message":
		switch what = ": " + content(e); {
		case e.Imported != nil:
			what = fmt.Sprintf(" imported, from %q at %s%s", e.Imported.Author, e.Sent().In(zone).Format(time.DateTime), what)
		case e.Hook != nil:
			what = fmt.Sprintf(" %q%s", e.Hook.Name, what)
		}
	case "edit":
		what = " edited " + e.Target + ": " + e.Text
	case "delete":
		what = " deleted " + e.Target
	case "react":
		what = " took " + e.Emoji + " off " + e.Target
		if e.On {
			what = " put " + e.Emoji + " on " + e.Target
		}
	case "member":
		if what = " " + e.Change; e.Change != "left" {
			what += " " + e.Subject
		}
	case "room":
		if what = " changed how long history is kept"; e.Change == "renamed" {
			what = " renamed the room to " + e.Name
		}
	default:
		what = " (" + e.Type + ")"
	}
	who := cmp.Or(e.ActorID, "(server)")
	if e.ActorID == "" && e.Type == "delete" {
		who = "(retention)"
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(who+what), "\n")
	for i, line := range lines {
		lines[i] = inert(line)
	}
	return e.Time.In(zone).Format(time.DateTime) + " " + strings.Join(lines, "\n    ")
}

func content(e api.Event) string {
	if e.Deleted {
		return "[deleted]"
	}
	var parts []string
	if e.Text != "" {
		parts = append(parts, e.Text)
	}
	for _, a := range e.Attachments {
		about := a.MediaType
		if api.KindOf(about) == api.KindFile {
			about = api.KindFile
		}
		if a.Width > 0 {
			about += fmt.Sprintf(" %d×%d", a.Width, a.Height)
		}
		if a.DurationMs > 0 {
			about += " " + (time.Duration(a.DurationMs) * time.Millisecond).Round(time.Second).String()
		}
		parts = append(parts, "["+about+" "+a.Ref+"]")
	}
	return strings.Join(parts, " ")
}
