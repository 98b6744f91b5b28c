package live

import (
	"bytes"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/rig"
)

func TestMessagesOfEveryLengthAreFramedAndNoneFollowsAClose(t *testing.T) {
	var messages [][]byte
	for _, n := range []int{0, 125, 126, 127, 1<<16 - 1, 1 << 16, 3 << 16, 1} {
		messages = append(messages, bytes.Repeat([]byte{'x'}, n))
	}
	frames := func() (all net.Buffers) {
		for _, m := range messages {
			all = append(all, frameText(m).bytes)
		}
		return all
	}
	afterClose := make(chan error)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ws, conn, err := upgrade(w, r)
		if assert.NoError(t, err) {
			defer ws.CloseNow()
			assert.NoError(t, conn.send(frames()))
			_, err = conn.Write([]byte{closeFrame, 0})
			assert.NoError(t, err)
			afterClose <- conn.send(frames())
		}
	}))
	defer server.Close()

	client := rig.Stranger(t, server.URL).Dial()
	for _, want := range messages {
		kind, got, err := client.Conn.Read(t.Context())
		require.NoError(t, err)
		assert.Equal(t, websocket.MessageText, kind)
		assert.Equal(t, string(want), string(got))
	}
	assert.ErrorIs(t, <-afterClose, net.ErrClosed)
}
