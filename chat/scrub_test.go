package chat_test

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/chattest"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// Many edits and deletions of mixed lengths make SQLite move rows between
// pages, which is where a stale copy could be left.
func TestErasedTextLeavesSQLitesFiles(t *testing.T) {
	t.Parallel()
	// On a slow machine, resting in proportion would outlast the test.
	s := chattest.Start(t, db.Config{Dir: t.TempDir()}, func(n *chattest.Node) { n.Chat.NeverRest() }).Scene()
	random := rand.New(rand.NewPCG(3, 4))
	text := func(marker string) string {
		return strings.Repeat(marker+" ", 1+random.IntN([]int{3, 30, 30, 600}[random.IntN(4)]))
	}
	var sends []api.Command
	for range 600 {
		sends = append(sends, api.Command{Type: "send", Text: text("gone1")})
	}
	sent := s.Together(s.Ana, sends...)
	find(s, s.Ana, "gone1")
	for _, marker := range []string{"gone2", "kept"} {
		var changes []api.Command
		for _, i := range random.Perm(len(sent)) {
			c := api.Command{Type: "edit", Target: sent[i].MessageID, Text: text(marker)}
			if i%3 == 0 {
				c.Type = "delete"
			}
			changes = append(changes, c)
		}
		s.Together(s.Ana, changes...)
	}
	require.NotEmpty(t, find(s, s.Ana, "kept").Messages)

	// Another process reads the files: closing one here would drop SQLite's locks on it.
	holds := func(pattern string) bool {
		return exec.CommandContext(t.Context(), testenv.Program(t, "grep"), "-rq", pattern, s.Config.Dir).Run() == nil
	}
	rig.Until(t, "no file holds erased text", func() bool { return !holds("gone[12]") })
	assert.True(t, holds("kept"))
	var verdict string
	// New connections: on one that has searched, FTS5 checks against the segments it saw then.
	require.NoError(t, dbtest.Open(t, s.Config).QueryRow(t.Context(), `PRAGMA integrity_check`).Scan(&verdict))
	assert.Equal(t, "ok", verdict)
}
