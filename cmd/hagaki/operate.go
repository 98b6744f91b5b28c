package main

import "github.com/hagaki/hagaki/internal/tool/backup"

type operateCommands struct {
	Backup  backup.Command        `cmd:"" help:"Save the database and the images in one file."`
	Restore backup.RestoreCommand `cmd:"" help:"Put a backup into a stopped server."`
	Check   backup.CheckCommand   `cmd:"" help:"Try the configuration, and compare the database with the shelf."`
}
