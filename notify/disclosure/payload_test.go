package disclosure

import (
	"slices"
	"strings"
	"testing"

	"github.com/rivo/uniseg"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
)

const base = "https://example.org/chat/"

var english = Reader{base, "en"}

func TestPayloads(t *testing.T) {
	c := Content{RoomID: "r1", Room: "Trip", Sender: "Ana", Text: "<b>改札</b> & \"here\"\n", Attachments: photos("p1", "p2")}
	for level, want := range map[api.Level]struct {
		notification string
		fields       []string
	}{
		"content-free": {`{"title":"Hagaki","body":"New message","tag":"hagaki","navigate":"https://example.org/chat/#unread"}`, []string{}},
		"sender": {
			`{"title":"Ana · Trip","body":"New message","tag":"room-r1","navigate":"https://example.org/chat/rooms/r1"}`,
			[]string{"sender", "room"},
		},
		"preview": {
			`{"title":"Ana · Trip","body":"<b>改札</b> & \"here\"","image":"https://example.org/chat/api/v1/media/p1?size=tiny",` +
				`"tag":"room-r1","navigate":"https://example.org/chat/rooms/r1"}`,
			[]string{"sender", "room", "text", "image"},
		},
	} {
		n, fields := Render(level, c, english)
		assert.Equal(t, `{"web_push":8030,"notification":`+want.notification+`}`, string(n.Payload()))
		assert.Equal(t, want.fields, fields.Names())
	}
}

func TestLanguages(t *testing.T) {
	for locale, want := range map[string][3]string{
		"en":    {"New message", "Photo", "3 photos"},
		"de":    {"New message", "Photo", "3 photos"},
		"ja-JP": {"新しいメッセージ", "写真", "写真3枚"},
		"ru":    {"Новое сообщение", "Фото", "3 фото"},
	} {
		body := func(level api.Level, photos int) string {
			n, _ := Render(level, Content{Attachments: slices.Repeat([]Attachment{{Ref: "p", Kind: "image"}}, photos)}, Reader{base, locale})
			return n.Body
		}
		assert.Equal(t, want, [3]string{body("content-free", 3), body("preview", 1), body("preview", 3)})
	}
}

func TestTheLongestTextFitsAndNoCharacterIsSplit(t *testing.T) {
	longest := Reader{"https://example.org/" + strings.Repeat("p", MaxBaseURL-21) + "/", "ru"}
	for _, character := range []string{"改", "か\u3099", "Ж", "и\u0306", "👨‍👩‍👧‍👦", "🇯🇵", "👍🏽", "<", `"`, "\x01", "a"} {
		text := strings.Repeat(character, 8000/len([]rune(character)))
		id := strings.Repeat("0", 26)
		n, _ := Render(api.LevelPreview, Content{id, text, text, text, false, photos(id)}, longest)
		require.LessOrEqual(t, len(n.Payload()), MaxPayload)
		require.Greater(t, len(n.Payload()), MaxPayload-quotedLen(character), "one more %q would have fitted", character)
		for _, part := range append(strings.Split(n.Title, " · "), n.Body) {
			kept, wasCut := strings.CutSuffix(part, "…")
			require.True(t, wasCut)
			require.NotEmpty(t, kept)
			require.Equal(t, strings.Repeat(character, uniseg.GraphemeClusterCount(kept)), kept)
		}
	}
}

func TestOneCharacterLongerThanThePayloadIsLeftOut(t *testing.T) {
	n, _ := Render(api.LevelPreview, Content{Text: "ok e" + strings.Repeat("\u0301", 4000)}, english)
	assert.Equal(t, "ok …", n.Body)
}

func TestANameCannotReorderTheTitle(t *testing.T) {
	n, _ := Render(api.LevelSender, Content{Sender: "Ana\u202e", Room: "טיול"}, english)
	assert.Equal(t, "Ana · \u2068טיול\u2069", n.Title)
}

func photos(refs ...string) (all []Attachment) {
	for _, ref := range refs {
		all = append(all, Attachment{Ref: ref, Kind: api.KindImage})
	}
	return all
}

func TestAPreviewSaysWhatKindOfThingWasSent(t *testing.T) {
	video, voice := Attachment{Ref: "v", Kind: "video"}, Attachment{Ref: "a", Kind: "audio"}
	file := Attachment{Ref: "f", Kind: "file", Name: "will\u202e.pdf"}
	for _, c := range []struct {
		locale, body string
		fields       Fields
		attachments  []Attachment
	}{
		{"en", "Video", FieldImage, []Attachment{video}},
		{"ja", "動画2本", FieldImage, []Attachment{video, video}},
		{"en", "Voice message", 0, []Attachment{voice}},
		{"ru", "Голосовое сообщение", 0, []Attachment{voice}},
		{"en", "will.pdf", FieldFileName, []Attachment{file}},
		{"en", "2 attachments", FieldImage, []Attachment{file, video}},
	} {
		content := Content{Attachments: c.attachments}
		n, fields := Render(api.LevelPreview, content, Reader{base, c.locale})
		assert.Equal(t, []any{c.body, c.fields | FieldSender | FieldRoom}, []any{n.Body, fields})
		assert.Equal(t, c.fields == FieldImage, strings.Contains(n.Image, "/v?"))
		n, _ = Render(api.LevelSender, content, english)
		assert.Equal(t, "New message", n.Body)
	}
}

func TestAHookNeverRingsAsAPerson(t *testing.T) {
	n, _ := Render(api.LevelSender, Content{Sender: "Ana", Hook: true}, english)
	assert.Equal(t, "Hook: Ana", n.Title)
}
