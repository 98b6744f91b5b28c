package live

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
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

// The fields. An ID's marker is the ID that the server gave it, and an attachment's its reference.
const (
	SenderName Field = "sender's name"
	RoomName   Field = "room's name"
	RoomID     Field = "room ID"
	Text       Field = "text"
	Photo      Field = "photo or poster"
	FileName   Field = "file's name"
	Download   Field = "voice message or file"
	SenderID   Field = "sender's username"
	ReaderID   Field = "reader's username"
	MessageID  Field = "message ID"
	MessageKey Field = "message key"
)

var fields = []Field{SenderName, RoomName, RoomID, Text, Photo, FileName, Download, SenderID, ReaderID, MessageID, MessageKey}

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
		err = set(ctx, st.sender, http.MethodPatch, path, "maxLevel", l.room)
	} else if err == nil && l.member != "" {
		err = set(ctx, st.devices[0].Client, http.MethodPut, path+"/notifications", "level", l.member)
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

// kinds are what a room's messages have attached, in turn.
var kinds = []string{"", api.KindImage, api.KindFile, api.KindVideo, api.KindAudio}

// These are a moment of grey and a moment of silence.
var (
	//go:embed video.webm
	video []byte
	//go:embed voice.wav
	voice []byte
)

// attach uploads something of a kind, and notes its markers.
func (st *stage) attach(ctx context.Context, kind string, markers Markers) (upload api.Upload, err error) {
	field := Download
	switch kind {
	case api.KindImage:
		var photo bytes.Buffer
		if field, err = Photo, png.Encode(&photo, image.NewGray(image.Rect(0, 0, 8, 8))); err == nil {
			upload, err = st.sender.Upload(ctx, bytes.NewReader(photo.Bytes()))
		}
	case api.KindVideo:
		field = Photo
		upload, err = st.sender.Upload(ctx, bytes.NewReader(video))
	case api.KindAudio:
		upload, err = st.sender.Upload(ctx, bytes.NewReader(voice))
	case api.KindFile:
		markers[FileName] = newMarker()
		upload, err = st.sender.UploadFile(ctx, markers[FileName]+".txt", strings.NewReader("Minutes"))
	}
	if markers[field] = upload.Ref; err == nil && upload.Kind != kind {
		err = fmt.Errorf("the server took a %s for a %s", kind, upload.Kind)
	}
	return upload, err
}

// plant sends a room's nth message. Languages and kinds take turns. Only a photo
// has a caption, since one would stand in the place of a file's name or a clip's kind.
func (st *stage) plant(ctx context.Context, from *client.Client, r room, nth int) (message, error) {
	markers := Markers{
		SenderName: st.senderName, SenderID: st.senderID, ReaderID: st.readerID,
		RoomName: r.name, RoomID: r.id, Text: newMarker(), MessageKey: newMarker(),
	}
	m := client.Message{Key: markers[MessageKey], Text: fmt.Sprintf(captions[st.planted%len(captions)], markers[Text]), Sensitive: r.sensitive}
	st.planted++
	if kind := kinds[nth%len(kinds)]; kind != "" {
		upload, err := st.attach(ctx, kind, markers)
		if err != nil {
			return message{}, err
		}
		if m.Attachments = []string{upload.Ref}; kind != api.KindImage {
			m.Text = ""
			delete(markers, Text)
		}
	}
	ack, err := from.Send(ctx, r.id, m)
	markers[MessageID] = ack.MessageID
	return message{r.limits, markers}, err
}
