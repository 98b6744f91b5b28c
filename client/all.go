package client

import (
	"context"
	"errors"
	"iter"
	"maps"
	"net/url"
	"slices"

	"github.com/hagaki/hagaki/api"
)

// Cursors is a place in each of an account's rooms, by the room's ID.
type Cursors map[string]Cursor

// Now returns the present end of every room.
func (c *Client) Now(ctx context.Context) (Cursors, error) {
	rooms, err := c.Rooms(ctx)
	now := Cursors{}
	for _, room := range rooms {
		now[room.RoomID] = Cursor{Epoch: room.Epoch, Seq: room.LastSeq}
	}
	return now, err
}

// AllEvents is Events for every room of the account, over one socket. A room
// that after lacks is followed from when the account joined it, and so is one
// joined later. To go on in another run, start from Now, and keep
// after[event.RoomID] = After(event) for each event.
//
// A room that cannot be continued yields [ErrReset], with an Event that says only
// from where it is followed on. Any other error is the last thing yielded.
func (c *Client) AllEvents(ctx context.Context, after Cursors) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		all := &followers{ctx: ctx, client: c, at: Cursors{}, yield: yield, pace: backoff{client: c}}
		for maps.Copy(all.at, after); ; {
			// The rooms are listed after the pong, from when any change is announced.
			all.watched, all.out = nil, newOutbox(api.Command{Type: "ping"})
			err := c.converse(ctx, all.out, func(frame []byte) error {
				return decoded(frame, func(h head) error { return all.hear(h, frame) })
			})
			if errors.Is(err, errEnough) {
				return
			}
			if err := all.pace.wait(ctx, err); err != nil {
				yield(api.Event{}, err)
				return
			}
		}
	}
}

type followers struct {
	ctx    context.Context
	client *Client
	at     Cursors
	yield  func(api.Event, error) bool
	pace   backoff

	// These belong to one connection.
	watched map[string]*follower
	out     *outbox
}

func (all *followers) hear(h head, frame []byte) error {
	f := all.watched[h.RoomID]
	switch {
	case all.watched == nil:
		all.watched = map[string]*follower{}
		return all.watch(nil)
	case h.Type == "rooms":
		return decoded(frame, func(changed struct{ RoomIDs []string }) error { return all.watch(changed.RoomIDs) })
	case f == nil && h.Type == "error" && h.RoomID == "":
		return decoded(frame, func(refusal *api.Error) error { return refusal })
	case f == nil:
		return nil
	case h.Type == "joined":
		all.pace = backoff{client: all.client, endless: true}
		return nil
	}
	err := f.hear(h, frame)
	if errors.Is(err, ErrReset) {
		err = decoded(frame, func(history api.History) error {
			f.at = Cursor{history.Epoch, history.Through, history.ThroughID}
			if !all.yield(api.Event{RoomID: f.roomID, Epoch: f.at.Epoch, Seq: f.at.Seq, MessageID: f.at.MessageID}, ErrReset) {
				return errEnough
			}
			return nil
		})
	}
	if all.at[f.roomID] = f.at; codeOf(err) != api.CodeNotFound {
		return err
	}
	// The account is out of the room, unless it has been added again since.
	delete(all.watched, f.roomID)
	return all.watch([]string{f.roomID})
}

// watch follows those of these rooms that it does not yet, or of all if there are none.
func (all *followers) watch(roomIDs []string) error {
	var list api.RoomList
	var err error
	if len(roomIDs) == 0 || len(roomIDs) > maxPage {
		list.Rooms, err = all.client.Rooms(all.ctx)
	} else if roomIDs = slices.DeleteFunc(roomIDs, func(id string) bool { return all.watched[id] != nil }); len(roomIDs) > 0 {
		list, err = get[api.RoomList](all.ctx, all.client, "/rooms?"+url.Values{"roomId": roomIDs}.Encode())
	}
	if err != nil {
		return err
	}
	all.pace.endless = true
	for _, room := range list.Rooms {
		if all.watched[room.RoomID] != nil {
			continue
		}
		at, known := all.at[room.RoomID]
		if !known || at.Epoch == room.Epoch && at.Seq < room.JoinedSeq {
			at = Cursor{Epoch: room.Epoch, Seq: room.JoinedSeq}
		}
		f := &follower{roomID: room.RoomID, at: at, yield: all.yield}
		all.watched[room.RoomID] = f
		all.out.add(f.command())
	}
	return nil
}
