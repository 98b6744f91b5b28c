package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
	"github.com/hagaki/hagaki/notify/disclosure"
)

type pushDecision struct {
	DeviceID, Level, Reason, Status, Skip string
	Fields                                []string
	Attempts                              int
}

// pushDecisionOn asks, as asker, what became of a message on a device.
func pushDecisionOn(asker *rig.Client, deviceID, messageID string) (found pushDecision) {
	var answer struct{ Decisions []pushDecision }
	asker.Call("GET", "/notifications?messageId="+messageID, nil, &answer)
	for _, d := range answer.Decisions {
		if d.DeviceID == deviceID {
			found = d
		}
	}
	return found
}

func awaitPushDecision(t *testing.T, device *rig.Client, messageID string) (d pushDecision) {
	t.Helper()
	rig.Until(t, "the push no longer waits", func() bool {
		d = pushDecisionOn(device, device.DeviceID, messageID)
		return d.Status != "waiting"
	})
	return d
}

func awaitPushAttempt(t *testing.T, device *rig.Client, messageID string) {
	t.Helper()
	rig.Until(t, "a push was attempted", func() bool { return pushDecisionOn(device, device.DeviceID, messageID).Attempts > 0 })
}

func setDeviceLevel(level string, devices ...*rig.Client) {
	for _, device := range devices {
		device.Call("PATCH", "/device", map[string]string{"level": level}, nil)
	}
}

func notificationIn(t *testing.T, payload []byte) disclosure.Notification {
	t.Helper()
	var p struct{ Notification disclosure.Notification }
	require.NoError(t, json.Unmarshal(payload, &p))
	return p.Notification
}

// pushScene is Ana and Ben in a room, with Ben's phone subscribed.
type pushScene struct {
	node     *rig.Node
	service  *rig.PushService
	ana, ben *rig.Client
	room     string
	inbox    *rig.Subscription
}

func startPushScene(t *testing.T, flags ...string) pushScene {
	s := pushScene{service: rig.StartPushService(t)}
	s.node = rig.Start(t, append(flags, "--push-allow", s.service.URL)...)
	s.ana, s.ben = s.node.Person("ana"), s.node.Person("ben")
	s.room = s.ana.CreateRoom("Trip", s.ben)
	s.inbox = s.service.Subscribe(s.ben)
	return s
}

func (s pushScene) command(c api.Command) (ack api.Ack) {
	c.Version = api.Version
	s.ana.Call("POST", "/rooms/"+s.room+"/events", c, &ack)
	return ack
}

func TestNoMarkerIsInAContentFreePushOrInTheLogs(t *testing.T) {
	t.Parallel()
	metrics := testenv.FreeAddress(t)
	s := startPushScene(t, "--log-level", "debug", "--metrics-listen", metrics)
	sender := s.node.Person("marker-user")
	sender.Call("PATCH", "/me", map[string]string{"displayName": "marker-name"}, nil)
	room, ref := sender.CreateRoom("marker-room", s.ben), sender.Upload(rig.Noise(8, 1)).Ref
	s.service.FailWith(http.StatusBadGateway)
	id := sender.Send(room, "marker-key", "marker-caption", ref).MessageID
	awaitPushAttempt(t, s.ben, id)
	s.service.FailWith(0)
	s.inbox.Await(1)

	setDeviceLevel("preview", s.ben)
	s.command(api.Command{Type: "send", ClientMessageID: "k", Text: strings.Repeat("長", 8000), Sensitive: true})
	pushes := s.inbox.Await(2)
	assert.Equal(t, pushes[0].Payload, pushes[1].Payload)
	assert.Len(t, pushes[0].Body, 2048)
	assert.Len(t, pushes[1].Body, 2048)
	for _, marker := range []string{"marker", room, ref, id, sender.DeviceID} {
		assert.NotContains(t, fmt.Sprintf("%s", pushes[0]), marker)
	}
	recorded := s.node.Output() + string(rig.Stranger(t, "http://"+metrics).Get("/metrics").Body)
	assert.Contains(t, recorded, `hagaki_push_attempts_total{outcome="busy",transport="webpush"}`)
	for _, secret := range []string{"marker-caption", s.ben.Token, s.service.URL + "/"} {
		assert.NotContains(t, recorded, secret)
	}
}

func TestOnlyNewMessagesRing(t *testing.T) {
	t.Parallel()
	s := startPushScene(t)
	setDeviceLevel("preview", s.ben)
	own := s.service.Subscribe(s.ana)
	first := s.ana.Send(s.room, "first", "first").MessageID
	s.inbox.Await(1)

	s.ana.Send(s.room, "first", "a retry")
	s.command(api.Command{Type: "edit", ClientMessageID: "e", Target: first, Text: "@ben edited"})
	s.command(api.Command{Type: "react", ClientMessageID: "r", Target: first, Emoji: "👍"})
	socket := s.ana.Dial()
	socket.Join(s.room)
	socket.Send(api.Command{Version: 1, Type: "typing", RoomID: s.room})
	socket.Drain()
	s.ben.Call("PUT", "/rooms/"+s.room+"/notifications", map[string]bool{"mentionsOnly": true}, nil)
	s.command(api.Command{Type: "send", ClientMessageID: "a", Text: "an answer", ReplyTo: s.ben.Send(s.room, "q", "a question").MessageID})

	var bodies []string
	for _, push := range s.inbox.Await(2) {
		bodies = append(bodies, notificationIn(t, push.Payload).Body)
	}
	assert.Equal(t, []string{"first", "an answer"}, bodies)
	assert.Len(t, own.Await(1), 1, "only Ben's question")
	assert.Equal(t, "own-message", pushDecisionOn(s.ana, s.ana.DeviceID, first).Skip)
}

func TestAnOpenSocketDelaysAPushAndDoesNotStopIt(t *testing.T) {
	t.Parallel()
	const grace = time.Second
	s := startPushScene(t, "--push-grace", grace.String())
	desktop := s.node.SignIn("ben").Dial()
	desktop.Join(s.room)
	before := time.Now().Truncate(time.Millisecond)
	unread := s.ana.Send(s.room, "unread", "nobody is looking")
	desktop.Send(api.Command{Version: 1, Type: "receipt", RoomID: s.room, State: "delivered", Seq: unread.Seq})

	s.inbox.Await(1)
	assert.GreaterOrEqual(t, time.Since(before), grace)
	assert.Equal(t, "delivered", awaitPushDecision(t, s.ben, unread.MessageID).Status)
	assert.Len(t, s.inbox.Pushes(), 1)
}

func TestADeletedMessageNeitherRingsNorShowsItsPicture(t *testing.T) {
	t.Parallel()
	s := startPushScene(t)
	setDeviceLevel("preview", s.ben)
	shown := s.ana.Send(s.room, "shown", "", s.ana.Upload(rig.Noise(8, 1)).Ref).MessageID
	picture := strings.TrimPrefix(notificationIn(t, s.inbox.Await(1)[0].Payload).Image, s.node.URL)
	assert.Equal(t, http.StatusOK, s.ben.Get(picture).Status)
	assert.Equal(t, http.StatusUnauthorized, rig.Stranger(t, s.node.URL).Get(picture).Status)
	s.command(api.Command{Type: "delete", ClientMessageID: "d1", Target: shown})
	assert.Equal(t, http.StatusNotFound, s.ben.Get(picture).Status)

	// The service fails throughout, so only the deletion or removal can end the wait.
	s.service.FailWith(http.StatusServiceUnavailable)
	deleted, removed := s.ana.Send(s.room, "deleted", "oops").MessageID, s.ana.Send(s.room, "removed", "hello").MessageID
	awaitPushAttempt(t, s.ben, deleted)
	s.command(api.Command{Type: "delete", ClientMessageID: "d2", Target: deleted})
	assert.Equal(t, "deleted", awaitPushDecision(t, s.ben, deleted).Skip)
	awaitPushAttempt(t, s.ben, removed)
	s.ana.Call("DELETE", "/rooms/"+s.room+"/members/ben", nil, nil)
	assert.Equal(t, "not-member", awaitPushDecision(t, s.ben, removed).Skip)
}

func TestAQueuedPushEndsWithItsSession(t *testing.T) {
	t.Parallel()
	s := startPushScene(t, "--push-grace", "1h")
	s.ben.Dial().Join(s.room)
	leaving, revoked, continued, shared := s.node.SignIn("ben"), s.node.SignIn("ben"), s.node.SignIn("ben"), s.node.SignIn("ben")
	for _, device := range []*rig.Client{leaving, revoked, continued} {
		s.service.Subscribe(device)
	}
	browser := json.RawMessage(`{"endpoint":"` + s.service.URL + `/shared","keys":{"auth":"BTBZMqHH6r4Tts7J_aSIgg",
		"p256dh":"BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4"}}`)
	shared.Call("PUT", "/device/push", browser, nil)
	id := s.ana.Send(s.room, "k", "hello").MessageID
	rig.Until(t, "the pushes are queued", func() bool {
		var stored struct{ Decisions []pushDecision }
		s.ben.Call("GET", "/notifications", nil, &stored)
		return len(stored.Decisions) == 5
	})

	leaving.Call("DELETE", "/sessions/current", nil, nil)
	s.ben.Call("DELETE", "/devices/"+revoked.DeviceID, nil, nil)
	continued.Call("POST", "/sessions", map[string]string{"username": "ben", "password": rig.Password, "deviceId": continued.DeviceID}, nil)
	s.ana.Call("PUT", "/device/push", browser, nil)
	for device, want := range map[*rig.Client]string{
		leaving: "skipped signed-out", revoked: "skipped signed-out", continued: "skipped signed-out", shared: "skipped no-target", s.ben: "waiting ",
	} {
		d := pushDecisionOn(s.ben, device.DeviceID, id)
		assert.Equal(t, want, d.Status+" "+d.Skip)
	}
}

func TestAWaitingPushSurvivesSIGKILL(t *testing.T) {
	t.Parallel()
	s := startPushScene(t)
	s.service.FailWith(http.StatusTooManyRequests)
	retried := s.ana.Send(s.room, "retried", "one").MessageID
	awaitPushAttempt(t, s.ben, retried)
	fresh := s.ana.Send(s.room, "fresh", "two").MessageID
	s.node.Kill()
	s.service.FailWith(0)
	s.node.Start()
	assert.Equal(t, "delivered", awaitPushDecision(t, s.ben, retried).Status)
	assert.Equal(t, "delivered", awaitPushDecision(t, s.ben, fresh).Status)
	assert.Len(t, s.inbox.Pushes(), 2)
}
