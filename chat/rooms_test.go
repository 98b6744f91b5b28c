package chat_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/notify"
)

func roomList(who *rig.Client) []api.Room {
	var list struct{ Rooms []api.Room }
	who.Call(http.MethodGet, "/rooms", nil, &list)
	return list.Rooms
}

func roles(s *scene, who *rig.Client) string {
	var all []string
	for _, m := range s.SeenAs(who).Members {
		all = append(all, m.ActorID+":"+m.Role)
	}
	return strings.Join(all, " ")
}

func TestMakingAndChangingRooms(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		assert.Equal(t, "ana:owner ben:member", roles(s, s.Ben))
		assert.Zero(t, s.SeenAs(s.Ben).LastSeq, "first members make no events")
		assert.Empty(t, roomList(s.Eve))

		for code, body := range map[api.Code]object{
			api.CodeInvalid: {"name": "two\nlines"}, api.CodeTooLarge: {"name": strings.Repeat("x", 101)},
			api.CodeNotFound: {"name": "x", "members": []string{"ben", "nobody"}},
		} {
			refused(t, s.Ana.Do(http.MethodPost, "/rooms", body), code)
		}
		assert.Equal(t, 1, s.Count(`rooms`))
		s.Ana.Call(http.MethodPost, "/rooms", object{"name": "quiet", "members": []string{"BEN", "ben", "ana"}}, nil)

		var room api.Room
		s.Ana.Call(http.MethodPatch, s.Path(""), object{"maxLevel": "sender"}, nil)
		s.Ana.Call(http.MethodPatch, s.Path(""), object{"name": " 京都 "}, &room)
		assert.Equal(t, []any{"京都", api.LevelSender}, []any{room.Name, room.MaxLevel})
		for _, body := range []object{{"maxLevel": "loud"}, {"name": ""}, {"retentionSeconds": -1}} {
			refused(t, s.Ana.Do(http.MethodPatch, s.Path(""), body), api.CodeInvalid)
		}

		s.Say(s.Ana, "news")
		list := roomList(s.Ben)
		require.Len(t, list, 2)
		assert.Equal(t, []any{"京都", "news", 1, "quiet"}, []any{list[0].Name, list[0].Last.Text, list[0].Unread, list[1].Name})
	})
}

func TestMakingARoomAgainWithItsKeyGivesTheSameRoom(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		roomOf := func(who *rig.Client, status int, body object) (room api.Room) {
			answer := who.Do(http.MethodPost, "/rooms", body)
			require.Equal(t, status, answer.Status)
			require.NoError(t, json.Unmarshal(answer.Body, &room))
			return room
		}
		body := object{"name": "once", "clientRoomId": "k"}
		first := roomOf(s.Ana, http.StatusCreated, body)
		byHeader := s.Person("ana")
		byHeader.Header.Set("Idempotency-Key", "k")
		assert.Equal(t, first, roomOf(byHeader, http.StatusOK, object{"name": "other"}))
		roomOf(s.Ben, http.StatusCreated, body)

		s.Ana.Call(http.MethodDelete, "/rooms/"+first.RoomID, nil, nil)
		assert.NotEqual(t, first.RoomID, roomOf(s.Ana, http.StatusCreated, body).RoomID)
	})
}

func TestTheRoomListComesInPagesOrByName(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		list := func(query string) (l api.RoomList) {
			s.Ben.Call(http.MethodGet, "/rooms?"+query, nil, &l)
			return l
		}
		var ids []string
		for i := range 4 {
			ids = append(ids, s.Ana.CreateRoom(fmt.Sprint("room ", i), s.Ben))
		}
		s.Fill(s.Ana, 2, "news")
		var paged []api.Room
		for more, next := true, ""; more; more = next != "" {
			l := list("limit=2&before=" + next)
			assert.Equal(t, 2, l.Unread)
			paged, next = append(paged, l.Rooms...), l.Next
		}
		assert.Len(t, paged, 5)
		assert.Equal(t, roomList(s.Ben), paged)

		s.Ana.Call(http.MethodDelete, "/rooms/"+ids[0]+"/members/ben", nil, nil)
		s.Ana.Call(http.MethodDelete, "/rooms/"+ids[1], nil, nil)
		named := list(url.Values{"roomId": {ids[0], ids[1], ids[2], s.Eve.CreateRoom("not ben's")}}.Encode())
		require.Len(t, named.Rooms, 1)
		assert.Equal(t, ids[2], named.Rooms[0].RoomID)
		assert.ElementsMatch(t, []api.GoneRoom{{RoomID: ids[0], Reason: "removed", By: "ana"}, {RoomID: ids[1], Reason: "deleted", By: "ana"}}, named.Gone)
		for _, query := range []string{"before=x", "limit=201", "roomId=%00"} {
			refused(t, s.Ben.Do(http.MethodGet, "/rooms?"+query, nil), api.CodeInvalid)
		}
	})
}

func TestADirectRoomIsOneForEachPairAndFixed(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		assert.Equal(t, http.StatusCreated, s.Ana.Do(http.MethodPost, "/rooms", object{"direct": "eve"}).Status)
		assert.Equal(t, http.StatusOK, s.Eve.Do(http.MethodPost, "/rooms", object{"direct": "Ana"}).Status)
		rooms := roomList(s.Eve)
		require.Len(t, rooms, 1)
		assert.Equal(t, []any{true, "ana", "ana"}, []any{rooms[0].Direct, rooms[0].Peer, rooms[0].Name})

		s.Room = rooms[0].RoomID
		refused(t, s.Ana.Do(http.MethodPut, s.Path("/members/ben"), nil), api.CodeForbidden)
		for _, path := range []string{"/members/eve", "/members/ana", ""} {
			refused(t, s.Ana.Do(http.MethodDelete, s.Path(path), nil), api.CodeForbidden)
		}
		refused(t, s.Ana.Do(http.MethodPost, "/rooms", object{"direct": "ana"}), api.CodeInvalid)
	})
}

func TestDeletingARoomErasesAllOfIt(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		kept := s.Ana.CreateRoom("kept")
		s.Ana.Send(kept, "k", "words that stay")
		s.Fill(s.Ana, 205, "words ")
		ref := s.Ben.Upload(rig.Noise(10, 1)).Ref
		s.Do(s.Ana, api.Command{Type: "react", Target: s.Ben.Send(s.Room, "k", "", ref).MessageID, Emoji: "👍"})
		s.AwaitIndex()
		socket := s.Joined(s.Ben)

		s.Ana.Call(http.MethodDelete, s.Path(""), nil, nil)
		assert.Equal(t, "deleted", socket.Await("left").Reason)
		assert.Equal(t, http.StatusNotFound, s.Ben.Do(http.MethodGet, "/media/"+ref, nil).Status)
		refused(t, s.Try(s.Ana, api.Command{Type: "send", Text: "x"}), api.CodeNotFound)
		rig.Until(t, "the room is erased", func() bool { return s.Count(`rooms WHERE id = $1`, s.Room) == 0 })
		for _, table := range []string{"events", "members", "reactions", "search_rooms", "search_segments", "search_chunks"} {
			assert.Zero(t, s.Count(table+` WHERE room_id = $1`, s.Room), table)
		}
		assert.Len(t, s.Find(s.Ana, "words").Messages, 1)
	})
}

// The unread count is kept by counters, so it is compared with a count of the
// log after each step of a random history.
func TestUnreadAlwaysEqualsACountOfTheLog(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		random := rand.New(rand.NewPCG(1, 2))
		s.Say(s.Ben, "before eve joins")
		s.Ana.Call(http.MethodPut, s.Path("/members/eve"), nil, nil)
		people := []*rig.Client{s.Ana, s.Ben, s.Eve}
		for range 40 {
			page, last := s.Ana.Messages(s.Room), s.SeenAs(s.Ana).LastSeq
			var batch []api.Command
			for range 1 + random.IntN(4) {
				batch = append(batch, []api.Command{
					{Type: "send", Text: "x"},
					{Type: "send", Text: "x"},
					{Type: "delete", Target: page[random.IntN(len(page))].MessageID},
					{Type: "receipt", State: "read", Seq: max(0, last-random.Int64N(12))},
				}[random.IntN(4)])
			}
			s.Together(people[random.IntN(len(people))], batch...)
			for _, who := range people {
				room := s.SeenAs(who)
				want := s.Count(`events WHERE type = 'message' AND NOT deleted AND actor_id <> $1 AND seq > $2`, who.ActorID, room.ReadSeq)
				require.Equal(t, want, room.Unread, "%s after %+v", who.ActorID, batch)
			}
		}
	})
}

func TestWhatTheNotifierIsTold(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		view, ctx := notify.Rooms(s.DB, s.Hub.Online), context.Background()
		ref := s.Ana.Upload(rig.Noise(10, 1)).Ref
		asked := s.Say(s.Ben, "where?").MessageID
		id := s.Do(s.Ana, api.Command{Type: "send", Text: "here", ReplyTo: asked, Attachments: []string{ref}, Sensitive: true}).MessageID
		edit := s.Do(s.Ana, api.Command{Type: "edit", Target: id, Text: "there"}).MessageID

		messages, err := view.Messages(ctx, []string{id, edit, "missing"})
		require.NoError(t, err)
		require.Len(t, messages, 1)
		m := messages[id]
		assert.Equal(t, fmt.Sprintln("trip ana there ben", []string{ref}, "2 true preview"),
			fmt.Sprintln(m.RoomName, m.SenderName, m.Text, m.ReplyToActor, []string{m.Attachments[0].Ref}, m.Seq, m.Sensitive, m.RoomLevel))

		s.Ben.Dial().Drain()
		members, err := view.Members(ctx, s.Room, []string{"ben", "eve"})
		require.NoError(t, err)
		require.Len(t, members, 1)
		assert.True(t, members[0].Online)
	})
}

func TestTheNotifierIsToldAFilesName(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		var file api.Upload
		s.Ana.Call(http.MethodPost, "/media?as=file&name=will.pdf", []byte("%PDF"), &file)
		id := s.Ana.Send(s.Room, "k", "", file.Ref).MessageID
		messages, err := notify.Rooms(s.DB, s.Hub.Online).Messages(t.Context(), []string{id})
		require.NoError(t, err)
		assert.Equal(t, "will.pdf", messages[id].Attachments[0].Name)
		assert.Equal(t, "file", page(s, "kind=file").Messages[0].Kind)
		assert.Empty(t, page(s, "kind=media").Messages)
	})
}
