package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
	"github.com/hagaki/hagaki/notify/webpush"
)

type ntfyMessage struct{ Title, Message, Click, Encoding string }

// awaitNtfy returns a topic's messages once it has count of them.
func awaitNtfy(t *testing.T, server, topic string, count int) (all []ntfyMessage) {
	t.Helper()
	rig.Until(t, "ntfy has the messages", func() bool {
		all = nil
		for line := range bytes.Lines(rig.Stranger(t, server).Get("/" + topic + "/json?poll=1").Body) {
			all = append(all, ntfyMessage{})
			require.NoError(t, json.Unmarshal(line, &all[len(all)-1]))
		}
		return len(all) >= count
	})
	return all
}

func TestNtfyAsATopicAndAsUnifiedPush(t *testing.T) {
	t.Parallel()
	ntfy := testenv.StartNtfy(t, "--visitor-request-limit-burst", "100000")
	node := rig.Start(t, "--push-allow", ntfy.URL)
	ana, plain := node.Person("ana"), node.Person("ben")
	unified := node.SignIn("ben")
	room := ana.CreateRoom("Поездка", plain)

	plain.Call("PUT", "/device/push", map[string]string{"type": "ntfy", "endpoint": ntfy.URL + "/bens-phone"}, nil)
	receiver, err := webpush.NewReceiver()
	require.NoError(t, err)
	p256dh, auth := receiver.Strings()
	unified.Call("PUT", "/device/push", map[string]any{
		"endpoint": ntfy.URL + "/upAbCdEfGhIjKl?up=1", "keys": map[string]string{"p256dh": p256dh, "auth": auth},
	}, nil)

	const text = "改札の前に\nいます <b>"
	want := []ntfyMessage{
		{Title: "Hagaki", Message: "New message", Click: node.URL + "/#unread"},
		{Title: "ana · Поездка", Message: text, Click: node.URL + "/rooms/" + room},
	}
	var id string
	for i, level := range []string{"content-free", "preview"} {
		setDeviceLevel(level, plain, unified)
		id = ana.Send(room, level, text, ana.Upload(rig.Noise(8, 1)).Ref).MessageID
		assert.Equal(t, want[:i+1], awaitNtfy(t, ntfy.URL, "bens-phone", i+1))

		sealed := awaitNtfy(t, ntfy.URL, "upAbCdEfGhIjKl", i+1)[i]
		body, err := base64.StdEncoding.DecodeString(sealed.Message)
		require.NoError(t, err)
		require.Len(t, body, 2048)
		payload, err := receiver.Decrypt(body)
		require.NoError(t, err)
		n := notificationIn(t, payload)
		assert.Equal(t, want[i], ntfyMessage{Title: n.Title, Message: n.Body, Click: n.Navigate})
	}
	assert.Equal(t, []string{"sender", "room", "text"}, awaitPushDecision(t, plain, id).Fields)
	assert.Equal(t, []string{"sender", "room", "text", "image"}, awaitPushDecision(t, unified, id).Fields)
}
