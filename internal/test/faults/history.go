// Package faults owns the proof that an ack holds when things break. Its tests
// drive real binaries with retrying clients while faults strike, record what
// every client saw as a history, and check that history against what the
// servers hold afterwards.
package faults

import "github.com/hagaki/hagaki/api"

// History is everything that was observed in one run.
type History struct {
	Commands []*Command
	Views    []*View
	// Rooms is what a freshly started server holds at the end, by room ID.
	Rooms map[string]Room
	// Images says of each reference whether it downloaded with the pixels that were uploaded.
	Images map[string]bool
	// Deliveries counts the server's records of a delivered notification.
	Deliveries map[Delivery]int
	// Pushes counts arrivals at the push service, where a repeat is allowed.
	Pushes map[Delivery]int
}

// Command is one send, over all its attempts. Its text is unique in the run.
type Command struct {
	Room, Actor, Text string
	Refs              []string
	// Improper marks a command that the server must refuse.
	Improper bool
	// Sent and Answered are ticks of one clock that all clients share: before
	// the first attempt, and after the first ack.
	Sent, Answered int64
	Acks           []Ack
	Refusal        api.Code // of a failure that was not retryable
}

// Ack is one answer to a command.
type Ack struct {
	Event
	Duplicate bool
	// Burst is shared by commands that were written to a socket together, in
	// the order of Command.Sent. It is 0 over HTTP.
	Burst int64
}

// Event names an entry of a room's log.
type Event struct {
	Seq int64
	ID  string
}

// Room is a room's stored state.
type Room struct {
	LastSeq int64
	Log     []Message
	// Ringing lists the devices that each message must be delivered to.
	Ringing []string
}

// Message is a stored event.
type Message struct {
	Event
	Actor, Text string
	Refs        []string
}

// View is what one watcher saw of one room, across its reconnections.
type View struct {
	Watcher, Room string
	// Runs has the events in order of arrival. Each explicit reset starts a new run.
	Runs [][]Event
	// Partial excuses a watcher that was not expected to see the end.
	Partial bool
}

// Delivery names a notification by its message's text and its device.
type Delivery struct{ Text, Device string }
