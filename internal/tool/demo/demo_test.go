package demo

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/media/picture"
)

func TestMain(m *testing.M) {
	picture.RunChild()
	goleak.VerifyTestMain(m)
}

// start runs a demo until the test ends, and then requires that it left no file.
func start(t *testing.T) (url string) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	ctx, stop := context.WithCancel(context.Background())
	printed, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := Run(ctx, "127.0.0.1:0", out, slog.New(slog.DiscardHandler))
		out.CloseWithError(err)
		ended <- err
	}()
	t.Cleanup(func() {
		stop()
		require.NoError(t, <-ended)
		left, err := os.ReadDir(folder)
		require.NoError(t, err)
		assert.Empty(t, left)
	})
	line, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(t, err)
	return strings.TrimSpace(strings.TrimPrefix(line, "Hagaki is listening at "))
}

// request sends headers given as name, value, name, value.
func request(t *testing.T, method, url, body string, headers ...string) *http.Response {
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host, r.Close = r.Header.Get("Host"), true
	answer, err := http.DefaultClient.Do(r)
	require.NoError(t, err)
	return answer
}

func status(t *testing.T, method, url, body string, headers ...string) int {
	answer := request(t, method, url, body, headers...)
	defer answer.Body.Close()
	return answer.StatusCode
}

func current(t *testing.T, url string) (now state) {
	answer := request(t, http.MethodGet, url+"/demo/state", "")
	defer answer.Body.Close()
	line, err := bufio.NewReader(answer.Body).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(strings.TrimPrefix(line, "data:")), &now))
	return now
}

// browserSocket sends the commands on a socket that comes from the demo's page,
// and returns the frames up to an ack or error, or the connection's end.
func browserSocket(t *testing.T, url string, commands ...api.Command) (frames []api.Ack, err error) {
	//nolint:bodyclose // Dial owns the answer's body.
	socket, _, err := websocket.Dial(t.Context(), url+"/chat", &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {url}}})
	require.NoError(t, err)
	defer func() { _ = socket.CloseNow() }()
	for _, command := range commands {
		require.NoError(t, wsjson.Write(t.Context(), socket, command))
		for last := ""; last != "ack" && last != "error" && last != "joined"; {
			var frame api.Ack
			if err := wsjson.Read(t.Context(), socket, &frame); err != nil {
				return frames, err
			}
			frames, last = append(frames, frame), frame.Type
		}
	}
	return frames, nil
}

func TestDemo(t *testing.T) {
	url := start(t)
	visitor := rig.Stranger(t, url)
	var list struct{ Rooms []api.Room }
	visitor.Call(http.MethodGet, "/rooms", nil, &list)
	room := list.Rooms[0].RoomID

	t.Run("starts with one real notification at each of two levels", func(t *testing.T) {
		notes := current(t, url).Notes
		require.Len(t, notes, 2)
		assert.Equal(t, "By the ticket gates", notes[0].Body)
		assert.Equal(t, http.StatusOK, status(t, http.MethodGet, url+"/"+notes[0].Image, ""))
		assert.Equal(t, note{Title: "Hagaki", Body: "New message"}, notes[1])
	})

	t.Run("refuses other sites and other names", func(t *testing.T) {
		for _, route := range []string{
			"GET /api/v1/rooms", "POST /api/v1/rooms", "POST /api/v1/sessions", "GET /chat", "GET /events",
			"GET /demo/state", "POST /demo/answer", "POST /demo/phone", "POST /demo/lose-ack",
		} {
			method, path, _ := strings.Cut(route, " ")
			for _, headers := range [][]string{
				{"Origin", "http://other.test"},
				{"Origin", "null"},
				{"Sec-Fetch-Site", "cross-site", "Accept", "text/html"},
				{"Sec-Fetch-Site", "same-site"},
				{"Host", "rebound.test", "Origin", "http://rebound.test", "Sec-Fetch-Site", "same-origin"},
				{"Host", "127.0.0.1.rebound.test:4310"},
			} {
				assert.Equal(t, http.StatusForbidden, status(t, method, url+path, "{}", headers...), "%s %v", route, headers)
			}
		}
		assert.Equal(t, http.StatusForbidden, status(t, http.MethodGet, url, "", "Accept", "text/html", "Host", "rebound.test"))
		assert.Equal(t, http.StatusOK, status(t, http.MethodGet, url, "", "Accept", "text/html", "Sec-Fetch-Site", "cross-site"))
		for _, host := range []string{"localhost:4310", "LOCALHOST", "[::1]:4310", "[::1]"} {
			assert.Equal(t, http.StatusOK, status(t, http.MethodGet, url+"/api/v1/me", "", "Host", host), host)
		}
	})

	t.Run("passes over a real server's cookie, but not a wrong token", func(t *testing.T) {
		assert.Equal(t, http.StatusOK, status(t, http.MethodGet, url+"/api/v1/me", "", "Cookie", "hagaki_session=elsewhere"))
		assert.Equal(t, http.StatusUnauthorized, status(t, http.MethodGet, url+"/api/v1/me", "", "Authorization", "Bearer wrong"))
	})

	t.Run("loses one ack, and counts what follows", func(t *testing.T) {
		require.Equal(t, http.StatusNoContent, status(t, http.MethodPost, url+"/demo/lose-ack", `{"on":true}`))
		send := rig.SendCommand(room, "once", "hello")
		frames, err := browserSocket(t, url, api.Command{Version: api.Version, Type: "join", RoomID: room}, send)
		require.Error(t, err)
		assert.EqualValues(t, -1, websocket.CloseStatus(err), "the connection is cut, not closed")
		for _, frame := range frames {
			assert.Empty(t, frame.ClientMessageID, "a %s frame got through", frame.Type)
		}
		frames, err = browserSocket(t, url, send)
		require.NoError(t, err)
		assert.True(t, frames[len(frames)-1].Duplicate)
		counts := func(notifications int) []int {
			rig.Until(t, "the notification", func() bool { return current(t, url).Notifications >= notifications })
			now := current(t, url)
			return []int{now.Requests, now.Events, now.Notifications}
		}
		assert.Equal(t, []int{2, 1, 1}, counts(1))
		assert.Equal(t, stageRepeated, current(t, url).Stage)

		_, err = browserSocket(t, url, rig.SendCommand(room, "another key", "hello"))
		require.NoError(t, err)
		assert.Equal(t, []int{3, 2, 2}, counts(2))
	})

	t.Run("lets a refusal through and stays armed", func(t *testing.T) {
		require.Equal(t, http.StatusNoContent, status(t, http.MethodPost, url+"/demo/lose-ack", `{"on":true}`))
		frames, err := browserSocket(t, url, rig.SendCommand(room, "empty", ""))
		require.NoError(t, err)
		assert.Equal(t, "error", frames[len(frames)-1].Type)
		now := current(t, url)
		assert.Equal(t, []any{stageArmed, 1, 0}, []any{now.Stage, now.Requests, now.Events})
	})

	t.Run("refuses bad input", func(t *testing.T) {
		assert.Equal(t, http.StatusBadRequest, status(t, http.MethodPost, url+"/demo/phone", `{"level":"loud"}`))
		assert.Equal(t, http.StatusBadRequest, status(t, http.MethodPost, url+"/demo/answer", `{"text":""}`))
	})

	t.Run("signs the visitor in again with the next page", func(t *testing.T) {
		require.Equal(t, http.StatusNoContent, status(t, http.MethodDelete, url+"/api/v1/sessions/current", ""))
		require.Equal(t, http.StatusUnauthorized, status(t, http.MethodGet, url+"/api/v1/me", ""))
		require.Equal(t, http.StatusOK, status(t, http.MethodGet, url, "", "Accept", "text/html"))
		assert.Equal(t, http.StatusOK, status(t, http.MethodGet, url+"/api/v1/me", ""))
	})

	t.Run("says so when the phone is signed out", func(t *testing.T) {
		require.Equal(t, http.StatusOK, status(t, http.MethodPatch, url+"/api/v1/admin/people/owl", `{"disabled":true}`))
		rig.Until(t, "the feed's end", func() bool { return current(t, url).SignedOut })
	})
}
