package main

import "github.com/hagaki/hagaki/internal/tool/backup"

type operateCommands struct {
	Backup  backup.Command        `cmd:"" help:"Save the database and the attachments, in a folder or a file."`
	Verify  backup.VerifyCommand  `cmd:"" help:"Read a backup through, without restoring it."`
	Restore backup.RestoreCommand `cmd:"" help:"Put a backup into a stopped server."`
	Check   backup.CheckCommand   `cmd:"" help:"Try the configuration, and compare the database with the shelf."`
}
