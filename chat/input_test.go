package chat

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
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/rig"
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
	{`"version":1,"type":"send","text":" \n"}`, api.CodeInvalid, "text or an image"},
	{`"version":1,"type":"edit","text":"x"}`, api.CodeInvalid, "target"},
	{`"version":1,"type":"send","attachments":["nothing"]}`, api.CodeAttachmentUnavailable, "again"},
	{`"version":1,"type":"send","text":"` + strings.Repeat("語", maxText+1) + `"}`, api.CodeTooLarge, "8000"},
	{`"version":1,"type":"send","attachments":["a"` + strings.Repeat(`,"a"`, maxAttachments) + `]}`, api.CodeTooLarge, "20"},
	{`"version":1,"type":"send","text":"` + strings.Repeat("x", httpx.MaxJSON) + `"}`, api.CodeTooLarge, "128 KiB"},
}

func TestBadInputGetsAClearErrorAndHarmsNothing(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.say(s.ana, "before")
		before := s.ana.Messages(s.room)
		socket := s.ana.Dial()
		for _, bad := range badCommands {
			body := fmt.Appendf(nil, `{"roomId":%q,"clientMessageId":"k",%s`, s.room, bad.rest)
			socket.Send(body)
			frame := socket.Await("error")
			assert.Equal(t, bad.code, frame.Code, frame.Message)
			assert.Contains(t, frame.Message, bad.says)
			assert.Equal(t, []any{s.room, "k", false}, []any{frame.RoomID, frame.ClientMessageID, frame.Retryable}, frame.Message)

			answer := s.ana.Do(http.MethodPost, s.path("/events"), body)
			requireRefusal(t, answer, bad.code)
			assert.Contains(t, answer.Failure().Message, bad.says)
		}
		for _, body := range []string{``, `[]`, `"send"`, `{"version":1}`, `{"version":1,"type":"join"}`} {
			socket.Send([]byte(body))
			assert.Equal(t, api.CodeInvalid, socket.Await("error").Code, body)
		}
		for _, key := range []string{"", strings.Repeat("鍵", maxKey+1)} {
			socket.Send(rig.SendCommand(s.room, key, "x"))
			assert.Contains(t, socket.Await("error").Message, "128")
		}
		require.NoError(t, socket.Conn.Write(t.Context(), websocket.MessageBinary, encode(rig.SendCommand(s.room, "k", "x"))))
		assert.Contains(t, socket.Await("error").Message, "binary")
		assert.Equal(t, before, s.ana.Messages(s.room))

		socket.Send(rig.SendCommand(s.room, "k", "the key is still free"))
		assert.False(t, socket.Await("ack").Duplicate)
	})
}

func TestTextAtTheLimitsIsStoredAsSent(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		texts := []string{
			strings.Repeat("😀", maxText), strings.Repeat("<", maxText), `'); DROP TABLE events; -- $1 \u0000 \`,
			" é\r\ne\u0301\t\u202eabc\x1b[2J\uFFFD ", "123", "null",
		}
		for i, text := range texts {
			s.ana.Send(s.room, fmt.Sprint(i, strings.Repeat("鍵", maxKey-1)), text)
		}
		for i, event := range s.ben.Messages(s.room) {
			assert.Equal(t, texts[i], event.Text)
		}
	})
}

// postForm posts fields, given as name and value; a []byte value is a file.
func (s *scene) postForm(who *rig.Client, key string, fields ...any) rig.Response {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		if image, ok := fields[i+1].([]byte); ok {
			part, err := form.CreateFormFile(fields[i].(string), "photo.png")
			require.NoError(s.t, err)
			_, _ = part.Write(image)
		} else {
			require.NoError(s.t, form.WriteField(fields[i].(string), fields[i+1].(string)))
		}
	}
	require.NoError(s.t, form.Close())
	c := who.On(who.URL)
	c.Header.Set("Content-Type", form.FormDataContentType())
	c.Header.Set("Idempotency-Key", key)
	return c.Do(http.MethodPost, s.path("/events"), body.Bytes())
}

func TestOneFormPostsPhotosWithACaptionOnce(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		first, second := rig.Noise(20, 1), rig.Noise(30, 2)
		form := []any{"file", first, "text", "two\r\nlines", "file", second, "sensitive", "true"}
		require.Equal(t, http.StatusCreated, s.postForm(s.ben, "job-1", form...).Status)
		assert.Equal(t, http.StatusOK, s.postForm(s.ben, `"job-1"`, form...).Status)
		assert.True(t, s.ben.Send(s.room, "job-1", "as JSON").Duplicate)

		requireRefusal(t, s.postForm(s.eve, "k", form...), api.CodeNotFound)
		requireRefusal(t, s.postForm(s.ben, "", "text", "no key"), api.CodeInvalid)
		requireRefusal(t, s.postForm(s.ben, "k", "clientMessageId", "other", "text", "x"), api.CodeInvalid)
		requireRefusal(t, s.postForm(s.ben, "k", "text", "x", "image", first), api.CodeInvalid)
		requireRefusal(t, s.postForm(s.ben, "k", "text", "\xff"), api.CodeInvalid)
		requireRefusal(t, s.postForm(s.ben, "k", "text", "x", "file", []byte("<html>")), api.CodeUnsupportedMedia)

		page := s.ana.Messages(s.room)
		require.Len(t, page, 1)
		assert.Equal(t, "two\nlines", page[0].Text)
		assert.True(t, page[0].Sensitive)
		assert.Equal(t, []int{20, 30}, []int{page[0].Attachments[0].Width, page[0].Attachments[1].Width})
		assert.Equal(t, 2, s.count(`media_images`), "neither the retry nor the outsider uploaded")

		s.ana.Call(http.MethodDelete, s.path("/members/ben"), nil, nil)
		assert.Equal(t, http.StatusOK, s.postForm(s.ben, "", "file", first, "clientMessageId", "job-1").Status)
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
	shared := startNode(f, db.Config{Dir: f.TempDir()}).scene()
	f.Fuzz(func(t *testing.T, data []byte) {
		n := *shared.node
		n.t = t
		s := &scene{node: &n, ana: rig.Stranger(t, n.url)}
		s.ana.Session = shared.ana.Session
		s.room = s.ana.CreateRoom("fuzz")
		fill := strings.NewReplacer("ROOM", s.room, "MESSAGE", s.say(s.ana, "x").MessageID, "EPOCH", s.seenAs(s.ana).Epoch)
		socket := s.ana.Dial()
		socket.Send([]byte(fill.Replace(string(data))))
		socket.Send(rig.SendCommand(s.room, "\x01last", "x"))
		last := socket.AwaitFunc("the last ack", func(f rig.Frame) bool { return f.Type == "ack" && f.ClientMessageID == "\x01last" })
		for _, refusal := range ofType(socket.Drain(), "error") {
			require.False(t, refusal.Retryable, refusal.Raw)
		}
		require.EqualValues(t, last.Seq, s.count(`events WHERE room_id = $1 AND actor_id = 'ana'`, s.room))
	})
}
