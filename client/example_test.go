package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/hagaki/hagaki/client"
)

// Post a photo once, however often the program is run.
func Example() {
	ctx := context.Background()
	hagaki, err := client.New(client.Config{Server: os.Getenv("HAGAKI_SERVER"), Token: os.Getenv("HAGAKI_TOKEN")})
	if err != nil {
		log.Fatal(err)
	}
	room, err := hagaki.FindRoom(ctx, "Garden")
	if err != nil {
		log.Fatal(err)
	}
	photo, err := os.Open(os.Getenv("PHOTO"))
	if err != nil {
		log.Fatal(err)
	}
	defer photo.Close()

	message := client.Message{Key: "bed-2026-06-01", Text: "This morning", Images: []io.ReadSeeker{photo}}
	first, err := hagaki.Send(ctx, room.RoomID, message)
	if err != nil {
		log.Fatal(err)
	}
	again, err := hagaki.Send(ctx, room.RoomID, message)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(again.Duplicate, again.MessageID == first.MessageID)
	// Output: true true
}

func ExampleClient_SignIn() {
	ctx := context.Background()
	hagaki, err := client.New(client.Config{Server: os.Getenv("HAGAKI_SERVER")})
	if err != nil {
		log.Fatal(err)
	}
	_, err = hagaki.Rooms(ctx)
	if errors.Is(err, client.ErrUnauthenticated) {
		session, err := hagaki.SignIn(ctx, client.Credentials{Username: "Ana", Password: os.Getenv("PASSWORD")})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("signed in as", session.ActorID)
	}
	// Output: signed in as ana
}

// Answer a room's messages. The key comes from the message that is answered,
// so a bot that is restarted from an older Cursor does not answer twice.
func ExampleClient_Events() {
	ctx := context.Background()
	hagaki, err := client.New(client.Config{Server: os.Getenv("HAGAKI_SERVER"), Token: os.Getenv("HAGAKI_TOKEN")})
	if err != nil {
		log.Fatal(err)
	}
	room, err := hagaki.CreateRoom(ctx, "Echo")
	if err != nil {
		log.Fatal(err)
	}
	if _, err := hagaki.Send(ctx, room.RoomID, client.Message{Text: "ping"}); err != nil {
		log.Fatal(err)
	}

	for event, err := range hagaki.Events(ctx, room.RoomID, client.Cursor{Epoch: room.Epoch, Seq: room.LastSeq}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(event.Seq, event.Text)
		if event.Text != "ping" {
			break
		}
		answer := client.Message{Key: "re-" + event.MessageID, Text: "pong", ReplyTo: event.MessageID}
		if _, err := hagaki.Send(ctx, room.RoomID, answer); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// 1 ping
	// 2 pong
}
