package chat

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

type object = map[string]any

func roomList(who *rig.Client) []api.Room {
	var list struct{ Rooms []api.Room }
	who.Call(http.MethodGet, "/rooms", nil, &list)
	return list.Rooms
}

func (s *scene) roles(who *rig.Client) string {
	var all []string
	for _, m := range s.seenAs(who).Members {
		all = append(all, m.ActorID+":"+m.Role)
	}
	return strings.Join(all, " ")
}

func TestMakingAndChangingRooms(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		assert.Equal(t, "ana:owner ben:member", s.roles(s.ben))
		assert.Zero(t, s.seenAs(s.ben).LastSeq, "first members make no events")
		assert.Empty(t, roomList(s.eve))

		for code, body := range map[api.Code]object{
			api.CodeInvalid: {"name": "two\nlines"}, api.CodeTooLarge: {"name": strings.Repeat("x", maxRoomName+1)},
			api.CodeNotFound: {"name": "x", "members": []string{"ben", "nobody"}},
		} {
			requireRefusal(t, s.ana.Do(http.MethodPost, "/rooms", body), code)
		}
		assert.Equal(t, 1, s.count(`rooms`))
		s.ana.Call(http.MethodPost, "/rooms", object{"name": "quiet", "members": []string{"BEN", "ben", "ana"}}, nil)

		var room api.Room
		s.ana.Call(http.MethodPatch, s.path(""), object{"maxLevel": "sender"}, nil)
		s.ana.Call(http.MethodPatch, s.path(""), object{"name": " 京都 "}, &room)
		assert.Equal(t, []any{"京都", api.LevelSender}, []any{room.Name, room.MaxLevel})
		for _, body := range []object{{"maxLevel": "loud"}, {"name": ""}, {"retentionSeconds": -1}} {
			requireRefusal(t, s.ana.Do(http.MethodPatch, s.path(""), body), api.CodeInvalid)
		}

		s.say(s.ana, "news")
		list := roomList(s.ben)
		require.Len(t, list, 2)
		assert.Equal(t, []any{"京都", "news", 1, "quiet"}, []any{list[0].Name, list[0].Last.Text, list[0].Unread, list[1].Name})
	})
}

func TestADirectRoomIsOneForEachPairAndFixed(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		assert.Equal(t, http.StatusCreated, s.ana.Do(http.MethodPost, "/rooms", object{"direct": "eve"}).Status)
		assert.Equal(t, http.StatusOK, s.eve.Do(http.MethodPost, "/rooms", object{"direct": "Ana"}).Status)
		rooms := roomList(s.eve)
		require.Len(t, rooms, 1)
		assert.Equal(t, []any{true, "ana", "ana"}, []any{rooms[0].Direct, rooms[0].Peer, rooms[0].Name})

		s.room = rooms[0].RoomID
		requireRefusal(t, s.ana.Do(http.MethodPut, s.path("/members/ben"), nil), api.CodeForbidden)
		for _, path := range []string{"/members/eve", "/members/ana", ""} {
			requireRefusal(t, s.ana.Do(http.MethodDelete, s.path(path), nil), api.CodeForbidden)
		}
		requireRefusal(t, s.ana.Do(http.MethodPost, "/rooms", object{"direct": "ana"}), api.CodeInvalid)
	})
}

func TestARoomIsNeverLeftWithoutAnOwner(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		requireRefusal(t, s.ana.Do(http.MethodPut, s.path("/members/ana"), object{"role": "member"}), api.CodeConflict)
		s.say(s.ana, "before eve")
		for range 2 {
			s.ana.Call(http.MethodPut, s.path("/members/eve"), nil, nil)
		}
		s.ana.Call(http.MethodDelete, s.path("/members/ana"), nil, nil)
		assert.Equal(t, "ben:owner eve:member", s.roles(s.eve))
		var changes []string
		for _, e := range s.eve.Messages(s.room) {
			changes = append(changes, e.Text+e.Subject+" "+e.Change)
		}
		assert.Equal(t, []string{"before eve ", "eve added", "ana left", "ben promoted"}, changes)

		s.eve.Call(http.MethodDelete, s.path("/members/eve"), nil, nil)
		s.ben.Call(http.MethodDelete, s.path("/members/ben"), nil, nil)
		rig.Until(t, "the empty room is erased", func() bool { return s.count(`rooms`)+s.count(`events`) == 0 })
	})
}

func TestDeletingARoomErasesAllOfIt(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		kept := s.ana.CreateRoom("kept")
		s.ana.Send(kept, "k", "words that stay")
		s.fill(s.ana, 205, "words ")
		ref := s.ben.Upload(rig.Noise(10, 1)).Ref
		s.do(s.ana, api.Command{Type: typeReact, Target: s.ben.Send(s.room, "k", "", ref).MessageID, Emoji: "👍"})
		require.Len(t, s.find(s.ben, "words").Messages, defaultResults)
		socket := s.joined(s.ben)

		s.ana.Call(http.MethodDelete, s.path(""), nil, nil)
		assert.Equal(t, "deleted", socket.Await("left").Reason)
		assert.Equal(t, http.StatusNotFound, s.ben.Do(http.MethodGet, "/media/"+ref, nil).Status)
		requireRefusal(t, s.try(s.ana, api.Command{Type: typeSend, Text: "x"}), api.CodeNotFound)
		rig.Until(t, "the room is erased", func() bool { return s.count(`rooms WHERE id = $1`, s.room) == 0 })
		for _, table := range []string{"events", "members", "reactions", "search_documents", "search_cursors"} {
			assert.Zero(t, s.count(table+` WHERE room_id = $1`, s.room), table)
		}
		assert.Len(t, s.find(s.ana, "words").Messages, 1)
	})
}

func TestRetentionDeletesOldMessagesAndTheirImages(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		ref := s.ana.Upload(rig.Noise(10, 1)).Ref
		old := s.ana.Send(s.room, "old", "old", ref)
		s.say(s.ana, "new")
		_, err := s.db.Exec(t.Context(), `UPDATE events SET created_at = created_at - 7200000 WHERE seq = 1`)
		require.NoError(t, err)
		more, err := s.eraseSome(t.Context(), time.Now())
		require.NoError(t, err)
		assert.False(t, more, "a room keeps everything by default")

		socket := s.joined(s.ben)
		s.ana.Call(http.MethodPatch, s.path(""), object{"retentionSeconds": 3600}, nil)
		event := socket.Await("delete")
		assert.Equal(t, []any{old.MessageID, int64(3), ""}, []any{event.Target, event.Seq, event.ActorID})
		page := s.ben.Messages(s.room)
		assert.Equal(t, []any{true, "", false, "new"}, []any{page[0].Deleted, page[0].Text, page[1].Deleted, page[1].Text})
		assert.Equal(t, http.StatusNotFound, s.ana.Do(http.MethodGet, "/media/"+ref, nil).Status)
		assert.Equal(t, 1, s.seenAs(s.ben).Unread)
		assert.True(t, s.ana.Send(s.room, "old", "old").Duplicate)
	})
}

// The unread count is kept by counters, so it is compared with a count of the
// log after each step of a random history.
func TestUnreadAlwaysEqualsACountOfTheLog(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		random := rand.New(rand.NewPCG(1, 2))
		s.say(s.ben, "before eve joins")
		s.ana.Call(http.MethodPut, s.path("/members/eve"), nil, nil)
		people := []*rig.Client{s.ana, s.ben, s.eve}
		for range 40 {
			page, last := s.ana.Messages(s.room), s.seenAs(s.ana).LastSeq
			var batch []api.Command
			for range 1 + random.IntN(4) {
				batch = append(batch, []api.Command{
					{Type: typeSend, Text: "x"},
					{Type: typeSend, Text: "x"},
					{Type: typeDelete, Target: page[random.IntN(len(page))].MessageID},
					{Type: typeReceipt, State: "read", Seq: max(0, last-random.Int64N(12))},
				}[random.IntN(4)])
			}
			s.commitTogether(people[random.IntN(len(people))], batch...)
			for _, who := range people {
				room := s.seenAs(who)
				want := s.count(`events WHERE type = 'message' AND NOT deleted AND actor_id <> $1 AND seq > $2`, who.ActorID, room.ReadSeq)
				require.Equal(t, want, room.Unread, "%s after %+v", who.ActorID, batch)
			}
		}
	})
}

func TestWhatTheNotifierIsTold(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		view, ctx := s.ForNotifier(), context.Background()
		ref := s.ana.Upload(rig.Noise(10, 1)).Ref
		asked := s.say(s.ben, "where?").MessageID
		id := s.do(s.ana, api.Command{Type: typeSend, Text: "here", ReplyTo: asked, Attachments: []string{ref}, Sensitive: true}).MessageID
		edit := s.do(s.ana, api.Command{Type: typeEdit, Target: id, Text: "there"}).MessageID

		messages, err := view.Messages(ctx, []string{id, edit, "missing"})
		require.NoError(t, err)
		require.Len(t, messages, 1)
		m := messages[id]
		assert.Equal(t, fmt.Sprintln("trip ana there ben", []string{ref}, "2 true preview"),
			fmt.Sprintln(m.RoomName, m.SenderName, m.Text, m.ReplyToActor, m.Refs, m.Seq, m.Sensitive, m.RoomLevel))

		s.ben.Dial().Drain()
		members, err := view.Members(ctx, s.room, []string{"ben", "eve"})
		require.NoError(t, err)
		require.Len(t, members, 1)
		assert.True(t, members[0].Online)
	})
}
