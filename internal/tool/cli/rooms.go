package cli

import (
	"context"

	"github.com/hagaki/hagaki/api"
)

// Rooms is `hagaki rooms`.
type Rooms struct {
	Create string   `placeholder:"NAME" help:"Make a room, and list only that one."`
	Member []string `placeholder:"USERNAME" help:"A first member of the room that --create makes. May be repeated."`
	jsonFlag
	sessionFlags
}

// Help implements kong.HelpProvider.
func (*Rooms) Help() string {
	return `Examples:

  hagaki rooms
  hagaki rooms --json | jq -r .roomId
  hagaki rooms --create Garden --member ben --member camera`
}

// Run lists the rooms.
func (c *Rooms) Run(ctx context.Context) (err error) {
	defer finish(&err)
	t := standard()
	if c.Create == "" && len(c.Member) > 0 {
		return usagef("--member needs --create")
	}
	hagaki, err := c.connect(t)
	if err != nil {
		return err
	}
	rooms := make([]api.Room, 1)
	if c.Create != "" {
		rooms[0], err = hagaki.CreateRoom(ctx, c.Create, c.Member...)
	} else {
		rooms, err = hagaki.Rooms(ctx)
	}
	if err != nil {
		return err
	}
	return printList(t, c.jsonFlag, rooms, "ID UNREAD NAME", func(r api.Room) []any { return []any{r.RoomID, r.Unread, r.Name} })
}
