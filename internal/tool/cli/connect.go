package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
)

// serverFlags say which server to use, and how long to wait for it.
type serverFlags struct {
	Server   string        `placeholder:"URL" help:"The server's address. Without it, that of the last login."`
	RetryFor time.Duration `default:"30s" help:"How long to keep trying a server that does not answer."`
}

func (f serverFlags) client(t console, server, token string) (*client.Client, error) {
	var noted time.Time
	c, err := client.New(client.Config{
		Server:   server,
		Token:    token,
		RetryFor: cmp.Or(f.RetryFor, -1),
		OnRetry: func(err error, _ time.Duration) {
			if time.Since(noted) > time.Minute {
				noted = time.Now()
				t.notef("trying again after: %v", err)
			}
		},
	})
	if err != nil {
		return nil, usagef("%v", err)
	}
	return c, nil
}

// savedLogin returns the newest login for --server, so that a token never goes
// to a server other than the one that gave it.
func (f serverFlags) savedLogin(t console) (*logins, savedLogin, error) {
	saved, err := loadLogins()
	if err != nil {
		return nil, savedLogin{}, err
	}
	server, err := f.address(t, saved)
	if err != nil {
		return nil, savedLogin{}, err
	}
	login := saved.find(func(l savedLogin) bool { return l.Server == server })
	if login.Token == "" {
		return nil, login, &exit{statusUnauthenticated, `not logged in; run "hagaki login", or give --server and --token`}
	}
	return saved, login, nil
}

// address returns --server as logins spell it, or else the last login's, or "".
func (f serverFlags) address(t console, saved *logins) (string, error) {
	if f.Server == "" {
		return saved.find(func(savedLogin) bool { return true }).Server, nil
	}
	c, err := f.client(t, f.Server, "")
	if err != nil {
		return "", err
	}
	return c.Server(), nil
}

// sessionFlags say which server to use, and as whom.
type sessionFlags struct {
	serverFlags
	Token string `secret:"" placeholder:"TOKEN" help:"A bot's or a session's token. Without it, that of the last login."`
}

func (f sessionFlags) connect(t console) (*client.Client, error) {
	if f.Token != "" {
		if f.Server == "" {
			return nil, usagef("--token needs --server")
		}
		return f.client(t, f.Server, f.Token)
	}
	_, login, err := f.savedLogin(t)
	if err != nil {
		return nil, err
	}
	return f.client(t, login.Server, login.Token)
}

// with runs a command that needs a session and no room.
func (f sessionFlags) with(run func(console, *client.Client) error) (err error) {
	defer finish(&err)
	t := standard()
	c, err := f.connect(t)
	if err != nil {
		return err
	}
	return run(t, c)
}

// roomFlags also name a room.
type roomFlags struct {
	Room string `required:"" placeholder:"ID_OR_NAME" help:"The room. A name that several rooms have is refused."`
	sessionFlags
}

// anyRoomFlags may name a room.
type anyRoomFlags struct {
	Room string `placeholder:"ID_OR_NAME" help:"The room. A name that several rooms have is refused."`
	sessionFlags
}

// enter returns the zero Room if none is named.
func (f anyRoomFlags) enter(ctx context.Context, t console) (*client.Client, api.Room, error) {
	if f.Room != "" {
		return roomFlags(f).enter(ctx, t)
	}
	c, err := f.connect(t)
	return c, api.Room{}, err
}

func (f roomFlags) enter(ctx context.Context, t console) (*client.Client, api.Room, error) {
	c, err := f.connect(t)
	if err != nil {
		return nil, api.Room{}, err
	}
	room, err := c.FindRoom(ctx, f.Room)
	if composed := norm.NFC.String(f.Room); errors.Is(err, client.ErrNotFound) && composed != f.Room {
		room, err = c.FindRoom(ctx, composed) // A name taken from a file's on macOS is decomposed.
	}
	if errors.Is(err, client.ErrConflict) {
		err = usagef("%v", err)
	}
	return c, room, err
}
