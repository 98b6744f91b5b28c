package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/notify/disclosure"
	"github.com/hagaki/hagaki/notify/webpush"
)

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestWhatEachAnswerLeadsTo(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		n := w.node()
		type outcome struct {
			status, failure string
			code, attempts  int
			keepsTarget     bool
		}
		retried := outcome{"delivered", "", 201, 2, true}
		want := map[*phone]outcome{}
		for _, c := range []struct {
			answer http.HandlerFunc
			outcome
		}{
			{status(429), retried}, {status(406), retried}, {status(500), retried}, {hangUp, retried},
			{status(404), outcome{"failed", "target-gone", 404, 1, false}},
			{status(410), outcome{"failed", "target-gone", 410, 1, false}},
			{status(403), outcome{"failed", "rejected", 403, 1, true}},
			{comeBackIn("999999"), outcome{"failed", "expired", 429, 1, true}},
		} {
			p := n.phone("ben").at("preview")
			w.service.subscribe(p, c.answer)
			want[p] = c.outcome
		}
		id := w.send("secret-caption")
		w.settled()
		for p, o := range want {
			why := p.why(id)
			assert.Equal(t, o, outcome{why.Status, why.Failure, why.Code, why.Attempts, w.count(`push_devices WHERE device_id = $1 AND kind <> ''`, p.id) == 1})
			assert.NotContains(t, p.call("GET", "/notifications", nil)+p.call("GET", "/device", nil), "secret")
		}
		assert.Contains(t, w.log.String(), "a push was not accepted")
		assert.NotContains(t, w.log.String(), "secret")
	})
}

func TestRetryAfterHoldsBackAllOfADevicesPushes(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben := w.node().phone("ben")
		box := w.service.subscribe(ben, comeBackIn("1"))
		first := w.send("one")
		w.send("two")
		ben.awaitAttempts(first, 1)
		w.send("three")
		w.settled()
		_, times := box.received()
		require.Len(t, times, 4)
		assert.GreaterOrEqual(t, times[1].Sub(times[0]), time.Second)
	})
}

func TestAnOldPushIsGivenUp(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben := w.node().phone("ben")
		box := w.service.subscribe(ben)
		w.exec(`UPDATE push_devices SET since = 0`)
		id := w.send("hello", func(m *Message) { m.Time = m.Time.Add(-disclosure.GiveUp - time.Minute) })
		w.settled()
		assert.Empty(t, box.shown())
		assert.Equal(t, "expired", ben.why(id).Failure)
	})
}

func TestAHungServiceHoldsOnlyItsOwnLane(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		hung, release := w.startPushService(), make(chan struct{})
		n := w.node()
		var stuck []*inbox
		for range webpush.Concurrency + 8 {
			stuck = append(stuck, hung.subscribe(n.phone("ben"), hang(release, 201)))
		}
		requests := func() (total int) {
			for _, box := range stuck {
				total += len(box.shown())
			}
			return total
		}
		healthy := w.service.subscribe(n.phone("cho"))
		w.send("one")
		w.until("the lane is full", func() bool { return requests() >= webpush.Concurrency })
		w.send("two")
		healthy.await(2)
		assert.Zero(t, w.count(`push_deliveries WHERE lane = $1 AND attempts > 0`, hung.url), "it waited for a time-out")
		close(release)
		w.settled()
		assert.Equal(t, 2*len(stuck), requests())
	})
}

func TestAPushBehindASlowOneIsDecidedAgain(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		n, release := w.idleNode(), make(chan struct{})
		ben := n.phone("ben").at("preview")
		box, neighbour := w.service.subscribe(ben, hang(release, 201)), w.service.subscribe(n.phone("cho"))
		w.send("one")
		second := w.send("two")
		n.run()
		box.await(1)
		w.send("three")
		neighbour.await(3)
		w.room.message(second, func(m *Message) { m.Deleted = true })
		close(release)
		w.settled()
		assert.Equal(t, []string{"Ana · Trip: one", "Ana · Trip: three"}, box.shown())
	})
}

func TestAWaitingPushFollowsANewTarget(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		other, release := w.startPushService(), make(chan struct{})
		n := w.node()
		backedOff, inFlight := n.phone("ben"), n.phone("cho")
		w.service.subscribe(backedOff, comeBackIn("3600"))
		dying := w.service.subscribe(inFlight, hang(release, http.StatusGone))
		id := w.send("hello")
		backedOff.awaitAttempts(id, 1)
		dying.await(1)
		first, second := other.subscribe(backedOff), other.subscribe(inFlight)
		close(release)
		w.settled()
		assert.Len(t, first.shown(), 1)
		assert.Len(t, second.shown(), 1, "the old endpoint's 410 dropped the new one")
	})
}

func TestASignOutDuringAnAttemptEndsItsRetries(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben, release := w.node().phone("ben"), make(chan struct{})
		box := w.service.subscribe(ben, hang(release, 503))
		id := w.send("hello")
		box.await(1)
		ben.signOut()
		close(release)
		w.settled()
		why := ben.why(id)
		assert.Equal(t, "signed-out", why.Skip)
		assert.Equal(t, 1, why.Attempts)

		code, _ := ben.try("PUT", "/device/push", box.subscription)
		assert.Equal(t, http.StatusUnauthorized, code, "a request that was already past authentication")
	})
}

func TestNodesShareTheWorkAndDoNoneTwice(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		nodes := []*node{w.node()}
		if w.db.Postgres() {
			nodes = append(nodes, w.node(), w.node())
		}
		var boxes []*inbox
		for i := range fewListeners + 4 {
			boxes = append(boxes, w.service.subscribe(nodes[i%len(nodes)].phone(fmt.Sprint("p", i)).at("preview")))
		}
		var want []string
		for i := range 16 {
			w.send(fmt.Sprint(i))
			want = append(want, fmt.Sprint("Ana · Trip: ", i))
		}
		w.settled()
		for _, box := range boxes {
			if len(nodes) == 1 {
				assert.Equal(t, want, box.shown())
			}
			assert.ElementsMatch(t, want, box.shown())
		}
		assert.Equal(t, nodes[0].vapid.PublicKey(), nodes[len(nodes)-1].vapid.PublicKey())
		assert.Empty(t, w.log.String())
	})
}

func TestALeaseIsRenewedWhileItsAttemptLastsAndAStopRecordsIt(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		n, release := w.idleNode(), make(chan struct{})
		stop := n.run()
		ben := n.phone("ben")
		box := w.service.subscribe(ben, hang(release, 201))
		id := w.send("hello")
		box.await(1)
		firstEnd := time.Now().Add(leaseFor).UnixMilli()
		w.until("the lease is renewed", func() bool { return w.count(`push_deliveries WHERE lease_end > $1`, firstEnd) == 1 })
		go func() {
			<-n.feeds.closing
			close(release)
		}()
		stop()
		assert.Equal(t, "delivered", ben.why(id).Status)
	})
}

func TestANodeThatLostItsLeaseRecordsNothing(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		n := w.idleNode()
		ben := n.phone("ben")
		w.service.subscribe(ben)
		id := w.send("hello")
		_, err := n.expandBatch(t.Context())
		require.NoError(t, err)
		take := func(holder string) (leased []delivery) {
			require.NoError(t, w.db.Write(t.Context(), func(tx *db.Tx) (err error) {
				leased, err = lease(tx, holder, []demand{{lane: w.service.url, limit: 10}}, false)
				return err
			}))
			return leased
		}
		stale := verdicts{}
		stale.add(verdict{status: statusFailed}, take("first")...)
		require.Len(t, stale, 1)
		assert.Empty(t, take("second"))
		w.exec(`UPDATE push_deliveries SET lease_end = 1`)
		assert.Len(t, take("second"), 1)
		require.NoError(t, w.db.Write(t.Context(), func(tx *db.Tx) error {
			stale.record(tx, "first")
			return nil
		}))
		assert.Equal(t, "waiting", ben.why(id).Status)
	})
}

func TestAnIdleNotifierDoesNotWrite(t *testing.T) {
	t.Parallel()
	w := newWorld(t, dbtest.Open(t, db.Config{Dir: t.TempDir()}))
	n := w.idleNode()
	stop := n.run()
	ben := n.phone("ben")
	w.service.subscribe(ben, comeBackIn("3600"))
	cho := n.phone("cho")
	cho.closeFeed(cho.feed())
	ben.awaitAttempts(w.send("hello"), 1)
	stop()

	// With SQLite's only writer taken, a step that wrote would time out.
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	require.NoError(t, w.db.Write(ctx, func(*db.Tx) error {
		_, err := n.expandBatch(ctx)
		idle := dispatcher{Service: n.Service}
		return errors.Join(err, idle.round(ctx), n.abandonFeeds(ctx, time.Now()), n.forget(ctx, time.Now()))
	}))
}

func TestTargetsThatHangDoNotHoldUpAHealthyOneOfTheSameService(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		n, release := w.node(), make(chan struct{})
		var stuck []*inbox
		for range webpush.Concurrency + 8 {
			stuck = append(stuck, w.service.subscribe(n.phone("ben"), hang(release, 503), hang(nil, 503)))
		}
		healthy := w.service.subscribe(n.phone("zed"))
		w.send("one")
		healthy.await(1)
		assert.Zero(t, w.count(`push_deliveries WHERE device_id LIKE 'ben%' AND attempts > 0`), "it waited for a time-out")

		for _, box := range stuck {
			box.await(1)
		}
		close(release)
		w.until("they have a lane of their own", func() bool {
			return w.count(`push_deliveries WHERE lane = $1`, w.service.url+failingLane) == len(stuck)
		})
		w.send("two")
		healthy.await(2)
		assert.Zero(t, w.count(`push_deliveries WHERE lane = $1 AND device_id LIKE 'ben%'`, w.service.url))
	})
}

func TestABare429PausesItsWholeServiceAndNoOther(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		other := w.startPushService()
		n := w.node()
		ben := n.phone("ben")
		refusing := w.service.subscribe(ben, status(http.StatusTooManyRequests))
		ben.awaitAttempts(w.send("one"), 1)
		neighbour, elsewhere := w.service.subscribe(n.phone("cho")), other.subscribe(n.phone("dan"))
		w.send("two")
		w.settled()
		_, refused := refusing.received()
		_, next := neighbour.received()
		assert.GreaterOrEqual(t, next[0].Sub(refused[0]), firstPause)
		assert.GreaterOrEqual(t, refused[1].Sub(refused[0]), firstPause)
		assert.Len(t, elsewhere.shown(), 1)
	})
}

func TestAThrottledServiceIsProbedOneAtATimeAndEverMoreRarely(t *testing.T) {
	d := &dispatcher{Service: &Service{}, lanes: map[string]*lane{}, throttles: map[string]*throttle{}}
	now := time.Now()
	answer := func(result webpush.Result) {
		d.heed(&push{device: &device{target: target{origin: "o"}}, Result: result, startedAt: now, endedAt: now})
	}
	for _, pause := range []time.Duration{firstPause, 2 * firstPause, 4 * firstPause} {
		answer(webpush.Result{Code: http.StatusTooManyRequests})
		now = now.Add(pause)
		assert.Equal(t, []int{0, 0, 1}, []int{d.room("o", now.Add(-1)), d.room("o"+failingLane, now.Add(-1)), d.room("o", now)})
	}
	for range 2 * webpush.Concurrency {
		answer(webpush.Result{Outcome: webpush.Accepted})
	}
	d.tidy(now)
	assert.Empty(t, d.throttles)
}
