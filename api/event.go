package api

import (
	"encoding/json"
	"time"
)

// Command is what a client proposes. Type says which fields count.
type Command struct {
	Version         int    `json:"version"`
	Type            string `json:"type"`
	RoomID          string `json:"roomId,omitempty"`
	ClientMessageID string `json:"clientMessageId,omitempty"`

	// For send and edit.
	Text        string   `json:"text,omitempty"`
	Attachments []string `json:"attachments,omitempty"`
	ReplyTo     string   `json:"replyTo,omitempty"`
	Sensitive   bool     `json:"sensitive,omitempty"`
	Forwarded   bool     `json:"forwarded,omitempty"`

	// For edit, delete and react. A reaction without On is added.
	Target string `json:"target,omitempty"`
	Emoji  string `json:"emoji,omitempty"`
	On     *bool  `json:"on,omitempty"`

	// For resume.
	Epoch   string `json:"epoch,omitempty"`
	After   int64  `json:"after,omitempty"`
	AfterID string `json:"afterId,omitempty"`

	// For receipt.
	State string `json:"state,omitempty"`
	Seq   int64  `json:"seq,omitempty"`
}

// Ack says that a command is committed to disk.
type Ack struct {
	Type            string `json:"type"`
	RoomID          string `json:"roomId"`
	ClientMessageID string `json:"clientMessageId"`
	MessageID       string `json:"messageId"`
	Seq             int64  `json:"seq"`
	Duplicate       bool   `json:"duplicate"`
}

// Event is one entry of a room's log. Type is message, edit, delete, react,
// member or room, and says which fields past Time count.
type Event struct {
	Type      string `json:"type"`
	RoomID    string `json:"roomId"`
	Epoch     string `json:"epoch"`
	Seq       int64  `json:"seq"`
	MessageID string `json:"messageId"`
	ActorID   string `json:"actorId"`
	Time      Time   `json:"time"`
	// ClientMessageID is shown only to the device that sent the command.
	ClientMessageID string `json:"clientMessageId,omitempty"`

	// For message; Text also for edit.
	Kind        string       `json:"kind,omitempty"`
	Text        string       `json:"text"`
	Attachments []Attachment `json:"attachments"`
	ReplyTo     string       `json:"replyTo,omitempty"`
	Sensitive   bool         `json:"sensitive,omitempty"`
	Edited      bool         `json:"edited,omitempty"`
	Deleted     bool         `json:"deleted,omitempty"`
	Reactions   []Reaction   `json:"reactions,omitempty"`
	Forwarded   bool         `json:"forwarded,omitempty"`
	Imported    *Imported    `json:"imported,omitempty"`
	Hook        *Hook        `json:"hook,omitempty"`

	// For edit, delete and react.
	Target string `json:"target,omitempty"`
	Emoji  string `json:"emoji,omitempty"`
	On     bool   `json:"on"`

	// For member; Change also for room.
	Subject string `json:"subject,omitempty"`
	Change  string `json:"change,omitempty"`

	// For room: Name if Change is "renamed", RetentionSeconds if it is "retention".
	Name             string `json:"name,omitempty"`
	RetentionSeconds *int64 `json:"retentionSeconds,omitempty"`
}

// Sent is when a message was first sent: its Time, unless it was imported.
func (e Event) Sent() time.Time {
	if e.Imported != nil {
		return e.Imported.Time.Time
	}
	return e.Time.Time
}

// MarshalJSON writes text, attachments and on for the types that have them,
// even when empty, and for no others.
func (e Event) MarshalJSON() ([]byte, error) {
	type fields Event
	out := struct {
		fields
		Text        *string      `json:"text,omitempty"`
		Attachments []Attachment `json:"attachments,omitzero"`
		On          *bool        `json:"on,omitempty"`
	}{fields: fields(e)}
	switch e.Type {
	case "message":
		out.Text = &e.Text
		out.Attachments = append([]Attachment{}, e.Attachments...)
	case "edit":
		out.Text = &e.Text
	case "react":
		out.On = &e.On
	}
	return json.Marshal(out)
}

// Reaction lists who put one emoji on a message.
type Reaction struct {
	Emoji  string   `json:"emoji"`
	Actors []string `json:"actors"`
}

// History is the frame that brings a socket's client to the event at Through.
// With Reset, Messages is the latest page and replaces what the client holds;
// without, it is every event after the client's cursor.
type History struct {
	Type      string  `json:"type"`
	RoomID    string  `json:"roomId"`
	Epoch     string  `json:"epoch"`
	Reset     bool    `json:"reset"`
	Messages  []Event `json:"messages"`
	Through   int64   `json:"through"`
	ThroughID string  `json:"throughId"`
	More      bool    `json:"more"`
}
