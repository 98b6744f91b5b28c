package client_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func TestItPullsInNoneOfTheServersDependencies(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "hagaki/client")
	for dependency := range strings.FieldsSeq(string(out)) {
		assert.Regexp(t, `^github.com/(coder/websocket|hagaki/hagaki/(api|client)$)`, dependency)
	}
}

func TestAddresses(t *testing.T) {
	for typed, want := range map[string]string{
		" https://Example.org/chat/ ": "https://example.org/chat", "http://127.0.0.1:4310/#unread": "http://127.0.0.1:4310",
	} {
		assert.Equal(t, want, connect(t, client.Config{Server: typed}).Server())
	}
	for _, cfg := range []client.Config{{}, {Server: "localhost:4310"}, {Server: "ws://host"}, {Server: "http://host", Token: "Bearer x"}} {
		_, err := client.New(cfg)
		assert.ErrorIs(t, err, client.ErrInvalid, cfg)
	}
}

func TestAProxysPagesBecomeReadableErrors(t *testing.T) {
	for status, want := range map[int]string{
		200: "did not answer as Hagaki does", 301: "redirects to /moved", 404: "check the address",
		413: "refused the request as too large", 502: "answered 502 Bad Gateway",
	} {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if status == 301 {
				w.Header().Set("Location", "/moved")
			}
			w.WriteHeader(status)
			fmt.Fprint(w, "<html>nginx</html>")
		}))
		_, err := connect(t, client.Config{Server: proxy.URL, RetryFor: -1}).Rooms(t.Context())
		proxy.Close()
		assert.ErrorContains(t, err, want)
		assert.Equal(t, status == 502, errors.Is(err, client.ErrUnavailable))
	}
}

func TestAnUntrustedCertificateIsNotRetried(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := connect(t, client.Config{Server: server.URL}).Rooms(t.Context())
	assert.ErrorContains(t, err, "certificate")
	assert.NotErrorIs(t, err, client.ErrUnavailable)
}

func TestRetriesHeedRetryAfterAndEndInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var at []time.Duration
		start := time.Now()
		busy := roundTripper(func(*http.Request) (*http.Response, error) {
			at = append(at, time.Since(start).Truncate(time.Second))
			answer := httptest.NewRecorder()
			answer.Header().Set("Retry-After", "12")
			answer.WriteHeader(http.StatusTooManyRequests)
			return answer.Result(), nil
		})
		_, err := connect(t, client.Config{Server: node.URL(), Transport: busy}).Rooms(t.Context())
		assert.ErrorIs(t, err, client.ErrRateLimited)
		assert.Equal(t, []time.Duration{0, 12 * time.Second, 24 * time.Second}, at)
	})
}

func TestARequestThatHangsIsMadeAgain(t *testing.T) {
	var s *scene
	var retries atomic.Int32
	s = newScene(t, client.Config{OnRetry: func(error, time.Duration) {
		retries.Add(1)
		s.proxy.Flow()
	}})
	s.SetStall(time.Second)
	s.proxy.StallReplies()
	_, err := s.Send(s.ctx, s.room, client.Message{Text: "once"})
	require.NoError(t, err)
	assert.Positive(t, retries.Load())
	assert.Len(t, s.owner.Messages(s.room), 1)
}

func TestFindingARoom(t *testing.T) {
	s := newScene(t, client.Config{})
	upper, lower := s.owner.CreateRoom("Сад", s.member), s.owner.CreateRoom("сад", s.member)
	s.owner.CreateRoom(s.room, s.member)
	for given, want := range map[string]string{s.room: s.room, "trip ": s.room, "Сад": upper, "сад": lower} {
		room, err := s.FindRoom(s.ctx, given)
		require.NoError(t, err)
		assert.Equal(t, want, room.RoomID, given)
	}
	_, err := s.FindRoom(s.ctx, "САД")
	assert.ErrorIs(t, err, client.ErrConflict)
	assert.ErrorContains(t, err, lower)
	_, err = s.FindRoom(s.ctx, "Tri")
	refusal, _ := errors.AsType[*api.Error](err)
	assert.Equal(t, api.CodeNotFound, refusal.Code)
}

func TestHistoryCrossesPages(t *testing.T) {
	s := newScene(t, client.Config{})
	socket := s.owner.Dial()
	const count = 205
	for i := range count {
		socket.Send(rig.SendCommand(s.room, fmt.Sprint(i), "x"))
	}
	socket.Join(s.room)
	var seq int64
	for event, err := range s.History(s.ctx, s.room) {
		require.NoError(t, err)
		seq++
		require.Equal(t, seq, event.Seq)
	}
	assert.EqualValues(t, count, seq)
}
