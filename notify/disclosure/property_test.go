package disclosure

import (
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/notify/webpush"
)

// TestMain seeds the properties. -rapid.seed=N tries other inputs.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "8030") != nil || flag.Set("rapid.checks", "300") != nil {
		panic("rapid's flags have changed")
	}
	m.Run()
}

var (
	anyLevel = rapid.SampledFrom(levels)
	anyID    = rapid.StringMatching(`[0-9a-z]{26}`)
	anyText  = rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(rapid.String().Draw(t, "text"), rapid.SampledFrom([]int{1, 1, 10, 400}).Draw(t, "times"))
	})
	anyAttachment = rapid.Custom(func(t *rapid.T) Attachment {
		a := Attachment{Ref: anyID.Draw(t, "ref"), Kind: rapid.SampledFrom([]string{"image", "video", "audio", "file"}).Draw(t, "kind")}
		if a.Kind == "file" {
			a.Name = anyText.Draw(t, "name")
		}
		return a
	})
	anyContent = rapid.Custom(func(t *rapid.T) Content {
		return Content{
			anyID.Draw(t, "roomId"), anyText.Draw(t, "room"), anyText.Draw(t, "sender"), anyText.Draw(t, "caption"),
			rapid.Bool().Draw(t, "hook"), rapid.SliceOfN(anyAttachment, 0, 20).Draw(t, "attachments"),
		}
	})
	anyLimits = rapid.Custom(func(t *rapid.T) Limits {
		return Limits{
			anyLevel.Draw(t, "server"), anyLevel.Draw(t, "room"), rapid.Bool().Draw(t, "sensitive"),
			anyLevel.Draw(t, "member"), anyLevel.Draw(t, "device"),
		}
	})
	anyReader = rapid.Custom(func(t *rapid.T) Reader {
		return Reader{base, rapid.SampledFrom([]string{"en", "ja", "ru"}).Draw(t, "locale")}
	})
)

func TestNoInputChangesAContentFreePayload(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits, reader := anyLimits.Draw(t, "limits"), anyReader.Draw(t, "reader")
		*rapid.SampledFrom([]*api.Level{&limits.Server, &limits.Room, &limits.Member, &limits.Device}).Draw(t, "decider") = api.LevelContentFree
		got, fields := Render(Decide(limits).Level, anyContent.Draw(t, "content"), reader)
		want, _ := Render(api.LevelContentFree, Content{}, reader)
		require.Equal(t, want.Payload(), got.Payload())
		require.Zero(t, fields)
	})
}

func TestNoInputChangesAHeaderOrTheLength(t *testing.T) {
	key, err := webpush.NewVAPIDKey()
	require.NoError(t, err)
	vapid, err := webpush.NewVAPID(key)
	require.NoError(t, err)
	receiver, err := webpush.NewReceiver()
	require.NoError(t, err)
	requests := func(rt require.TestingT, n Notification) []*http.Request {
		push, err := vapid.Request(t.Context(), base, "https://push.example/p", receiver.Keys, n.Payload(), noon)
		require.NoError(rt, err)
		topic, err := webpush.NtfyRequest(t.Context(), "https://ntfy.example/"+strings.Repeat("t", 64), "tk",
			webpush.NtfyMessage{Title: n.Title, Message: n.Body, Click: n.Navigate})
		require.NoError(rt, err)
		return []*http.Request{push, topic}
	}
	blank := requests(t, Notification{})
	rapid.Check(t, func(t *rapid.T) {
		n, _ := Render(anyLevel.Draw(t, "level"), anyContent.Draw(t, "content"), anyReader.Draw(t, "reader"))
		require.True(t, json.Valid(n.Payload()))
		for i, req := range requests(t, n) {
			require.Equal(t, blank[i].URL, req.URL)
			require.Equal(t, blank[i].Header, req.Header)
			body, err := io.ReadAll(req.Body)
			require.NoError(t, err)
			require.Len(t, body, 2048)
			if i == 0 {
				plaintext, err := receiver.Decrypt(body)
				require.NoError(t, err)
				require.Equal(t, n.Payload(), plaintext)
			}
		}
	})
}

// revealed finds by experiment which parts of c a level lets show: those whose
// change alters the payload.
func revealed(level api.Level, c Content) (parts Fields) {
	payload := func(c Content) string {
		n, _ := Render(level, c, english)
		return string(n.Payload())
	}
	for part, other := range map[Fields]Content{
		FieldSender: {c.RoomID, c.Room, "\x00", c.Text, c.Hook, c.Attachments},
		FieldRoom:   {"other", "\x00", c.Sender, c.Text, c.Hook, c.Attachments},
		FieldText:   {c.RoomID, c.Room, c.Sender, "\x00other", c.Hook, c.Attachments},
		FieldImage:  {c.RoomID, c.Room, c.Sender, c.Text, c.Hook, append(photos("other"), c.Attachments...)},
	} {
		if payload(other) != payload(c) {
			parts |= part
		}
	}
	return parts
}

func TestEachLevelRevealsWhatItSays(t *testing.T) {
	c := Content{"r", "Trip", "Ana", "hello", false, photos("p")}
	for _, level := range levels {
		_, fields := Render(level, c, english)
		require.Equal(t, fields, revealed(level, c), level)
	}
}

func TestAStricterDeciderNeverRevealsMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, c := anyLimits.Draw(t, "limits"), anyContent.Draw(t, "content")
		after := before
		if decider := rapid.SampledFrom([]*api.Level{&after.Server, &after.Room, nil, &after.Member, &after.Device}).Draw(t, "decider"); decider != nil {
			*decider = levels[rapid.IntRange(0, decider.Rank()).Draw(t, "stricter")]
		} else {
			after.Sensitive = true
		}
		was, is := Decide(before).Level, Decide(after).Level
		require.LessOrEqual(t, is.Rank(), was.Rank())
		require.Zero(t, revealed(is, c)&^revealed(was, c))
	})
}

func TestAFoldRevealsNoMoreThanAnyOfItsPushes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pushes := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Push {
			return Push{Decide(anyLimits.Draw(t, "limits")), Content{RoomID: anyID.Draw(t, "roomId")}}
		}), 1, 6).Draw(t, "pushes")
		folded := Fold(pushes)
		var decisions []Decision
		for _, p := range pushes {
			require.LessOrEqual(t, folded.Level.Rank(), p.Level.Rank())
			decisions = append(decisions, p.Decision)
		}
		require.Contains(t, decisions, folded.Decision)
		require.Equal(t, pushes[len(pushes)-1].Content, folded.Content)
	})
}
