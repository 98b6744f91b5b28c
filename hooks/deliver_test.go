package hooks_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/server"
	"github.com/hagaki/hagaki/internal/test/authtest"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/servertest"
)

// A receiver is a bot's own service. It keeps what it accepts.
type receiver struct {
	url string

	mu       sync.Mutex
	verifier *standardwebhooks.Webhook
	down     bool
	events   []api.Event
}

func startReceiver(t *testing.T) *receiver {
	b := &receiver{}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.mu.Lock()
		defer b.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		var event api.Event
		assert.NoError(t, errors.Join(b.verifier.Verify(body, r.Header), json.Unmarshal(body, &event)))
		assert.Equal(t, event.MessageID, r.Header.Get("webhook-id"))
		if b.down {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		b.events = append(b.events, event)
	}))
	t.Cleanup(service.Close)
	b.url = service.URL
	return b
}

func (b *receiver) setDown(down bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.down = down
}

// await returns the type and text of a room's events, once there are n.
func (b *receiver) await(t *testing.T, room string, n int) (got []string) {
	rig.Until(t, "the events arrive", func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		got = nil
		for _, e := range b.events {
			if e.RoomID == room {
				got = append(got, strings.TrimSpace(e.Type+" "+e.Text))
			}
		}
		return len(got) >= n
	})
	return got
}

func (b *receiver) serveBot(h *home) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var answer struct{ Secret string }
	h.ana.Call(http.MethodPut, "/admin/bots/relay/webhook", object{"url": b.url + "/secret-path"}, &answer)
	var err error
	b.verifier, err = standardwebhooks.NewWebhook(answer.Secret)
	require.NoError(h.t, err)
}

func (h *home) webhookStatus() string {
	return string(h.ana.Do(http.MethodGet, "/admin/webhooks", nil).Body)
}

func eachDatabase(t *testing.T, test func(t *testing.T, b *receiver, cfg db.Config, adjust func(*server.Config))) {
	t.Parallel()
	dbtest.EachConfig(t, func(t *testing.T, cfg db.Config) {
		b := startReceiver(t)
		test(t, b, cfg, func(c *server.Config) { c.Data, c.Database, c.Notify.Allow = cfg.Dir, cfg.URL, []string{b.url} })
	})
}

func TestABotIsToldOfItsRoomsInOrderWhileItIsInThem(t *testing.T) {
	eachDatabase(t, func(t *testing.T, b *receiver, cfg db.Config, adjust func(*server.Config)) {
		h := newHome(t, servertest.Start(t, adjust))
		if cfg.URL != "" {
			servertest.Start(t, adjust)
		}
		bot := h.SignIn(t, "relay", authtest.Bot)
		later := h.ana.CreateRoom("joined later")
		h.ana.Call(http.MethodPut, "/rooms/"+h.room+"/members/"+bot.ActorID, nil, nil)
		h.ben.Send(h.room, "k", "before the webhook")
		refused := h.ana.Do(http.MethodPut, "/admin/bots/relay/webhook", object{"url": "http://localhost/"})
		assert.Equal(t, "bad_webhook_url", refused.Failure().Reason)
		b.serveBot(h)
		assert.Contains(t, string(h.ben.Do(http.MethodGet, "/rooms/"+h.room+"/hooks", nil).Body), `"webhooks":["relay"]`)

		var want []string
		for i := range 20 {
			h.ben.Send(h.room, fmt.Sprint(i), fmt.Sprint(i))
			want = append(want, fmt.Sprint("message ", i))
		}
		assert.Equal(t, want, b.await(t, h.room, len(want)))

		h.ana.Call(http.MethodDelete, "/rooms/"+h.room+"/members/relay", nil, nil)
		h.ben.Send(h.room, "after", "after its removal")
		h.ana.Send(later, "a", "before it joined")
		h.ana.Call(http.MethodPut, "/rooms/"+later+"/members/relay", nil, nil)
		h.ana.Send(later, "b", "hello")
		assert.Equal(t, []string{"member", "message hello"}, b.await(t, later, 2))
		rig.Until(t, "nothing waits", func() bool { return strings.Contains(h.webhookStatus(), `"waiting":0`) })
		assert.Equal(t, want, b.await(t, h.room, 0))
	})
}

func TestAWebhookThatFailsIsRetriedAfterARestartWithoutDeletedText(t *testing.T) {
	eachDatabase(t, func(t *testing.T, b *receiver, cfg db.Config, adjust func(*server.Config)) {
		first, stop, err := servertest.Serve(cfg.Dir, adjust)
		require.NoError(t, err)
		h := newHome(t, first)
		h.room = h.ana.CreateRoom("with a bot", h.SignIn(t, "relay", authtest.Bot))
		b.serveBot(h)
		b.setDown(true)
		regretted := h.ana.Send(h.room, "a", "regretted")
		h.ana.Send(h.room, "b", "kept")
		h.ana.Call(http.MethodPost, "/rooms/"+h.room+"/events", object{"type": "delete", "clientMessageId": "c", "target": regretted.MessageID}, nil)
		rig.Until(t, "the failure shows", func() bool { return strings.Contains(h.webhookStatus(), `"waiting":3,"failure":"HTTP 502"`) })
		assert.NotContains(t, h.webhookStatus(), "secret")
		require.NoError(t, stop())

		b.setDown(false)
		servertest.Start(t, adjust)
		assert.Equal(t, []string{"message", "message kept", "delete"}, b.await(t, h.room, 3))
	})
}
