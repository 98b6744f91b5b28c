package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/moving/export"
)

// zoneFlag names a time zone.
type zoneFlag struct {
	TimeZone string `placeholder:"ZONE" help:"The time zone, such as Europe/Berlin. Without it, this machine's."`
}

func (f zoneFlag) zone() (*time.Location, error) {
	if f.TimeZone == "" {
		return time.Local, nil
	}
	zone, err := time.LoadLocation(f.TimeZone)
	if err != nil {
		return nil, usagef("--time-zone %q is not known; give a name such as Europe/Berlin or UTC", f.TimeZone)
	}
	return zone, nil
}

// Export is `hagaki export`.
type Export struct {
	roomFlags
	Out string `required:"" placeholder:"DIR" help:"A new or empty folder, or an earlier export of the same room."`
	zoneFlag
	jsonFlag
}

// Help implements kong.HelpProvider.
func (*Export) Help() string {
	return `It writes index.html, messages.jsonl, room.json and the attachments. Run again, it downloads only those that are missing. Example:

  hagaki export --room Garden --out garden`
}

// Run exports the room.
func (c *Export) Run(ctx context.Context) (err error) {
	defer finish(&err)
	t := standard()
	zone, err := c.zone()
	if err != nil {
		return err
	}
	hagaki, room, err := c.enter(ctx, t)
	if err != nil {
		return err
	}
	label := export.Room{RoomID: room.RoomID, Name: room.Name, People: map[string]string{}}
	if err := claimFolder(c.Out, label); err != nil {
		return err
	}
	people, err := hagaki.People(ctx)
	if err != nil {
		return err
	}
	for _, person := range people {
		label.People[person.ActorID] = person.DisplayName
	}
	counts, err := export.Write(ctx, export.Dir(c.Out), export.Job{Room: label, Source: roomSource{hagaki, room.RoomID}, Zone: zone})
	if err != nil {
		return err
	}
	if counts.Gone > 0 {
		t.notef("%d attachments were deleted during the export", counts.Gone)
	}
	return c.result(t, map[string]any{"roomId": room.RoomID, "events": counts.Events, "attachments": counts.Attachments},
		"Exported to %s: events %d, images %d%s", c.Out, counts.Events, counts.Images, others(counts.Attachments-counts.Images))
}

func others(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprint(", clips and files ", count)
}

// claimFolder refuses a folder that holds anything but this room's export.
func claimFolder(dir string, room export.Room) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 { // Any other trouble shows below.
		var earlier export.Room
		data, err := os.ReadFile(filepath.Join(dir, export.RoomFile))
		if err != nil || json.Unmarshal(data, &earlier) != nil || earlier.RoomID != room.RoomID {
			return usagef("%s is not empty, and is not an export of this room; name another --out", dir)
		}
		return nil
	}
	if err := os.MkdirAll(filepath.Join(dir, "images"), 0o700); err != nil {
		return err
	}
	return saveJSON(filepath.Join(dir, export.RoomFile), room)
}

type roomSource struct {
	*client.Client
	roomID string
}

func (s roomSource) History(ctx context.Context) iter.Seq2[api.Event, error] {
	return s.Client.History(ctx, s.roomID)
}
