package backup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"

	"github.com/hagaki/hagaki/internal/server"
	"github.com/hagaki/hagaki/media/shelf"
)

// Command is `hagaki backup`.
type Command struct {
	File        string `arg:"" help:"ZIP file to make, or - for standard output."`
	SkipMissing bool   `help:"Go on past images that the shelf has lost."`
	Location    `embed:""`
}

// Help implements kong.HelpProvider.
func (*Command) Help() string {
	return `It works while the server runs. Give it the server's --data, --database and --s3-* flags. Example:

  hagaki backup hagaki-2027-01-31.zip --data /var/lib/hagaki`
}

// Run writes the backup.
func (c *Command) Run(ctx context.Context) error {
	write, report := c.toFile, os.Stdout
	if c.File == "-" {
		write, report = c.toStdout, os.Stderr
	}
	m, err := write(ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(report, "Backed up %s.\n", m.Contents)
	warnOfMissing(m)
	return err
}

func (c *Command) toStdout(ctx context.Context) (Manifest, error) {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		return Manifest{}, errors.New("standard output is a terminal; redirect it to a file, or name a file in place of -")
	}
	// A reader that quits must give an error, so that the database's copy is removed.
	signal.Ignore(syscall.SIGPIPE)
	scratch, remove, err := scratchIn(c.Data, "backup")
	if err != nil {
		return Manifest{}, err
	}
	defer remove()
	return Write(ctx, c.Location, os.Stdout, scratch, c.SkipMissing)
}

// toFile gives the file its name only once it is whole and on disk.
func (c *Command) toFile(ctx context.Context) (Manifest, error) {
	if _, err := os.Lstat(c.File); err == nil {
		return Manifest{}, fmt.Errorf("%s exists; name a file that does not, so that no earlier backup is lost", c.File)
	}
	scratch, remove, err := scratchIn(filepath.Dir(c.File), "backup")
	if err != nil {
		return Manifest{}, err
	}
	defer remove()
	file, err := os.CreateTemp(scratch, "")
	if err != nil {
		return Manifest{}, err
	}
	m, err := Write(ctx, c.Location, file, scratch, c.SkipMissing)
	if err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return m, err
	}
	if err := os.Rename(file.Name(), c.File); err != nil {
		return m, err
	}
	return m, shelf.SyncDir(filepath.Dir(c.File))
}

func warnOfMissing(m Manifest) {
	if len(m.Missing) > 0 {
		fmt.Fprintf(os.Stderr, "Warning: the backup lacks %s that the shelf had lost. \"hagaki check --deep\" lists them.\n",
			english.Plural(len(m.Missing), "object", ""))
	}
}

// RestoreCommand is `hagaki restore`.
type RestoreCommand struct {
	File      string `arg:"" help:"ZIP file that \"hagaki backup\" made."`
	Overwrite bool   `help:"Replace the accounts, rooms and images that are there."`
	Location  `embed:""`
}

// Help implements kong.HelpProvider.
func (*RestoreCommand) Help() string {
	return `Stop the server first. The database and the shelf need not be of the kinds that were backed up. Example:

  hagaki restore hagaki-2027-01-31.zip --data /var/lib/hagaki`
}

// Run restores the backup.
func (c *RestoreCommand) Run(ctx context.Context) error {
	m, err := Restore(ctx, c.File, c.Location, c.Overwrite)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("Restored %s.\n", m.Contents)
	fmt.Fprintf(os.Stderr, `Warning: everything after %s is undone. Messages and images that were deleted
since are back, and so are removed members, disabled accounts and old passwords: repeat those changes.
Everyone must sign in and turn push on again, and bots and invitations need new tokens.
`, m.Time.Format(time.RFC3339))
	warnOfMissing(m)
	return err
}

// CheckCommand is `hagaki check`.
type CheckCommand struct {
	Deep          bool `help:"Also read every image, and compare it with its checksum."`
	server.Config `embed:""`
}

// Help implements kong.HelpProvider.
func (*CheckCommand) Help() string {
	return `It takes the flags of "hagaki serve", and works while the server runs. It exits with 1 if it finds a problem. Example:

  hagaki check --deep --data /var/lib/hagaki`
}

// Run tries the configuration, then checks the data.
func (c *CheckCommand) Run(ctx context.Context) error {
	if err := tryConfig(ctx, c.Config); err != nil {
		return err
	}
	fmt.Println("The configuration is usable.")
	r, err := Check(ctx, Location{c.Data, c.Database, c.Media.Config}, c.Deep)
	if err != nil {
		return err
	}
	fmt.Printf("The database holds %s.\nThe shelf, %s, holds %s of those images.\n", r.Contents, r.Shelf, english.Plural(r.Objects, "object", ""))
	for _, problem := range r.Problems {
		fmt.Println(problem)
	}
	if len(r.Problems) > 0 {
		return fmt.Errorf("found %s", english.Plural(len(r.Problems), "problem", ""))
	}
	fmt.Println("No problems found.")
	return nil
}

// tryConfig starts and stops a node with cfg, but with data and a port of its
// own, since the real server may be running. So it refuses just what serve would.
func tryConfig(ctx context.Context, cfg server.Config) error {
	for flag, address := range map[string]string{"--listen": cfg.Listen, "--metrics-listen": cfg.MetricsListen} {
		if _, err := net.ResolveTCPAddr("tcp", address); err != nil {
			return fmt.Errorf("%s must be a HOST:PORT, such as 127.0.0.1:4310: %w", flag, err)
		}
	}
	scratch, remove, err := scratchIn(os.TempDir(), "check")
	if err != nil {
		return err
	}
	defer remove()
	cfg.Listen, cfg.MetricsListen, cfg.Drain = "127.0.0.1:0", "", min(cfg.Drain, 0)
	cfg.Data, cfg.Database, cfg.Media.Config = scratch, "", shelf.Config{}
	node, err := server.Open(ctx, cfg, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	stopped, stop := context.WithCancel(ctx)
	stop()
	return node.Serve(stopped, node.Handler())
}
