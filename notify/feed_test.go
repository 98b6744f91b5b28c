package notify

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/notify/disclosure"
)

const blankEvent = "event: notification\n" +
	`data: {"web_push":8030,"notification":{"title":"Hagaki","body":"New message","tag":"hagaki","navigate":"https://chat.example/#unread"}}` + "\n"

func (p *phone) closeFeed(r reader) {
	require.NoError(p.w.t, r.Close())
	p.w.until("the feed has closed", func() bool { return !p.feeds.isOpen(p.id) })
}

func TestAContentFreeEventIsTheSameBytesOnEveryStream(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		n := w.idleNode()
		stop := n.run()
		ben := n.phone("ben")
		tabs := []reader{ben.feed(), ben.feed()}
		w.send("one")
		id := w.send("two\n\nevent: resync", func(m *Message) { m.Attachments = []disclosure.Attachment{{Ref: "p1", Kind: "image"}} })
		w.settled()
		assert.Equal(t, "delivered", ben.why(id).Status)
		stop()
		for _, tab := range tabs {
			assert.Equal(t, []string{blankEvent, blankEvent, ""}, []string{tab.next(), tab.next(), tab.next()})
		}
	})
}

func TestAFeedThatComesBackGetsWhatWaited(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben := w.node().phone("ben").at("preview")
		ben.closeFeed(ben.feed())
		id := w.send("one\n\ntwo")
		w.expanded()
		require.NoError(t, ben.abandonFeeds(t.Context(), time.Now()))
		assert.Equal(t, "waiting", ben.why(id).Status)
		assert.Contains(t, ben.feed().next(), `"body":"one\n\ntwo"`)
	})
}

func TestAFeedThatStayedAwayIsToldToResync(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben := w.node().phone("ben")
		ben.closeFeed(ben.feed())
		missed := w.send("one")
		w.expanded()
		require.NoError(t, ben.abandonFeeds(t.Context(), time.Now().Add(feedPatience+time.Second)))
		later := w.send("two")
		w.settled()
		assert.Equal(t, "expired", ben.why(missed).Failure)
		assert.Equal(t, "no-target", ben.why(later).Skip)

		back := ben.feed()
		assert.Equal(t, "event: resync\ndata: {}\n", back.next())
		again := ben.feed()
		w.send("three")
		assert.Equal(t, blankEvent, back.next())
		assert.Equal(t, blankEvent, again.next())
	})
}

func TestAFeedTakesOverWhenThePushTargetGoes(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben := w.node().phone("ben").at("preview")
		events, box := ben.feed(), w.service.subscribe(ben, status(http.StatusCreated), comeBackIn("3600"))
		w.send("pushed")
		ben.awaitAttempts(w.send("fed"), 1)
		ben.call("DELETE", "/device/push", nil)
		assert.Contains(t, events.next(), `"body":"fed"`)
		assert.Len(t, box.shown(), 2)
	})
}

func TestATestPushReachesAFeedOnItsOwnNode(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben := w.node().phone("ben")
		events := ben.feed()
		assert.Contains(t, ben.call("POST", "/device/push/test", nil), `"delivered"`)
		assert.Equal(t, blankEvent, events.next())
	})
}
