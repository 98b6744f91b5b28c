package live_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hagaki/hagaki/chat/live"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/chattest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

func TestPresenceCrossesNodesAndHeals(t *testing.T) {
	t.Parallel()
	cfg := db.Config{URL: testenv.Postgres(t), Dir: t.TempDir()}
	s := chattest.Start(t, cfg).Scene()
	ana := s.Joined(s.Ana)
	// More people than one bulletin holds, with the longest names.
	crowd := func(i int) string { return fmt.Sprint(strings.Repeat("n", 61), 100+i) }
	for i := range 3 * live.MovesInBulletin {
		s.Hub.Enter(s.Room+"x", crowd(i))
	}

	other := chattest.Start(t, cfg)
	ben := s.Joined(s.Ben.On(other.URL))
	awaitPresence(ana, "ana ben")
	awaitPresence(ben, "ana ben")
	for i := range 3 * live.MovesInBulletin {
		rig.Until(t, "a late node hears of everyone", func() bool { return other.Hub.Present(s.Room+"x", crowd(i)) })
	}

	other.Hub.LoseBulletin("eve")
	rig.Until(t, "a lost bulletin is made good", func() bool { return s.Hub.Online("eve") })

	ben.Close()
	other.Stop()
	rig.Until(t, "a stopped node's people are gone", func() bool { return !s.Hub.Online("eve") })
}
