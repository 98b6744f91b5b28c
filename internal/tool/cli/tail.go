package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
)

const pageSize = 200

// Tail is `hagaki tail`.
type Tail struct {
	roomFlags
	Last uint `short:"n" default:"50" help:"How many earlier messages to print first."`
	JSON bool `name:"json" help:"Print one JSON object an event."`
}

// Help implements kong.HelpProvider.
func (*Tail) Help() string {
	return `It prints each event once and in order, through restarts of the server, until Ctrl-C. Examples:

  hagaki tail --room Garden
  hagaki tail --room Garden --last 0 --json | jq -r 'select(.type == "message") | .text'`
}

// Run follows the room until ctx ends.
func (c *Tail) Run(ctx context.Context) (err error) {
	defer finish(&err)
	t := standard()
	hagaki, room, err := c.enter(ctx, t)
	if err == nil {
		err = (&tailer{client: hagaki, roomID: room.RoomID, console: t, json: c.JSON}).run(ctx, c.Last)
	}
	if ctx.Err() != nil {
		return nil // Being interrupted is how it is meant to end.
	}
	return err
}

type tailer struct {
	client  *client.Client
	roomID  string
	console console
	json    bool

	at     client.Cursor
	newest api.Event // printed, or passed over at the start
}

// run tries again without limit once it has started, as Events does.
func (t *tailer) run(ctx context.Context, last uint) error {
	if err := t.printEarlier(ctx, func(_ api.Event, taken int) bool { return uint(taken) < last }); err != nil {
		return err
	}
	for {
		err := t.follow(ctx)
		if errors.Is(err, client.ErrReset) {
			t.console.notef("the server was restored from a backup, or this reader fell far behind; going on with the newer messages")
			err = t.printEarlier(ctx, newerThan(t.newest))
		}
		if err == nil {
			continue
		}
		if refusal, ok := errors.AsType[*api.Error](err); !ok || !refusal.Retryable {
			return err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// newerThan goes by time, because a restored room uses its seqs again.
func newerThan(newest api.Event) func(api.Event, int) bool {
	return func(e api.Event, _ int) bool {
		return e.Time.After(newest.Time.Time) || e.Time.Equal(newest.Time.Time) && e.Seq > newest.Seq
	}
}

// printEarlier prints the latest messages, back to the first that is not
// wanted, and puts the cursor where they were read.
func (t *tailer) printEarlier(ctx context.Context, wanted func(e api.Event, taken int) bool) error {
	latest, err := t.client.Page(ctx, t.roomID, 0, pageSize)
	if err != nil {
		return err
	}
	var taken []api.Event
	for page, left := latest, len(latest.Messages); left > 0 && wanted(page.Messages[left-1], len(taken)); {
		left--
		taken = append(taken, page.Messages[left])
		if left == 0 && page.More {
			if page, err = t.client.Page(ctx, t.roomID, page.Messages[0].Seq, pageSize); err != nil {
				return err
			}
			left = len(page.Messages)
		}
	}
	for _, event := range slices.Backward(taken) {
		if err := t.print(event); err != nil {
			return err
		}
	}
	t.at = client.Cursor{Epoch: latest.Epoch, Seq: latest.Through}
	if n := len(latest.Messages); n > 0 {
		if t.newest = latest.Messages[n-1]; t.newest.Seq == latest.Through {
			t.at = client.After(t.newest)
		}
	}
	return nil
}

func (t *tailer) follow(ctx context.Context) error {
	for event, err := range t.client.Events(ctx, t.roomID, t.at) {
		if err == nil {
			err = t.print(event)
		}
		if err != nil {
			return err
		}
		t.at, t.newest = client.After(event), event
	}
	return nil
}

func (t *tailer) print(event api.Event) error {
	if t.json {
		return writeJSON(t.console.out, event)
	}
	return t.console.printf("%s\n", describe(event, time.Local))
}

// describe puts an event in words. Every line but the first is indented, so
// that no text can pass for another person's message.
func describe(e api.Event, zone *time.Location) string {
	var what string
	switch e.Type {
	case "message":
		what = ": " + content(e)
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
	default:
		what = " (" + e.Type + ")"
	}
	who := cmp.Or(e.ActorID, "(retention)")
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
		parts = append(parts, fmt.Sprintf("[%s %d×%d %s]", a.MediaType, a.Width, a.Height, a.Ref))
	}
	return strings.Join(parts, " ")
}
