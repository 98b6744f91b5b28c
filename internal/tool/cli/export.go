package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
)

// Export is `hagaki export`.
type Export struct {
	roomFlags
	Out string `required:"" placeholder:"DIR" help:"A new or empty folder, or an earlier export of the same room."`
}

// Help implements kong.HelpProvider.
func (*Export) Help() string {
	return `It writes messages.jsonl, room.json and images/. Run again, it downloads only the images that are missing. Example:

  hagaki export --room Garden --out garden`
}

// Run exports the room.
func (c *Export) Run(ctx context.Context) (err error) {
	defer finish(&err)
	t := standard()
	hagaki, room, err := c.enter(ctx, t)
	if err != nil {
		return err
	}
	e := exporter{client: hagaki, roomID: room.RoomID, dir: c.Out, console: t}
	if err := e.claimFolder(room.Name); err != nil {
		return err
	}
	err = replaceFile(filepath.Join(c.Out, "messages.jsonl"), func(file *os.File) error {
		lines := bufio.NewWriter(file)
		return errors.Join(e.writeHistory(ctx, lines), lines.Flush())
	})
	if err != nil {
		return err
	}
	return t.printf("Exported to %s: events %d, images %d\n", inert(c.Out), e.events, e.images)
}

type exporter struct {
	client         *client.Client
	roomID, dir    string
	console        console
	events, images int
}

// claimFolder refuses a folder that holds anything but this room's export.
func (e *exporter) claimFolder(roomName string) error {
	var label struct {
		RoomID string `json:"roomId"`
		Name   string `json:"name"`
	}
	path := filepath.Join(e.dir, "room.json")
	if entries, _ := os.ReadDir(e.dir); len(entries) > 0 { // Any other trouble shows below.
		data, err := os.ReadFile(path)
		if err != nil || json.Unmarshal(data, &label) != nil || label.RoomID != e.roomID {
			return usagef("%s is not empty, and is not an export of this room; name another --out", e.dir)
		}
	}
	if err := os.MkdirAll(filepath.Join(e.dir, "images"), 0o700); err != nil {
		return err
	}
	label.RoomID, label.Name = e.roomID, roomName
	return replaceFile(path, func(file *os.File) error { return writeJSON(file, label) })
}

func (e *exporter) writeHistory(ctx context.Context, out io.Writer) error {
	for event, err := range e.client.History(ctx, e.roomID) {
		if err != nil {
			return err
		}
		line, err := e.withImages(ctx, event)
		if err != nil {
			return err
		}
		if err := writeJSON(out, line); err != nil {
			return err
		}
		e.events++
	}
	return nil
}

// withImages saves an event's images, and returns the event with the path of
// each in its attachment.
func (e *exporter) withImages(ctx context.Context, event api.Event) (any, error) {
	if len(event.Attachments) == 0 {
		return event, nil
	}
	type saved struct {
		api.Attachment
		File string `json:"file,omitempty"`
	}
	type plain api.Event // It lacks the MarshalJSON that would hide the fields below.
	line := struct {
		plain
		Attachments []saved `json:"attachments"`
		On          bool    `json:"on,omitempty"`
	}{plain: plain(event)}
	for _, attachment := range event.Attachments {
		file, err := e.saveImage(ctx, attachment)
		if err != nil {
			return nil, err
		}
		line.Attachments = append(line.Attachments, saved{attachment, file})
	}
	return line, nil
}

// saveImage returns "" for an image that was deleted during the export.
func (e *exporter) saveImage(ctx context.Context, a api.Attachment) (file string, err error) {
	extension := strings.Replace(strings.TrimPrefix(a.MediaType, "image/"), "jpeg", "jpg", 1)
	file = "images/" + url.QueryEscape(a.Ref+"."+extension) // The server's words cannot leave the folder.
	path := filepath.Join(e.dir, filepath.FromSlash(file))
	if _, err := os.Stat(path); err == nil {
		e.images++
		return file, nil
	}
	data, err := e.client.Download(ctx, a.Ref, "")
	if errors.Is(err, client.ErrNotFound) {
		e.console.notef("the image %s is no longer there", a.Ref)
		return "", nil
	}
	if err != nil {
		return "", err
	}
	e.images++
	return file, replaceFile(path, func(out *os.File) error {
		_, err := out.Write(data)
		return err
	})
}
