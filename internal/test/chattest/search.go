package chattest

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/hagaki/hagaki/chat/search"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// Find searches until no message is left out. More is further parameters.
func (n *Node) Find(who *rig.Client, words string, more ...string) (answer search.Answer) {
	rig.Until(n.T, "every message is searched", func() bool {
		answer = search.Answer{}
		who.Call(http.MethodGet, "/search?q="+url.QueryEscape(words)+"&"+strings.Join(more, "&"), nil, &answer)
		return !answer.Indexing
	})
	return answer
}

// AwaitIndex waits until the search index has every event.
func (n *Node) AwaitIndex() {
	rig.Until(n.T, "the index is current", func() bool {
		return n.Count(`rooms r WHERE NOT deleted AND last_seq > COALESCE((SELECT seq FROM search_rooms WHERE room_id = r.id), 0)`) == 0
	})
}
