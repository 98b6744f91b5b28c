package hooks_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/server"
	"github.com/hagaki/hagaki/internal/test/authtest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/servertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type object = map[string]any

// A home is a server on which ana, an administrator, owns a room with ben.
type home struct {
	servertest.Server
	t        *testing.T
	ana, ben *rig.Client
	room     string
}

func newHome(t *testing.T, node servertest.Server) *home {
	h := &home{Server: node, t: t, ana: node.SignIn(t, "ana", authtest.Admin), ben: node.SignIn(t, "ben", authtest.Person)}
	h.room = h.ana.CreateRoom("Garden", h.ben)
	return h
}

func (h *home) hook(name string) (made api.NewHook) {
	h.ana.Call(http.MethodPost, "/rooms/"+h.room+"/hooks", object{"name": name}, &made)
	return made
}

// post returns the status and the body. Headers are names and values in turn.
func (h *home) post(address, body string, headers ...string) string {
	req, err := http.NewRequestWithContext(h.t.Context(), http.MethodPost, address, strings.NewReader(body))
	require.NoError(h.t, err)
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	answer, err := h.ben.HTTP.Do(req)
	require.NoError(h.t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	require.NoError(h.t, err)
	return fmt.Sprint(answer.StatusCode, " ", string(text))
}

func (h *home) last() api.Event {
	messages := h.ben.Messages(h.room)
	require.NotEmpty(h.t, messages)
	return messages[len(messages)-1]
}

func TestAHookTakesWhatProgramsSend(t *testing.T) {
	t.Parallel()
	h := newHome(t, servertest.Start(t))
	hook := h.hook("ben")
	for body, want := range map[string]string{
		"BM 90% & rising\r\n":                     "BM 90% & rising",
		`{"text":"a\u0000b","username":"ana"}`:    "ab",
		"\xef\xbb\xbf" + `{"text":"marked"}`:      "marked",
		"\xff\xfeh\x00i\x00":                      "hi",
		"caf\xe9":                                 "caf\uFFFD",
		strings.Repeat("語", 2<<20):                strings.Repeat("語", chat.MaxText-7) + "… [cut]",
		strings.Repeat("x", 2000) + "é":           strings.Repeat("x", 2000) + "é",
		`payload=%7B%22text%22%3A%22a+form%22%7D`: "a form",
	} {
		require.Equal(t, "200 ok", h.post(hook.URL, body, "Content-Type", "application/x-www-form-urlencoded"))
		assert.Equal(t, want, h.last().Text)
	}
	assert.Equal(t, []any{"hook:" + hook.HookID, &api.Hook{HookID: hook.HookID, Name: "ben"}}, []any{h.last().ActorID, h.last().Hook})

	require.Equal(t, "200 ok", h.post(hook.URL, string(rig.Noise(30, 1)), "Content-Type", "text/plain"))
	assert.Equal(t, http.StatusOK, h.ben.Do(http.MethodGet, "/media/"+h.last().Attachments[0].Ref, nil).Status)

	var form bytes.Buffer
	parts := multipart.NewWriter(&form)
	file, _ := parts.CreateFormFile("snapshot", "a.png")
	_, _ = file.Write(rig.Noise(20, 1))
	require.NoError(t, errors.Join(parts.WriteField("text", "motion"), parts.WriteField("sensitive", "true"), parts.Close()))
	require.Equal(t, "200 ok", h.post(hook.URL, form.String(), "Content-Type", parts.FormDataContentType()))
	assert.Equal(t, []any{"motion", 20, true}, []any{h.last().Text, h.last().Attachments[0].Width, h.last().Sensitive})

	before := h.last().Seq
	for _, key := range []string{"", "", "k", "k"} {
		require.Equal(t, "200 ok", h.post(hook.URL, "again", "Idempotency-Key", key))
	}
	assert.Regexp(t, "^400", h.post(hook.URL, " "))
	assert.Regexp(t, "^415", h.post(hook.URL, "PK\x03\x04"))
	assert.Equal(t, before+3, h.last().Seq)
}

func TestAHookIsLimitedAndEnds(t *testing.T) {
	t.Parallel()
	h := newHome(t, servertest.Start(t, func(cfg *server.Config) { cfg.NoRateLimit = false }))
	flooded, revoked, lasting := h.hook("a"), h.hook("b"), h.hook("c")
	rig.Until(t, "a flood is refused", func() bool { return strings.HasPrefix(h.post(flooded.URL, " "), "429") })

	h.ana.Call(http.MethodDelete, "/rooms/"+h.room+"/hooks/"+revoked.HookID, nil, nil)
	assert.Regexp(t, "^404", h.post(revoked.URL, "x"))
	h.ben.Call(http.MethodDelete, "/rooms/"+h.ben.CreateRoom("his own")+"/hooks/"+lasting.HookID, nil, nil)
	assert.Equal(t, "200 ok", h.post(lasting.URL, "x"))
	listed := string(h.ben.Do(http.MethodGet, "/rooms/"+h.room+"/hooks", nil).Body)
	assert.Contains(t, listed, lasting.HookID)
	assert.NotContains(t, listed, path.Base(lasting.URL))

	h.ana.Call(http.MethodDelete, "/rooms/"+h.room, nil, nil)
	assert.Regexp(t, "^404", h.post(lasting.URL, "x"))
	rig.Until(t, "its rows go with the room", func() bool {
		return errors.Is(h.DB().QueryRow(t.Context(), `SELECT 1 FROM hooks`).Scan(new(int)), db.ErrNoRows)
	})
}
