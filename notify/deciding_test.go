package notify

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/notify/disclosure"
)

var allWeek = object{"timeZone": "Asia/Tokyo", "spans": []object{
	{"days": []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}, "from": "00:00", "to": "24:00"},
}}

func by(reason disclosure.Reason, level api.Level) disclosure.Decision {
	return disclosure.Decision{Level: level, Reason: reason}
}

func delivered(d disclosure.Decision, fields ...string) explanation {
	return explanation{Decision: d, Status: "delivered", Fields: append([]string{}, fields...), Code: 201, Attempts: 1}
}

func TestEachDeviceGetsItsLevelAndAnExplanation(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		n := w.node()
		plain, open, muted, bare := n.phone("ben"), n.phone("ben").at("preview"), n.phone("ben").at("none"), n.phone("ben")
		sender, discreet, late := n.phone("ana"), n.phone("cho").at("preview"), n.phone("dan")
		discreet.call("PUT", "/rooms/trip/notifications", object{"level": "sender"})
		w.room.member("dan", func(m *Member) { m.JoinedSeq = 1 })
		boxes := map[*phone]*inbox{}
		for _, p := range []*phone{plain, open, muted, sender, discreet, late} {
			boxes[p] = w.service.subscribe(p)
		}
		id := w.send("hello", func(m *Message) { m.Attachments = []disclosure.Attachment{{Ref: "p1", Kind: "image"}} })
		w.settled()

		skipped := func(level api.Level, skip string) explanation {
			return explanation{Decision: by("device", level), Status: "skipped", Skip: skip, Fields: []string{}}
		}
		for p, want := range map[*phone]explanation{
			plain:    delivered(by("device", "content-free")),
			open:     delivered(by("server", "preview"), "sender", "room", "text", "image"),
			discreet: delivered(by("member", "sender"), "sender", "room"),
			muted:    skipped("none", "level-none"),
			bare:     skipped("content-free", "no-target"),
			sender:   skipped("content-free", "own-message"),
			late:     skipped("content-free", "not-member"),
		} {
			assert.Equal(t, want, p.why(id))
		}
		shown := map[*phone][]string{plain: {blank}, open: {"Ana · Trip: hello"}, discreet: {"Ana · Trip: New message"}}
		for p, box := range boxes {
			assert.Equal(t, shown[p], box.shown())
		}
		assert.Len(t, plain.decisions("?messageId="+id), 4, "only the caller's own devices")
		assert.Len(t, plain.decisions(""), 3, "only the stored ones")
	})
}

func TestWhatChangesWhileAPushWaitsBindsItsRetry(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		n := w.node()
		type change struct {
			make        func(*phone)
			skip, shown string
		}
		choose := func(choice object) func(*phone) {
			return func(p *phone) { p.call("PUT", "/rooms/trip/notifications", choice) }
		}
		changes := []change{
			{make: func(*phone) {}, shown: "Ana · Trip: edited"},
			{make: func(p *phone) { p.at("content-free") }, shown: blank},
			{make: func(p *phone) { p.call("PATCH", "/device", object{"level": "sender", "locale": "ja_JP"}) }, shown: "Ana · Trip: 新しいメッセージ"},
			{make: choose(object{"level": "none"}), skip: "level-none"},
			{make: choose(object{"mentionsOnly": true}), skip: "mentions-only"},
			{make: func(p *phone) { p.call("PUT", "/me/quiet-hours", allWeek) }, skip: "quiet-hours"},
			{make: func(p *phone) { w.room.member(p.actor, func(m *Member) { m.ReadSeq = 1 }) }, skip: "already-read"},
			{make: func(p *phone) { w.room.change(func() { delete(w.room.members, p.actor) }) }, skip: "not-member"},
			{make: func(p *phone) { p.call("DELETE", "/device/push", nil) }, skip: "no-target"},
			{make: (*phone).signOut, skip: "signed-out"},
		}
		var phones []*phone
		var boxes []*inbox
		for i := range changes {
			phones = append(phones, n.phone(fmt.Sprint("p", i)).at("preview"))
			boxes = append(boxes, w.service.subscribe(phones[i], comeBackIn("3600")))
		}
		id := w.send("for @p4")
		for i, c := range changes {
			assert.Equal(t, "busy", phones[i].awaitAttempts(id, 1).Failure)
			c.make(phones[i])
		}
		w.room.message(id, func(m *Message) { m.Text = "edited" })
		w.hurry()
		w.settled()
		for i, c := range changes {
			want := []string{"Ana · Trip: for @p4"}
			if c.shown != "" {
				want = append(want, c.shown)
			}
			assert.Equal(t, want, boxes[i].shown())
			why := phones[i].why(id)
			assert.Equal(t, c.skip, why.Skip)
			assert.Equal(t, []string{"sender", "room", "text"}, why.Fields, "the first attempt has left the server")
		}
	})
}

func TestTheServerTheRoomAndTheSenderLimitAPush(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.config.MaxLevel = "sender"
		ben := w.node().phone("ben").at("preview")
		box := w.service.subscribe(ben)
		direct := w.send("one", func(m *Message) { m.Direct = true })
		sensitive := w.send("two", func(m *Message) { m.Sensitive = true })
		w.settled()
		w.room.change(func() { w.room.level = "content-free" })
		capped := w.send("three")
		w.settled()
		assert.Equal(t, []string{"Ana: New message", blank, blank}, box.shown())
		assert.Equal(t, by("server", "sender"), ben.why(direct).Decision)
		assert.Equal(t, by("sensitive", "content-free"), ben.why(sensitive).Decision)
		assert.Equal(t, by("room", "content-free"), ben.why(capped).Decision)
	})
}

func TestMentionsOnlyRingsForAMentionOrAReply(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben := w.node().phone("ben").at("preview")
		box := w.service.subscribe(ben)
		ben.call("PUT", "/rooms/trip/notifications", object{"mentionsOnly": true})
		w.send("@benjamin", func(m *Message) { m.ReplyToActor = "cho" })
		w.send("@Benさん")
		w.send("yes", func(m *Message) { m.ReplyToActor = "ben" })
		w.settled()
		assert.Equal(t, []string{"Ana · Trip: @Benさん", "Ana · Trip: yes"}, box.shown())
	})
}

func TestAMessageFromBeforeTheTargetDoesNotRing(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		n := w.idleNode()
		ben := n.phone("ben")
		early := w.send("early", func(m *Message) { m.Time = m.Time.Add(-time.Second) })
		box := w.service.subscribe(ben)
		late := w.send("late")
		assert.Equal(t, "waiting", ben.why(late).Status)
		n.run()
		w.settled()
		assert.Len(t, box.shown(), 1)
		assert.Equal(t, "no-target", ben.why(early).Skip)
	})
}

func TestMembersWithoutATargetCostNothing(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		n := w.idleNode()
		box := w.service.subscribe(n.phone("ben"))
		for i := range 1000 {
			w.room.member(fmt.Sprint("p", i), func(*Member) {})
		}
		for range 20 {
			w.send("hello")
		}
		n.run()
		w.settled()
		assert.Len(t, box.shown(), 20)
		assert.Equal(t, 20, w.count(`push_deliveries`))
		w.room.change(func() { assert.Less(t, w.room.told, 100) })
	})
}

func TestASlotFoldsADevicesPushesAtTheStrictestLevel(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.config.Slot = 500 * time.Millisecond
		n := w.idleNode()
		ben, cho := n.phone("ben").at("preview"), n.phone("cho").at("preview")
		bens, chos := w.service.subscribe(ben), w.service.subscribe(cho, status(http.StatusServiceUnavailable))
		w.room.member("cho", func(m *Member) { m.ReadSeq = 1 })
		first := w.send("secret", func(m *Message) { m.Sensitive = true })
		var middle string
		for range maxLease { // More than one lease holds.
			middle = w.send("more")
		}
		last := w.send("last")
		n.run()
		w.settled()

		assert.Equal(t, []string{blank}, bens.shown())
		want := delivered(by("sensitive", "content-free"))
		want.Folded = true
		assert.Equal(t, want, ben.why(first))
		assert.Equal(t, want, ben.why(last))
		assert.Equal(t, []string{"Ana · Trip: last", "Ana · Trip: last"}, chos.shown(), "a skipped message takes no part")
		assert.Empty(t, cho.why(middle).Fields)
		assert.Zero(t, w.count(`push_deliveries WHERE due_at % 500 <> 0`))
	})
}

func TestTheDelayDiffersForEachDevice(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.config.Delay = time.Hour
		n := w.node()
		for range 8 {
			w.service.subscribe(n.phone("ben"))
		}
		w.send("hello")
		w.expanded()
		delays, err := db.Column[int64](w.db.With(t.Context()), `SELECT DISTINCT due_at - created_at FROM push_deliveries`)
		require.NoError(t, err)
		assert.Greater(t, len(delays), 6)
		for _, delay := range delays {
			assert.InDelta(t, 30, (time.Duration(delay) * time.Millisecond).Minutes(), 31)
		}
	})
}

func TestRecordsExpireAfterSevenDays(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		ben := w.node().phone("ben")
		w.service.subscribe(ben)
		id := w.send("hello")
		w.settled()
		require.NoError(t, ben.forget(t.Context(), time.Now().Add(keepRecords-time.Hour)))
		assert.Equal(t, "delivered", ben.why(id).Status)
		require.NoError(t, ben.forget(t.Context(), time.Now().Add(keepRecords+time.Hour)))
		w.room.message(id, func(m *Message) { m.Time = m.Time.Add(-keepRecords - time.Hour) })
		assert.Empty(t, ben.decisions("?messageId="+id))
		assert.Zero(t, w.count(`push_deliveries`))
	})
}

func TestWhatIsReadWithinTheGraceDoesNotRing(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.config.Grace = time.Hour
		ben := w.node().phone("ben")
		box := w.service.subscribe(ben)
		w.room.member("ben", func(m *Member) { m.Online = true })
		read, unread := w.send("one"), w.send("two")
		w.expanded()
		w.room.member("ben", func(m *Member) { m.ReadSeq = 1 })
		w.hurry()
		w.settled()
		assert.Equal(t, []string{"already-read", "delivered"}, []string{ben.why(read).Skip, ben.why(unread).Status})
		assert.Len(t, box.shown(), 1)
	})
}
