package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
)

const pageSize = 200

// Tail is `hagaki tail`.
type Tail struct {
	anyRoomFlags
	Last   uint   `short:"n" default:"50" help:"How many earlier messages of the room to print first."`
	All    bool   `help:"Follow every room, those joined later too."`
	Cursor string `placeholder:"FILE" help:"With --all, keep the place in this file, and go on from it."`
	jsonFlag
}

// Help implements kong.HelpProvider.
func (*Tail) Help() string {
	return `It prints each event once and in order, through restarts of the server, until Ctrl-C. Examples:

  hagaki tail --room Garden
  hagaki tail --all --cursor place.json --json | jq -r 'select(.type == "message") | .text'`
}

// Run follows until ctx ends.
func (c *Tail) Run(ctx context.Context) (err error) {
	defer finish(&err)
	t := standard()
	switch {
	case !c.All && c.Room == "":
		return usagef("give --room, or --all")
	case !c.All && c.Cursor != "":
		return usagef("--cursor needs --all")
	case c.All:
		c.Room = "" // It may come from the environment.
	}
	hagaki, room, err := c.enter(ctx, t)
	p := &printer{console: t, json: c.JSON, client: hagaki, withRoom: c.All}
	if err == nil && c.All {
		err = tailAll(ctx, p, c.Cursor)
	} else if err == nil {
		err = (&tailer{printer: p, roomID: room.RoomID}).run(ctx, c.Last)
	}
	if ctx.Err() != nil {
		return nil // Being interrupted is how it is meant to end.
	}
	return err
}

type tailer struct {
	*printer
	roomID string

	at     client.Cursor
	newest api.Event // printed, or passed over at the start
}

const resetNote = "the server was restored from a backup, or this reader fell far behind; going on with the newer messages"

// run tries again without limit once it has started, as Events does.
func (t *tailer) run(ctx context.Context, last uint) error {
	if err := t.start(ctx, func(_ api.Event, taken int) bool { return uint(taken) < last }); err != nil {
		return err
	}
	for {
		err := t.follow(ctx)
		if errors.Is(err, client.ErrReset) {
			t.console.notef(resetNote)
			err = t.start(ctx, newerThan(t.newest.Time.Time, t.newest.Seq))
		}
		if err := outlast(ctx, err); err != nil {
			return err
		}
	}
}

// outlast pauses after a failure that may pass, and returns any other.
func outlast(ctx context.Context, err error) error {
	if refusal, ok := errors.AsType[*api.Error](err); !ok || !refusal.Retryable {
		return err
	}
	select {
	case <-time.After(time.Second):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// newerThan goes by time, because a restored room uses its seqs again.
func newerThan(at time.Time, seq int64) func(api.Event, int) bool {
	return func(e api.Event, _ int) bool { return e.Time.After(at) || e.Time.Equal(at) && e.Seq > seq }
}

// start prints the latest messages that are wanted, and puts the cursor where they were read.
func (t *tailer) start(ctx context.Context, wanted func(e api.Event, taken int) bool) error {
	latest, err := t.printEarlier(ctx, t.roomID, 0, wanted)
	if err != nil {
		return err
	}
	t.at = client.Cursor{Epoch: latest.Epoch, Seq: latest.Through}
	if n := len(latest.Messages); n > 0 {
		if t.newest = latest.Messages[n-1]; t.newest.Seq == latest.Through {
			t.at = client.After(t.newest)
		}
	}
	return nil
}

// printEarlier prints the messages before a seq, or the latest, back to the
// first that is not wanted. It returns the newest page.
func (p *printer) printEarlier(ctx context.Context, roomID string, before int64, wanted func(e api.Event, taken int) bool) (api.Page, error) {
	latest, err := p.client.Page(ctx, roomID, before, pageSize)
	if err != nil {
		return latest, err
	}
	var taken []api.Event
	for page, left := latest, len(latest.Messages); left > 0 && wanted(page.Messages[left-1], len(taken)); {
		left--
		taken = append(taken, page.Messages[left])
		if left == 0 && page.More {
			if page, err = p.client.Page(ctx, roomID, page.Messages[0].Seq, pageSize); err != nil {
				return latest, err
			}
			left = len(page.Messages)
		}
	}
	for _, event := range slices.Backward(taken) {
		if err := p.print(ctx, event); err != nil {
			return latest, err
		}
	}
	return latest, nil
}

func (t *tailer) follow(ctx context.Context) error {
	for event, err := range t.client.Events(ctx, t.roomID, t.at) {
		if err == nil {
			err = t.print(ctx, event)
		}
		if err != nil {
			return err
		}
		t.at, t.newest = client.After(event), event
	}
	return nil
}
