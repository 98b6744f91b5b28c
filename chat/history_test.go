package chat_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func page(s *scene, query string) (p api.Page) {
	s.Ben.Call(http.MethodGet, s.Path("/messages?"+query), nil, &p)
	return p
}

func TestAPageOfLongMessagesEndsEarlyAndTheNextGoesOn(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.Fill(s.Ana, 20, strings.Repeat("😀", chat.MaxText-10))
		s.Fill(s.Ana, 15, strings.Repeat("<", chat.MaxText-10))
		var got []int64
		for more, before := true, int64(100); more; {
			answer := s.Ben.Do(http.MethodGet, s.Path(fmt.Sprint("/messages?limit=200&before=", before)), nil)
			assert.Less(t, len(answer.Body), roomlog.MaxRunBytes+6*chat.MaxText+1000)
			var p api.Page
			require.NoError(t, json.Unmarshal(answer.Body, &p))
			got, more, before = append(seqs(p.Messages), got...), p.More, p.Messages[0].Seq
		}
		assert.Len(t, got, 35)
		assert.IsIncreasing(t, got)
		assert.True(t, page(s, "limit=200&after=0").Newer)
	})
}

func TestRetentionTakesMessagesOutOfPagesAndLeavesALine(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		ref := s.Ana.Upload(rig.Noise(10, 1)).Ref
		old := s.Ana.Send(s.Room, "old", "old", ref)
		s.Ana.Call(http.MethodPatch, s.Path(""), object{"name": "京都", "maxLevel": "sender"}, nil)
		s.Fill(s.Ana, 3, "old")
		s.Exec(`UPDATE events SET created_at = created_at - 7200000`)
		more, err := s.Chat.ExpireSome(t.Context())
		require.NoError(t, err)
		assert.False(t, more, "a room keeps everything by default")

		socket := s.Joined(s.Ben)
		asking := s.Ana.Do(http.MethodPatch, s.Path("?confirmed=false"), object{"name": "lost", "retentionSeconds": 3600})
		assert.Equal(t, "would_erase_history", refused(t, asking, api.CodeConflict))
		s.Ana.Call(http.MethodPatch, s.Path(""), object{"name": "京都", "retentionSeconds": 3600}, nil)
		line := socket.Await("room")
		assert.Equal(t, []any{"ana", "retention", new(int64(3600))}, []any{line.ActorID, line.Change, line.RetentionSeconds})
		event := socket.Await("delete")
		assert.Equal(t, []any{old.MessageID, ""}, []any{event.Target, event.ActorID})
		assert.Nil(t, s.SeenAs(s.Ben).Last)

		s.Say(s.Ana, "new")
		for query, want := range map[string]string{
			"": "[2 6 11] false false", "limit=2": "[6 11] true false", "before=6": "[2] false true",
			"after=0&limit=1": "[2] false true", "after=2": "[6 11] true false", "kind=media": "[] false false",
		} {
			p := page(s, query)
			assert.Equal(t, want, fmt.Sprint(seqs(p.Messages), p.More, p.Newer), query)
		}
		renamed := page(s, "").Messages[0]
		assert.Equal(t, []string{"room", "renamed", "京都"}, []string{renamed.Type, renamed.Change, renamed.Name})
		assert.Equal(t, http.StatusNotFound, s.Ana.Do(http.MethodGet, "/media/"+ref, nil).Status)
		assert.Equal(t, 1, s.SeenAs(s.Ben).Unread)
		assert.True(t, s.Ana.Send(s.Room, "old", "old").Duplicate)

		s.Ana.Call(http.MethodPatch, s.Path("?confirmed=false"), object{"retentionSeconds": 0}, nil)
		assert.Contains(t, socket.Await("room").Raw, `"retentionSeconds":0`)
	})
}

func TestImportedMessagesAreMarkedSilentAndStoredOnce(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		photo := func(seed int) []string { return []string{s.Ana.Upload(rig.Noise(10+seed, 1)).Ref} }
		at := api.UnixMilli(time.Date(2019, 5, 31, 23, 30, 0, 0, time.UTC).UnixMilli())
		in := api.Import{Source: "whatsapp", Messages: []api.ImportMessage{
			{Position: 1, Author: "ben", Time: at, Text: "old", Attachments: append(photo(1), photo(2)...), Reactions: []api.ImportedReaction{
				{Emoji: "custom"}, {Emoji: "👍", Authors: []string{"Mum"}},
			}},
			{Position: 3, Author: "Mum", Time: at, Deleted: true, Text: "gone"},
			{Position: 4, Author: "Mum", Time: at, Text: "reply", ReplyTo: 1, Edited: true},
		}}
		assert.Equal(t, "not_owner", refused(t, s.Ben.Do(http.MethodPost, s.Path("/import"), in), api.CodeForbidden))
		broken := api.Import{Source: "whatsapp", Messages: append(slices.Clone(in.Messages), api.ImportMessage{Position: 5, Author: "Mum", Time: at})}
		assert.Contains(t, s.Ana.Do(http.MethodPost, s.Path("/import"), broken).Failure().Message, "Position 5")

		s.Ana.Send(s.Room, "k", "unread", photo(3)...)
		var progress api.ImportProgress
		for range 2 {
			s.Ana.Call(http.MethodPost, s.Path("/import"), in, nil)
			s.Ana.Call(http.MethodGet, s.Path("/import"), nil, &progress)
			assert.EqualValues(t, 4, progress.Through)
		}
		got := s.Ben.Messages(s.Room)[1:]
		require.Len(t, got, 3)
		assert.Equal(t, "ana", got[0].ActorID)
		assert.WithinDuration(t, time.Now(), got[0].Time.Time, time.Hour)
		reactions := []api.ImportedReaction{{Emoji: "👍", Count: 1, Authors: []string{"Mum"}}}
		assert.Equal(t, &api.Imported{Source: "whatsapp", Author: "ben", Time: at, Reactions: reactions}, got[0].Imported)
		assert.Equal(t, []any{true, "", got[0].MessageID, true}, []any{got[1].Deleted, got[1].Text, got[2].ReplyTo, got[2].Edited})
		assert.Equal(t, 1, s.Count(`push_outbox`))
		assert.Equal(t, 1, s.SeenAs(s.Ben).Unread)

		var gallery struct{ Days []roomlog.Day }
		s.Ben.Call(http.MethodGet, s.Path("/gallery?timeZone=Asia/Tokyo"), nil, &gallery)
		require.Len(t, gallery.Days, 2)
		assert.Equal(t, roomlog.Day{Date: "2019-06-01", Count: 2, FirstSeq: 2, LastSeq: 2}, gallery.Days[1])
		refused(t, s.Ben.Do(http.MethodGet, s.Path("/gallery?timeZone=Mars"), nil), api.CodeInvalid)

		assert.Equal(t, "imported_fixed", refused(t, s.Try(s.Ana, api.Command{Type: "edit", Target: got[0].MessageID, Text: "x"}), api.CodeForbidden))
		s.Do(s.Ana, api.Command{Type: "delete", Target: got[0].MessageID})
		assert.Empty(t, s.Ben.Messages(s.Room)[1].Imported.Reactions)
		assert.Equal(t, 1, s.SeenAs(s.Ben).Unread)
		s.Together(s.Ben, api.Command{Type: "receipt", State: "read", Seq: 1})
		s.Together(s.Ben, api.Command{Type: "receipt", State: "read", Seq: 3})
		assert.Zero(t, s.SeenAs(s.Ben).Unread)
	})
}
