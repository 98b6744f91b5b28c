package openapi_test

import (
	"bytes"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/rig"
)

func (x tour) notifications() {
	choice := "/rooms/" + x.room + "/notifications"
	x.get(x.ben, "/device", "/me/quiet-hours", "/me/notifications", choice)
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
