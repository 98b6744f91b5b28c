// This program uses every function of package client as the first release had
// it. It is evidence: when a change breaks it, fix the change.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	c := must(client.New(client.Config{
		Server: os.Getenv("HAGAKI_SERVER"), Transport: http.DefaultTransport, RetryFor: time.Minute, OnRetry: func(error, time.Duration) {},
	}))
	fmt.Println(must(c.SignIn(ctx, client.Credentials{Username: "ana", Password: os.Getenv("PASSWORD"), DeviceName: "old"})).ActorID, c.Server() != "")
	room := must(c.CreateRoom(ctx, "Old"))
	must(0, c.AddMember(ctx, must(c.FindRoom(ctx, "old")).RoomID, "ben"))

	photo := must(os.Open("photo.jpg"))
	upload := must(c.Upload(ctx, photo))
	fmt.Println(upload.Attachment == api.Attachment{Ref: upload.Ref, MediaType: "image/jpeg", Width: 1600, Height: 900}, upload.Bytes > 0, len(upload.Removed))
	message := client.Message{Key: "k", Text: "first", Attachments: []string{upload.Ref}, Images: []io.ReadSeeker{photo}, Sensitive: true}
	first := must(c.Send(ctx, room.RoomID, message))
	fmt.Println(must(c.Send(ctx, room.RoomID, message)).Duplicate, http.DetectContentType(must(c.Download(ctx, upload.Ref, "thumb"))))
	second := must(c.Send(ctx, room.RoomID, client.Message{Text: "second", ReplyTo: first.MessageID}))
	must(c.Edit(ctx, room.RoomID, first.MessageID, "edited"))
	must(c.React(ctx, room.RoomID, first.MessageID, "👍", true))
	last := must(c.Delete(ctx, room.RoomID, second.MessageID))

	for event, err := range c.Events(ctx, room.RoomID, client.Cursor{Epoch: room.Epoch, Seq: room.LastSeq}) {
		if fmt.Print(must(event, err).Type, " "); client.After(event).Seq == last.Seq {
			break
		}
	}
	for event, err := range c.History(ctx, room.RoomID) {
		fmt.Printf("\n%s %q %d %d %t", must(event, err).Kind, event.Text, len(event.Attachments), len(event.Reactions), event.Deleted)
	}
	fmt.Println("\n", len(must(c.Page(ctx, room.RoomID, 0, 2)).Messages), must(c.Rooms(ctx))[0].Name)

	_, err := c.Upload(ctx, strings.NewReader("this is not a picture"))
	refusal, _ := errors.AsType[*api.Error](err)
	fmt.Println(errors.Is(err, client.ErrUnsupportedMedia), refusal.Retryable)
	must(0, c.SignOut(ctx))
	_, err = c.Rooms(ctx)
	fmt.Println(errors.Is(err, client.ErrUnauthenticated))
}
