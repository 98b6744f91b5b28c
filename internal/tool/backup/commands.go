package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"

	"github.com/hagaki/hagaki/internal/lastbackup"
	"github.com/hagaki/hagaki/internal/server"
	"github.com/hagaki/hagaki/media/shelf"
)

// Command is `hagaki backup`.
type Command struct {
	File        string   `arg:"" help:"A folder, written with a final slash; or a ZIP file to make; or - for standard output."`
	EncryptTo   []string `sep:"none" placeholder:"AGE_RECIPIENT" help:"Encrypt to this public key of age. May be repeated."`
	Keep        uint     `default:"7" help:"How many backups a folder keeps. 0 keeps all."`
	SkipMissing bool     `help:"Go on past attachments that the shelf has lost."`
	Location    `embed:""`
}

// Help implements kong.HelpProvider.
func (*Command) Help() string {
	return `It works while the server runs. Give it the server's --data, --database and --s3-* flags. Into a folder it copies only what is new. Examples:

  hagaki backup /mnt/backups/hagaki/ --data /var/lib/hagaki
  hagaki backup hagaki-2027-01-31.zip.age --encrypt-to age1… --data /var/lib/hagaki`
}

// Run writes the backup.
func (c *Command) Run(ctx context.Context) error {
	lock, err := parseRecipients(c.EncryptTo)
	if err != nil {
		return err
	}
	s, err := c.openExisting(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	j := &job{store: s, recipients: lock, skipMissing: c.SkipMissing, data: c.Data}
	done, report := lastbackup.Backup{Kind: "zip", Encrypted: len(lock.keys) > 0}, os.Stdout
	var change folderChange
	switch {
	case c.File == "-":
		report, err = os.Stderr, j.toStdout(ctx)
	case isFolder(c.File):
		done.Kind = "folder"
		change, err = j.toFolder(ctx, c.File, int(c.Keep))
	default:
		err = j.toFile(ctx, c.File)
	}
	if err != nil {
		return err
	}
	if err := lastbackup.Record(ctx, s.db, done); err != nil {
		fmt.Fprintln(os.Stderr, "Warning: the backup is whole, but the server could not be told of it:", err)
	}
	warnOfMissing(j.manifest)
	text := fmt.Sprintf("Backed up %s.\n", j.manifest.Contents)
	if change.name != "" {
		text += fmt.Sprintf("Copied %s (%s) into %s. Kept %s, and removed %d with %s.\n", count(change.copied, "new object"),
			humanize.IBytes(uint64(change.bytes)), change.name, count(change.kept, "backup"), change.dropped, count(change.freed, "object"))
	}
	_, err = io.WriteString(report, text)
	return err
}

func count(n int, noun string) string { return english.Plural(n, noun, "") }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || path != "" && os.IsPathSeparator(path[len(path)-1])
}

func (j *job) toStdout(ctx context.Context) error {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		return errors.New("standard output is a terminal; redirect it to a file, or name a file in place of -")
	}
	// A reader that quits must give an error, so that the database's copy is removed.
	signal.Ignore(syscall.SIGPIPE)
	return j.run(ctx, "", func() error { return j.pack(ctx, os.Stdout, j.objects) })
}

// toFile gives the file its name only once it is whole and on disk.
func (j *job) toFile(ctx context.Context, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists; name a file that does not, so that no earlier backup is lost", path)
	}
	work, remove, err := scratchIn(filepath.Dir(path), "backup")
	if err != nil {
		return err
	}
	defer remove()
	partial := filepath.Join(work, "partial")
	err = j.run(ctx, work, func() error {
		_, err := writeFile(partial, func(out io.Writer) error { return j.pack(ctx, out, j.objects) })
		return err
	})
	if err != nil {
		return err
	}
	return publish(partial, path)
}

func warnOfMissing(m Manifest) {
	if len(m.Missing) > 0 {
		fmt.Fprintf(os.Stderr, "Warning: the backup lacks %s that the shelf had lost. \"hagaki check --deep\" lists them.\n", count(len(m.Missing), "object"))
	}
}

// Source holds the arguments that name a backup to read.
type Source struct {
	File     string `arg:"" help:"A ZIP file or a folder that \"hagaki backup\" wrote, or one backup in that folder."`
	Identity string `placeholder:"FILE" help:"File with the private key of age that an encrypted backup needs."`
}

// RestoreCommand is `hagaki restore`.
type RestoreCommand struct {
	Source    `embed:""`
	Overwrite bool `help:"Replace the accounts, rooms and attachments that are there."`
	Location  `embed:""`
}

// Help implements kong.HelpProvider.
func (*RestoreCommand) Help() string {
	return `Stop the server first. The database and the shelf need not be of the kinds that were backed up. A folder gives its newest backup. Examples:

  hagaki restore /mnt/backups/hagaki/ --data /var/lib/hagaki
  hagaki restore hagaki-2027-01-31.zip.age --identity key.txt --data /var/lib/hagaki`
}

// Run restores the backup.
func (c *RestoreCommand) Run(ctx context.Context) error {
	m, err := Restore(ctx, c.Source, c.Location, c.Overwrite)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("Restored %s.\n", m.Contents)
	fmt.Fprintf(os.Stderr, `Warning: everything after %s is undone. Messages and attachments that were deleted
since are back, and so are removed members, disabled accounts, revoked hooks and old passwords: repeat those changes.
Everyone must sign in and turn push on again, and bots and invitations need new tokens.
`, m.Time.Format(time.RFC3339))
	warnOfMissing(m)
	return err
}

// VerifyCommand is `hagaki verify`.
type VerifyCommand struct {
	Source `embed:""`
}

// Help implements kong.HelpProvider.
func (*VerifyCommand) Help() string {
	return `It reads every byte, needs no server, and exits with 1 if it finds a problem. Without --identity, an encrypted folder is compared with its checksums. Example:

  hagaki verify /mnt/backups/hagaki/`
}

// Run verifies the backup, or each of a folder's.
func (c *VerifyCommand) Run(ctx context.Context) error {
	problems, err := Verify(ctx, c.Source, os.Stdout)
	if err != nil {
		return err
	}
	return conclude(problems)
}

func conclude(problems []string) error {
	for _, problem := range problems {
		fmt.Println(problem)
	}
	if len(problems) > 0 {
		return fmt.Errorf("found %s", count(len(problems), "problem"))
	}
	fmt.Println("No problems found.")
	return nil
}

// CheckCommand is `hagaki check`.
type CheckCommand struct {
	Deep          bool `help:"Also read every attachment, and compare it with its checksum."`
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
	fmt.Printf("The database holds %s.\nThe shelf, %s, holds %s of those attachments.\n", r.Contents, r.Shelf, count(r.Objects, "object"))
	return conclude(r.Problems)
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
