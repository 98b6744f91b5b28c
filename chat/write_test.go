package chat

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
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func TestAnEventHasExactlyTheProtocolsFields(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		own, other := s.joined(s.ana), s.joined(s.ben)
		image := s.ana.Upload(rig.Noise(40, 1))
		ack := s.ana.Send(s.room, "tx-206", "改札の前にいます", image.Ref)

		event := other.Await("message")
		want := fmt.Sprintf(`"type":"message","roomId":%q,"epoch":%q,"seq":1,"messageId":%q,"actorId":"ana","time":%q,
			"kind":"image","text":"改札の前にいます","attachments":[{"ref":%q,"mediaType":"image/png","width":40,"height":40}]`,
			s.room, s.seenAs(s.ana).Epoch, ack.MessageID, event.Time.Format("2006-01-02T15:04:05.000Z"), image.Ref)
		assert.JSONEq(t, "{"+want+"}", event.Raw)
		assert.JSONEq(t, "{"+want+`,"clientMessageId":"tx-206"}`, own.Await("message").Raw)
	})
}

func TestARetryIsTheSameDeviceRoomAndKey(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		const key = "a key with spaces"
		first := s.ben.Send(s.room, key, "hello")
		duplicate := first
		duplicate.Duplicate = true
		retry := func(why string, c api.Command) {
			t.Helper()
			c.ClientMessageID = key
			answer := s.try(s.ben, c)
			assert.Equal(t, http.StatusOK, answer.Status, why)
			assert.JSONEq(t, string(encode(duplicate)), string(answer.Body), why)
		}
		retry("the same body", api.Command{Type: typeSend, Text: "hello"})
		retry("another body", api.Command{Type: typeSend, Text: "other"})
		retry("a body that would be refused", api.Command{Type: typeSend, Text: strings.Repeat("x", maxText+1)})
		retry("another type", api.Command{Type: typeDelete, Target: first.MessageID})
		assert.Equal(t, key, s.ben.Messages(s.room)[0].ClientMessageID)

		assert.False(t, s.ben.Send(s.room, "new key", "hello").Duplicate)
		assert.False(t, s.person("ben").Send(s.room, key, "hello").Duplicate)
		assert.False(t, s.ben.Send(s.ben.CreateRoom("other"), key, "hello").Duplicate)

		s.do(s.ben, api.Command{Type: typeDelete, Target: first.MessageID})
		retry("after deletion", api.Command{Type: typeSend, Text: "hello"})
		s.ana.Call(http.MethodDelete, s.path("/members/ben"), nil, nil)
		retry("after removal", api.Command{Type: typeSend, Text: "hello"})
		assert.EqualValues(t, 5, s.seenAs(s.ana).LastSeq)
	})
}

func TestRetriesAtOnceLongAfterARestartMakeNothingNew(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		first := s.ana.Send(s.room, "tx-206", "hello")
		epoch := s.seenAs(s.ana).Epoch
		_, err := s.db.Exec(t.Context(), `UPDATE events SET created_at = created_at - $1`, (30 * 24 * time.Hour).Milliseconds())
		require.NoError(t, err)
		s.stop()

		s.node = startNode(t, s.cfg)
		ana := s.ana.On(s.url)
		sockets := []*rig.Socket{ana.Dial(), ana.Dial(), ana.Dial()}
		for _, key := range []string{"tx-206", "tx-207"} {
			for _, socket := range sockets {
				socket.Send(rig.SendCommand(s.room, key, "hello"))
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
		assert.Equal(t, 2, s.count(`events`))
		assert.Equal(t, 2, s.count(`push_outbox`))
		assert.Equal(t, epoch, s.seenAs(ana).Epoch)
	})
}

func TestServerOwnedFieldsAreIgnored(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		image := s.ben.Upload(rig.Noise(30, 1))
		before := time.Now().Truncate(time.Millisecond)
		socket := s.joined(s.ben)
		socket.Send(map[string]any{
			"version": 1, "type": "send", "roomId": s.room, "clientMessageId": "k", "text": "hi", "attachments": []string{image.Ref},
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

// writes makes commands ready for a writer, whose answers will be in outcomes.
func (s *scene) writes(who *rig.Client, commands ...api.Command) (writes []*write, outcomes []outcome) {
	outcomes = make([]outcome, len(commands))
	for i, c := range commands {
		writes = append(writes, &write{
			Command: s.command(c), from: auth.Session{ActorID: who.ActorID, DeviceID: who.DeviceID},
			expires: time.Now().Add(time.Hour), answer: func(ack api.Ack, err error) { outcomes[i] = outcome{ack, err} },
		})
	}
	return writes, outcomes
}

// commitTogether puts commands through a writer as one batch.
func (s *scene) commitTogether(who *rig.Client, commands ...api.Command) []outcome {
	writes, outcomes := s.writes(who, commands...)
	newWriter(s.Service).commit(s.t.Context(), writes)
	return outcomes
}

func names(outcomes []outcome) (all []string) {
	for _, o := range outcomes {
		all = append(all, o.name())
	}
	return all
}

func TestARefusalHarmsNoNeighbourAndUsesNoKey(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		ref := s.ana.Upload(rig.Noise(20, 1)).Ref
		outcomes := s.commitTogether(s.ana,
			api.Command{Type: typeSend, ClientMessageID: "a", Text: "one"},
			api.Command{Type: typeSend, ClientMessageID: "b", Attachments: []string{ref, "missing"}},
			api.Command{Type: typeSend, ClientMessageID: "a", Text: "again"},
			api.Command{Type: typeSend, ClientMessageID: "b", Attachments: []string{ref}},
			api.Command{Type: typeSend, ClientMessageID: "c", Attachments: []string{ref}},
			api.Command{Type: typeEdit, ClientMessageID: "c", Target: "missing", Text: "x"},
			api.Command{Type: typeSend, ClientMessageID: "c", Text: "three"},
		)
		assert.Equal(t, []string{"accepted", "refused", "duplicate", "accepted", "refused", "refused", "accepted"}, names(outcomes))
		assert.EqualValues(t, 3, outcomes[6].ack.Seq)
		assert.Equal(t, 3, s.count(`push_outbox`))
	})
}

func TestACommandThatBreaksTheTransactionFailsAlone(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		_, err := s.db.Exec(t.Context(), `CREATE UNIQUE INDEX trap ON events (text)`)
		require.NoError(t, err)
		outcomes := s.commitTogether(s.ana,
			api.Command{Type: typeSend, Text: "one"}, api.Command{Type: typeSend, Text: "one"}, api.Command{Type: typeSend, Text: "two"})
		assert.Equal(t, []string{"accepted", "failed", "accepted"}, names(outcomes))
		assert.EqualValues(t, 2, outcomes[2].ack.Seq)
		assert.Equal(t, 2, s.count(`push_outbox`))
	})
}

func TestLateCommandsJoinABatchInOrderAndOnlyForItsRooms(t *testing.T) {
	for _, lateText := range []string{"late", "first"} {
		t.Run(lateText, func(t *testing.T) {
			inScene(t, func(t *testing.T, s *scene) {
				_, err := s.db.Exec(t.Context(), `CREATE UNIQUE INDEX trap ON events (text)`)
				require.NoError(t, err)
				send := func(text string) api.Command { return api.Command{Type: typeSend, Text: text} }
				writes, outcomes := s.writes(s.ana, send("first"), send(lateText), send("elsewhere"), send("behind that"))
				writes[2].RoomID = s.ana.CreateRoom("other")
				q := newWriter(s.Service)
				for _, w := range writes[1:] {
					require.NoError(t, q.submit(w))
				}
				q.commit(t.Context(), writes[:1])

				assert.EqualValues(t, 1, outcomes[0].ack.Seq)
				if lateText == "late" {
					assert.EqualValues(t, 2, outcomes[1].ack.Seq)
				} else {
					assert.Equal(t, "failed", outcomes[1].name(), "one that breaks the transaction is answered too")
				}
				assert.Equal(t, []outcome{{}, {}}, outcomes[2:])
				assert.Equal(t, writes[2:], q.take(maxBatch, func(*write) bool { return true }))
			})
		})
	}
}

func TestAFullQueueRefusesAtOnce(t *testing.T) {
	q := newWriter(nil)
	for range maxQueued {
		require.NoError(t, q.submit(&write{}))
	}
	assert.ErrorIs(t, q.submit(&write{}), &api.Error{Code: api.CodeUnavailable})
}

func TestOneSocketsCommandsApplyInOrder(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		socket := s.ana.Dial()
		const count = maxInFlight + 50
		for i := range count {
			socket.Send(s.command(api.Command{Type: typeSend, ClientMessageID: fmt.Sprint(i + 1), Text: "x"}))
		}
		assert.EqualValues(t, count, socket.Join(s.room).Through)
		for range count {
			ack := socket.Await("ack")
			require.Equal(t, ack.ClientMessageID, fmt.Sprint(ack.Seq))
		}
	})
}

func TestSendsAreLimitedForEachPersonButRetriesAreNot(t *testing.T) {
	t.Parallel()
	dbtest.EachConfig(t, func(t *testing.T, cfg db.Config) {
		s := startNodeIn(t, cfg, httpx.Env{}, func(s *Service) { s.events = s.env.Limiter("messages", time.Hour, 2) }).scene()
		s.ana.Send(s.room, "first", "x")
		s.say(s.person("ana"), "x")

		answer := s.try(s.ana, api.Command{Type: typeSend, Text: "x"})
		requireRefusal(t, answer, api.CodeRateLimited)
		assert.True(t, answer.Failure().Retryable)
		assert.NotEmpty(t, answer.Header.Get("Retry-After"))
		assert.True(t, s.ana.Send(s.room, "first", "x").Duplicate)
		assert.EqualValues(t, 3, s.say(s.ben, "x").Seq)
	})
}

func TestEditsDeletionsAndReactions(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		watcher := s.joined(s.ana)
		ref := s.ben.Upload(rig.Noise(20, 1)).Ref
		photo := s.do(s.ben, api.Command{Type: typeSend, Text: "first words", Attachments: []string{ref}}).MessageID
		reply := s.do(s.ana, api.Command{Type: typeSend, Text: "nice", ReplyTo: photo, Sensitive: true}).MessageID

		requireRefusal(t, s.try(s.ana, api.Command{Type: typeEdit, Target: photo, Text: "x"}), api.CodeForbidden)
		requireRefusal(t, s.try(s.ben, api.Command{Type: typeDelete, Target: reply}), api.CodeForbidden)
		requireRefusal(t, s.try(s.ana, api.Command{Type: typeEdit, Target: reply, Text: " "}), api.CodeInvalid)
		elsewhere := s.ana.Send(s.ana.CreateRoom("other"), "k", "x").MessageID
		requireRefusal(t, s.try(s.ana, api.Command{Type: typeDelete, Target: elsewhere}), api.CodeNotFound)
		requireRefusal(t, s.try(s.ana, api.Command{Type: typeSend, Text: "x", ReplyTo: elsewhere}), api.CodeNotFound)

		s.do(s.ben, api.Command{Type: typeEdit, Target: photo, Text: "second words"})
		s.do(s.ben, api.Command{Type: typeEdit, Target: photo, Text: "third words"})
		assert.Equal(t, "second words", watcher.Await("edit").Text)
		for _, c := range []api.Command{{Emoji: "👍"}, {Emoji: "👍"}, {Emoji: "❤️"}, {Emoji: "❤️", On: new(false)}} {
			c.Type, c.Target = typeReact, photo
			s.do(s.ana, c)
		}
		s.do(s.ben, api.Command{Type: typeReact, Target: photo, Emoji: "👍"})

		page := s.ana.Messages(s.room)
		require.Len(t, page, 2)
		assert.Equal(t, "third words", page[0].Text)
		assert.True(t, page[0].Edited)
		assert.Equal(t, []api.Reaction{{Emoji: "👍", Actors: []string{"ana", "ben"}}}, page[0].Reactions)
		assert.Equal(t, photo, page[1].ReplyTo)
		assert.True(t, page[1].Sensitive)
		assert.NotRegexp(t, "first|second", s.replayFromStart().Raw)

		s.do(s.ana, api.Command{Type: typeDelete, Target: photo})
		assert.NotRegexp(t, "words|"+ref, s.replayFromStart().Raw)
		assert.Equal(t, http.StatusNotFound, s.ben.Do(http.MethodGet, "/media/"+ref, nil).Status)
		var deleted map[string]json.RawMessage
		s.ana.Call(http.MethodGet, s.path("/messages/"+photo), nil, &deleted)
		assert.Equal(t, `true "" [] `, fmt.Sprintf("%s %s %s %s", deleted["deleted"], deleted["text"], deleted["attachments"], deleted["reactions"]))
		requireRefusal(t, s.try(s.ben, api.Command{Type: typeEdit, Target: photo, Text: "back"}), api.CodeNotFound)
		assert.Equal(t, 2, s.count(`push_outbox WHERE room_id = $1`, s.room), "only messages may ring")
	})
}

func (s *scene) replayFromStart() rig.Frame {
	socket := s.ana.Dial()
	socket.Send(s.command(api.Command{Type: "resume", Epoch: s.seenAs(s.ana).Epoch}))
	history := socket.Await("history")
	require.False(s.t, history.Reset)
	return history
}

func TestWhatCountsAsAnEmoji(t *testing.T) {
	for _, emoji := range []string{"👍", "👍🏽", "❤", "❤️", "👨‍👩‍👧‍👦", "🇯🇵", "1️⃣", "ℹ️", "🫩"} {
		assert.True(t, isEmoji(emoji), emoji)
	}
	for _, text := range []string{"", "a", "<", " ", "改", "👍👍", "👍 ", "<b>", "👍" + strings.Repeat("\u0301", 40)} {
		assert.False(t, isEmoji(text), text)
	}
}
