package main

import (
	"fmt"

	"github.com/hagaki/hagaki/internal/tool/cli"
)

type clientCommands struct {
	Login       cli.Login       `cmd:"" help:"Sign in to a server, for the commands below."`
	Logout      cli.Logout      `cmd:"" help:"End the saved session."`
	Whoami      cli.Whoami      `cmd:"" help:"Say who you are signed in as."`
	Rooms       cli.Rooms       `cmd:"" help:"List your rooms, or make one."`
	Members     cli.Members     `cmd:"" help:"List or change a room's members."`
	Invitations cli.Invitations `cmd:"" help:"List, make, end or accept links to a room or, without --room, to the server."`
	Bots        cli.Bots        `cmd:"" help:"List bots, make one, or change its token."`
	Hooks       cli.Hooks       `cmd:"" help:"List, make or end the URLs that post into a room."`
	Send        cli.Send        `cmd:"" help:"Post a message, with any pictures, clips and files."`
	React       cli.React       `cmd:"" help:"Put an emoji on a message, or take it off."`
	Edit        cli.Edit        `cmd:"" help:"Replace the text of your message."`
	Delete      cli.Delete      `cmd:"" help:"Delete a message for everyone."`
	Tail        cli.Tail        `cmd:"" help:"Print the messages of one room, or all, as they come."`
	Search      cli.Search      `cmd:"" help:"Find messages by their words."`
	Download    cli.Download    `cmd:"" help:"Save an attachment."`
	Import      cli.Import      `cmd:"" help:"Make a room of a WhatsApp, Telegram or Hagaki export."`
	Export      cli.Export      `cmd:"" help:"Save a room as web pages and JSON Lines, with its attachments."`
	Completion  completion      `cmd:"" help:"Print the lines that make a shell complete commands and flags."`
	Version     cli.Version     `cmd:"" help:"Print the version."`
}

// completion has the shell ask the binary, which kongplete answers in run.
type completion struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completion) Run() error {
	_, err := fmt.Println(map[string]string{
		"bash": "complete -o default -C hagaki hagaki",
		"zsh":  "autoload -U +X bashcompinit && bashcompinit\ncomplete -o default -C hagaki hagaki",
		"fish": "complete -c hagaki -a '(env COMP_LINE=(commandline -cp) hagaki)'",
	}[c.Shell])
	return err
}
