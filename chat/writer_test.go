package chat

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/authtest"
	"github.com/hagaki/hagaki/internal/test/dbtest"
)

// A bench is a chat that is not running, so that a test can be its writer.
type bench struct {
	*Service
	t    *testing.T
	ana  Sender
	room string
}

func onBench(t *testing.T, test func(*testing.T, *bench)) {
	t.Parallel()
	dbtest.EachConfig(t, func(t *testing.T, cfg db.Config) {
		d := dbtest.Open(t, cfg)
		_, ana := authtest.Person(t, d, "ana")
		s := &bench{Service: New(d, httpx.Env{}, nil), t: t, ana: Sender{ActorID: ana.ActorID, DeviceID: ana.DeviceID}}
		s.room = s.makeRoom()
		test(t, s)
	})
}

func (s *bench) makeRoom() string {
	roomID, _, err := s.MakeRoom(s.t.Context(), s.ana.ActorID, api.NewRoom{Name: "trip"})
	require.NoError(s.t, err)
	return roomID
}

func (s *bench) count(table string) (n int) {
	require.NoError(s.t, s.db.QueryRow(s.t.Context(), `SELECT COUNT(*) FROM `+table).Scan(&n))
	return n
}

// writes makes commands ready for a writer, whose answers will be in outcomes.
func (s *bench) writes(commands ...api.Command) (writes []*write, outcomes []outcome) {
	outcomes = make([]outcome, len(commands))
	for i, c := range commands {
		c.RoomID, c.ClientMessageID = s.room, cmp.Or(c.ClientMessageID, db.NewID())
		writes = append(writes, &write{
			Command: c, from: s.ana, expires: time.Now().Add(time.Hour),
			answer: func(ack api.Ack, err error) { outcomes[i] = outcome{ack, err} },
		})
	}
	return writes, outcomes
}

// commitTogether puts commands through a writer as one batch.
func (s *bench) commitTogether(commands ...api.Command) []outcome {
	writes, outcomes := s.writes(commands...)
	newWriter(s.Service).commit(s.t.Context(), writes)
	return outcomes
}

func names(outcomes []outcome) (all []string) {
	for _, o := range outcomes {
		all = append(all, o.name())
	}
	return all
}

func TestACommandThatBreaksTheTransactionFailsAlone(t *testing.T) {
	onBench(t, func(t *testing.T, s *bench) {
		_, err := s.db.Exec(t.Context(), `CREATE UNIQUE INDEX trap ON events (text)`)
		require.NoError(t, err)
		outcomes := s.commitTogether(
			api.Command{Type: typeSend, Text: "one"}, api.Command{Type: typeSend, Text: "one"}, api.Command{Type: typeSend, Text: "two"})
		assert.Equal(t, []string{"accepted", "failed", "accepted"}, names(outcomes))
		assert.EqualValues(t, 2, outcomes[2].ack.Seq)
		assert.Equal(t, 2, s.count(`push_outbox`))
	})
}

func TestLateCommandsJoinABatchInOrderAndOnlyForItsRooms(t *testing.T) {
	for _, lateText := range []string{"late", "first"} {
		t.Run(lateText, func(t *testing.T) {
			onBench(t, func(t *testing.T, s *bench) {
				_, err := s.db.Exec(t.Context(), `CREATE UNIQUE INDEX trap ON events (text)`)
				require.NoError(t, err)
				send := func(text string) api.Command { return api.Command{Type: typeSend, Text: text} }
				writes, outcomes := s.writes(send("first"), send(lateText), send("elsewhere"), send("behind that"))
				writes[2].RoomID = s.makeRoom()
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

func TestTheQueueIsBoundedInBytesToo(t *testing.T) {
	q, long := newWriter(nil), api.Command{Text: strings.Repeat("😀", MaxText)}
	for q.submit(&write{Command: long}) == nil {
		require.LessOrEqual(t, len(q.queue)*len(long.Text), maxQueuedBytes)
	}
	assert.NoError(t, q.submit(&write{}))
}

func TestWhatCountsAsAnEmoji(t *testing.T) {
	for _, emoji := range []string{"👍", "👍🏽", "❤", "❤️", "👨‍👩‍👧‍👦", "🇯🇵", "1️⃣", "ℹ️", "🫩"} {
		assert.True(t, isEmoji(emoji), emoji)
	}
	for _, text := range []string{"", "a", "<", " ", "改", "👍👍", "👍 ", "<b>", "👍" + strings.Repeat("\u0301", 40)} {
		assert.False(t, isEmoji(text), text)
	}
}
