package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hagaki/hagaki/internal/test/rig"
)

func TestAnotherNodeTakesOverADeadNodesPush(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if requests.Add(1) == 1 {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(service.Close)
	flags := append(rig.Shared(t), "--push-allow", service.URL)
	first := rig.Start(t, flags...)
	ana, ben := first.Person("ana"), first.Person("ben")
	ben.Call("PUT", "/device/push", map[string]string{"type": "ntfy", "endpoint": service.URL + "/topic"}, nil)
	id := ana.Send(ana.CreateRoom("Trip", ben), "k", "hello").MessageID
	rig.Until(t, "the first node is sending", func() bool { return requests.Load() == 1 })
	first.Kill()

	second := rig.Start(t, flags...)
	assert.Equal(t, "delivered", awaitPushDecision(t, ben.On(second.URL), id).Status)
	assert.EqualValues(t, 2, requests.Load())
}

func TestTheFeedCrossesNodes(t *testing.T) {
	t.Parallel()
	nodes := rig.Cluster(t, 2, rig.Shared(t)...)
	ana, ben := nodes[0].Person("ana"), nodes[0].Person("ben")
	room := ana.CreateRoom("Trip", ben)
	setDeviceLevel("preview", ben)
	feed := ben.On(nodes[1].URL).Feed()
	next := func() string {
		event, data := feed.Next()
		assert.Equal(t, "notification", event)
		return notificationIn(t, []byte(data)).Body
	}
	first := ana.Send(room, "1", "sent on the other node").MessageID
	assert.Equal(t, "sent on the other node", next())
	awaitPushDecision(t, ben, first)
	ben.Call("POST", "/device/push/test", nil, nil)
	assert.Equal(t, "This is how a message will look.", next())

	nodes[1].Kill()
	ana.Send(room, "2", "sent while the feed was down")
	feed = ben.Feed()
	assert.Equal(t, "sent while the feed was down", next())

	nodes[1].Start()
	ben.On(nodes[1].URL).Call("DELETE", "/sessions/current", nil, nil)
	event, _ := feed.Next()
	assert.Empty(t, event, "signing out ends the feed")
}
