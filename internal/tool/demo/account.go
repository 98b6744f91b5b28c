package demo

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"net/http"
	"sync/atomic"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/hagaki/hagaki/api"
)

// password is every sample account's. It guards nothing, since the demo lets anyone in.
const password = "sample password"

// account is one sample account on one device, which uses the public API like any other client.
type account struct {
	client           *http.Client
	base             string
	username, device string
	session          atomic.Pointer[api.Session]
}

// signIn continues the account's device if it has one.
func (a *account) signIn(ctx context.Context) error {
	form := map[string]string{"username": a.username, "password": password, "deviceName": a.device}
	if earlier := a.session.Load(); earlier != nil {
		form["deviceId"] = earlier.DeviceID
	}
	var session api.Session
	if err := a.call(ctx, http.MethodPost, "/sessions", form, &session); err != nil {
		return err
	}
	a.session.Store(&session)
	return nil
}

func (a *account) authorize(header http.Header) http.Header {
	if session := a.session.Load(); session != nil {
		header.Set("Authorization", "Bearer "+session.Token)
	}
	return header
}

// open returns the body of a successful answer. A refusal is an *api.Error.
func (a *account) open(ctx context.Context, method, url string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return nil, err
	}
	a.authorize(request.Header)
	answer, err := a.client.Do(request)
	if err != nil {
		return nil, err
	}
	if answer.StatusCode < http.StatusMultipleChoices {
		return answer.Body, nil
	}
	defer answer.Body.Close()
	var refusal struct{ Error api.Error }
	if err := json.NewDecoder(answer.Body).Decode(&refusal); err != nil {
		return nil, fmt.Errorf("%s %s answered %s", method, request.URL.Path, answer.Status)
	}
	return nil, &refusal.Error
}

// call sends in, a picture as JPEG and anything else as JSON, to a path under /api/v1.
func (a *account) call(ctx context.Context, method, path string, in, out any) (err error) {
	var body bytes.Buffer
	if picture, ok := in.(image.Image); ok {
		err = jpeg.Encode(&body, picture, &jpeg.Options{Quality: 92})
	} else if in != nil {
		err = json.NewEncoder(&body).Encode(in)
	}
	if err != nil {
		return err
	}
	answer, err := a.open(ctx, method, a.base+"/api/v1"+path, &body)
	if err != nil {
		return err
	}
	defer answer.Close()
	if out == nil {
		return nil
	}
	return json.NewDecoder(answer).Decode(out)
}

func (a *account) dial(ctx context.Context, credentials http.Header) (*websocket.Conn, error) {
	//nolint:bodyclose // Dial owns the answer's body.
	socket, _, err := websocket.Dial(ctx, a.base+"/chat", &websocket.DialOptions{HTTPClient: a.client, HTTPHeader: credentials})
	return socket, err
}

// say does what a person does to write: it reads the room, then sends a command
// with the pictures attached. It returns the new event's messageId.
func (a *account) say(ctx context.Context, roomID string, command api.Command, pictures ...image.Image) (string, error) {
	for _, picture := range pictures {
		var upload api.Upload
		if err := a.call(ctx, http.MethodPost, "/media", picture, &upload); err != nil {
			return "", err
		}
		command.Attachments = append(command.Attachments, upload.Ref)
	}
	var room api.Room
	if err := a.call(ctx, http.MethodGet, "/rooms/"+roomID, nil, &room); err != nil {
		return "", err
	}
	socket, err := a.dial(ctx, a.authorize(http.Header{}))
	if err != nil {
		return "", err
	}
	defer func() { _ = socket.CloseNow() }()
	command.ClientMessageID = rand.Text()
	// A room's commands apply in order, so the ack vouches for the receipt too.
	for _, next := range []api.Command{{Type: "receipt", State: "read", Seq: room.LastSeq}, command} {
		next.Version, next.RoomID = api.Version, roomID
		if err := wsjson.Write(ctx, socket, next); err != nil {
			return "", err
		}
	}
	for {
		var answer struct {
			api.Ack
			api.Error
		}
		if err := wsjson.Read(ctx, socket, &answer); err != nil {
			return "", err
		}
		switch answer.Type {
		case "ack":
			return answer.MessageID, nil
		case "error":
			return "", &answer.Error
		}
	}
}
