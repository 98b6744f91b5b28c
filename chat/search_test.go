package chat

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/search"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// find searches, once the index has caught up. More is further parameters.
func (s *scene) find(who *rig.Client, words string, more ...string) (answer searchAnswer) {
	rig.Until(s.t, "the index is current", func() bool {
		answer = searchAnswer{}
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
			s.say(s.ana, text)
		}
		for words, want := range map[string][]int64{
			"改札": {1}, "札": {4, 1}, "前にいます": {1}, "札改": nil, "ラーメン": {5}, "ＩＰＨＯＮＥ": {5},
			"ВОКЗАЛ": {2}, "еще": {2}, "вокзалы": nil, "stat": {3}, "STATION meet": {3}, "strasse": {3}, "meet 改札": nil,
			"👍": {3}, "b": {6}, "plan b": {6}, "example.org": {6}, `"station"`: {3}, "stationary": nil,
			`" OR * NEAR(`: nil, "%": nil, "_": nil, "' --": nil, s.room: nil,
		} {
			assert.Equal(t, want, seqs(s.find(s.ben, words).Messages), words)
		}
		for _, query := range []string{"", "q=%00", "q=%ff", "q=x&limit=201"} {
			requireRefusal(t, s.ben.Do(http.MethodGet, "/search?"+query, nil), api.CodeInvalid)
		}
	})
}

func TestSearchStaysInOnesOwnRoomsAndPages(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.fill(s.ana, 5, "secret ")
		private := s.ana.CreateRoom("private")
		s.ana.Send(private, "k", "secret")
		assert.Len(t, s.find(s.ana, "secret").Messages, 6)
		assert.Len(t, s.find(s.ana, "secret", "roomId="+private).Messages, 1)
		assert.Empty(t, s.find(s.eve, "secret").Messages)
		requireRefusal(t, s.ben.Do(http.MethodGet, "/search?q=secret&roomId="+private, nil), api.CodeNotFound)

		first := s.find(s.ben, "secret", "limit=3")
		rest := s.find(s.ben, "secret", "limit=3", "before="+first.Next)
		assert.Equal(t, []int64{5, 4, 3, 2, 1}, seqs(append(first.Messages, rest.Messages...)))
		assert.Empty(t, rest.Next)

		s.ana.Call(http.MethodDelete, s.path("/members/ben"), nil, nil)
		assert.Empty(t, s.find(s.ben, "secret").Messages)
	})
}

func TestDeletedAndReplacedTextLeavesTheIndex(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		edited, deleted := s.say(s.ana, "apple"), s.say(s.ana, "apple")
		require.Len(t, s.find(s.ana, "apple").Messages, 2)
		s.do(s.ana, api.Command{Type: typeEdit, Target: edited.MessageID, Text: "pear"})
		s.do(s.ana, api.Command{Type: typeDelete, Target: deleted.MessageID})
		assert.Equal(t, []int64{1}, seqs(s.find(s.ana, "pear").Messages))
		assert.Empty(t, s.find(s.ana, "apple").Messages)
		assert.Equal(t, 1, s.count(`search_documents`))
	})
}

func TestAStepOfTheIndexIsBoundedByItsWork(t *testing.T) {
	t.Parallel()
	taken := func(eventType, text string) int {
		return len(oneStepOf(slices.Repeat([]record{{Event: api.Event{Type: eventType, Text: text}}}, indexStep)))
	}
	assert.Equal(t, indexStep, taken(typeMessage, "a few words"))
	assert.Equal(t, 11, taken(typeMessage, strings.Repeat("語", maxText)))
	assert.Equal(t, search.RemoveStep, taken(typeEdit, ""))
	assert.Equal(t, search.RemoveStep, taken(typeDelete, ""))
}

func TestDeletionsPastOneStepAllLeaveTheIndex(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.fill(s.ana, 2*search.RemoveStep+2, "words ")
		require.NotEmpty(t, s.find(s.ben, "words").Messages)
		var deletions []api.Command
		for _, e := range s.ana.Messages(s.room)[1:] {
			deletions = append(deletions, api.Command{Type: typeDelete, Target: e.MessageID})
		}
		s.commitTogether(s.ana, deletions...)
		assert.Equal(t, []int64{1}, seqs(s.find(s.ben, "words").Messages))
		assert.Equal(t, 1, s.count(`search_documents`))
	})
}
