package notify

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/db"
)

const coverShown = "Hagaki: A cover notification, for privacy. It is not a message."

func eachCoveredWorld(t *testing.T, test func(t *testing.T, w *world)) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.config.Cover, w.config.Slot = true, 300*time.Millisecond
		test(t, w)
	})
}

func TestCoveredDevicesRingTogetherWhoeverTheMessageIsFor(t *testing.T) {
	eachCoveredWorld(t, func(t *testing.T, w *world) {
		n := w.node()
		if w.db.Postgres() {
			w.node()
		}
		phones, boxes := map[string]*phone{}, map[string]*inbox{}
		for _, name := range []string{"ana", "ben", "outsider", "reader", "muted", "uncovered"} {
			phones[name] = n.phone(name)
			boxes[name] = w.service.subscribe(phones[name])
		}
		phones["muted"].at("none")
		phones["uncovered"].call("PATCH", "/device", object{"cover": false})
		w.room.member("reader", func(m *Member) { m.ReadSeq = 100 })
		w.room.change(func() { delete(w.room.members, "outsider") })

		id := w.send("one")
		w.settled()
		w.room.change(func() { delete(w.room.members, "uncovered") })
		w.send("two")
		w.settled()
		for name, box := range boxes {
			want := map[string][]string{"ben": {blank, blank}, "uncovered": {blank}}[name]
			if want == nil {
				want = []string{coverShown, coverShown}
			}
			assert.Equal(t, want, box.shown(), name)
		}
		payloads, _ := boxes["ana"].received()
		assert.Equal(t, payloads[0], payloads[1])
		assert.True(t, strings.HasSuffix(payloads[0], `"silent":true}}`))
		assert.Equal(t, []string{"delivered", "already-read"}, []string{phones["ben"].why(id).Status, phones["reader"].why(id).Skip})
		assert.Zero(t, w.count(`push_deliveries WHERE `+isCarrier), "nothing is left to send")
		assert.Contains(t, phones["ben"].call("GET", "/device", nil), `"cover":{"covered":true,"among":5,"pushesPerDay":2,`)
		assert.Contains(t, phones["uncovered"].call("GET", "/device", nil), `"covered":false`)
	})
}

func TestCoverIsRetriedLikeARealPush(t *testing.T) {
	eachCoveredWorld(t, func(t *testing.T, w *world) {
		n := w.node()
		answers := []http.HandlerFunc{status(503), hangUp}
		ben := n.phone("ben")
		message, cover := w.service.subscribe(ben, answers...), w.service.subscribe(n.phone("ana"), answers...)
		healthy := w.service.subscribe(n.phone("ana"))
		id := w.send("one")
		w.settled()
		assert.Equal(t, slices.Repeat([]string{blank}, 3), message.shown())
		assert.Equal(t, slices.Repeat([]string{coverShown}, 3), cover.shown())
		assert.Len(t, healthy.shown(), 1, "a retry makes no round")
		assert.Equal(t, 3, ben.why(id).Attempts)
	})
}

func TestARoundIsDrawnAnewEachTimeAndOutlivesItsNode(t *testing.T) {
	eachCoveredWorld(t, func(t *testing.T, w *world) {
		n := w.idleNode()
		ben := n.phone("ben")
		boxes := []*inbox{w.service.subscribe(ben)}
		for range 3 {
			boxes = append(boxes, w.service.subscribe(n.phone("ana")))
		}
		w.send("one")
		_, err := n.expandBatch(t.Context())
		require.NoError(t, err)
		w.hurry()
		places, start := map[int]bool{}, time.Now().Add(-time.Hour)
		for round := range 80 {
			require.NoError(t, n.openRound(t.Context(), start.Add(time.Duration(round)*time.Second)))
			var leased []delivery
			require.NoError(t, w.db.Write(t.Context(), func(tx *db.Tx) (err error) {
				leased, err = lease(tx, "dead", []demand{{lane: w.service.url, limit: len(boxes)}}, true)
				return err
			}))
			pushes, err := n.decide(t.Context(), leased, &ledger{verdicts: verdicts{}})
			require.NoError(t, err)
			require.Len(t, pushes, len(boxes))
			assert.Equal(t, 1, w.count(`(SELECT DISTINCT lease_end FROM push_deliveries) ends`), "riders are freed with their carrier")
			places[slices.IndexFunc(pushes, func(p *push) bool { return len(p.deliveries) > 0 })] = true
			w.exec(`UPDATE push_deliveries SET lease_end = 1`)
		}
		assert.Equal(t, map[int]bool{0: true, 1: true, 2: true, 3: true}, places)

		w.node()
		w.settled()
		assert.Equal(t, []string{blank}, boxes[0].shown())
		assert.Equal(t, []string{coverShown}, boxes[1].shown())
	})
}

func TestANewTargetTakesOverCoverAndRealPushesAlike(t *testing.T) {
	eachCoveredWorld(t, func(t *testing.T, w *world) {
		n := w.idleNode()
		ben, ana := n.phone("ben"), n.phone("ana")
		w.service.subscribe(ben)
		w.service.subscribe(ana)
		bystander := w.service.subscribe(n.phone("ana"))
		w.openRoundFor(n, "one")
		message, cover := w.service.subscribe(ben), w.service.subscribe(ana)
		w.node()
		w.settled()
		assert.Equal(t, []string{blank}, message.shown())
		assert.Equal(t, []string{coverShown}, cover.shown())
		assert.Len(t, bystander.shown(), 1)
		assert.Equal(t, 1, w.count(`push_rounds`), "a second round would say that a real push had waited")
	})
}

// openRoundFor sends a message, and gives it a round in a slot that has passed.
func (w *world) openRoundFor(n *node, text string) {
	w.send(text)
	_, err := n.expandBatch(w.t.Context())
	require.NoError(w.t, err)
	w.hurry()
	require.NoError(w.t, n.openRound(w.t.Context(), time.Now().Add(-time.Minute)))
}

func TestWhatWaitedForCoverIsSentOnceCoverIsOff(t *testing.T) {
	eachCoveredWorld(t, func(t *testing.T, w *world) {
		n := w.idleNode()
		ben, ana := w.service.subscribe(n.phone("ben")), w.service.subscribe(n.phone("ana"))
		for _, text := range []string{"riding", "waiting"} {
			w.send(text)
			_, err := n.expandBatch(t.Context())
			require.NoError(t, err)
			if w.hurry(); text == "riding" {
				require.NoError(t, n.openRound(t.Context(), time.Now()))
			}
		}
		w.config.Cover, w.config.Slot = false, 0
		w.node()
		w.settled()
		assert.Equal(t, []string{blank, blank}, ben.shown())
		assert.Empty(t, ana.shown())
	})
}

func TestApplesDevicesAreCoveredOnlyIfTheyAsk(t *testing.T) {
	eachCoveredWorld(t, func(t *testing.T, w *world) {
		ben := w.idleNode().phone("ben")
		w.service.subscribe(ben)
		w.exec(`UPDATE push_devices SET origin = 'https://web.push.apple.com'`)
		assert.Contains(t, ben.call("GET", "/device", nil), `"covered":false,"among":0`)
		assert.Contains(t, ben.call("PATCH", "/device", object{"cover": true}), `"covered":true,"among":1`)
	})
}
