package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hagaki/hagaki/api"
)

// maxPage is the most messages that the server puts in a page.
const maxPage = 200

// Rooms lists the account's rooms, newest activity first.
func (c *Client) Rooms(ctx context.Context) ([]api.Room, error) {
	rooms, listed := []api.Room{}, map[string]bool{}
	unlisted := func(before string) (fresh []api.Room, next string, err error) {
		page, err := get[api.RoomList](ctx, c, fmt.Sprintf("/rooms?limit=%d&before=%s", maxPage, url.QueryEscape(before)))
		fresh = slices.DeleteFunc(page.Rooms, func(r api.Room) bool { return listed[r.RoomID] })
		for _, room := range fresh {
			listed[room.RoomID] = true
		}
		return fresh, page.Next, err
	}
	for before := ""; ; {
		fresh, next, err := unlisted(before)
		if rooms = append(rooms, fresh...); err != nil || next == "" && before == "" {
			return rooms, err
		}
		if before = next; next == "" {
			// A room that got a message meanwhile has moved to the front.
			fresh, _, err = unlisted("")
			return append(fresh, rooms...), err
		}
	}
}

// Room returns one of the account's rooms, with its Members.
func (c *Client) Room(ctx context.Context, roomID string) (api.Room, error) {
	return get[api.Room](ctx, c, roomPath(roomID, ""))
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

// CreateRoom makes a room that the account owns, once however often it is retried.
func (c *Client) CreateRoom(ctx context.Context, name string, members ...string) (api.Room, error) {
	return c.MakeRoom(ctx, api.NewRoom{Name: name, Members: members})
}

// MakeRoom is CreateRoom for a direct room too, or with a key that lasts across runs.
func (c *Client) MakeRoom(ctx context.Context, room api.NewRoom) (api.Room, error) {
	room.ClientRoomID = cmp.Or(room.ClientRoomID, rand.Text())
	return call[api.Room](ctx, c, request{method: http.MethodPost, path: "/rooms", json: room})
}

// AddMember puts a person or a bot in a room that the account owns.
func (c *Client) AddMember(ctx context.Context, roomID, actorID string) error {
	return c.Call(ctx, http.MethodPut, memberPath(roomID, actorID), nil, nil)
}

// SetRole makes a person an "owner" or a "member" of a room that the account
// owns, and adds them if need be.
func (c *Client) SetRole(ctx context.Context, roomID, actorID, role string) error {
	return c.Call(ctx, http.MethodPut, memberPath(roomID, actorID), map[string]string{"role": role}, nil)
}

// RemoveMember takes a person out of a room, or lets the account leave one. It
// fails with ErrConflict for the last member, whose leaving would erase the room.
func (c *Client) RemoveMember(ctx context.Context, roomID, actorID string) error {
	return c.Call(ctx, http.MethodDelete, memberPath(roomID, actorID)+"?confirmed=false", nil, nil)
}

func memberPath(roomID, actorID string) string {
	return roomPath(roomID, "/members/%s", url.PathEscape(actorID))
}

// MarkRead says that the account has read a room up to a seq.
func (c *Client) MarkRead(ctx context.Context, roomID string, seq int64) error {
	// A receipt has no answer of its own, so the room is asked whether it took.
	for pace := (backoff{client: c}); ; {
		out := newOutbox(api.Command{Type: "receipt", RoomID: roomID, State: "read", Seq: seq}, api.Command{Type: "join", RoomID: roomID})
		err := c.converse(ctx, out, func(frame []byte) error {
			return decoded(frame, func(h head) error {
				if h.Type != "error" && h.Type != "joined" {
					return nil
				}
				room, err := c.Room(ctx, roomID)
				if err == nil && room.ReadSeq < min(seq, room.LastSeq) {
					err = api.Errorf(api.CodeUnavailable, "The receipt was not stored.")
				}
				return cmp.Or(err, errEnough)
			})
		})
		if errors.Is(err, errEnough) {
			return nil
		}
		if err := pace.wait(ctx, err); err != nil {
			return err
		}
	}
}

// Message returns one message as it now stands.
func (c *Client) Message(ctx context.Context, roomID, messageID string) (api.Event, error) {
	return get[api.Event](ctx, c, roomPath(roomID, "/messages/%s", url.PathEscape(messageID)))
}

// Page returns up to limit (1 to 200) messages before a seq, or the latest if
// before is 0. Events goes on from Cursor{Epoch: page.Epoch, Seq: page.Through}.
func (c *Client) Page(ctx context.Context, roomID string, before int64, limit int) (api.Page, error) {
	path := roomPath(roomID, "/messages?limit=%d", limit)
	if before != 0 {
		path += "&before=" + strconv.FormatInt(before, 10)
	}
	return get[api.Page](ctx, c, path)
}

// History yields a room's message, member and room events, oldest first, with edits,
// deletions and reactions applied. An error is the last thing yielded.
func (c *Client) History(ctx context.Context, roomID string) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		for at := (Cursor{}); ; {
			path := roomPath(roomID, "/messages?limit=%d&after=%d", maxPage, at.Seq)
			page, err := get[api.Page](ctx, c, path)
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

// Search yields the messages that hold every word of query, newest first, from
// one room or, if roomID is empty, from all. An error is the last thing yielded.
func (c *Client) Search(ctx context.Context, query, roomID string) iter.Seq2[api.Event, error] {
	type found struct {
		Messages []api.Event
		Next     string
		Indexing bool
	}
	return func(yield func(api.Event, error) bool) {
		asked, pace := url.Values{"q": {query}, "roomId": {roomID}, "limit": {"100"}}, backoff{client: c}
		for {
			page, err := get[found](ctx, c, "/search?"+asked.Encode())
			// An answer from an index that is behind would lack messages without a word.
			if err == nil && page.Indexing && !asked.Has("before") {
				if err = pace.wait(ctx, api.Errorf(api.CodeUnavailable, "The server is still indexing new messages.")); err == nil {
					continue
				}
			}
			if err != nil {
				yield(api.Event{}, err)
				return
			}
			for _, message := range page.Messages {
				if !yield(message, nil) {
					return
				}
			}
			if asked.Set("before", page.Next); page.Next == "" {
				return
			}
		}
	}
}

// Import appends another chat's messages to a room that the account owns. A
// repeat adds nothing.
func (c *Client) Import(ctx context.Context, roomID string, batch api.Import) (api.ImportProgress, error) {
	return call[api.ImportProgress](ctx, c, request{method: http.MethodPost, path: roomPath(roomID, "/import"), json: batch})
}

// ImportProgress says how far Import has got in a room.
func (c *Client) ImportProgress(ctx context.Context, roomID string) (api.ImportProgress, error) {
	return get[api.ImportProgress](ctx, c, roomPath(roomID, "/import"))
}
