package notify

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/notify/webpush"
)

func TestBadCallsNameTheCauseAndChangeNothing(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben := w.idleNode().phone("ben").at("sender")
		good := w.service.subscribe(ben).subscription
		with := func(key string, value any) object {
			changed := maps.Clone(good)
			changed[key] = value
			return changed
		}
		state := func() string {
			return ben.call("GET", "/device", nil) + ben.call("GET", "/me/quiet-hours", nil) + ben.call("GET", "/rooms/trip/notifications", nil)
		}
		before := state()
		for _, c := range []struct {
			call   string
			body   any
			status int
			cause  string
		}{
			{"PATCH /device", object{"level": "loud", "locale": "ja"}, 400, "loud"},
			{"PATCH /device", object{"level": "none", "locale": "no such"}, 400, "language tag"},
			{"PATCH /device", object{"level": 3}, 400, "a string"},
			{"PUT /device/push", object{}, 400, "https://"},
			{"PUT /device/push", with("endpoint", "http://push.example/a"), 400, "HTTPS"},
			{"PUT /device/push", with("endpoint", "https://10.0.0.1/a"), 400, "--push-allow"},
			{"PUT /device/push", with("keys", object{}), 400, "p256dh"},
			{"PUT /device/push", with("type", "pigeon"), 400, "webpush or ntfy"},
			{"PUT /device/push", object{"type": "ntfy", "endpoint": w.service.url}, 400, "topic"},
			{"PUT /device/push", object{"type": "ntfy", "endpoint": w.service.url + "/t", "token": "a\r\nb"}, 400, "token"},
			{"PUT /rooms/trip/notifications", object{"level": ""}, 400, "A level is"},
			{"PUT /rooms/other/notifications", object{"level": "none"}, 404, "no such room"},
			{"PUT /me/quiet-hours", object{"timeZone": "Tokyo"}, 400, "Asia/Tokyo"},
			{"GET /notifications?messageId=nothing", nil, 404, "no such message"},
			{"GET /notifications?messageId=%00", nil, 400, "NUL"},
			{"GET /notifications/notice", nil, 400, "messageId"},
			{"POST /notifications/what-if", object{"levels": object{"room": "all"}}, 400, "A level is"},
			{"POST /notifications/what-if", object{"roomId": "other"}, 404, "no such room"},
		} {
			method, path, _ := strings.Cut(c.call, " ")
			status, answer := ben.try(method, path, c.body)
			assert.Equal(t, c.status, status, "%s %v", c.call, c.body)
			assert.Contains(t, answer, c.cause)
		}
		assert.Equal(t, before, state())
	})
}

func TestChoicesAreKept(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben := w.idleNode().phone("ben")
		assert.JSONEq(t, `{"deviceId":"`+ben.id+`","level":"content-free","locale":"ru-RU","serverLevel":"preview",
			"vapidKey":"`+ben.vapid.PublicKey()+`","push":null}`, ben.call("PATCH", "/device", object{"locale": "ru-ru"}))

		ben.call("PUT", "/rooms/trip/notifications", object{"level": "sender"})
		ben.call("PUT", "/rooms/trip/notifications", object{"mentionsOnly": true})
		assert.JSONEq(t, `{"level":"sender","mentionsOnly":true}`, ben.call("GET", "/rooms/trip/notifications", nil))
		require.NoError(t, w.db.Write(t.Context(), func(tx *db.Tx) error { return ForgetRoom(tx, "trip") }))
		assert.JSONEq(t, `{"level":"preview","mentionsOnly":false}`, ben.call("GET", "/rooms/trip/notifications", nil))

		hours, err := json.Marshal(allWeek)
		require.NoError(t, err)
		ben.call("PUT", "/me/quiet-hours", allWeek)
		assert.JSONEq(t, string(hours), ben.call("GET", "/me/quiet-hours", nil))
	})
}

func TestASubscriptionMovesOnlyWithItsKeys(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		n := w.idleNode()
		ben, cho := n.phone("ben"), n.phone("cho")
		bens, chos := w.service.subscribe(ben).subscription, w.service.subscribe(cho).subscription
		cho.call("PUT", "/device/push", object{"endpoint": bens["endpoint"], "keys": chos["keys"]})
		assert.Contains(t, ben.call("GET", "/device", nil), `"type":"webpush"`)
		cho.call("PUT", "/device/push", bens)
		assert.Contains(t, ben.call("GET", "/device", nil), `"push":null`)
	})
}

func TestWhatIfGivesThePayloadThatIsThenSent(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben := w.node().phone("ben").at("preview")
		box := w.service.subscribe(ben)
		text := strings.Repeat("改札<", 1000)
		var answer struct{ Payload json.RawMessage }
		require.NoError(t, json.Unmarshal([]byte(ben.call("POST", "/notifications/what-if", object{"roomId": "trip", "sender": "Ana", "text": text})), &answer))
		w.send(text)
		w.settled()
		payloads, _ := box.received()
		require.Len(t, payloads, 1)
		assert.JSONEq(t, payloads[0], string(answer.Payload))

		ben.call("PUT", "/me/quiet-hours", allWeek)
		ben.call("PUT", "/rooms/trip/notifications", object{"mentionsOnly": true})
		assert.JSONEq(t, `{"rooms":{"trip":{"level":"preview","mentionsOnly":true}}}`, ben.call("GET", "/me/notifications", nil))
		for text, skip := range map[string]string{"hello": "mentions-only", "hello @ben": "quiet-hours"} {
			assert.Contains(t, ben.call("POST", "/notifications/what-if", object{"roomId": "trip", "text": text}), `"skip":"`+skip+`"`)
		}
		ben.call("PUT", "/me/quiet-hours", object{})
		ben.call("PUT", "/rooms/trip/notifications", object{"mentionsOnly": false})
		assert.JSONEq(t, `{"rooms":{}}`, ben.call("GET", "/me/notifications", nil))

		w.room.change(func() { w.room.level = "none" })
		assert.JSONEq(t, `{"level":"none","reason":"room","skip":"level-none","fields":[],"payload":null}`, ben.call("POST", "/notifications/what-if", object{"roomId": "trip"}))
		assert.Contains(t, ben.call("POST", "/notifications/what-if", object{"levels": object{"member": "sender"}}), `"reason":"member"`)
		assert.Contains(t, ben.call("POST", "/notifications/what-if", object{"sensitive": true, "locale": "ru"}), "Новое сообщение")
	})
}

func TestATestPushReportsTheStatusAlone(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben := w.node().phone("ben").at("preview")
		box := w.service.subscribe(ben, status(http.StatusCreated), status(http.StatusGone))
		for _, want := range []string{
			`"status":"delivered","code":201`, `"status":"failed","failure":"target-gone","code":410`, `"status":"skipped","skip":"no-target"`,
		} {
			assert.JSONEq(t, `{"level":"preview","reason":"server",`+want+`}`, ben.call("POST", "/device/push/test", nil))
		}
		assert.Equal(t, "Hagaki · Test: This is how a message will look.", box.shown()[0])
	})
}

func TestTheNoticeIgnoresOnlyTheDevicesLevel(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben := w.idleNode().phone("ben")
		plain, sensitive := w.send("hello"), w.send("hello", func(m *Message) { m.Sensitive = true })
		notice := func(id string) string { return ben.call("GET", "/notifications/notice?messageId="+id, nil) }
		assert.Contains(t, notice(plain), `"body":"hello"`)
		assert.NotContains(t, notice(sensitive), "Ana")
		ben.call("PUT", "/rooms/trip/notifications", object{"level": "sender"})
		assert.Contains(t, notice(plain), `"title":"Ana · Trip","body":"New message"`)
		ben.call("PUT", "/me/quiet-hours", allWeek)
		assert.JSONEq(t, `{"level":"sender","notification":null}`, notice(plain))

		w.room.change(func() { delete(w.room.members, "ben") })
		for _, path := range []string{"/notifications/notice", "/notifications"} {
			status, answer := ben.try("GET", path+"?messageId="+plain, nil)
			_, absent := ben.try("GET", path+"?messageId=nothing", nil)
			assert.Equal(t, http.StatusNotFound, status)
			assert.Equal(t, absent, answer)
		}
	})
}

func TestABadFlagIsNamed(t *testing.T) {
	for flag, cfg := range map[string]Config{
		"--push-max-level": {MaxLevel: "all"},
		"--push-grace":     {Grace: -time.Second},
		"--push-slot":      {Slot: 24 * time.Hour},
		"--push-contact":   {Contact: "ops@example.org"},
		"--push-allow":     {Allow: []string{"ntfy.lan"}},
	} {
		_, err := New(t.Context(), nil, httpx.Env{}.WithDefaults(), cfg, nil, nil)
		assert.ErrorContains(t, err, flag)
	}
}

func TestAPushNamesTheOriginAtWhichItsDeviceSubscribed(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben, claims := w.node().phone("ben"), make(chan []byte, 1)
		ben.origin = "https://family.example"
		box := w.service.subscribe(ben, func(_ http.ResponseWriter, r *http.Request) {
			decoded, _ := base64.RawURLEncoding.DecodeString(strings.Split(r.Header.Get("Authorization"), ".")[1])
			claims <- decoded
		})
		w.send("hello")
		assert.Contains(t, string(<-claims), `"sub":"https://family.example"`)
		payloads, _ := box.received()
		assert.Contains(t, payloads[0], `"navigate":"https://family.example/#unread"`)
	})
}

func TestAProgramsOwnAddressCountsOnlyWhileThePublicURLIsLoopback(t *testing.T) {
	for public, want := range map[string]string{"http://127.0.0.1:4310/": "https://family.example/", "https://chat.example/": ""} {
		u, _ := url.Parse(public)
		r := httptest.NewRequest(http.MethodPut, "http://family.example/device/push", nil)
		r.Header.Set("X-Forwarded-Proto", "https")
		assert.Equal(t, want, (&Service{env: httpx.Env{PublicURL: u}}).baseOf(r))
	}
}

func TestAServicesReasonIsShownAndLoggedWithoutSecrets(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben := w.node().phone("ben")
		w.service.subscribe(ben, func(rw http.ResponseWriter, r *http.Request) {
			rw.WriteHeader(http.StatusForbidden)
			_, _ = fmt.Fprintf(rw, `{"reason":"BadJwtToken\n\u001bat %s","other":"secret"}`, r.URL.Path)
		})
		assert.Contains(t, ben.call("POST", "/device/push/test", nil), `"said":"BadJwtToken at /…"`)
		assert.Contains(t, w.log.String(), "BadJwtToken")
		assert.NotContains(t, w.log.String(), "secret")
	})
}

func TestADeviceIsToldWhyItLostItsTarget(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		n := w.node()
		ben := n.phone("ben")
		w.service.subscribe(ben, status(http.StatusNotFound))
		ben.call("POST", "/device/push/test", nil)
		assert.Contains(t, ben.call("GET", "/device", nil), `"pushLost":"target-gone"`)
		box := w.service.subscribe(ben)
		assert.NotContains(t, ben.call("GET", "/device", nil), "pushLost")
		n.phone("cho").call("PUT", "/device/push", box.subscription)
		assert.Contains(t, ben.call("GET", "/device", nil), `"pushLost":"moved"`)
		w.service.subscribe(ben)
		ben.signOut()
		assert.Contains(t, ben.call("GET", "/device", nil), `"pushLost":"signed-out"`)
	})
}

func TestNtfyIsAskedToKeepATopicFromGoogle(t *testing.T) {
	req, err := webpush.NtfyRequest(t.Context(), "https://ntfy.example/topic", "", webpush.NtfyMessage{})
	require.NoError(t, err)
	assert.Equal(t, "no", req.Header.Get("Firebase"))
}
