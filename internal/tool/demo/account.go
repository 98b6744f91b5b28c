package demo

import (
	"bytes"
	"context"
	"image"
	"image/jpeg"
	"sync/atomic"

	"github.com/hagaki/hagaki/client"
)

// password is every sample account's. It guards nothing, since the demo lets anyone in.
const password = "sample password"

// account is one sample account on one device.
type account struct {
	*client.Client
	username, device string
	deviceID         atomic.Value
}

// signIn continues the account's device if it has one.
func (a *account) signIn(ctx context.Context) error {
	earlier, _ := a.deviceID.Load().(string)
	session, err := a.SignIn(ctx, client.Credentials{Username: a.username, Password: password, DeviceName: a.device, DeviceID: earlier})
	if err == nil {
		a.deviceID.Store(session.DeviceID)
	}
	return err
}

// read marks a room as read to its end.
func (a *account) read(ctx context.Context, roomID string) error {
	room, err := a.Room(ctx, roomID)
	if err != nil || room.ReadSeq >= room.LastSeq {
		return err
	}
	return a.MarkRead(ctx, roomID, room.LastSeq)
}

// say does what a person does to write: it reads the room, and then sends.
func (a *account) say(ctx context.Context, roomID, text string, pictures ...image.Image) (messageID string, err error) {
	message := client.Message{Text: text}
	for _, picture := range pictures {
		var encoded bytes.Buffer
		if err := jpeg.Encode(&encoded, picture, &jpeg.Options{Quality: 92}); err != nil {
			return "", err
		}
		message.Images = append(message.Images, bytes.NewReader(encoded.Bytes()))
	}
	if err := a.read(ctx, roomID); err != nil {
		return "", err
	}
	ack, err := a.Send(ctx, roomID, message)
	return ack.MessageID, err
}
