package live

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
)

const markerLength = 16

// newMarker returns 80 random bits that are valid in any field, a username included.
func newMarker() string { return "m" + strings.ToLower(rand.Text()[:markerLength]) }

// Field is a part of a message that carries a marker.
type Field string

// The fields. An ID's marker is the ID that the server gave it.
const (
	SenderName Field = "sender's name"
	RoomName   Field = "room's name"
	RoomID     Field = "room ID"
	Text       Field = "text"
	Photo      Field = "photo"
	SenderID   Field = "sender's username"
	ReaderID   Field = "reader's username"
	MessageID  Field = "message ID"
	MessageKey Field = "message key"
)

var fields = []Field{SenderName, RoomName, RoomID, Text, Photo, SenderID, ReaderID, MessageID, MessageKey}

// Markers are one message's.
type Markers map[Field]string

// limits are what the parties other than the device allow. An empty level sets none.
type limits struct {
	server, room, member api.Level
	sensitive            bool
}

// level is the manual's rule. It must not ask the server's code, which is what it checks.
func (l limits) level(d *device) api.Level {
	level, caps := d.level(), []api.Level{l.server, l.room, l.member}
	if l.sensitive {
		caps = append(caps, api.LevelContentFree)
	}
	for _, limit := range caps {
		if limit != "" && limit.Rank() < level.Rank() {
			level = limit
		}
	}
	return level
}

// room is the sender's and the reader's, and all its messages have the same limits.
type room struct {
	limits
	id, name string
}

func (st *stage) newRoom(ctx context.Context, l limits) (room, error) {
	name := newMarker()
	made, err := st.sender.CreateRoom(ctx, name, st.readerID)
	if path := "/rooms/" + made.RoomID; err == nil && l.room != "" {
		err = st.sender.set(ctx, http.MethodPatch, path, map[string]any{"maxLevel": l.room})
	} else if err == nil && l.member != "" {
		err = st.devices[0].set(ctx, http.MethodPut, path+"/notifications", map[string]any{"level": l.member})
	}
	return room{l, made.RoomID, name}, err
}

// message is one that has been sent.
type message struct {
	limits
	markers Markers
}

// captions put a marker at the start, where no cut can reach it.
var captions = []string{"%s I'm by the ticket gates.", "%s 改札の前にいます", "%s Я у турникетов"}

// plant sends a room's nth message. Languages take turns, and all but every third has a photo.
func (st *stage) plant(ctx context.Context, from *client.Client, r room, nth int) (message, error) {
	markers := Markers{
		SenderName: st.senderName, SenderID: st.senderID, ReaderID: st.readerID,
		RoomName: r.name, RoomID: r.id, Text: newMarker(), MessageKey: newMarker(),
	}
	m := client.Message{Key: markers[MessageKey], Text: fmt.Sprintf(captions[nth%len(captions)], markers[Text]), Sensitive: r.sensitive}
	if nth%3 != 0 {
		var photo bytes.Buffer
		if err := png.Encode(&photo, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
			return message{}, err
		}
		upload, err := st.sender.Upload(ctx, bytes.NewReader(photo.Bytes()))
		if err != nil {
			return message{}, err
		}
		markers[Photo], m.Attachments = upload.Ref, []string{upload.Ref}
	}
	ack, err := from.Send(ctx, r.id, m)
	markers[MessageID] = ack.MessageID
	return message{r.limits, markers}, err
}
