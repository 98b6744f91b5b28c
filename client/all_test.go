package client_test

import (
	"fmt"
	"iter"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
)

func TestAllRoomsAreFollowedAsTheyComeAndGo(t *testing.T) {
	s := newScene(t, client.Config{})
	owner := connect(t, client.Config{Server: node.URL(), Token: s.owner.Token})
	later := s.owner.CreateRoom("Later")
	s.owner.Send(s.room, "old", "before the start")
	s.owner.Send(later, "old", "before joining")
	at, err := s.Now(s.ctx)
	require.NoError(t, err)

	var pull func() (api.Event, error, bool)
	var stop func()
	start := func() {
		pull, stop = iter.Pull2(s.AllEvents(s.ctx, at))
		t.Cleanup(stop)
	}
	expect := func(want ...string) {
		t.Helper()
		var got []string
		for range want {
			event, err, _ := pull()
			require.NoError(t, err)
			at[event.RoomID], got = client.After(event), append(got, event.Text+event.Change)
		}
		require.ElementsMatch(t, want, got)
	}
	start()
	s.owner.Send(s.room, "1", "one")
	expect("one")
	require.NoError(t, owner.AddMember(s.ctx, later, s.member.ActorID))
	s.owner.Send(later, "2", "two")
	expect("added", "two")
	s.proxy.Cut()
	s.owner.Send(s.owner.CreateRoom("New", s.member), "3", "three")
	expect("three")

	stop()
	require.NoError(t, owner.RemoveMember(s.ctx, later, s.member.ActorID))
	s.owner.Send(later, "absent", "while out of the room")
	s.owner.Send(s.room, "4", "four")
	start()
	expect("four")
	require.NoError(t, owner.AddMember(s.ctx, later, s.member.ActorID))
	expect("added")
	s.owner.Call("DELETE", "/rooms/"+later, nil, nil)
	s.owner.Send(s.room, "5", "five")
	expect("five")

	stop()
	at[s.room] = client.Cursor{Epoch: "before a restore", Seq: 1}
	start()
	event, err, _ := pull()
	require.ErrorIs(t, err, client.ErrReset)
	assert.Equal(t, s.room, event.RoomID)
	s.owner.Send(s.room, "6", "six")
	expect("six")
}

func TestMoreRoomsThanAPageAreListedAndFollowed(t *testing.T) {
	s := newScene(t, client.Config{})
	for i := range 205 {
		_, err := s.CreateRoom(s.ctx, fmt.Sprint(i))
		require.NoError(t, err)
	}
	at, err := s.Now(s.ctx)
	require.NoError(t, err)
	require.Len(t, at, 206)
	s.owner.Send(s.room, "k", "in the oldest")
	for event, err := range s.AllEvents(s.ctx, at) {
		require.NoError(t, err)
		assert.Equal(t, "in the oldest", event.Text)
		break
	}
}
