package live_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/live"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/chattest"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func TestReceiptsOnlyMoveForwardAndCanBeKeptPrivate(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.Fill(s.Ana, 5, "m")
		ana, ben := s.Joined(s.Ana), s.Ben.Dial()
		report := func(state string, seq int64) {
			ben.Send(s.Command(api.Command{Type: "receipt", State: state, Seq: seq}))
		}
		joinedWith := func(who *rig.Client) []roomlog.Marks {
			ben.Join(s.Room) // It waits for ben's earlier commands.
			socket := who.Dial()
			socket.Send(s.Command(api.Command{Type: "join"}))
			var joined struct{ Receipts []roomlog.Marks }
			require.NoError(t, json.Unmarshal([]byte(socket.Await("joined").Raw), &joined))
			return joined.Receipts
		}
		report("read", 2)
		report("delivered", 1)
		report("delivered", 4)
		report("read", 1)
		report("read", 6)
		assert.Contains(t, ben.Await("error").Message, "last, 5")
		assert.Equal(t, []roomlog.Marks{{ActorID: "ben", Delivered: 4, Read: 2}}, joinedWith(s.Ana))
		relayed := ofType(ana.Drain(), "receipt")
		require.Len(t, relayed, 2)
		assert.JSONEq(t, fmt.Sprintf(`{"type":"receipt","roomId":%q,"actorId":"ben","state":"read","seq":2}`, s.Room), relayed[0].Raw)

		s.Ben.Call(http.MethodPatch, "/me", map[string]bool{"receipts": false}, nil)
		report("read", 5)
		assert.Empty(t, joinedWith(s.Ana))
		assert.Equal(t, []roomlog.Marks{{ActorID: "ben", Delivered: 5, Read: 5}}, joinedWith(s.Ben))
		assert.Empty(t, ofType(ana.Drain(), "receipt"))
		assert.Zero(t, s.SeenAs(s.Ben).Unread)
	})
}

func TestWhatSomeoneReadStaysReadAfterTheyLeave(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.Fill(s.Ana, 3, "m")
		stillRead := func() {
			marks, err := roomlog.MarksIn(s.DB.With(t.Context()), s.Room, "ana")
			require.NoError(t, err)
			assert.Equal(t, []roomlog.Marks{{ActorID: "ben", Delivered: 3, Read: 3}}, marks)
		}
		for _, seq := range []int64{3, 1} {
			s.Together(s.Ben, api.Command{Type: "receipt", State: "read", Seq: seq})
			s.Ben.Call(http.MethodDelete, s.Path("/members/ben"), nil, nil)
			stillRead()
			s.Ana.Call(http.MethodPut, s.Path("/members/ben"), nil, nil)
			stillRead()
		}
	})
}

func TestACrowdsReceiptsAreGathered(t *testing.T) {
	t.Parallel()
	s := chattest.Start(t, db.Config{Dir: t.TempDir()}).Scene()
	var readers []*rig.Client
	for i := range live.Crowd + 8 {
		readers = append(readers, s.Person(fmt.Sprint("reader", i)))
	}
	s.Room = s.Ana.CreateRoom("crowd", readers...)
	s.Say(s.Ana, "news")
	ana := s.Joined(s.Ana)
	var sockets []*rig.Socket
	for _, reader := range readers {
		sockets = append(sockets, s.Joined(reader))
	}
	for _, socket := range sockets {
		socket.Send(s.Command(api.Command{Type: "receipt", State: "read", Seq: 1}))
	}
	frames := 0
	for read := map[string]int64{}; len(read) < len(readers); frames++ {
		frame := ana.Await("receipt")
		assert.Equal(t, []any{"read", int64(1)}, []any{frame.State, frame.Seq})
		var body struct{ Gathered []roomlog.Marks }
		require.NoError(t, json.Unmarshal([]byte(frame.Raw), &body))
		require.NotEmpty(t, body.Gathered)
		for _, m := range body.Gathered {
			read[m.ActorID] = m.Read
		}
	}
	assert.Less(t, frames, len(readers)/4)
}
