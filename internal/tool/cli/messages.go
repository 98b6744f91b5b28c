package cli

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/moving/export"
	"github.com/hagaki/hagaki/media/format"
)

// messageFlags name one message.
type messageFlags struct {
	Message string `arg:"" name:"message-id" help:"The message's ID, as send, search and tail --json print it."`
	roomFlags
	jsonFlag
}

// change runs one command on the message, and prints its ack.
func (f messageFlags) change(ctx context.Context, done string, do func(c *client.Client, roomID string) (api.Ack, error)) (err error) {
	defer finish(&err)
	t := standard()
	hagaki, room, err := f.enter(ctx, t)
	if err != nil {
		return err
	}
	ack, err := do(hagaki, room.RoomID)
	if err != nil {
		return err
	}
	return f.result(t, ack, "%s %s", done, f.Message)
}

// React is `hagaki react`.
type React struct {
	messageFlags
	Emoji string `arg:"" help:"One emoji."`
	Off   bool   `help:"Take the reaction off."`
}

// Run reacts.
func (c *React) Run(ctx context.Context) error {
	done := "Put " + c.Emoji + " on"
	if c.Off {
		done = "Took " + c.Emoji + " off"
	}
	return c.change(ctx, done, func(hagaki *client.Client, roomID string) (api.Ack, error) {
		return hagaki.React(ctx, roomID, c.Message, c.Emoji, !c.Off)
	})
}

// Edit is `hagaki edit`.
type Edit struct {
	messageFlags
	Text []string `arg:"" help:"The new text, or - for standard input."`
}

// Run edits the message.
func (c *Edit) Run(ctx context.Context) error {
	return c.change(ctx, "Edited", func(hagaki *client.Client, roomID string) (ack api.Ack, err error) {
		text := strings.Join(c.Text, " ")
		if text == "-" {
			if text, err = standard().readText(ctx); err != nil {
				return ack, err
			}
		}
		return hagaki.Edit(ctx, roomID, c.Message, text)
	})
}

// Delete is `hagaki delete`.
type Delete struct{ messageFlags }

// Run deletes the message.
func (c *Delete) Run(ctx context.Context) error {
	return c.change(ctx, "Deleted", func(hagaki *client.Client, roomID string) (api.Ack, error) {
		return hagaki.Delete(ctx, roomID, c.Message)
	})
}

// Search is `hagaki search`.
type Search struct {
	Words []string `arg:"" help:"Words that a message must all hold."`
	Limit uint     `short:"n" default:"50" help:"The most messages to print. 0 prints all."`
	anyRoomFlags
	jsonFlag
}

// Run prints the matches, newest first.
func (c *Search) Run(ctx context.Context) (err error) {
	defer finish(&err)
	t := standard()
	hagaki, room, err := c.enter(ctx, t)
	if err != nil {
		return err
	}
	p := printer{console: t, json: c.JSON, client: hagaki, withRoom: c.Room == "", withID: true}
	var printed uint
	for event, err := range hagaki.Search(ctx, strings.Join(c.Words, " "), room.RoomID) {
		if err == nil {
			err = p.print(ctx, event)
		}
		if printed++; err != nil || printed == c.Limit {
			return err
		}
	}
	return nil
}

// Download is `hagaki download`.
type Download struct {
	Ref  string `arg:"" help:"The attachment's ref, as tail and search print it."`
	To   string `short:"o" default:"." placeholder:"PATH" help:"A file to make, a folder to put it in, or - for standard output."`
	Size string `enum:",display,thumb,tiny" default:"" placeholder:"SIZE" help:"display, thumb or tiny, in place of the original."`
	sessionFlags
	jsonFlag
}

// Run saves the attachment. It replaces no file.
func (c *Download) Run(ctx context.Context) (err error) {
	defer finish(&err)
	t := standard()
	hagaki, err := c.connect(t)
	if err != nil {
		return err
	}
	info, err := hagaki.Info(ctx, c.Ref)
	if err != nil {
		return err
	}
	body, err := hagaki.Open(ctx, c.Ref, c.Size)
	if err != nil {
		return err
	}
	defer body.Close()
	if c.To == "-" {
		if _, interactive := descriptor(t.out); interactive {
			return usagef("standard output is a terminal; redirect it, or give --to a file")
		}
		_, err = io.Copy(t.out, body)
		return err
	}
	content := bufio.NewReader(body)
	path := c.To
	if at, err := os.Stat(path); err == nil && at.IsDir() || path == "" || strings.HasSuffix(filepath.ToSlash(path), "/") {
		path = filepath.Join(path, c.nameFor(info, content))
	}
	if _, err := os.Lstat(path); err == nil {
		return usagef("%s exists; give --to another name", path)
	}
	var size int64
	err = export.Dir(filepath.Dir(path)).Put(filepath.Base(path), time.Now(), func(out io.Writer) (err error) {
		size, err = io.Copy(out, content)
		return err
	})
	if err != nil {
		return err
	}
	return c.result(t, map[string]any{"ref": c.Ref, "file": path, "bytes": size}, "Saved %s", path)
}

// nameFor returns a file's own name, or one from the ref. A rendition's format shows in its first bytes.
func (c *Download) nameFor(info api.MediaInfo, content *bufio.Reader) string {
	switch {
	case info.Kind == api.KindFile:
		return export.FileName(info.Name)
	case c.Size == "":
		return export.FileName(c.Ref + format.Extension(info.MediaType))
	}
	head, _ := content.Peek(512) // A failure shows again when the rest is read.
	return export.FileName(c.Ref + "." + c.Size + format.Extension(http.DetectContentType(head)))
}
