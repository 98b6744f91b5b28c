package openapi_test

import (
	"bytes"
	"encoding/json"
	"mime/multipart"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/server"
	"github.com/hagaki/hagaki/internal/test/authtest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/servertest"
)

// tour makes every call of a real server, through the spec.
type tour struct {
	*spec
	ana, ben *rig.Client
	push     *rig.PushService
	room     string
}

func TestRealAnswersAndFramesFitTheDocument(t *testing.T) {
	push := rig.StartPushService(t)
	node := servertest.Start(t, func(cfg *server.Config) { cfg.Notify.Allow, cfg.Notify.Grace = []string{push.URL}, 0 })
	x := tour{spec: load(t, "/"), push: push, ana: node.SignIn(t, "ana", authtest.Admin), ben: node.SignIn(t, "ben", authtest.Person)}
	x.ana.HTTP.Transport, x.ben.HTTP.Transport = x.spec, x.spec
	x.room = x.ana.CreateRoom("Garden", x.ben)

	for _, path := range []string{"/healthz", "/readyz", "/api/v1/openapi.yaml"} {
		assert.Equal(t, 200, x.ana.Get(path).Status)
	}
	x.accounts()
	x.notifications()
	x.media()
	x.socket()
	x.rooms()
	assert.Empty(t, x.unseen, "the document has answers that the server never gave")
}

func (x tour) get(who *rig.Client, paths ...string) {
	for _, path := range paths {
		who.Call("GET", path, nil, nil)
	}
}

func (x tour) accounts() {
	var spare, used struct{ InvitationID, URL string }
	x.ana.Call("POST", "/admin/invitations", nil, &spare)
	x.ana.Call("POST", "/admin/invitations", object{"admin": false, "expiresInSeconds": 60}, &used)
	x.get(x.ana, "/admin/invitations")
	x.ana.Call("DELETE", "/admin/invitations/"+spare.InvitationID, nil, nil)

	_, token, _ := strings.Cut(used.URL, "#invite=")
	cho := x.ana.On(x.ana.URL)
	cho.Call("POST", "/invitations/check", object{"invitation": token}, nil)
	cho.Call("POST", "/accounts", object{"invitation": token, "username": "cho", "password": "the first one", "displayName": "Cho"}, &cho.Session)
	cho.Call("PUT", "/me/password", object{"current": "the first one", "password": rig.Password}, nil)
	cho.Call("PATCH", "/me", object{"displayName": "チョ", "receipts": false}, nil)
	phone := cho.SignIn("cho")
	x.get(cho, "/me", "/devices", "/people")
	cho.Call("DELETE", "/devices/"+phone.DeviceID, nil, nil)
	cho.Call("DELETE", "/sessions/current", nil, nil)
	assert.Equal(x.t, 401, cho.Do("GET", "/me", nil).Status)

	x.ana.Call("PUT", "/admin/people/cho/password", object{"password": "a third one"}, nil)
	x.ana.Call("PATCH", "/admin/people/cho", object{"disabled": true, "admin": false}, nil)
	x.ana.Call("POST", "/admin/bots", object{"username": "camera", "displayName": "Camera"}, nil)
	x.ana.Call("POST", "/admin/bots/camera/token", nil, nil)
	x.ana.Call("DELETE", "/admin/bots/camera/token", nil, nil)
	x.get(x.ana, "/admin/people")
}

func (x tour) notifications() {
	choice := "/rooms/" + x.room + "/notifications"
	x.get(x.ben, "/device", "/me/quiet-hours", choice)
	x.ben.Call("POST", "/device/push/test", nil, nil)
	x.ben.Call("PATCH", "/device", object{"level": "preview", "locale": "ja"}, nil)
	x.ben.Call("PUT", choice, object{"level": "preview", "mentionsOnly": false}, nil)
	inbox := x.push.Subscribe(x.ben)
	sent := x.ana.Send(x.room, "ring", "tomatoes", x.ana.Upload(rig.Noise(8, 1)).Ref)
	assert.NoError(x.t, x.validate(bytes.TrimSpace(inbox.Await(1)[0].Payload), "components", "schemas", "Payload"))

	x.ben.Call("POST", "/device/push/test", nil, nil)
	x.get(x.ben, "/device", "/notifications", "/notifications?messageId="+sent.MessageID, "/notifications/notice?messageId="+sent.MessageID)
	x.get(x.ana, "/notifications?messageId="+sent.MessageID, "/notifications/notice?messageId="+sent.MessageID)
	x.ben.Call("POST", "/notifications/what-if", object{"roomId": x.room, "sender": "Ana", "text": "hi", "image": true}, nil)
	x.ben.Call("POST", "/notifications/what-if", object{"levels": object{"room": "none"}, "sensitive": true}, nil)
	x.ben.Call("PUT", "/me/quiet-hours", object{"timeZone": "Asia/Tokyo", "spans": []object{{"days": []string{"mon"}, "from": "22:00", "to": "07:00"}}}, nil)
	x.ben.Call("DELETE", "/device/push", nil, nil)

	for _, path := range []string{"/events", "/api/v1/events"} {
		request, err := x.ben.Request(x.t.Context(), "GET", path, nil)
		require.NoError(x.t, err)
		stream, err := x.ben.HTTP.Do(request)
		require.NoError(x.t, err)
		require.NoError(x.t, stream.Body.Close())
	}
}

func (x tour) media() {
	image := "/media/" + x.ana.Upload(rig.Noise(8, 2)).Ref
	x.get(x.ana, image+"?size=thumb", "/admin/storage")
	whole := x.ana.Do("HEAD", image, nil)
	for name, value := range map[string]string{"Range": "bytes=0-9", "If-None-Match": whole.Header.Get("Etag")} {
		asking := x.ana.On(x.ana.URL)
		asking.Header.Set(name, value)
		asking.Do("GET", image, nil)
	}
	x.ana.Call("DELETE", image, nil, nil)
	assert.Equal(x.t, 415, x.ana.Do("POST", "/media", []byte("not an image at all")).Status)

	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", "bed.png")
	_, _ = file.Write(rig.Noise(8, 3))
	require.NoError(x.t, form.Close())
	curl := x.ana.On(x.ana.URL)
	curl.Header.Set("Content-Type", form.FormDataContentType())
	curl.Header.Set("Idempotency-Key", "form")
	for _, path := range []string{"/media", "/rooms/" + x.room + "/events", "/rooms/" + x.room + "/events"} {
		curl.Call("POST", path, body.Bytes(), nil)
	}
}

func (x tour) socket() {
	socket := x.ben.Dial()
	say := func(on *rig.Socket, command object) {
		if command["version"] = 1; command["type"] != "ping" {
			command["roomId"] = x.room
		}
		data, _ := json.Marshal(command)
		assert.NoError(x.t, x.validate(data, "components", "schemas", "ClientFrame"), "%s", data)
		on.Send(command)
	}
	met := map[string]rig.Frame{}
	await := func(types ...string) {
		for _, wanted := range types {
			for met[wanted].Type == "" {
				frame := socket.AwaitFunc(wanted, func(rig.Frame) bool { return true })
				assert.NoError(x.t, x.validate([]byte(frame.Raw), "components", "schemas", "ServerFrame"), frame.Raw)
				met[frame.Type] = frame
			}
		}
	}
	say(socket, object{"type": "join"})
	say(socket, object{"type": "send", "clientMessageId": "a", "text": "hello", "sensitive": true})
	await("history", "joined", "ack", "message", "presence")
	target := met["ack"].MessageID
	say(socket, object{"type": "react", "clientMessageId": "b", "target": target, "emoji": "🍅", "on": true})
	say(socket, object{"type": "edit", "clientMessageId": "c", "target": target, "text": "hello again"})
	say(socket, object{"type": "delete", "clientMessageId": "d", "target": "missing"})
	await("react", "edit", "error")
	x.get(x.ben, "/rooms/"+x.room+"/messages/"+target)

	other := x.ana.Dial()
	say(other, object{"type": "join"})
	say(other, object{"type": "typing"})
	say(other, object{"type": "receipt", "state": "read", "seq": met["ack"].Seq})
	x.ana.Call("POST", "/rooms/"+x.room+"/events", object{"type": "delete", "clientMessageId": "e", "target": target}, nil)
	x.ana.Call("PUT", "/rooms/"+x.room+"/members/camera", object{"role": "member"}, nil)
	await("typing", "receipt", "delete", "member", "rooms")

	say(socket, object{"type": "resume", "epoch": met["history"].Epoch, "after": 0})
	say(socket, object{"type": "unsubscribe"})
	say(socket, object{"type": "ping"})
	await("left", "pong")
}

func (x tour) rooms() {
	room := "/rooms/" + x.room
	for range 2 {
		x.ana.Call("POST", "/rooms", object{"direct": "ben"}, nil)
	}
	x.ana.Call("PATCH", room, object{"name": "庭", "maxLevel": api.LevelSender, "retentionSeconds": 86400}, nil)
	x.get(x.ben, "/rooms", room, room+"/messages", room+"/messages?before=3&limit=1", room+"/messages?after=0&kind=image",
		"/search?q=tomatoes&limit=1&roomId="+x.room)
	x.ana.Call("DELETE", room+"/members/ben", nil, nil)
	assert.Equal(x.t, 404, x.ben.Do("GET", room, nil).Status)
	x.ana.Call("DELETE", room, nil, nil)
}
