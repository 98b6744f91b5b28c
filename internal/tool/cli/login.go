package cli

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/hagaki/hagaki/client"
)

// Login is `hagaki login`.
type Login struct {
	Name          string `arg:"" help:"Username."`
	PasswordStdin bool   `help:"Read the password from standard input."`
	serverFlags
}

// Help implements kong.HelpProvider.
func (*Login) Help() string {
	return `The token and the device's ID go in hagaki/logins.json, under your configuration folder. Examples:

  hagaki login --server https://chat.example.org ana
  hagaki login --server https://chat.example.org ana --password-stdin < password.txt`
}

// Run signs in, as the same device as last time if there was one.
func (c *Login) Run(ctx context.Context) (err error) {
	defer finish(&err)
	t := standard()
	saved, err := loadLogins()
	if err != nil {
		return err
	}
	server, err := c.address(t, saved)
	if err != nil {
		return err
	}
	if server == "" {
		return usagef("the first login needs --server")
	}
	hagaki, err := c.client(t, server, "")
	if err != nil {
		return err
	}
	password, err := t.password(ctx, c.PasswordStdin, false)
	if err != nil {
		return err
	}
	device := "Command line"
	if host, err := os.Hostname(); err == nil {
		device += " on " + host
	}
	session, err := hagaki.SignIn(ctx, client.Credentials{
		Username: c.Name, Password: password, DeviceName: device, DeviceID: saved.find(ofAccount(server, c.Name)).DeviceID,
	})
	if err != nil {
		return err
	}
	if err := saved.save(savedLogin{server, session}); err != nil {
		return err
	}
	me, err := hagaki.Me(ctx)
	if err != nil {
		return err
	}
	for _, reset := range me.PasswordResets {
		t.notef("your password was reset by %s on %s", cmp.Or(reset.By, "the server's operator"), reset.At.Local().Format(time.DateTime))
	}
	return t.printf("Logged in to %s as %s\n", inert(server), inert(session.ActorID))
}

// Logout is `hagaki logout`.
type Logout struct{ serverFlags }

// Help implements kong.HelpProvider.
func (*Logout) Help() string {
	return `The device's ID is kept, so the keys that it used still count after the next login. Example:

  hagaki logout`
}

// Run ends the saved session, and forgets its token.
func (c *Logout) Run(ctx context.Context) (err error) {
	defer finish(&err)
	t := standard()
	saved, login, err := c.savedLogin(t)
	if err != nil {
		return err
	}
	hagaki, err := c.client(t, login.Server, login.Token)
	if err != nil {
		return err
	}
	if err := hagaki.SignOut(ctx); err != nil {
		return err
	}
	login.Token = ""
	if err := saved.save(login); err != nil {
		return err
	}
	return t.printf("Logged out of %s\n", inert(login.Server))
}
