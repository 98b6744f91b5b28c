package chat

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

func TestPresenceCrossesNodesAndHeals(t *testing.T) {
	t.Parallel()
	cfg := db.Config{URL: testenv.Postgres(t), Dir: t.TempDir()}
	s := startNode(t, cfg).scene()
	ana := s.joined(s.ana)
	// More seats than one bulletin holds, with the longest names.
	crowd := func(i int) string { return fmt.Sprint(strings.Repeat("n", 61), 100+i) }
	for i := range 3 * movesInBulletin {
		s.hub.presence.enter(s.room+"x", crowd(i))
	}

	other := startNode(t, cfg)
	ben := s.joined(s.ben.On(other.url))
	awaitPresence(ana, "ana ben")
	awaitPresence(ben, "ana ben")
	for i := range 3 * movesInBulletin {
		rig.Until(t, "a late node hears of everyone", func() bool { return other.hub.presence.has(s.room+"x", crowd(i)) })
	}

	p := other.hub.presence
	p.mu.Lock()
	p.update(anywhere, "eve", func(s *seat) { s.local++ })
	p.sent++
	p.mu.Unlock()
	rig.Until(t, "a lost bulletin is made good", func() bool { return s.hub.presence.has(anywhere, "eve") })

	ben.Close()
	other.stop()
	rig.Until(t, "a stopped node's people are gone", func() bool { return !s.hub.presence.has(anywhere, "eve") })
}

func TestASilentNodesPeopleAreForgotten(t *testing.T) {
	p := newPresence(&db.DB{})
	p.hear(string(encode(bulletin{Node: "dead", Number: 1, Afresh: true, Moves: []move{{"room", "ben", true}}})))
	p.dropSilent(time.Now())
	assert.True(t, p.has("room", "ben"))
	p.dropSilent(time.Now().Add(peerSilence + time.Second))
	assert.Empty(t, p.rooms)
}
