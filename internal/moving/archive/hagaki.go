package archive

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"path"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/moving/export"
)

// hagaki reads what package export wrote.
type hagaki struct {
	file File
	room export.Room
}

func openHagaki(c *Chat) (*hagaki, error) {
	h := &hagaki{file: c.file}
	label, found := c.Find(Attachment{Path: export.RoomFile})
	if !found {
		return h, nil // People then go by their usernames.
	}
	err := label.readText(func(text io.Reader) error {
		if err := json.NewDecoder(io.LimitReader(text, 4*maxRecord)).Decode(&h.room); err != nil {
			return refuse("import_damaged", "%s is damaged: %v.", label.Path, err)
		}
		return nil
	})
	c.Name = cmp.Or(h.room.Name, c.Name)
	return h, err
}

func (h *hagaki) each(ctx context.Context, s *Summary, use func(Message) error) error {
	return eachLine(ctx, h.file, maxRecord, func(number int, text string) error {
		if strings.TrimSpace(text) == "" {
			return nil
		}
		var line export.Line
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			return refuse("import_damaged", "%s, line %d: %v.", h.file.Path, number, err)
		}
		if line.Type != "message" {
			s.Notices++
			return nil
		}
		e := line.Event()
		if e.Sent().IsZero() {
			return refuse("import_damaged", "%s, line %d: the message has no time.", h.file.Path, number)
		}
		m := Message{
			ID: e.MessageID, ReplyTo: e.ReplyTo, Author: h.room.Author(e), Time: e.Sent(), Text: e.Text, Reactions: h.room.Reactions(e),
			Edited: e.Edited, Deleted: e.Deleted, Forwarded: e.Forwarded, Sensitive: e.Sensitive,
		}
		for _, a := range line.Attachments {
			kind := api.KindOf(a.MediaType)
			name := kind + " omitted"
			if a.File != "" {
				name = cmp.Or(a.Name, path.Base(a.File))
			}
			m.Attachments = append(m.Attachments, Attachment{Path: a.File, Name: name, Unchanged: kind == api.KindFile})
		}
		return use(m)
	})
}
