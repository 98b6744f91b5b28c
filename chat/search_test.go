package chat_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/chat/search"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// find searches, once the index has caught up. More is further parameters.
func find(s *scene, who *rig.Client, words string, more ...string) (answer chat.SearchAnswer) {
	rig.Until(s.T, "the index is current", func() bool {
		answer = chat.SearchAnswer{}
		who.Call(http.MethodGet, "/search?q="+url.QueryEscape(words)+"&"+strings.Join(more, "&"), nil, &answer)
		return !answer.Indexing
	})
	return answer
}

func TestSearchFindsWhatPeopleType(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		for _, text := range []string{
			"改札の前にいます", "Встретимся у Вокзала, ещё рано", "Meet at the Straße station 👍", "札を改める", "ﾗｰﾒﾝとiPhone15", "plan B: example.org/a?b=1",
		} {
			s.Say(s.Ana, text)
		}
		for words, want := range map[string][]int64{
			"改札": {1}, "札": {4, 1}, "前にいます": {1}, "札改": nil, "ラーメン": {5}, "ＩＰＨＯＮＥ": {5},
			"ВОКЗАЛ": {2}, "еще": {2}, "вокзалы": nil, "stat": {3}, "STATION meet": {3}, "strasse": {3}, "meet 改札": nil,
			"👍": {3}, "b": {6}, "plan b": {6}, "example.org": {6}, `"station"`: {3}, "stationary": nil,
			`" OR * NEAR(`: nil, "%": nil, "_": nil, "' --": nil, s.Room: nil,
		} {
			assert.Equal(t, want, seqs(find(s, s.Ben, words).Messages), words)
		}
		for _, query := range []string{"", "q=%00", "q=%ff", "q=x&limit=201"} {
			refused(t, s.Ben.Do(http.MethodGet, "/search?"+query, nil), api.CodeInvalid)
		}
	})
}

func TestSearchStaysInOnesOwnRoomsAndPages(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.Fill(s.Ana, 5, "secret ")
		private := s.Ana.CreateRoom("private")
		s.Ana.Send(private, "k", "secret")
		assert.Len(t, find(s, s.Ana, "secret").Messages, 6)
		assert.Len(t, find(s, s.Ana, "secret", "roomId="+private).Messages, 1)
		assert.Empty(t, find(s, s.Eve, "secret").Messages)
		refused(t, s.Ben.Do(http.MethodGet, "/search?q=secret&roomId="+private, nil), api.CodeNotFound)

		first := find(s, s.Ben, "secret", "limit=3")
		rest := find(s, s.Ben, "secret", "limit=3", "before="+first.Next)
		assert.Equal(t, []int64{5, 4, 3, 2, 1}, seqs(append(first.Messages, rest.Messages...)))
		assert.Empty(t, rest.Next)

		s.Ana.Call(http.MethodDelete, s.Path("/members/ben"), nil, nil)
		assert.Empty(t, find(s, s.Ben, "secret").Messages)
	})
}

func TestDeletedAndReplacedTextLeavesTheIndex(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		edited, deleted := s.Say(s.Ana, "apple"), s.Say(s.Ana, "apple")
		require.Len(t, find(s, s.Ana, "apple").Messages, 2)
		s.Do(s.Ana, api.Command{Type: "edit", Target: edited.MessageID, Text: "pear"})
		s.Do(s.Ana, api.Command{Type: "delete", Target: deleted.MessageID})
		assert.Equal(t, []int64{1}, seqs(find(s, s.Ana, "pear").Messages))
		assert.Empty(t, find(s, s.Ana, "apple").Messages)
		assert.Equal(t, 1, s.Count(`search_documents`))
	})
}

func TestDeletionsPastOneStepAllLeaveTheIndex(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.Fill(s.Ana, 2*search.RemoveStep+2, "words ")
		require.NotEmpty(t, find(s, s.Ben, "words").Messages)
		var deletions []api.Command
		for _, e := range s.Ana.Messages(s.Room)[1:] {
			deletions = append(deletions, api.Command{Type: "delete", Target: e.MessageID})
		}
		s.Together(s.Ana, deletions...)
		assert.Equal(t, []int64{1}, seqs(find(s, s.Ben, "words").Messages))
		assert.Equal(t, 1, s.Count(`search_documents`))
	})
}
