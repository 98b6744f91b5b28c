package chat_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/chattest"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func TestAnEventHasExactlyTheProtocolsFields(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		own, other := s.Joined(s.Ana), s.Joined(s.Ben)
		image := s.Ana.Upload(rig.Noise(40, 1))
		ack := s.Ana.Send(s.Room, "tx-206", "改札の前にいます", image.Ref)

		event := other.Await("message")
		want := fmt.Sprintf(`"type":"message","roomId":%q,"epoch":%q,"seq":1,"messageId":%q,"actorId":"ana","time":%q,
			"kind":"image","text":"改札の前にいます","attachments":[{"ref":%q,"mediaType":"image/png","width":40,"height":40}]`,
			s.Room, s.SeenAs(s.Ana).Epoch, ack.MessageID, event.Time.Format("2006-01-02T15:04:05.000Z"), image.Ref)
		assert.JSONEq(t, "{"+want+"}", event.Raw)
		assert.JSONEq(t, "{"+want+`,"clientMessageId":"tx-206"}`, own.Await("message").Raw)
	})
}

func TestARetryIsTheSameDeviceRoomAndKey(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		const key = "a key with spaces"
		first := s.Ben.Send(s.Room, key, "hello")
		duplicate := first
		duplicate.Duplicate = true
		retry := func(why string, c api.Command) {
			t.Helper()
			c.ClientMessageID = key
			answer := s.Try(s.Ben, c)
			assert.Equal(t, http.StatusOK, answer.Status, why)
			var ack api.Ack
			require.NoError(t, json.Unmarshal(answer.Body, &ack))
			assert.Equal(t, duplicate, ack, why)
		}
		retry("the same body", api.Command{Type: "send", Text: "hello"})
		retry("another body", api.Command{Type: "send", Text: "other"})
		retry("a body that would be refused", api.Command{Type: "send", Text: strings.Repeat("x", chat.MaxText+1)})
		retry("another type", api.Command{Type: "delete", Target: first.MessageID})
		assert.Equal(t, key, s.Ben.Messages(s.Room)[0].ClientMessageID)

		assert.False(t, s.Ben.Send(s.Room, "new key", "hello").Duplicate)
		assert.False(t, s.Person("ben").Send(s.Room, key, "hello").Duplicate)
		assert.False(t, s.Ben.Send(s.Ben.CreateRoom("other"), key, "hello").Duplicate)

		s.Do(s.Ben, api.Command{Type: "delete", Target: first.MessageID})
		retry("after deletion", api.Command{Type: "send", Text: "hello"})
		s.Ana.Call(http.MethodDelete, s.Path("/members/ben"), nil, nil)
		retry("after removal", api.Command{Type: "send", Text: "hello"})
		assert.EqualValues(t, 5, s.SeenAs(s.Ana).LastSeq)
	})
}

func TestRetriesAtOnceLongAfterARestartMakeNothingNew(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		first := s.Ana.Send(s.Room, "tx-206", "hello")
		epoch := s.SeenAs(s.Ana).Epoch
		s.Exec(`UPDATE events SET created_at = created_at - $1`, (30 * 24 * time.Hour).Milliseconds())
		s.Stop()

		s.Node = chattest.Start(t, s.Config)
		ana := s.Ana.On(s.URL)
		sockets := []*rig.Socket{ana.Dial(), ana.Dial(), ana.Dial()}
		for _, key := range []string{"tx-206", "tx-207"} {
			for _, socket := range sockets {
				socket.Send(rig.SendCommand(s.Room, key, "hello"))
			}
		}
		fresh, ids := 0, map[string]bool{}
		for _, socket := range sockets {
			old, next := socket.Await("ack"), socket.Await("ack")
			assert.True(t, old.Duplicate)
			assert.Equal(t, first.MessageID, old.MessageID)
			assert.EqualValues(t, 2, next.Seq)
			if ids[next.MessageID] = true; !next.Duplicate {
				fresh++
			}
		}
		assert.Equal(t, 1, fresh)
		assert.Len(t, ids, 1)
		assert.Equal(t, 2, s.Count(`events`))
		assert.Equal(t, 2, s.Count(`push_outbox`))
		assert.Equal(t, epoch, s.SeenAs(ana).Epoch)
	})
}

func TestServerOwnedFieldsAreIgnored(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		image := s.Ben.Upload(rig.Noise(30, 1))
		before := time.Now().Truncate(time.Millisecond)
		socket := s.Joined(s.Ben)
		socket.Send(map[string]any{
			"version": 1, "type": "send", "roomId": s.Room, "clientMessageId": "k", "text": "hi", "attachments": []string{image.Ref},
			"actorId": "ana", "messageId": "mine", "seq": 99, "time": "2001-01-01T00:00:00.000Z", "epoch": "mine",
			"kind": "text", "width": 1, "height": 1, "mediaType": "text/html", "deleted": true,
		})
		event := socket.Await("message")
		assert.Equal(t, "ben", event.ActorID)
		assert.Equal(t, "image", event.Kind)
		assert.EqualValues(t, 1, event.Seq)
		assert.NotContains(t, event.Raw, "mine")
		assert.False(t, event.Deleted)
		assert.WithinRange(t, event.Time.Time, before, time.Now())
		assert.Equal(t, []api.Attachment{{Ref: image.Ref, MediaType: "image/png", Width: 30, Height: 30}}, event.Attachments)
	})
}

func TestSendsAreLimitedForEachPersonButRetriesAreNot(t *testing.T) {
	t.Parallel()
	dbtest.EachConfig(t, func(t *testing.T, cfg db.Config) {
		s := chattest.StartIn(t, cfg, httpx.Env{}, func(n *chattest.Node) { n.Chat.LimitEvents(httpx.Env{}.Limiter("messages", time.Hour, 2)) }).Scene()
		s.Ana.Send(s.Room, "first", "x")
		s.Say(s.Person("ana"), "x")

		answer := s.Try(s.Ana, api.Command{Type: "send", Text: "x"})
		refused(t, answer, api.CodeRateLimited)
		assert.True(t, answer.Failure().Retryable)
		assert.NotEmpty(t, answer.Header.Get("Retry-After"))
		assert.True(t, s.Ana.Send(s.Room, "first", "x").Duplicate)
		assert.EqualValues(t, 3, s.Say(s.Ben, "x").Seq)
	})
}

func TestEditsDeletionsAndReactions(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		watcher := s.Joined(s.Ana)
		ref := s.Ben.Upload(rig.Noise(20, 1)).Ref
		photo := s.Do(s.Ben, api.Command{Type: "send", Text: "first words", Attachments: []string{ref}}).MessageID
		reply := s.Do(s.Ana, api.Command{Type: "send", Text: "nice", ReplyTo: photo, Sensitive: true}).MessageID

		refused(t, s.Try(s.Ana, api.Command{Type: "edit", Target: photo, Text: "x"}), api.CodeForbidden)
		refused(t, s.Try(s.Ben, api.Command{Type: "delete", Target: reply}), api.CodeForbidden)
		refused(t, s.Try(s.Ana, api.Command{Type: "edit", Target: reply, Text: " "}), api.CodeInvalid)
		elsewhere := s.Ana.Send(s.Ana.CreateRoom("other"), "k", "x").MessageID
		refused(t, s.Try(s.Ana, api.Command{Type: "delete", Target: elsewhere}), api.CodeNotFound)
		refused(t, s.Try(s.Ana, api.Command{Type: "send", Text: "x", ReplyTo: elsewhere}), api.CodeNotFound)

		s.Do(s.Ben, api.Command{Type: "edit", Target: photo, Text: "second words"})
		s.Do(s.Ben, api.Command{Type: "edit", Target: photo, Text: "third words"})
		assert.Equal(t, "second words", watcher.Await("edit").Text)
		for _, c := range []api.Command{{Emoji: "👍"}, {Emoji: "👍"}, {Emoji: "❤️"}, {Emoji: "❤️", On: new(false)}} {
			c.Type, c.Target = "react", photo
			s.Do(s.Ana, c)
		}
		s.Do(s.Ben, api.Command{Type: "react", Target: photo, Emoji: "👍"})

		page := s.Ana.Messages(s.Room)
		require.Len(t, page, 2)
		assert.Equal(t, "third words", page[0].Text)
		assert.True(t, page[0].Edited)
		assert.Equal(t, []api.Reaction{{Emoji: "👍", Actors: []string{"ana", "ben"}}}, page[0].Reactions)
		assert.Equal(t, photo, page[1].ReplyTo)
		assert.True(t, page[1].Sensitive)
		assert.NotRegexp(t, "first|second", replayFromStart(s).Raw)

		s.Do(s.Ana, api.Command{Type: "delete", Target: photo})
		assert.NotRegexp(t, "words|"+ref, replayFromStart(s).Raw)
		assert.Equal(t, http.StatusNotFound, s.Ben.Do(http.MethodGet, "/media/"+ref, nil).Status)
		var deleted map[string]json.RawMessage
		s.Ana.Call(http.MethodGet, s.Path("/messages/"+photo), nil, &deleted)
		assert.Equal(t, `true "" [] `, fmt.Sprintf("%s %s %s %s", deleted["deleted"], deleted["text"], deleted["attachments"], deleted["reactions"]))
		refused(t, s.Try(s.Ben, api.Command{Type: "edit", Target: photo, Text: "back"}), api.CodeNotFound)
		assert.Equal(t, 2, s.Count(`push_outbox WHERE room_id = $1`, s.Room), "only messages may ring")
	})
}

func replayFromStart(s *scene) rig.Frame {
	socket := s.Ana.Dial()
	socket.Send(s.Command(api.Command{Type: "resume", Epoch: s.SeenAs(s.Ana).Epoch}))
	history := socket.Await("history")
	require.False(s.T, history.Reset)
	return history
}

func TestEventsThatMadeNoHintStillReachSockets(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		socket := s.Joined(s.Ben)
		silently := func(text string) { s.Write(func(tx *db.Tx) error { return chat.AppendSilently(tx, s.Room, text) }) }
		silently("found by the gap")
		s.Say(s.Ana, "announced")
		assert.Equal(t, "found by the gap", socket.Await("message").Text)
		assert.Equal(t, "announced", socket.Await("message").Text)
		silently("found by the poll")
		assert.Equal(t, "found by the poll", socket.Await("message").Text)
	})
}

func TestAnEmojiIsOneReactionInEitherSpelling(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		const bare, full = "\u2764", "\u2764\uFE0F"
		target, socket := s.Say(s.Ana, "x").MessageID, s.Joined(s.Ana)
		react := func(who *rig.Client, emoji string, on bool) []api.Reaction {
			s.Do(who, api.Command{Type: "react", Target: target, Emoji: emoji, On: &on})
			assert.Equal(t, bare, socket.Await("react").Emoji)
			return s.Ana.Messages(s.Room)[0].Reactions
		}
		react(s.Ana, bare, true)
		react(s.Ana, full, true)
		assert.Equal(t, []api.Reaction{{Emoji: bare, Actors: []string{"ana", "ben"}}}, react(s.Ben, full, true))
		assert.Equal(t, []api.Reaction{{Emoji: bare, Actors: []string{"ben"}}}, react(s.Ana, full, false))
	})
}

func TestAHooksPostIsMarkedAndNeedsItsRoom(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		hook := chat.Sender{ActorID: "hook:h", DeviceID: "h", Hook: &api.Hook{HookID: "h", Name: "Door"}}
		_, err := s.Chat.Post(t.Context(), hook, s.Command(api.Command{Type: "send", Text: "ring"}))
		require.NoError(t, err)
		assert.Equal(t, hook.Hook, s.Ben.Messages(s.Room)[0].Hook)
		assert.Equal(t, 1, s.SeenAs(s.Ben).Unread)

		s.Ana.Call(http.MethodDelete, s.Path(""), nil, nil)
		_, err = s.Chat.Post(t.Context(), hook, s.Command(api.Command{Type: "send", Text: "ring"}))
		assert.ErrorIs(t, err, roomlog.NoRoom())
	})
}

func TestARefusalHarmsNoNeighbourAndUsesNoKey(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		ref := s.Ana.Upload(rig.Noise(20, 1)).Ref
		var got []string
		for _, o := range s.Together(s.Ana,
			api.Command{Type: "send", ClientMessageID: "a", Text: "one"},
			api.Command{Type: "send", ClientMessageID: "b", Attachments: []string{ref, "missing"}},
			api.Command{Type: "send", ClientMessageID: "a", Text: "again"},
			api.Command{Type: "send", ClientMessageID: "b", Attachments: []string{ref}},
			api.Command{Type: "send", ClientMessageID: "c", Attachments: []string{ref}},
			api.Command{Type: "edit", ClientMessageID: "c", Target: "missing", Text: "x"},
			api.Command{Type: "send", ClientMessageID: "c", Text: "three"},
		) {
			got = append(got, fmt.Sprint(o.Seq, o.Err == nil))
		}
		assert.Equal(t, []string{"1 true", "0 false", "1 true", "2 true", "0 false", "0 false", "3 true"}, got)
		assert.Equal(t, 3, s.Count(`push_outbox`))
	})
}
