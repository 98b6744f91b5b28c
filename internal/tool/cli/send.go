package cli

import (
	"context"
	"strings"

	"github.com/hagaki/hagaki/client"
)

// Send is `hagaki send`.
type Send struct {
	Text []string `arg:"" optional:"" help:"The text, or the caption. Without it, or with -, standard input."`
	roomFlags
	Image     []string `sep:"none" placeholder:"FILE" help:"An image to attach, or - for standard input. May be repeated."`
	Key       *string  `placeholder:"KEY" help:"Post once, however often this is run with the same key."`
	ReplyTo   string   `placeholder:"MESSAGE_ID" help:"The message that this one answers."`
	Sensitive bool     `help:"Keep the message out of every notification's content."`
	JSON      bool     `name:"json" help:"Print the ack as JSON."`
}

// Help implements kong.HelpProvider.
func (*Send) Help() string {
	return `Examples:

  hagaki send --room Garden "The tomatoes are red"
  hagaki send --room Garden --image bed.jpg --key "garden-$(date +%F)" "This morning"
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
	images, err := openImages(ctx, t, c.Image)
	defer images.close()
	if err != nil {
		return err
	}
	message.Images = images.readers
	if message.Text, err = c.text(ctx, t); err != nil {
		return err
	}
	hagaki, room, err := c.enter(ctx, t)
	if err != nil {
		return err
	}
	ack, err := hagaki.Send(ctx, room.RoomID, message)
	images.clearProgress()
	switch {
	case err != nil:
		return err
	case c.JSON:
		return writeJSON(t.out, ack)
	case ack.Duplicate:
		return t.printf("Already sent as %s (seq %d)\n", inert(ack.MessageID), ack.Seq)
	default:
		return t.printf("Sent as %s (seq %d)\n", inert(ack.MessageID), ack.Seq)
	}
}

func (c *Send) text(ctx context.Context, t console) (text string, err error) {
	text = strings.Join(c.Text, " ")
	if _, interactive := descriptor(t.in); text == "-" || len(c.Text) == 0 && !interactive {
		if text, err = t.readText(ctx); err != nil {
			return "", err
		}
	}
	if strings.TrimSpace(text) == "" && len(c.Image) == 0 {
		return "", usagef("there is nothing to send; give a text, or --image")
	}
	return text, nil
}
