package live_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/chat/live"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/chattest"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func TestJoinGivesTheLatestPageAndPagesReachTheRest(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		empty := s.Ben.Dial().Join(s.Room)
		assert.JSONEq(t, fmt.Sprintf(`{"type":"history","roomId":%q,"epoch":%q,"reset":true,"messages":[],"through":0,"throughId":"","more":false}`,
			s.Room, empty.Epoch), empty.Raw)

		s.Fill(s.Ana, roomlog.DefaultPage+4, "m")
		photo := s.Ana.Send(s.Room, "photo", "", s.Ana.Upload(rig.Noise(10, 1)).Ref)
		last := s.Do(s.Ana, api.Command{Type: "react", Target: photo.MessageID, Emoji: "👍"})
		history := s.Ben.Dial().Join(s.Room)
		assert.True(t, history.Reset && history.More)
		assert.Equal(t, []any{last.Seq, last.MessageID}, []any{history.Through, history.ThroughID})
		require.Len(t, history.Messages, roomlog.DefaultPage)
		assert.Len(t, history.Messages[roomlog.DefaultPage-1].Reactions, 1)

		for query, want := range map[string]string{
			"before=6&limit=2": "[4 5] true true", "before=3": "[1 2] false true", "before=1": "[] false true",
			"after=0&limit=2": "[1 2] false true", "after=53": "[54 55] true false",
			"limit=1": "[55] true false", "kind=image": "[55] false false",
		} {
			var page api.Page
			s.Ben.Call(http.MethodGet, s.Path("/messages?"+query), nil, &page)
			assert.Equal(t, want, fmt.Sprint(seqs(page.Messages), page.More, page.Newer), query)
			assert.Equal(t, last.Seq, page.Through)
		}
		for _, query := range []string{"limit=201", "limit=0", "before=x", "before=-1", "before=2&after=1", "kind=sticker"} {
			refused(t, s.Ben.Do(http.MethodGet, s.Path("/messages?"+query), nil), api.CodeInvalid)
		}
	})
}

func TestResumeResetsWhenTheCursorCannotBeTrusted(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		first, second := s.Say(s.Ana, "one"), s.Say(s.Ana, "two")
		epoch := s.SeenAs(s.Ben).Epoch
		socket := s.Ben.Dial()
		resume := func(c api.Command) string {
			c.Type = "resume"
			socket.Send(s.Command(c))
			history := socket.Await("history")
			socket.Await("joined")
			return fmt.Sprint(history.Reset, seqs(history.Messages))
		}
		assert.Equal(t, "false [2]", resume(api.Command{Epoch: epoch, After: 1, AfterID: first.MessageID}))
		assert.Equal(t, "false []", resume(api.Command{Epoch: epoch, After: 2}))
		assert.Equal(t, "true [1 2]", resume(api.Command{Epoch: "other", After: 1}))
		assert.Equal(t, "true [1 2]", resume(api.Command{Epoch: epoch, After: 3}))
		assert.Equal(t, "true [1 2]", resume(api.Command{Epoch: epoch, After: 1, AfterID: second.MessageID}))

		s.Say(s.Ana, "three")
		assert.Len(t, ofType(socket.Drain(), "message"), 1, "each resume replaced the one before")

		s.Exec(`UPDATE rooms SET last_seq = $1`, live.MaxReplay+2)
		assert.Equal(t, "true [1 2 3]", resume(api.Command{Epoch: epoch, After: 1}))
	})
}

// follow reads events in order, from history and live, and returns the last seq
// and the error that ended it, if until was not reached.
func follow(t *testing.T, socket *rig.Socket, after, until int64) (int64, error) {
	for after < until {
		frame, err := socket.Read(t.Context())
		if err != nil {
			return after, err
		}
		events := frame.Messages
		if frame.Type == "message" {
			events = []api.Event{frame.Event}
		}
		for _, e := range events {
			if after++; e.Seq != after || frame.Reset {
				return after, fmt.Errorf("wanted seq %d, and got %d (reset: %t)", after, e.Seq, frame.Reset)
			}
		}
	}
	return after, nil
}

func TestResumingWhileMessagesArriveSkipsAndRepeatsNothing(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		const rounds, each = 6, 90
		epoch := s.SeenAs(s.Ben).Epoch
		sender := s.Ana.Dial()
		var followers sync.WaitGroup
		for range rounds {
			socket := s.Ben.Dial()
			for i := range each {
				sender.Send(s.Command(api.Command{Type: "send", Text: "x"}))
				if i == each/2 {
					socket.Send(s.Command(api.Command{Type: "resume", Epoch: epoch}))
				}
			}
			followers.Go(func() {
				_, err := follow(t, socket, 0, rounds*each)
				assert.NoError(t, err)
			})
			for range each {
				sender.Await("ack")
			}
		}
		followers.Wait()
	})
}

func TestASlowReaderIsClosedAndResumesWhileTheRoomGoesOn(t *testing.T) {
	t.Parallel()
	s := chattest.Start(t, db.Config{Dir: t.TempDir()}, func(n *chattest.Node) { n.Hub.PingEvery(time.Hour) }).Scene()
	slow := s.Ben.Dial()
	epoch := slow.Join(s.Room).Epoch
	var sent int64
	for s.Hub.SlowSockets() == 0 {
		require.Less(t, sent, int64(2000), "the reader was never found slow")
		s.Fill(s.Ana, 40, strings.Repeat("<", chat.MaxText-10))
		sent += 40
	}
	got, err := follow(t, slow, 0, sent)
	require.Equal(t, websocket.StatusTryAgainLater, websocket.CloseStatus(err), err)

	again := s.Ben.Dial()
	again.Send(s.Command(api.Command{Type: "resume", Epoch: epoch, After: got}))
	_, err = follow(t, again, got, sent)
	require.NoError(t, err)
}

func TestADeadPeerIsFoundByPing(t *testing.T) {
	t.Parallel()
	s := chattest.Start(t, db.Config{Dir: t.TempDir()}, func(n *chattest.Node) { n.Hub.PingEvery(200 * time.Millisecond) }).Scene()
	silent := s.Ben.Dial() // It does not read, so it does not answer.
	rig.Until(t, "the socket is dropped", func() bool { return !s.Hub.Online("ben") })
	silent.AwaitClose()
}

func TestARemovedMembersSocketGetsNothingMore(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		ana, ben := s.Joined(s.Ana), s.Joined(s.Ben)
		s.Say(s.Ana, "before")
		s.Ana.Call(http.MethodDelete, s.Path("/members/ben"), nil, nil)
		ana.Send(s.Command(api.Command{Type: "typing"}))
		ana.Send(s.Command(api.Command{Type: "send", Text: "after"}))
		ana.Await("ack")

		assert.Equal(t, "before", ben.Await("message").Text)
		assert.Equal(t, "removed", ben.Await("left").Reason)
		for _, frame := range ben.Drain() {
			assert.Contains(t, []string{"rooms", "presence"}, frame.Type)
		}
		event := ana.Await("member")
		assert.Equal(t, []string{"ana", "ben", "removed"}, []string{event.ActorID, event.Subject, event.Change})

		s.Ana.Call(http.MethodPut, s.Path("/members/ben"), nil, nil)
		ben.Send(s.Command(api.Command{Type: "resume", Epoch: event.Epoch, After: 1}))
		assert.Len(t, ben.Await("history").Messages, 3, "an old removal does not end a new watch")
		s.Say(s.Ana, "welcome back")
		assert.Equal(t, "welcome back", ben.Await("message").Text)
	})
}

func awaitPresence(socket *rig.Socket, actors string) {
	socket.AwaitFunc("presence of "+actors, func(f rig.Frame) bool {
		return f.Type == "presence" && strings.Join(f.Actors, " ") == actors
	})
}

func TestPresenceAndTyping(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		ana := s.Joined(s.Ana)
		assert.Equal(t, []string{"ana"}, ana.Await("presence").Actors)
		ben, second := s.Joined(s.Ben), s.Joined(s.Ben)
		for _, socket := range []*rig.Socket{ana, ben, second} {
			awaitPresence(socket, "ana ben")
		}
		ben.Send(s.Command(api.Command{Type: "typing"}))
		assert.Equal(t, "ben", ana.Await("typing").ActorID)
		assert.Empty(t, ofType(second.Drain(), "typing"))

		ben.Send(s.Command(api.Command{Type: "unsubscribe"}))
		assert.Equal(t, "unsubscribed", ben.Await("left").Reason)
		assert.True(t, s.Hub.Present(s.Room, "ben"))
		second.Close()
		awaitPresence(ana, "ana")
		assert.Zero(t, s.Count(`events`))
	})
}

func TestRoomsFramesNameTheRoomAndAreSpaced(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		eve := s.Eve.Dial()
		s.Ana.Call(http.MethodPut, s.Path("/members/eve"), nil, nil)
		assert.JSONEq(t, fmt.Sprintf(`{"type":"rooms","roomIds":[%q]}`, s.Room), eve.Await("rooms").Raw)
		// Sends go on until a second hint has come, so all but one were folded into it.
		var hints []rig.Frame
		for len(hints) == 0 {
			s.Say(s.Ana, "unwatched")
			hints = ofType(eve.Drain(), "rooms")
		}
		assert.Len(t, hints, 1)
	})
}

func TestCloseCodes(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		assert.Equal(t, websocket.StatusPolicyViolation, rig.Stranger(t, s.URL).Dial().AwaitClose())

		ana, ben := s.Joined(s.Ana), s.Joined(s.Ben)
		s.Ben.Call(http.MethodDelete, "/sessions/current", nil, nil)
		assert.Equal(t, websocket.StatusPolicyViolation, ben.AwaitClose())

		var stopping sync.WaitGroup
		stopping.Go(s.Stop)
		assert.Equal(t, websocket.StatusGoingAway, ana.AwaitClose())
		stopping.Wait()
	})
}

func TestCapsOnSocketsAndWatchedRooms(t *testing.T) {
	t.Parallel()
	s := chattest.StartIn(t, db.Config{Dir: t.TempDir()}, httpx.Env{}, func(n *chattest.Node) { n.Hub.WatchAtMost(3) }).Scene()
	socket := s.Ana.Dial()
	var room string
	for range 3 {
		room = s.Ana.CreateRoom("one of many")
		socket.Join(room)
	}
	socket.Send(s.Command(api.Command{Type: "join"}))
	assert.Contains(t, socket.Await("error").Message, "at most 3 rooms")
	s.Ana.Call(http.MethodDelete, "/rooms/"+room, nil, nil)
	assert.Equal(t, "deleted", socket.Await("left").Reason)
	socket.Join(s.Room)

	for range live.MaxSockets - 1 {
		s.Ana.Dial()
	}
	_, err := s.Ana.Connect(t.Context())
	assert.ErrorContains(t, err, "429")
	s.Ben.Dial()
}

func TestOneSocketsCommandsApplyInOrder(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		socket := s.Ana.Dial()
		const count = live.MaxInFlight + 50
		for i := range count {
			socket.Send(s.Command(api.Command{Type: "send", ClientMessageID: fmt.Sprint(i + 1), Text: "x"}))
		}
		assert.EqualValues(t, count, socket.Join(s.Room).Through)
		for range count {
			ack := socket.Await("ack")
			require.Equal(t, ack.ClientMessageID, fmt.Sprint(ack.Seq))
		}
	})
}

func TestUnreadSocketsShareOneBudgetAndAReaderOutlastsThem(t *testing.T) {
	t.Parallel()
	const budget = 3 << 20
	s := chattest.Start(t, db.Config{Dir: t.TempDir()}, func(n *chattest.Node) {
		n.Hub.PingEvery(time.Hour)
		n.Hub.SetBudget(budget)
	}).Scene()
	s.Fill(s.Ana, 12, strings.Repeat("<", chat.MaxText-10))
	reader := s.Joined(s.Ana)
	var unread []*rig.Socket
	for range 8 {
		socket := s.Ben.Dial()
		for range 30 {
			socket.Send(s.Command(api.Command{Type: "join"}))
		}
		unread = append(unread, socket)
	}
	rig.Until(t, "the slowest are dropped", func() bool { return s.Hub.SlowSockets() > 0 && s.Hub.Backlog() <= budget })
	s.Say(s.Ana, "still here")
	assert.Equal(t, "still here", reader.Await("message").Text)

	for _, socket := range unread {
		socket.Close()
	}
	rig.Until(t, "nothing is left counted", func() bool { return s.Hub.Backlog() == 0 })
}

func TestEverySocketHearsOfAChangedPerson(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		eve := s.Eve.Dial()
		eve.Drain()
		s.Write(func(tx *db.Tx) error {
			auth.Changed(tx, "ben")
			return nil
		})
		assert.Equal(t, "ben", eve.Await("person").ActorID)
	})
}

func TestAnOutsidersJoinOfAWatchedRoomShowsNothingToAnyone(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		ana, eve := s.Joined(s.Ana), s.Eve.Dial()
		for range 20 {
			eve.Send(s.Command(api.Command{Type: "join"}))
			s.Say(s.Ana, "private")
			assert.Equal(t, api.CodeNotFound, eve.Await("error").Code)
		}
		assert.Empty(t, eve.Drain())
		assert.NotContains(t, fmt.Sprint(ana.Drain()), `"eve"`)
	})
}
