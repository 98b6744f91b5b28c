package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/hagaki/hagaki/api"
)

// Cursor is a place in a room's events. A program that stores it can go on
// from there in its next run. The zero Cursor is the moment of connecting.
type Cursor struct {
	Epoch string `json:"epoch"`
	Seq   int64  `json:"seq"`
	// MessageID, if known, is that of the event at Seq. It lets the server see
	// that its files were rolled back.
	MessageID string `json:"messageId,omitempty"`
}

// After returns the Cursor just past an event.
func After(event api.Event) Cursor { return Cursor{event.Epoch, event.Seq, event.MessageID} }

// Events yields each of a room's events past a Cursor, once and in order. Once
// connected it outlasts any outage, by reconnecting and resuming.
//
// An error is the last thing yielded: ctx's, [ErrNotFound] when the account is
// not, or no longer, in the room, [ErrUnauthenticated], or [ErrReset].
func (c *Client) Events(ctx context.Context, roomID string, after Cursor) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		f := follower{roomID: roomID, at: after, yield: yield, pace: backoff{client: c}}
		for {
			err := f.follow(ctx, c)
			if errors.Is(err, errEnough) {
				return
			}
			if err := f.pace.wait(ctx, err); err != nil {
				yield(api.Event{}, err)
				return
			}
		}
	}
}

var errEnough = errors.New("the loop over the events has ended")

// follower is what Events keeps from one connection to the next.
type follower struct {
	roomID string
	at     Cursor
	yield  func(api.Event, error) bool
	pace   backoff
}

// follow reads one connection, and says why it ended.
func (f *follower) follow(ctx context.Context, c *Client) error {
	return c.converse(ctx, newOutbox(f.command()), func(frame []byte) error {
		return decoded(frame, func(h head) error { return f.hear(h, frame) })
	})
}

// command asks for the room's events from where the follower is.
func (f *follower) command() api.Command {
	if f.at == (Cursor{}) {
		return api.Command{Type: "join", RoomID: f.roomID}
	}
	return api.Command{Type: "resume", RoomID: f.roomID, Epoch: f.at.Epoch, After: f.at.Seq, AfterID: f.at.MessageID}
}

// head is what tells frames apart. Only an event has both Epoch and MessageID.
type head struct{ Type, RoomID, Epoch, MessageID string }

func (f *follower) hear(h head, frame []byte) error {
	if h.Epoch != "" && h.MessageID != "" {
		return decoded(frame, f.deliver)
	}
	switch h.Type {
	case "history":
		return decoded(frame, f.catchUp)
	case "joined":
		f.pace = backoff{client: f.pace.client, endless: true}
	case "error":
		return decoded(frame, func(refusal *api.Error) error { return refusal })
	case "left":
		return decoded(frame, func(left struct{ Reason string }) error {
			return api.Errorf(api.CodeNotFound, "You are no longer in the room: %s.", left.Reason)
		})
	}
	return nil
}

func decoded[T any](frame []byte, use func(T) error) error {
	var value T
	if err := json.Unmarshal(frame, &value); err != nil {
		return fmt.Errorf("read a frame from the server: %w", err)
	}
	return use(value)
}

func (f *follower) catchUp(history api.History) error {
	if history.Reset && f.at != (Cursor{}) {
		return ErrReset
	}
	if !history.Reset {
		for _, event := range history.Messages {
			if err := f.deliver(event); err != nil {
				return err
			}
		}
	}
	f.at = Cursor{history.Epoch, history.Through, history.ThroughID}
	return nil
}

func (f *follower) deliver(event api.Event) error {
	if event.Seq != f.at.Seq+1 {
		return api.Errorf(api.CodeUnavailable, "Event %d came after %d; resuming.", event.Seq, f.at.Seq)
	}
	f.at = After(event)
	if !f.yield(event, nil) {
		return errEnough
	}
	return nil
}
