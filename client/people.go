package client

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/hagaki/hagaki/api"
)

// Person is an account, a person's or a bot's.
type Person struct {
	ActorID     string `json:"actorId"`
	DisplayName string `json:"displayName"`
	Bot         bool   `json:"bot"`
	Disabled    bool   `json:"disabled"`
}

// Me is the account that a Client acts as.
type Me struct {
	ActorID     string `json:"actorId"`
	DisplayName string `json:"displayName"`
	Admin       bool   `json:"admin"`
	Bot         bool   `json:"bot"`
	DeviceID    string `json:"deviceId"`
	// PasswordResets holds those that somebody else made, and that the person should know of.
	PasswordResets []PasswordReset `json:"passwordResets,omitempty"`
}

// PasswordReset is by an administrator or, if By is empty, from the server's command line.
type PasswordReset struct {
	By string   `json:"by"`
	At api.Time `json:"at"`
}

// Me says who the Client is.
func (c *Client) Me(ctx context.Context) (Me, error) { return get[Me](ctx, c, "/me") }

// People lists the accounts that this one may see.
func (c *Client) People(ctx context.Context) ([]Person, error) {
	answer, err := get[struct{ People []Person }](ctx, c, "/people")
	return answer.People, err
}

// AddBot makes a bot, as an administrator. Its token is shown only now.
func (c *Client) AddBot(ctx context.Context, username, displayName string) (session api.Session, err error) {
	err = c.Call(ctx, http.MethodPost, "/admin/bots", map[string]string{"username": username, "displayName": displayName}, &session)
	return session, err
}

// ReplaceBotToken gives a bot a new token, as an administrator, and ends its old one.
func (c *Client) ReplaceBotToken(ctx context.Context, actorID string) (api.Session, error) {
	return call[api.Session](ctx, c, request{method: http.MethodPost, path: botTokenPath(actorID)})
}

// RevokeBotToken ends a bot's token, as an administrator.
func (c *Client) RevokeBotToken(ctx context.Context, actorID string) error {
	return c.Call(ctx, http.MethodDelete, botTokenPath(actorID), nil, nil)
}

func botTokenPath(actorID string) string { return "/admin/bots/" + url.PathEscape(actorID) + "/token" }

// NewInvitation asks for a link. What is zero is left to the server.
type NewInvitation struct {
	Label            string `json:"label,omitempty"`
	Uses             int    `json:"uses,omitempty"`
	ExpiresInSeconds int64  `json:"expiresInSeconds,omitempty"`
}

// Invitation is a link that still works. It has a URL only when it has just been made.
type Invitation struct {
	InvitationID string   `json:"invitationId"`
	URL          string   `json:"url,omitempty"`
	Label        string   `json:"label"`
	Uses         int      `json:"uses"`
	Used         int      `json:"used"`
	ExpiresAt    api.Time `json:"expiresAt"`
	// Newcomers says that it can make accounts.
	Newcomers bool `json:"newcomers"`
}

func invitationsPath(roomID string) string {
	if roomID == "" {
		return "/admin/invitations"
	}
	return roomPath(roomID, "/invitations")
}

// Invite makes a link to a room that the account owns. With no roomID it is one
// to the server, which only an administrator may make.
func (c *Client) Invite(ctx context.Context, roomID string, asked NewInvitation) (made Invitation, err error) {
	err = c.Call(ctx, http.MethodPost, invitationsPath(roomID), asked, &made)
	return made, err
}

// Invitations lists what Invite made, newest first.
func (c *Client) Invitations(ctx context.Context, roomID string) ([]Invitation, error) {
	answer, err := get[struct{ Invitations []Invitation }](ctx, c, invitationsPath(roomID))
	return answer.Invitations, err
}

// Withdraw ends an invitation.
func (c *Client) Withdraw(ctx context.Context, roomID, invitationID string) error {
	return c.Call(ctx, http.MethodDelete, invitationsPath(roomID)+"/"+url.PathEscape(invitationID), nil, nil)
}

// Accept joins the room that a link, or its token, invites to.
func (c *Client) Accept(ctx context.Context, link string) (roomID string, err error) {
	if _, token, isLink := strings.Cut(link, "#invite="); isLink {
		link = token
	}
	body := map[string]string{"invitation": strings.TrimSpace(link)}
	joined, err := call[struct{ RoomID string }](ctx, c, request{method: http.MethodPost, path: "/invitations/accept", json: body})
	return joined.RoomID, err
}

// Hooks lists what posts into a room, and which of its bots pass its events on.
func (c *Client) Hooks(ctx context.Context, roomID string) (api.RoomHooks, error) {
	return get[api.RoomHooks](ctx, c, roomPath(roomID, "/hooks"))
}

// AddHook makes a URL that posts into a room that the account owns. It is shown only now.
func (c *Client) AddHook(ctx context.Context, roomID, name string) (hook api.NewHook, err error) {
	err = c.Call(ctx, http.MethodPost, roomPath(roomID, "/hooks"), map[string]string{"name": name}, &hook)
	return hook, err
}

// RevokeHook ends a hook.
func (c *Client) RevokeHook(ctx context.Context, roomID, hookID string) error {
	return c.Call(ctx, http.MethodDelete, roomPath(roomID, "/hooks/%s", url.PathEscape(hookID)), nil, nil)
}

// SetWebhook has the events of a bot's rooms posted to an address, as an
// administrator, and returns the secret that signs them. No address ends that.
func (c *Client) SetWebhook(ctx context.Context, actorID, address string) (secret string, err error) {
	path := "/admin/bots/" + url.PathEscape(actorID) + "/webhook"
	if address == "" {
		return "", c.Call(ctx, http.MethodDelete, path, nil, nil)
	}
	var answer struct{ Secret string }
	err = c.Call(ctx, http.MethodPut, path, map[string]string{"url": address}, &answer)
	return answer.Secret, err
}
