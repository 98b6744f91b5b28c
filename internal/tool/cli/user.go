package cli

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/notify"
)

// accountFlags name an account in the server's database, and its new password.
type accountFlags struct {
	Name          string `arg:"" help:"Username: letters a-z, digits, _, . and -."`
	PasswordStdin bool   `help:"Read the password from standard input."`
	Data          string `default:"data" help:"The server's data folder."`
	Database      string `secret:"" placeholder:"URL" help:"The server's PostgreSQL database, if it has one."`
}

// change runs work and says where, since a mistaken --data is a new database.
func (f *accountFlags) change(ctx context.Context, t console, done string, work func(s *auth.Service, password string) error) error {
	password, err := t.password(ctx, f.PasswordStdin, true)
	if err != nil {
		return err
	}
	where := "PostgreSQL"
	if f.Database == "" {
		if where, err = filepath.Abs(f.Data); err != nil {
			return err
		}
	}
	d, err := db.Open(ctx, db.Config{URL: f.Database, Dir: f.Data})
	if err != nil {
		return err
	}
	if err := errors.Join(work(auth.New(d, httpx.Env{}, notify.EndDevice), password), d.Close()); err != nil {
		return err
	}
	return t.printf("%s %s in %s\n", done, inert(f.Name), inert(where))
}

// UserAdd is `hagaki user add`.
type UserAdd struct {
	accountFlags
	DisplayName string `placeholder:"NAME" help:"Name that others see. Without it, the username."`
	Admin       bool   `help:"Make the account an administrator."`
}

// Help implements kong.HelpProvider.
func (*UserAdd) Help() string {
	return `It works while the server runs. Examples:

  hagaki user add ana --admin
  hagaki user add ben --display-name "Ben Sato" --password-stdin < password.txt`
}

// Run makes the account.
func (c *UserAdd) Run(ctx context.Context) (err error) {
	defer finish(&err)
	return c.change(ctx, standard(), "Added", func(s *auth.Service, password string) error {
		return s.AddUser(ctx, c.Name, c.DisplayName, password, c.Admin)
	})
}

// UserPassword is `hagaki user password`.
type UserPassword struct{ accountFlags }

// Help implements kong.HelpProvider.
func (*UserPassword) Help() string {
	return `This is the way back in for an administrator who has lost the password. Example:

  hagaki user password ana --data /var/lib/hagaki`
}

// Run replaces the password.
func (c *UserPassword) Run(ctx context.Context) (err error) {
	defer finish(&err)
	return c.change(ctx, standard(), "Set the password of", func(s *auth.Service, password string) error {
		return s.SetPassword(ctx, c.Name, password)
	})
}
