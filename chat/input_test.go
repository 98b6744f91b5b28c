package chat_test

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/chattest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/media"
)

// badCommands each follow `{"roomId":"…","clientMessageId":"k",`.
var badCommands = []struct {
	rest string
	code api.Code
	says string
}{
	{`"version":1,"type":"send","text":"cut short`, api.CodeInvalid, "malformed"},
	{`"version":1,"type":"send","text":"x"} {}`, api.CodeInvalid, "malformed"},
	{`"version":1,"type":"shout"}`, api.CodeInvalid, "shout"},
	{`"version":2,"type":"send","text":"x"}`, api.CodeUnsupportedVersion, "version 1"},
	{`"version":1,"type":"send","text":"a\u0000b"}`, api.CodeInvalid, "NUL"},
	{"\"version\":1,\"type\":\"send\",\"text\":\"a\xffb\"}", api.CodeInvalid, "UTF-8"},
	{`"version":1,"type":"send","text":"\ud83d"}`, api.CodeInvalid, "surrogate"},
	{`"version":1,"type":"send","text":7}`, api.CodeInvalid, `"text" must be a string`},
	{`"version":1,"type":"send","text":" \n"}`, api.CodeInvalid, "text or an attachment"},
	{`"version":1,"type":"edit","text":"x"}`, api.CodeInvalid, "target"},
	{`"version":1,"type":"send","attachments":["nothing"]}`, api.CodeAttachmentUnavailable, "again"},
	{`"version":1,"type":"send","text":"` + strings.Repeat("語", chat.MaxText+1) + `"}`, api.CodeTooLarge, "8000"},
	{`"version":1,"type":"send","attachments":["a"` + strings.Repeat(`,"a"`, media.MaxAttachments) + `]}`, api.CodeTooLarge, "20"},
	{`"version":1,"type":"send","text":"` + strings.Repeat("x", httpx.MaxJSON) + `"}`, api.CodeTooLarge, "128 KiB"},
}

func TestBadInputGetsAClearErrorAndHarmsNothing(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.Say(s.Ana, "before")
		before := s.Ana.Messages(s.Room)
		socket := s.Ana.Dial()
		for _, bad := range badCommands {
			body := fmt.Appendf(nil, `{"roomId":%q,"clientMessageId":"k",%s`, s.Room, bad.rest)
			socket.Send(body)
			frame := socket.Await("error")
			assert.Equal(t, bad.code, frame.Code, frame.Message)
			assert.Contains(t, frame.Message, bad.says)
			assert.Equal(t, []any{s.Room, "k", false}, []any{frame.RoomID, frame.ClientMessageID, frame.Retryable}, frame.Message)

			answer := s.Ana.Do(http.MethodPost, s.Path("/events"), body)
			refused(t, answer, bad.code)
			assert.Contains(t, answer.Failure().Message, bad.says)
		}
		for _, body := range []string{``, `[]`, `"send"`, `{"version":1}`, `{"version":1,"type":"join"}`} {
			socket.Send([]byte(body))
			assert.Equal(t, api.CodeInvalid, socket.Await("error").Code, body)
		}
		for _, key := range []string{"", strings.Repeat("鍵", 128+1)} {
			socket.Send(rig.SendCommand(s.Room, key, "x"))
			assert.Contains(t, socket.Await("error").Message, "128")
		}
		require.NoError(t, socket.Conn.Write(t.Context(), websocket.MessageBinary, []byte(`{"version":1,"type":"ping"}`)))
		assert.Contains(t, socket.Await("error").Message, "binary")
		assert.Equal(t, before, s.Ana.Messages(s.Room))

		socket.Send(rig.SendCommand(s.Room, "k", "the key is still free"))
		assert.False(t, socket.Await("ack").Duplicate)
	})
}

func TestTextAtTheLimitsIsStoredAsSent(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		texts := []string{
			strings.Repeat("😀", chat.MaxText), strings.Repeat("<", chat.MaxText), `'); DROP TABLE events; -- $1 \u0000 \`,
			" é\r\ne\u0301\t\u202eabc\x1b[2J\uFFFD ", "123", "null",
		}
		for i, text := range texts {
			s.Ana.Send(s.Room, fmt.Sprint(i, strings.Repeat("鍵", 128-1)), text)
		}
		for i, event := range s.Ben.Messages(s.Room) {
			assert.Equal(t, texts[i], event.Text)
		}
	})
}

// postForm posts fields, given as name and value; a []byte value is a file.
func postForm(s *scene, who *rig.Client, key string, fields ...any) rig.Response {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		if image, ok := fields[i+1].([]byte); ok {
			part, err := form.CreateFormFile(fields[i].(string), "photo.png")
			require.NoError(s.T, err)
			_, _ = part.Write(image)
		} else {
			require.NoError(s.T, form.WriteField(fields[i].(string), fields[i+1].(string)))
		}
	}
	require.NoError(s.T, form.Close())
	c := who.On(who.URL)
	c.Header.Set("Content-Type", form.FormDataContentType())
	c.Header.Set("Idempotency-Key", key)
	return c.Do(http.MethodPost, s.Path("/events"), body.Bytes())
}

func TestOneFormPostsPhotosWithACaptionOnce(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		first, second := rig.Noise(20, 1), rig.Noise(30, 2)
		form := []any{"file", first, "text", "two\r\nlines", "file", second, "sensitive", "true"}
		require.Equal(t, http.StatusCreated, postForm(s, s.Ben, "job-1", form...).Status)
		assert.Equal(t, http.StatusOK, postForm(s, s.Ben, `"job-1"`, form...).Status)
		assert.True(t, s.Ben.Send(s.Room, "job-1", "as JSON").Duplicate)

		refused(t, postForm(s, s.Eve, "k", form...), api.CodeNotFound)
		refused(t, postForm(s, s.Ben, "", "text", "no key"), api.CodeInvalid)
		refused(t, postForm(s, s.Ben, "k", "clientMessageId", "other", "text", "x"), api.CodeInvalid)
		refused(t, postForm(s, s.Ben, "k", "text", "x", "image", first), api.CodeInvalid)
		refused(t, postForm(s, s.Ben, "k", "text", "\xff"), api.CodeInvalid)
		refused(t, postForm(s, s.Ben, "k", "text", "x", "file", []byte("<html>")), api.CodeUnsupportedMedia)

		page := s.Ana.Messages(s.Room)
		require.Len(t, page, 1)
		assert.Equal(t, "two\nlines", page[0].Text)
		assert.True(t, page[0].Sensitive)
		assert.Equal(t, []int{20, 30}, []int{page[0].Attachments[0].Width, page[0].Attachments[1].Width})
		assert.Equal(t, 2, s.Count(`media_items`), "neither the retry nor the outsider uploaded")

		s.Ana.Call(http.MethodDelete, s.Path("/members/ben"), nil, nil)
		assert.Equal(t, http.StatusOK, postForm(s, s.Ben, "", "file", first, "clientMessageId", "job-1").Status)
	})
}

// FuzzCommand sends anything at all from a member's socket. The socket must stay
// open, the server must never fail, and the log must keep its shape.
func FuzzCommand(f *testing.F) {
	for _, bad := range badCommands[:11] {
		f.Add([]byte(`{"roomId":"ROOM","clientMessageId":"k",` + bad.rest))
	}
	for _, rest := range []string{
		`"send","text":"hi","replyTo":"MESSAGE"`, `"edit","target":"MESSAGE","text":"x"`, `"delete","target":"MESSAGE"`,
		`"react","target":"MESSAGE","emoji":"👍","on":true`, `"join"`, `"resume","epoch":"EPOCH","after":1,"afterId":"MESSAGE"`,
		`"receipt","state":"read","seq":1`, `"typing"`, `"unsubscribe"`,
	} {
		f.Add([]byte(`{"version":1,"roomId":"ROOM","clientMessageId":"KEY","type":` + rest + `}`))
	}
	shared := chattest.Start(f, db.Config{Dir: f.TempDir()}).Scene()
	f.Fuzz(func(t *testing.T, data []byte) {
		n := *shared.Node
		n.T = t
		s := &scene{Node: &n, Ana: rig.Stranger(t, n.URL)}
		s.Ana.Session = shared.Ana.Session
		s.Room = s.Ana.CreateRoom("fuzz")
		fill := strings.NewReplacer("ROOM", s.Room, "MESSAGE", s.Say(s.Ana, "x").MessageID, "EPOCH", s.SeenAs(s.Ana).Epoch)
		socket := s.Ana.Dial()
		socket.Send([]byte(fill.Replace(string(data))))
		socket.Send(rig.SendCommand(s.Room, "\x01last", "x"))
		last := socket.AwaitFunc("the last ack", func(f rig.Frame) bool { return f.Type == "ack" && f.ClientMessageID == "\x01last" })
		for _, refusal := range ofType(socket.Drain(), "error") {
			require.False(t, refusal.Retryable, refusal.Raw)
		}
		require.EqualValues(t, last.Seq, s.Count(`events WHERE room_id = $1 AND actor_id = 'ana'`, s.Room))
	})
}
