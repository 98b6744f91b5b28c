package notify

import (
	"context"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/notify/disclosure"
)

// Chat answers the notifier's questions. It is never asked inside a transaction.
type Chat interface {
	// Messages returns messages as they are now. One that is missing is gone.
	Messages(ctx context.Context, ids []string) (map[string]Message, error)
	// Members returns those of among who are in the room or, if among is nil,
	// everyone in it. A room that is gone has none.
	Members(ctx context.Context, roomID string, among []string) ([]Member, error)
	// Room returns a room's name, which is "" for a direct one, and its limit.
	Room(ctx context.Context, roomID string) (name string, maxLevel api.Level, err error)
}

// Message is what a notification can be made from.
type Message struct {
	ID, RoomID, RoomName string
	SenderID, SenderName string
	Text                 string
	// ReplyToActor wrote the message that this one answers.
	ReplyToActor string
	Attachments  []disclosure.Attachment
	Seq          int64
	Time         time.Time

	Direct, Sensitive, Deleted, Hook bool
	RoomLevel                        api.Level
}

// Member is a person's place in a room.
type Member struct {
	ActorID string
	// JoinedSeq is the last event from before they joined.
	JoinedSeq int64
	ReadSeq   int64
	// Online says that they have a socket open on any node.
	Online bool
}

// Enqueue records, in a new message's own transaction, that it may ring.
func Enqueue(tx *db.Tx, roomID, messageID string) {
	tx.QueueBulk(`INSERT INTO push_outbox (message_id, room_id) VALUES ($1, $2)`, []any{messageID, roomID}, nil)
	tx.SignalHere(topicOutbox, "")
}

// EndDevice drops the push target and the waiting pushes of a device whose
// session ends. Its level and language stay, should it sign in again.
func EndDevice(tx *db.Tx, deviceID string) error {
	tx.Queue(`UPDATE push_devices SET `+loseTarget(lostSignedOut)+`, feed_at = 0, feed_missed = FALSE WHERE device_id = $1`, deviceID)
	tx.Queue(`UPDATE push_deliveries SET lane = NULL, status = 'skipped', cause = 'signed-out'
		WHERE device_id = $1 AND lane IS NOT NULL`, deviceID)
	return tx.Flush()
}

// ForgetRoom drops people's choices for a room that is being deleted. Its
// waiting pushes end by themselves, since their messages are gone.
func ForgetRoom(tx *db.Tx, roomID string) error {
	_, err := tx.Exec(`DELETE FROM push_rooms WHERE room_id = $1`, roomID)
	return err
}
