package cli

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
)

// Whoami is `hagaki whoami`.
type Whoami struct {
	sessionFlags
	jsonFlag
}

// Run says who the session is.
func (c *Whoami) Run(ctx context.Context) error {
	return c.with(func(t console, hagaki *client.Client) error {
		me, err := hagaki.Me(ctx)
		if err != nil {
			return err
		}
		kind := ""
		if me.Admin {
			kind = ", an administrator,"
		} else if me.Bot {
			kind = ", a bot,"
		}
		return c.result(t, me, "%s (%s)%s on %s", me.ActorID, me.DisplayName, kind, hagaki.Server())
	})
}

// Members is `hagaki members`.
type Members struct {
	roomFlags
	Add     []string `placeholder:"USERNAME" help:"Add a person or a bot first. May be repeated."`
	Promote []string `placeholder:"USERNAME" help:"Make a member an owner first."`
	Demote  []string `placeholder:"USERNAME" help:"Make an owner a plain member first."`
	Remove  []string `placeholder:"USERNAME" help:"Remove a member, or yourself, first."`
	jsonFlag
}

// Run changes the members, and lists them.
func (c *Members) Run(ctx context.Context) (err error) {
	defer finish(&err)
	t := standard()
	hagaki, room, err := c.enter(ctx, t)
	if err != nil {
		return err
	}
	inRole := func(role string) func(context.Context, string, string) error {
		return func(ctx context.Context, roomID, actorID string) error {
			return hagaki.SetRole(ctx, roomID, actorID, role)
		}
	}
	for _, change := range []struct {
		people []string
		do     func(ctx context.Context, roomID, actorID string) error
	}{{c.Add, hagaki.AddMember}, {c.Promote, inRole("owner")}, {c.Demote, inRole("member")}, {c.Remove, hagaki.RemoveMember}} {
		for _, actorID := range change.people {
			if err := change.do(ctx, room.RoomID, actorID); err != nil {
				return err
			}
		}
	}
	if room, err = hagaki.Room(ctx, room.RoomID); errors.Is(err, client.ErrNotFound) && len(c.Remove) > 0 {
		t.notef("you have left the room")
		return nil
	}
	if err != nil {
		return err
	}
	return printList(t, c.jsonFlag, room.Members, "USERNAME ROLE NAME", func(m api.Member) []any { return []any{m.ActorID, m.Role, m.DisplayName} })
}

// Invitations is `hagaki invitations`. Without a room they are the server's,
// which administrators make.
type Invitations struct {
	anyRoomFlags
	New      bool          `xor:"action" help:"Make a link, and print it."`
	Withdraw string        `xor:"action" placeholder:"ID" help:"End a link."`
	Accept   string        `xor:"action" placeholder:"LINK" help:"Join the room that a link invites to."`
	Label    string        `help:"A note on a new link, such as whom it is for."`
	Uses     int           `placeholder:"N" help:"How many people a new link admits."`
	Expires  time.Duration `placeholder:"168h" help:"How long a new link works."`
	jsonFlag
}

// Run makes, ends, accepts or lists invitations.
func (c *Invitations) Run(ctx context.Context) (err error) {
	defer finish(&err)
	t := standard()
	hagaki, room, err := c.enter(ctx, t)
	switch {
	case err != nil:
		return err
	case c.New:
		made, err := hagaki.Invite(ctx, room.RoomID, client.NewInvitation{Label: c.Label, Uses: c.Uses, ExpiresInSeconds: int64(math.Ceil(c.Expires.Seconds()))})
		if err != nil {
			return err
		}
		return c.result(t, made, "%s", made.URL)
	case c.Withdraw != "":
		if err := hagaki.Withdraw(ctx, room.RoomID, c.Withdraw); err != nil {
			return err
		}
		return c.result(t, map[string]string{"invitationId": c.Withdraw}, "Withdrew %s", c.Withdraw)
	case c.Accept != "":
		if room.RoomID, err = hagaki.Accept(ctx, c.Accept); err == nil {
			room, err = hagaki.Room(ctx, room.RoomID)
		}
		if err != nil {
			return err
		}
		return c.result(t, room, "Joined %s", room.Name)
	}
	open, err := hagaki.Invitations(ctx, room.RoomID)
	if err != nil {
		return err
	}
	return printList(t, c.jsonFlag, open, "ID USED USES EXPIRES LABEL", func(i client.Invitation) []any {
		return []any{i.InvitationID, i.Used, i.Uses, i.ExpiresAt.Local().Format(time.DateTime), i.Label}
	})
}

// Bots is `hagaki bots`.
type Bots struct {
	Create      string  `xor:"action" placeholder:"USERNAME" help:"Make a bot, and print its token."`
	DisplayName string  `placeholder:"NAME" help:"The name under which a new bot writes."`
	NewToken    string  `xor:"action" placeholder:"USERNAME" help:"Replace a bot's token, and print the new one."`
	Revoke      string  `xor:"action" placeholder:"USERNAME" help:"End a bot's token."`
	Webhook     string  `xor:"action" and:"webhook" placeholder:"USERNAME" help:"Post the events of this bot's rooms to --url, and print the secret that signs them."`
	URL         *string `name:"url" and:"webhook" placeholder:"URL" help:"Where --webhook posts. An empty one ends that."`
	sessionFlags
	jsonFlag
}

// Run makes, changes or lists bots.
func (c *Bots) Run(ctx context.Context) error {
	return c.with(func(t console, hagaki *client.Client) (err error) {
		var session api.Session
		switch {
		case c.Create != "":
			session, err = hagaki.AddBot(ctx, c.Create, cmp.Or(c.DisplayName, c.Create))
		case c.NewToken != "":
			session, err = hagaki.ReplaceBotToken(ctx, c.NewToken)
		case c.Revoke != "":
			if err := hagaki.RevokeBotToken(ctx, c.Revoke); err != nil {
				return err
			}
			return c.result(t, map[string]string{"actorId": c.Revoke}, "Revoked the token of %s", c.Revoke)
		case c.Webhook != "":
			secret, err := hagaki.SetWebhook(ctx, c.Webhook, *c.URL)
			if err != nil {
				return err
			}
			return c.result(t, map[string]string{"actorId": c.Webhook, "secret": secret}, "%s", cmp.Or(secret, "Ended the webhook of "+c.Webhook))
		default:
			people, err := hagaki.People(ctx)
			if err != nil {
				return err
			}
			bots := slices.DeleteFunc(people, func(p client.Person) bool { return !p.Bot })
			return printList(t, c.jsonFlag, bots, "USERNAME NAME", func(p client.Person) []any { return []any{p.ActorID, p.DisplayName} })
		}
		if err != nil {
			return err
		}
		return c.result(t, session, "%s", session.Token)
	})
}

// Hooks is `hagaki hooks`.
type Hooks struct {
	roomFlags
	Create string `xor:"action" placeholder:"NAME" help:"Make a hook that posts under this name, and print its URL."`
	Revoke string `xor:"action" placeholder:"ID" help:"End a hook."`
	jsonFlag
}

// Run makes, ends or lists a room's hooks.
func (c *Hooks) Run(ctx context.Context) (err error) {
	defer finish(&err)
	t := standard()
	hagaki, room, err := c.enter(ctx, t)
	switch {
	case err != nil:
		return err
	case c.Create != "":
		hook, err := hagaki.AddHook(ctx, room.RoomID, c.Create)
		if err != nil {
			return err
		}
		return c.result(t, hook, "%s", hook.URL)
	case c.Revoke != "":
		if err := hagaki.RevokeHook(ctx, room.RoomID, c.Revoke); err != nil {
			return err
		}
		return c.result(t, map[string]string{"hookId": c.Revoke}, "Revoked %s", c.Revoke)
	}
	all, err := hagaki.Hooks(ctx, room.RoomID)
	if err != nil {
		return err
	}
	return printList(t, c.jsonFlag, all.Hooks, "ID BY NAME", func(h api.HookInfo) []any { return []any{h.HookID, h.CreatedBy, h.Name} })
}
