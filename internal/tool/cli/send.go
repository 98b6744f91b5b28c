package cli

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hagaki/hagaki/client"
)

// Send is `hagaki send`.
type Send struct {
	Text []string `arg:"" optional:"" help:"The text, or the caption. Without it, or with -, standard input."`
	roomFlags
	Image     []string `sep:"none" placeholder:"FILE" help:"A picture or a clip to attach, or - for standard input. May be repeated."`
	File      []string `sep:"none" placeholder:"FILE" help:"Anything to attach, or - for standard input. What cannot be cleaned goes unchanged. May be repeated."`
	Key       *string  `placeholder:"KEY" help:"Post once, however often this is run with the same key."`
	ReplyTo   string   `placeholder:"MESSAGE_ID" help:"The message that this one answers."`
	Sensitive bool     `help:"Keep the message out of every notification's content."`
	jsonFlag
}

// Help implements kong.HelpProvider.
func (*Send) Help() string {
	return `Examples:

  hagaki send --room Garden "The tomatoes are red"
  hagaki send --room Garden --image bed.jpg --key "garden-$(date +%F)" "This morning"
  hagaki send --room Garden --file plan.pdf --file harvest.mov
  df -h | hagaki send --room Servers
  hagaki send --room Garden -- "-5 degrees tonight"

Exit status: 0 posted, now or earlier; 2 wrong command line; 3 not logged in; 4 no such room; 5 refused; 6 no answer, so run it again with the same --key.`
}

// Run posts the message.
func (c *Send) Run(ctx context.Context) (err error) {
	defer finish(&err)
	t := standard()
	message := client.Message{ReplyTo: c.ReplyTo, Sensitive: c.Sensitive}
	if c.Key != nil {
		// An unset shell variable must not turn "once" into "every time".
		if message.Key = *c.Key; message.Key == "" {
			return usagef("--key is empty")
		}
	}
	// Every file is opened first, so that a mistyped name sends nothing.
	var attachments []*attachment
	for i, path := range slices.Concat(c.Image, c.File) {
		flag := "--image"
		if i >= len(c.Image) {
			flag = "--file"
		}
		a, err := openAttachment(ctx, t, flag, path)
		if err != nil {
			return err
		}
		defer a.close()
		if attachments = append(attachments, a); i < len(c.Image) {
			message.Images = append(message.Images, a)
		} else {
			message.Files = append(message.Files, client.File{Name: nameOf(path), Content: a})
		}
	}
	if message.Text, err = c.text(ctx, t); err != nil {
		return err
	}
	hagaki, room, err := c.enter(ctx, t)
	if err != nil {
		return err
	}
	for _, a := range attachments {
		a.resumeWith(hagaki, room.RoomID+message.Key+message.Text)
	}
	bar := meter{console: t, label: "Uploading", bytes: true}
	message.Progress = bar.set
	ack, err := hagaki.Send(ctx, room.RoomID, message)
	bar.clear()
	switch {
	case err != nil:
		return err
	case ack.Duplicate:
		return c.result(t, ack, "Already sent as %s (seq %d)", ack.MessageID, ack.Seq)
	default:
		return c.result(t, ack, "Sent as %s (seq %d)", ack.MessageID, ack.Seq)
	}
}

func nameOf(path string) string {
	if path == "-" {
		return "file"
	}
	return strings.ToValidUTF8(filepath.Base(path), "_")
}

func (c *Send) text(ctx context.Context, t console) (text string, err error) {
	text = strings.Join(c.Text, " ")
	if _, interactive := descriptor(t.in); text == "-" || len(c.Text) == 0 && !interactive {
		if text, err = t.readText(ctx); err != nil {
			return "", err
		}
	}
	if strings.TrimSpace(text) == "" && len(c.Image)+len(c.File) == 0 {
		return "", usagef("there is nothing to send; give a text, --image or --file")
	}
	return text, nil
}
