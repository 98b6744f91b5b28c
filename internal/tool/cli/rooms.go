package cli

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/hagaki/hagaki/api"
)

// Rooms is `hagaki rooms`.
type Rooms struct {
	Create string   `placeholder:"NAME" help:"Make a room, and list only that one."`
	Member []string `placeholder:"USERNAME" help:"A first member of the room that --create makes. May be repeated."`
	JSON   bool     `name:"json" help:"Print one JSON object a room."`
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
	if !c.JSON {
		return printRooms(t, rooms)
	}
	for _, room := range rooms {
		if err := writeJSON(t.out, room); err != nil {
			return err
		}
	}
	return nil
}

// printRooms puts the name last, where its width cannot upset the columns.
func printRooms(t console, rooms []api.Room) error {
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tUNREAD\tNAME")
	for _, room := range rooms {
		fmt.Fprintf(table, "%s\t%d\t%s\n", inert(room.RoomID), room.Unread, inert(room.Name))
	}
	return table.Flush()
}
