package main

import "github.com/hagaki/hagaki/internal/tool/cli"

type userCommands struct {
	User struct {
		Add      cli.UserAdd      `cmd:"" help:"Make an account."`
		Password cli.UserPassword `cmd:"" help:"Set a password, and sign out all of that person's devices."`
	} `cmd:"" help:"Manage accounts, directly in the database."`
}
