package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// follow returns the room's events from its start, one a call.
func (s *scene) follow(t *testing.T) (next func() (api.Event, error)) {
	room, err := s.FindRoom(s.ctx, s.room)
	require.NoError(t, err)
	pull, stop := iter.Pull2(s.Events(s.ctx, s.room, client.Cursor{Epoch: room.Epoch}))
	t.Cleanup(stop)
	return func() (api.Event, error) {
		event, err, more := pull()
		require.True(t, more)
		return event, err
	}
}

func TestEventsComeOnceAndInOrderThroughCuts(t *testing.T) {
	s := newScene(t, client.Config{})
	direct := connect(t, client.Config{Server: node.URL(), Token: s.owner.Token})
	next, seq := s.follow(t), int64(0)
	for round := range 4 {
		target := s.owner.Send(s.room, fmt.Sprint(round), "first words").MessageID
		if round%2 == 1 {
			s.proxy.Cut()
		}
		_, edited := direct.Edit(s.ctx, s.room, target, "second words")
		_, reacted := direct.React(s.ctx, s.room, target, "🍅", true)
		_, deleted := direct.Delete(s.ctx, s.room, target)
		require.NoError(t, errors.Join(edited, reacted, deleted))
		for _, kind := range []string{"message", "edit", "react", "delete"} {
			event, err := next()
			require.NoError(t, err)
			seq++
			require.Equal(t, fmt.Sprint(seq, kind), fmt.Sprint(event.Seq, event.Type))
		}
	}
	require.NoError(t, direct.AddMember(s.ctx, s.room, "ana"))
	event, err := next()
	require.NoError(t, err)
	assert.Equal(t, "ana", event.Subject)
}

func TestASilentSocketIsReplaced(t *testing.T) {
	var s *scene
	s = newScene(t, client.Config{OnRetry: func(error, time.Duration) { s.proxy.Flow() }})
	s.SetStall(time.Second)
	next := s.follow(t)
	for _, text := range []string{"before", "after"} {
		s.owner.Send(s.room, text, text)
		event, err := next()
		require.NoError(t, err)
		assert.Equal(t, text, event.Text)
		s.proxy.Stall()
	}
}

func TestTheZeroCursorIsTheMomentOfConnecting(t *testing.T) {
	s := newScene(t, client.Config{})
	s.owner.Send(s.room, "old", "old")
	watcher := s.owner.Dial()
	watcher.Join(s.room)
	first := make(chan string, 1)
	go func() {
		defer close(first)
		for event := range s.Events(s.ctx, s.room, client.Cursor{}) {
			first <- event.Text
			return
		}
	}()
	watcher.AwaitFunc("the member is present", func(f rig.Frame) bool { return len(f.Actors) == 2 })
	s.owner.Send(s.room, "new", "new")
	assert.Equal(t, "new", <-first)
	<-first
}

func TestWhatEndsTheEvents(t *testing.T) {
	for want, end := range map[error]func(*scene){
		client.ErrNotFound:        func(s *scene) { s.owner.Call("DELETE", "/rooms/"+s.room+"/members/"+s.member.ActorID, nil, nil) },
		client.ErrUnauthenticated: func(s *scene) { must(errors.Join(s.SignOut(s.ctx), s.SignOut(s.ctx))) },
		client.ErrReset: func(s *scene) {
			_, err := node.DB().Exec(s.ctx, `UPDATE rooms SET epoch = 'restored' WHERE id = $1`, s.room)
			must(err)
			s.proxy.Cut()
		},
	} {
		t.Run(want.Error(), func(t *testing.T) {
			s := newScene(t, client.Config{})
			next := s.follow(t)
			s.owner.Send(s.room, "k", "hello")
			_, err := next()
			require.NoError(t, err)
			for end(s); err == nil; {
				_, err = next()
			}
			assert.ErrorIs(t, err, want)
		})
	}
}

func TestEventsThatCannotStartYieldOneError(t *testing.T) {
	s := newScene(t, client.Config{})
	cancelled, cancel := context.WithCancel(s.ctx)
	cancel()
	nobody := connect(t, client.Config{Server: s.proxy.URL, RetryFor: -1, Transport: roundTripper(
		func(*http.Request) (*http.Response, error) { return nil, io.ErrUnexpectedEOF })})
	for want, events := range map[error]iter.Seq2[api.Event, error]{
		client.ErrNotFound:    s.Events(s.ctx, "made-up", client.Cursor{}),
		context.Canceled:      s.Events(cancelled, s.room, client.Cursor{}),
		client.ErrUnavailable: nobody.Events(s.ctx, s.room, client.Cursor{}),
	} {
		var got []error
		for _, err := range events {
			got = append(got, err)
		}
		require.Len(t, got, 1)
		assert.ErrorIs(t, got[0], want)
	}
}
