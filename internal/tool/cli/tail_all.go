package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
)

// place is what the file of `tail --cursor` holds.
type place struct {
	path  string
	Rooms client.Cursors `json:"rooms"`
	// Times holds that of the event at each cursor, by which a restored room is caught up with.
	Times map[string]api.Time `json:"times"`
}

// loadPlace starts at the present if there is no file.
func loadPlace(ctx context.Context, hagaki *client.Client, path string) (*place, error) {
	p := &place{path: path, Times: map[string]api.Time{}}
	data, err := os.ReadFile(path)
	if err == nil && len(data) > 0 {
		if json.Unmarshal(data, p) != nil || p.Rooms == nil || p.Times == nil {
			return nil, usagef("%s is not a file that --cursor wrote; name another", path)
		}
		return p, nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("--cursor: %w", err)
	}
	rooms, err := hagaki.Rooms(ctx)
	if err != nil {
		return nil, err
	}
	p.Rooms = client.Cursors{}
	for _, room := range rooms {
		if p.Rooms[room.RoomID] = (client.Cursor{Epoch: room.Epoch, Seq: room.LastSeq}); room.Last != nil {
			p.Times[room.RoomID] = room.Last.Time
		}
	}
	return p, p.save()
}

func (p *place) save() error {
	if p.path == "" {
		return nil
	}
	return saveJSON(p.path, p)
}

// tailAll saves the place after each event is printed. So a kill between the two
// repeats that event, and nothing loses one.
func tailAll(ctx context.Context, out *printer, path string) error {
	at, err := loadPlace(ctx, out.client, path)
	for err == nil {
		err = outlast(ctx, at.follow(ctx, out))
	}
	return err
}

func (p *place) follow(ctx context.Context, out *printer) error {
	for event, err := range out.client.AllEvents(ctx, p.Rooms) {
		if errors.Is(err, client.ErrReset) {
			event.Time, err = p.catchUp(ctx, out, event)
		} else if err == nil {
			err = out.print(ctx, event)
		}
		if err != nil {
			return err
		}
		p.Rooms[event.RoomID], p.Times[event.RoomID] = client.After(event), event.Time
		if err := p.save(); err != nil {
			return err
		}
	}
	return nil
}

// catchUp prints a room's messages from its cursor to where the server goes on,
// and returns the time of the last.
func (p *place) catchUp(ctx context.Context, out *printer, to api.Event) (api.Time, error) {
	out.console.notef("room %s: %s", to.RoomID, resetNote)
	last := p.Times[to.RoomID]
	page, err := out.printEarlier(ctx, to.RoomID, to.Seq+1, newerThan(last.Time, p.Rooms[to.RoomID].Seq))
	if n := len(page.Messages); n > 0 {
		last = page.Messages[n-1].Time
	}
	if errors.Is(err, client.ErrNotFound) {
		return last, nil // The account has left it since.
	}
	return last, err
}
