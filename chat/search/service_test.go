package search_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/search"
	"github.com/hagaki/hagaki/internal/test/chattest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func seqs(found []search.Found) (all []int64) {
	for _, message := range found {
		all = append(all, message.Seq)
	}
	return all
}

func TestSearchFindsWhatPeopleType(t *testing.T) {
	chattest.InScene(t, func(t *testing.T, s *chattest.Scene) {
		for _, text := range []string{
			"改札の前にいます", "Встретимся у Вокзала, ещё рано", "Meet at the Straße station 👍", "札を改める", "ﾗｰﾒﾝとiPhone15", "plan B: example.org/a?b=1",
		} {
			s.Say(s.Ana, text)
		}
		s.AwaitIndex()
		for words, want := range map[string][]int64{
			"改札": {1}, "札": {4, 1}, "前にいます": {1}, "札改": nil, "ラーメン": {5}, "ＩＰＨＯＮＥ": {5},
			"ВОКЗАЛ": {2}, "еще": {2}, "вокзалы": nil, "stat": {3}, "STATION meet": {3}, "strasse": {3}, "meet 改札": nil,
			"👍": {3}, "b": {6}, "plan b": {6}, "example.org": {6}, `"station"`: {3}, "stationary": nil,
			`" OR * NEAR(`: nil, "%": nil, "_": nil, "' --": nil, s.Room: nil,
		} {
			assert.Equal(t, want, seqs(s.Find(s.Ben, words).Messages), words)
		}
		for _, query := range []string{"", "q=%00", "q=%ff", "q=x&limit=201", "q=x&before=soon"} {
			chattest.Refused(t, s.Ben.Do(http.MethodGet, "/search?"+query, nil), api.CodeInvalid)
		}
	})
}

func TestSearchStaysInOnesOwnRoomsAndPages(t *testing.T) {
	chattest.InScene(t, func(t *testing.T, s *chattest.Scene) {
		s.Fill(s.Ana, 5, "secret ")
		private := s.Ana.CreateRoom("private")
		s.Ana.Send(private, "k", "secret")
		assert.Len(t, s.Find(s.Ana, "secret").Messages, 6)
		assert.Len(t, s.Find(s.Ana, "secret", "roomId="+private).Messages, 1)
		assert.Empty(t, s.Find(s.Eve, "secret").Messages)
		chattest.Refused(t, s.Ben.Do(http.MethodGet, "/search?q=secret&roomId="+private, nil), api.CodeNotFound)

		first := s.Find(s.Ben, "secret", "limit=3")
		rest := s.Find(s.Ben, "secret", "limit=3", "before="+first.Next)
		assert.Equal(t, []int64{5, 4, 3, 2, 1}, seqs(append(first.Messages, rest.Messages...)))
		assert.Empty(t, rest.Next)

		s.Ana.Call(http.MethodDelete, s.Path("/members/ben"), nil, nil)
		assert.Empty(t, s.Find(s.Ben, "secret").Messages)
	})
}

func TestLongResultsComeInShorterPagesWithTheirMatches(t *testing.T) {
	chattest.InScene(t, func(t *testing.T, s *chattest.Scene) {
		s.Fill(s.Ana, 20, strings.Repeat("😀", 7900)+" Café ")
		first := s.Find(s.Ben, "cafe")
		require.Less(t, len(first.Messages), 20)
		assert.Equal(t, [][2]int{{15801, 15805}}, first.Messages[0].Matches)
		assert.Len(t, s.Find(s.Ben, "cafe", "before="+first.Next).Messages, 20-len(first.Messages))
	})
}
