package roomlog

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
)

// The types of events.
const (
	TypeMessage = "message"
	TypeEdit    = "edit"
	TypeDelete  = "delete"
	TypeReact   = "react"
	TypeMember  = "member"
	TypeRoom    = "room"
)

// The changes that a member event reports.
const (
	Added    = "added"
	Removed  = "removed"
	Left     = "left"
	Promoted = "promoted"
	Demoted  = "demoted"
)

// KindText is the kind of a message that has no attachment.
const KindText = "text"

// A Record is an event as the events table holds it.
type Record struct {
	api.Event
	// The device and clientMessageId of the command that made it, if one did.
	Device, Key string
}

// RetryKey identifies a command across its retries. IDs hold no space.
func RetryKey(roomID, deviceID, clientMessageID string) string {
	return roomID + " " + deviceID + " " + clientMessageID
}

// SeenBy returns the event as a device is shown it.
func (e *Record) SeenBy(deviceID string) api.Event {
	event := e.Event
	if e.Device == deviceID {
		event.ClientMessageID = e.Key
	}
	return event
}

// SeenBy returns events as a device is shown them.
func SeenBy(deviceID string, records []Record) []api.Event {
	events := make([]api.Event, len(records))
	for i := range records {
		events[i] = records[i].SeenBy(deviceID)
	}
	return events
}

// The body of each type of event: all that it holds apart from its envelope,
// the message that it is about, and text and attachments, which can be erased.
// Their JSON names are api.Event's.
type (
	messageBody struct {
		Kind      string        `json:"kind,omitempty"`
		Sensitive bool          `json:"sensitive,omitempty"`
		Forwarded bool          `json:"forwarded,omitempty"`
		Imported  *api.Imported `json:"imported,omitempty"`
		Hook      *api.Hook     `json:"hook,omitempty"`
	}
	reactBody struct {
		Emoji string `json:"emoji"`
		On    bool   `json:"on"`
	}
	memberBody struct {
		Subject string `json:"subject"`
		Change  string `json:"change"`
	}
	roomBody struct {
		Change           string `json:"change"`
		Name             string `json:"name,omitempty"`
		RetentionSeconds *int64 `json:"retentionSeconds,omitempty"`
	}
)

// Body returns the column of that name. Plain text has none, so most rows cost no JSON.
func (e *Record) Body() string {
	switch e.Type {
	case TypeMessage:
		if body := (messageBody{e.Kind, e.Sensitive, e.Forwarded, e.Imported, e.Hook}); body != (messageBody{Kind: KindText}) {
			return encode(body)
		}
	case TypeReact:
		return encode(reactBody{e.Emoji, e.On})
	case TypeMember:
		return encode(memberBody{e.Subject, e.Change})
	case TypeRoom:
		return encode(roomBody{e.Change, e.Name, e.RetentionSeconds})
	}
	return ""
}

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("encoding %T: %v", v, err)) // The types above always encode.
	}
	return string(data)
}

// Insert queues the event's row. The caller holds the room's lock.
func (e *Record) Insert(tx *db.Tx) {
	var key, importedAt any
	if e.Device != "" {
		key = RetryKey(e.RoomID, e.Device, e.Key)
	}
	if e.Imported != nil {
		importedAt = e.Imported.Time.UnixMilli()
	}
	target, text, attachments := e.Target, "", ""
	if e.Type == TypeMessage {
		target, text = e.ReplyTo, e.Text
	}
	if len(e.Attachments) > 0 {
		attachments = encode(e.Attachments)
	}
	tx.QueueBulk(`INSERT INTO events (room_id, seq, id, type, actor_id, created_at, retry_key, target, body, imported_at,
			edited, deleted, attachments, text)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`, []any{
		e.RoomID, e.Seq, e.MessageID, e.Type, e.ActorID, e.Time.UnixMilli(), key, target, e.Body(), importedAt,
		e.Edited, e.Deleted, attachments, text,
	}, nil)
}

// An edit is given its target's present text, so no replaced text is ever replayed.
const selectRecords = `SELECT e.room_id, e.seq, e.id, e.type, e.actor_id, e.created_at, COALESCE(e.retry_key, ''),
	e.target, e.body, e.edited, e.deleted, e.attachments,
	CASE WHEN e.type = 'edit' THEN COALESCE((SELECT t.text FROM events t WHERE t.id = e.target), '') ELSE e.text END
	FROM events e `

// scan reads a row of selectRecords, and says about how long its JSON is.
func (e *Record) scan(row db.Row) (size int, err error) {
	var created int64
	var key, body, attachments string
	err = row.Scan(&e.RoomID, &e.Seq, &e.MessageID, &e.Type, &e.ActorID, &created, &key,
		&e.Target, &body, &e.Edited, &e.Deleted, &attachments, &e.Text)
	if err != nil {
		return 0, err
	}
	e.Time = api.UnixMilli(created)
	e.Device, e.Key, _ = strings.Cut(strings.TrimPrefix(key, e.RoomID+" "), " ")
	if e.Type == TypeMessage {
		e.Kind, e.ReplyTo, e.Target = KindText, e.Target, ""
	}
	if body != "" {
		err = json.Unmarshal([]byte(body), &e.Event)
	}
	if err == nil && attachments != "" {
		err = json.Unmarshal([]byte(attachments), &e.Attachments)
	}
	const envelope = 256
	return envelope + len(body) + len(attachments) + quotedSize(e.Text), err
}

// quotedSize counts a byte that JSON may escape as the six of \u003c.
func quotedSize(text string) int {
	size := len(text)
	for _, b := range []byte(text) {
		if b < ' ' || b == '<' || b == '>' || b == '&' || b == '"' || b == '\\' {
			size += 5
		}
	}
	return size
}

// Records reads the events that rest, which follows FROM, picks out of
// "events e". It checks no permission, sets no Epoch, and has no limit of its own.
func Records(q db.Querier, rest string, args ...any) (all []Record, err error) {
	err = q.Each(selectRecords+rest, args, func(row db.Row) error {
		all = append(all, Record{})
		_, err := all[len(all)-1].scan(row)
		return err
	})
	return all, err
}

// Message reads one message of a room, deleted or not. It checks no permission.
func Message(q db.Querier, roomID, messageID string) (Record, error) {
	found, err := Records(q, `WHERE e.id = $1`, messageID)
	if err != nil {
		return Record{}, err
	}
	if len(found) == 0 || found[0].RoomID != roomID || found[0].Type != TypeMessage {
		return Record{}, api.Errorf(api.CodeNotFound, "There is no such message in this room.").Because("no_message")
	}
	return found[0], nil
}
