package chat

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
)

// A record is an event as the events table holds it.
type record struct {
	api.Event
	// The device and clientMessageId of the command that made it, if one did.
	device, key string
}

// seenBy returns the event as a device is shown it.
func (e *record) seenBy(deviceID string) api.Event {
	event := e.Event
	if e.device == deviceID {
		event.ClientMessageID = e.key
	}
	return event
}

func seenBy(deviceID string, records []record) []api.Event {
	events := make([]api.Event, len(records))
	for i := range records {
		events[i] = records[i].seenBy(deviceID)
	}
	return events
}

// columns points at the fields that this type of event keeps in the columns
// target, detail and flag.
func (e *record) columns() (target, detail *string, flag *bool) {
	switch e.Type {
	case typeMessage:
		return &e.ReplyTo, &e.Kind, &e.Sensitive
	case typeMember:
		return &e.Subject, &e.Change, &e.On
	}
	return &e.Target, &e.Emoji, &e.On
}

func (e *record) insert(tx *db.Tx) {
	var key any
	if e.device != "" {
		key = retryKey(e.RoomID, e.device, e.key)
	}
	var text, attachments string
	if e.Type == typeMessage {
		text = e.Text
	}
	if len(e.Attachments) > 0 {
		attachments = string(encode(e.Attachments))
	}
	target, detail, flag := e.columns()
	tx.Queue(`INSERT INTO events (room_id, seq, id, type, actor_id, created_at, retry_key, target, detail, flag, attachments, text)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		e.RoomID, e.Seq, e.MessageID, e.Type, e.ActorID, e.Time.UnixMilli(), key, *target, *detail, *flag, attachments, text)
}

// records reads the events that rest, which follows FROM, picks out of "events e".
// An edit is given its target's present text, so no replaced text is ever replayed.
// Epoch is left to the caller.
func records(q db.Querier, rest string, args ...any) ([]record, error) {
	var all []record
	err := q.Each(`SELECT e.room_id, e.seq, e.id, e.type, e.actor_id, e.created_at, COALESCE(e.retry_key, ''),
		e.target, e.detail, e.flag, e.edited, e.deleted, e.attachments,
		CASE WHEN e.type = 'edit' THEN COALESCE((SELECT t.text FROM events t WHERE t.id = e.target), '') ELSE e.text END
		FROM events e `+rest, args,
		func(row db.Row) error {
			all = append(all, record{})
			return all[len(all)-1].scan(row)
		})
	return all, err
}

func (e *record) scan(row db.Row) error {
	var created int64
	var key, target, detail, attachments string
	var flag bool
	err := row.Scan(&e.RoomID, &e.Seq, &e.MessageID, &e.Type, &e.ActorID, &created, &key,
		&target, &detail, &flag, &e.Edited, &e.Deleted, &attachments, &e.Text)
	if err != nil {
		return err
	}
	e.Time = api.UnixMilli(created)
	e.device, e.key, _ = strings.Cut(strings.TrimPrefix(key, e.RoomID+" "), " ")
	t, d, f := e.columns()
	*t, *d, *f = target, detail, flag
	e.Attachments, err = parseAttachments(attachments)
	return err
}

func parseAttachments(stored string) (attachments []api.Attachment, err error) {
	if stored != "" {
		err = json.Unmarshal([]byte(stored), &attachments)
	}
	return attachments, err
}

// message reads one message of a room, deleted or not.
func message(q db.Querier, roomID, messageID string) (record, error) {
	found, err := records(q, `WHERE e.id = $1`, messageID)
	if err != nil {
		return record{}, err
	}
	if len(found) == 0 || found[0].RoomID != roomID || found[0].Type != typeMessage {
		return record{}, noMessage()
	}
	return found[0], nil
}

// encode is json.Marshal for the package's own types, which always encode.
func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("encoding %T: %v", v, err))
	}
	return data
}
