package main

import "github.com/hagaki/hagaki/internal/tool/cli"

type clientCommands struct {
	Login   cli.Login   `cmd:"" help:"Sign in to a server, for the commands below."`
	Logout  cli.Logout  `cmd:"" help:"End the saved session."`
	Rooms   cli.Rooms   `cmd:"" help:"List your rooms, or make one."`
	Send    cli.Send    `cmd:"" help:"Post a message, with any images."`
	Tail    cli.Tail    `cmd:"" help:"Print a room's messages as they come."`
	Export  cli.Export  `cmd:"" help:"Save a room as JSON Lines beside its images."`
	Version cli.Version `cmd:"" help:"Print the version."`
}
