package chattest

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// A Scene is a room that Ana owns and Ben is in. Eve is outside it.
type Scene struct {
	*Node
	Ana, Ben, Eve *rig.Client
	Room          string
}

// Scene sets one up on n.
func (n *Node) Scene() *Scene {
	s := &Scene{Node: n, Ana: n.Person("ana"), Ben: n.Person("ben"), Eve: n.Person("eve")}
	s.Room = s.Ana.CreateRoom("trip", s.Ben)
	return s
}

// InScene runs a test, in parallel with others, on each database.
func InScene(t *testing.T, test func(*testing.T, *Scene)) {
	t.Parallel()
	dbtest.EachConfig(t, func(t *testing.T, cfg db.Config) { test(t, Start(t, cfg).Scene()) })
}

// Path is the room's, with rest added.
func (s *Scene) Path(rest string) string { return "/rooms/" + s.Room + rest }

// Command completes c for the room, with a new key unless it has one.
func (s *Scene) Command(c api.Command) api.Command {
	c.Version, c.RoomID = api.Version, s.Room
	if c.ClientMessageID == "" && chat.MakesEvent(c.Type) {
		c.ClientMessageID = db.NewID()
	}
	return c
}

// Try posts a command.
func (s *Scene) Try(who *rig.Client, c api.Command) rig.Response {
	s.T.Helper()
	return who.Do(http.MethodPost, s.Path("/events"), s.Command(c))
}

// Do posts a command that must be accepted.
func (s *Scene) Do(who *rig.Client, c api.Command) (ack api.Ack) {
	s.T.Helper()
	who.Call(http.MethodPost, s.Path("/events"), s.Command(c), &ack)
	return ack
}

// Say sends text.
func (s *Scene) Say(who *rig.Client, text string) api.Ack {
	s.T.Helper()
	return s.Do(who, api.Command{Type: "send", Text: text})
}

// An Outcome is an ack, or a refusal.
type Outcome struct {
	api.Ack
	Err error
}

// Together submits commands at once, so that they share few commits, and waits for all.
func (s *Scene) Together(who *rig.Client, commands ...api.Command) []Outcome {
	s.T.Helper()
	outcomes := make([]Outcome, len(commands))
	var answered sync.WaitGroup
	answered.Add(len(commands))
	for i, c := range commands {
		err := s.Chat.Submit(chat.Sender{ActorID: who.ActorID, DeviceID: who.DeviceID}, s.Command(c), func(ack api.Ack, err error) {
			outcomes[i] = Outcome{ack, err}
			answered.Done()
		})
		require.NoError(s.T, err)
	}
	answered.Wait()
	return outcomes
}

// Fill sends n messages, each of text and a number.
func (s *Scene) Fill(who *rig.Client, n int, text string) {
	s.T.Helper()
	var commands []api.Command
	for i := range n {
		commands = append(commands, api.Command{Type: "send", Text: fmt.Sprint(text, i)})
	}
	for some := range slices.Chunk(commands, 100) {
		for _, o := range s.Together(who, some...) {
			require.NoError(s.T, o.Err)
		}
	}
}

// Joined returns a socket that has joined the room.
func (s *Scene) Joined(who *rig.Client) *rig.Socket {
	s.T.Helper()
	socket := who.Dial()
	socket.Join(s.Room)
	return socket
}

// SeenAs returns the room as a member is shown it.
func (s *Scene) SeenAs(who *rig.Client) (room api.Room) {
	s.T.Helper()
	who.Call(http.MethodGet, s.Path(""), nil, &room)
	return room
}

// Refused requires a failure with a code, and returns its reason.
func Refused(t *testing.T, answer rig.Response, code api.Code) string {
	t.Helper()
	require.NotNil(t, answer.Failure(), "%d %s", answer.Status, answer.Body)
	require.Equal(t, code, answer.Failure().Code, answer.Failure().Message)
	return answer.Failure().Reason
}

// OfType returns the frames of one type.
func OfType(frames []rig.Frame, frameType string) []rig.Frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f rig.Frame) bool { return f.Type != frameType })
}

// Seqs returns the events' seqs.
func Seqs(events []api.Event) (all []int64) {
	for _, e := range events {
		all = append(all, e.Seq)
	}
	return all
}
