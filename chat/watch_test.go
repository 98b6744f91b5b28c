package chat

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func seqs(events []api.Event) (all []int64) {
	for _, e := range events {
		all = append(all, e.Seq)
	}
	return all
}

func TestJoinGivesTheLatestPageAndPagesReachTheRest(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		empty := s.ben.Dial().Join(s.room)
		assert.JSONEq(t, fmt.Sprintf(`{"type":"history","roomId":%q,"epoch":%q,"reset":true,"messages":[],"through":0,"throughId":"","more":false}`,
			s.room, empty.Epoch), empty.Raw)

		s.fill(s.ana, defaultPage+4, "m")
		photo := s.ana.Send(s.room, "photo", "", s.ana.Upload(rig.Noise(10, 1)).Ref)
		last := s.do(s.ana, api.Command{Type: typeReact, Target: photo.MessageID, Emoji: "👍"})
		history := s.ben.Dial().Join(s.room)
		assert.True(t, history.Reset && history.More)
		assert.Equal(t, []any{last.Seq, last.MessageID}, []any{history.Through, history.ThroughID})
		require.Len(t, history.Messages, defaultPage)
		assert.Len(t, history.Messages[defaultPage-1].Reactions, 1)

		for query, want := range map[string]string{
			"before=6&limit=2": "[4 5] true true", "before=3": "[1 2] false true", "before=1": "[] false true",
			"after=0&limit=2": "[1 2] false true", "after=53": "[54 55] true false",
			"limit=1": "[55] true false", "kind=image": "[55] false false",
		} {
			var page api.Page
			s.ben.Call(http.MethodGet, s.path("/messages?"+query), nil, &page)
			assert.Equal(t, want, fmt.Sprint(seqs(page.Messages), page.More, page.Newer), query)
			assert.Equal(t, last.Seq, page.Through)
		}
		for _, query := range []string{"limit=201", "limit=0", "before=x", "before=-1", "before=2&after=1", "kind=video"} {
			requireRefusal(t, s.ben.Do(http.MethodGet, s.path("/messages?"+query), nil), api.CodeInvalid)
		}
	})
}

func TestResumeResetsWhenTheCursorCannotBeTrusted(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		first, second := s.say(s.ana, "one"), s.say(s.ana, "two")
		epoch := s.seenAs(s.ben).Epoch
		socket := s.ben.Dial()
		resume := func(c api.Command) string {
			c.Type = "resume"
			socket.Send(s.command(c))
			history := socket.Await("history")
			socket.Await("joined")
			return fmt.Sprint(history.Reset, seqs(history.Messages))
		}
		assert.Equal(t, "false [2]", resume(api.Command{Epoch: epoch, After: 1, AfterID: first.MessageID}))
		assert.Equal(t, "false []", resume(api.Command{Epoch: epoch, After: 2}))
		assert.Equal(t, "true [1 2]", resume(api.Command{Epoch: "other", After: 1}))
		assert.Equal(t, "true [1 2]", resume(api.Command{Epoch: epoch, After: 3}))
		assert.Equal(t, "true [1 2]", resume(api.Command{Epoch: epoch, After: 1, AfterID: second.MessageID}))

		s.say(s.ana, "three")
		assert.Len(t, ofType(socket.Drain(), "message"), 1, "each resume replaced the one before")

		_, err := s.db.Exec(t.Context(), `UPDATE rooms SET last_seq = $1`, maxReplay+2)
		require.NoError(t, err)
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
		if frame.Type == typeMessage {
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
		epoch := s.seenAs(s.ben).Epoch
		sender := s.ana.Dial()
		var followers sync.WaitGroup
		for range rounds {
			socket := s.ben.Dial()
			for i := range each {
				sender.Send(s.command(api.Command{Type: typeSend, Text: "x"}))
				if i == each/2 {
					socket.Send(s.command(api.Command{Type: "resume", Epoch: epoch}))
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
	s := startNode(t, db.Config{Dir: t.TempDir()}, func(s *Service) { s.pingEvery = time.Hour }).scene()
	slow := s.ben.Dial()
	epoch := slow.Join(s.room).Epoch
	var sent int64
	for testutil.ToFloat64(s.metrics.slow) == 0 {
		require.Less(t, sent, int64(2000), "the reader was never found slow")
		s.fill(s.ana, 40, strings.Repeat("<", maxText-10))
		sent += 40
	}
	got, err := follow(t, slow, 0, sent)
	require.Equal(t, websocket.StatusTryAgainLater, websocket.CloseStatus(err), err)

	again := s.ben.Dial()
	again.Send(s.command(api.Command{Type: "resume", Epoch: epoch, After: got}))
	_, err = follow(t, again, got, sent)
	require.NoError(t, err)
}

func TestADeadPeerIsFoundByPing(t *testing.T) {
	t.Parallel()
	s := startNode(t, db.Config{Dir: t.TempDir()}, func(s *Service) { s.pingEvery = 200 * time.Millisecond }).scene()
	s.ben.Dial() // It never reads, so it never answers.
	rig.Until(t, "the socket is counted", func() bool { return s.hub.presence.has(anywhere, "ben") })
	rig.Until(t, "the socket is dropped", func() bool { return !s.hub.presence.has(anywhere, "ben") })
}

func TestARemovedMembersSocketGetsNothingMore(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		ana, ben := s.joined(s.ana), s.joined(s.ben)
		s.say(s.ana, "before")
		s.ana.Call(http.MethodDelete, s.path("/members/ben"), nil, nil)
		ana.Send(s.command(api.Command{Type: "typing"}))
		ana.Send(s.command(api.Command{Type: typeSend, Text: "after"}))
		ana.Await("ack")

		assert.Equal(t, "before", ben.Await("message").Text)
		assert.Equal(t, "removed", ben.Await("left").Reason)
		for _, frame := range ben.Drain() {
			assert.Contains(t, []string{"rooms", "presence"}, frame.Type)
		}
		event := ana.Await("member")
		assert.Equal(t, []string{"ana", "ben", "removed"}, []string{event.ActorID, event.Subject, event.Change})

		s.ana.Call(http.MethodPut, s.path("/members/ben"), nil, nil)
		ben.Send(s.command(api.Command{Type: "resume", Epoch: event.Epoch, After: 1}))
		assert.Len(t, ben.Await("history").Messages, 3, "an old removal does not end a new watch")
		s.say(s.ana, "welcome back")
		assert.Equal(t, "welcome back", ben.Await("message").Text)
	})
}

func TestEventsThatMadeNoHintStillArrive(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		socket := s.joined(s.ben)
		silently := func(text string) {
			require.NoError(t, s.db.Write(t.Context(), func(tx *db.Tx) error {
				room := lockRoom(tx, s.room)
				err := tx.Flush()
				room.append(record{Event: api.Event{Type: typeMessage, MessageID: db.NewID(), ActorID: "ana", Text: text}})
				room.save()
				return err
			}))
		}
		silently("found by the gap")
		s.say(s.ana, "announced")
		_, err := follow(t, socket, 0, 2)
		require.NoError(t, err)
		silently("found by the poll")
		assert.Equal(t, "found by the poll", socket.Await("message").Text)
	})
}

func awaitPresence(socket *rig.Socket, actors string) {
	socket.AwaitFunc("presence of "+actors, func(f rig.Frame) bool {
		return f.Type == "presence" && strings.Join(f.Actors, " ") == actors
	})
}

func TestPresenceAndTyping(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		ana := s.joined(s.ana)
		assert.Equal(t, []string{"ana"}, ana.Await("presence").Actors)
		ben, second := s.joined(s.ben), s.joined(s.ben)
		for _, socket := range []*rig.Socket{ana, ben, second} {
			awaitPresence(socket, "ana ben")
		}
		ben.Send(s.command(api.Command{Type: "typing"}))
		assert.Equal(t, "ben", ana.Await("typing").ActorID)
		assert.Empty(t, ofType(second.Drain(), "typing"))

		ben.Send(s.command(api.Command{Type: "unsubscribe"}))
		assert.Equal(t, "unsubscribed", ben.Await("left").Reason)
		assert.True(t, s.hub.presence.has(s.room, "ben"))
		second.Close()
		awaitPresence(ana, "ana")
		assert.Zero(t, s.count(`events`))
	})
}

func TestReceiptsOnlyMoveForwardAndCanBeKeptPrivate(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.fill(s.ana, 5, "m")
		ana, ben := s.joined(s.ana), s.ben.Dial()
		report := func(state string, seq int64) {
			ben.Send(s.command(api.Command{Type: typeReceipt, State: state, Seq: seq}))
		}
		joinedWith := func(who *rig.Client) []marks {
			ben.Join(s.room) // It waits for ben's earlier commands.
			socket := who.Dial()
			socket.Send(s.command(api.Command{Type: "join"}))
			var joined joinedFrame
			require.NoError(t, json.Unmarshal([]byte(socket.Await("joined").Raw), &joined))
			return joined.Receipts
		}
		report("read", 2)
		report("delivered", 1)
		report("delivered", 4)
		report("read", 1)
		report("read", 6)
		assert.Contains(t, ben.Await("error").Message, "last, 5")
		assert.Equal(t, []marks{{"ben", 4, 2}}, joinedWith(s.ana))
		relayed := ofType(ana.Drain(), typeReceipt)
		require.Len(t, relayed, 2)
		assert.JSONEq(t, fmt.Sprintf(`{"type":"receipt","roomId":%q,"actorId":"ben","state":"read","seq":2}`, s.room), relayed[0].Raw)

		s.ben.Call(http.MethodPatch, "/me", map[string]bool{"receipts": false}, nil)
		report("read", 5)
		assert.Empty(t, joinedWith(s.ana))
		assert.Equal(t, []marks{{"ben", 5, 5}}, joinedWith(s.ben))
		assert.Empty(t, ofType(ana.Drain(), typeReceipt))
		assert.Zero(t, s.seenAs(s.ben).Unread)
	})
}

func TestTheRoomsHint(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		eve := s.eve.Dial()
		s.ana.Call(http.MethodPut, s.path("/members/eve"), nil, nil)
		eve.Await("rooms")
		// Sends go on until a second hint has come, so all but one were folded into it.
		var hints []rig.Frame
		for len(hints) == 0 {
			s.say(s.ana, "unwatched")
			hints = ofType(eve.Drain(), "rooms")
		}
		assert.Len(t, hints, 1)
	})
}

func TestCloseCodes(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		assert.Equal(t, websocket.StatusPolicyViolation, rig.Stranger(t, s.url).Dial().AwaitClose())

		ana, ben := s.joined(s.ana), s.joined(s.ben)
		s.ben.Call(http.MethodDelete, "/sessions/current", nil, nil)
		assert.Equal(t, websocket.StatusPolicyViolation, ben.AwaitClose())

		var stopping sync.WaitGroup
		stopping.Go(s.stop)
		assert.Equal(t, websocket.StatusGoingAway, ana.AwaitClose())
		stopping.Wait()
	})
}

func TestCapsOnSocketsAndWatchedRooms(t *testing.T) {
	t.Parallel()
	s := startNodeIn(t, db.Config{Dir: t.TempDir()}, httpx.Env{}, func(s *Service) { s.changes = nil }).scene()
	socket := s.ana.Dial()
	var room string
	for range maxWatched {
		room = s.ana.CreateRoom("one of many")
		socket.Join(room)
	}
	socket.Send(s.command(api.Command{Type: "join"}))
	assert.Contains(t, socket.Await("error").Message, "at most 200 rooms")
	s.ana.Call(http.MethodDelete, "/rooms/"+room, nil, nil)
	assert.Equal(t, "deleted", socket.Await("left").Reason)
	socket.Join(s.room)

	for range maxSockets - 1 {
		s.ana.Dial()
	}
	_, err := s.ana.Connect(t.Context())
	assert.ErrorContains(t, err, "429")
	s.ben.Dial()
}
