package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/hagaki/hagaki/api"
)

// maxPage is the most messages that the server puts in a page.
const maxPage = 200

// Rooms lists the account's rooms, newest activity first.
func (c *Client) Rooms(ctx context.Context) ([]api.Room, error) {
	answer, err := call[struct{ Rooms []api.Room }](ctx, c, request{method: http.MethodGet, path: "/rooms"})
	return answer.Rooms, err
}

// FindRoom returns the account's room with this ID, or else this name, or else
// this name in another letter case. A name that several have is ErrConflict.
func (c *Client) FindRoom(ctx context.Context, idOrName string) (api.Room, error) {
	rooms, err := c.Rooms(ctx)
	if err != nil {
		return api.Room{}, err
	}
	wanted := strings.TrimSpace(idOrName)
	for _, matches := range []func(api.Room) bool{
		func(r api.Room) bool { return r.RoomID == wanted },
		func(r api.Room) bool { return r.Name == wanted },
		func(r api.Room) bool { return strings.EqualFold(r.Name, wanted) },
	} {
		var found api.Room
		var ids []string
		for _, room := range rooms {
			if matches(room) {
				found, ids = room, append(ids, room.RoomID)
			}
		}
		if len(ids) > 1 {
			return api.Room{}, api.Errorf(api.CodeConflict,
				"The name %q is ambiguous: %d of your rooms have it. Give one of their IDs: %s.", wanted, len(ids), strings.Join(ids, ", "))
		}
		if len(ids) == 1 {
			return found, nil
		}
	}
	return api.Room{}, api.Errorf(api.CodeNotFound, "You are in no room with the ID or name %q.", wanted)
}

// CreateRoom makes a room that the account owns. The call has no key, so it is
// retried only when it is known to have done nothing.
func (c *Client) CreateRoom(ctx context.Context, name string, members ...string) (api.Room, error) {
	body := map[string]any{"name": name, "members": append([]string{}, members...)}
	return call[api.Room](ctx, c, request{method: http.MethodPost, path: "/rooms", json: body, unrepeatable: true})
}

// AddMember puts a person or a bot in a room that the account owns.
func (c *Client) AddMember(ctx context.Context, roomID, actorID string) error {
	_, err := c.do(ctx, request{method: http.MethodPut, path: roomPath(roomID, "/members/%s", url.PathEscape(actorID))})
	return err
}

// Page returns up to limit (1 to 200) messages before a seq, or the latest if
// before is 0. Events goes on from Cursor{Epoch: page.Epoch, Seq: page.Through}.
func (c *Client) Page(ctx context.Context, roomID string, before int64, limit int) (api.Page, error) {
	path := roomPath(roomID, "/messages?limit=%d", limit)
	if before != 0 {
		path += "&before=" + strconv.FormatInt(before, 10)
	}
	return call[api.Page](ctx, c, request{method: http.MethodGet, path: path})
}

// History yields a room's message and member events, oldest first, with edits,
// deletions and reactions applied. An error is the last thing yielded.
func (c *Client) History(ctx context.Context, roomID string) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		for at := (Cursor{}); ; {
			path := roomPath(roomID, "/messages?limit=%d&after=%d", maxPage, at.Seq)
			page, err := call[api.Page](ctx, c, request{method: http.MethodGet, path: path})
			if err == nil && at.Epoch != "" && page.Epoch != at.Epoch {
				err = ErrReset
			}
			if err != nil {
				yield(api.Event{}, err)
				return
			}
			for _, event := range page.Messages {
				if at = After(event); !yield(event, nil) {
					return
				}
			}
			if !page.Newer {
				return
			}
		}
	}
}
