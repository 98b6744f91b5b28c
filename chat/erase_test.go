package chat_test

import (
	"math/rand/v2"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/chattest"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// Many edits and deletions of mixed lengths make SQLite move rows between
// pages, which is where a stale copy could be left.
func TestErasedTextLeavesSQLitesFiles(t *testing.T) {
	t.Parallel()
	s := chattest.Start(t, db.Config{Dir: t.TempDir()}).Scene()
	random := rand.New(rand.NewPCG(3, 4))
	text := func(marker string) string {
		return strings.Repeat(marker+" ", 1+random.IntN([]int{3, 30, 30, 600}[random.IntN(4)]))
	}
	var sends []api.Command
	for range 600 {
		sends = append(sends, api.Command{Type: "send", Text: text("gone1")})
	}
	sent := s.Together(s.Ana, sends...)
	s.AwaitIndex()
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
	require.NotEmpty(t, s.Find(s.Ana, "kept").Messages)

	// Another process reads the files: closing one here would drop SQLite's locks on it.
	holds := func(pattern string) bool {
		return exec.CommandContext(t.Context(), testenv.Program(t, "grep"), "-rq", pattern, s.Config.Dir).Run() == nil
	}
	rig.Until(t, "no file holds erased text", func() bool { return !holds("gone[12]") })
	assert.True(t, holds("kept"))
	var verdict string
	require.NoError(t, s.DB.QueryRow(t.Context(), `PRAGMA integrity_check`).Scan(&verdict))
	assert.Equal(t, "ok", verdict)

	s.Ana.Call(http.MethodDelete, s.Path(""), nil, nil)
	rig.Until(t, "no file holds the deleted room's text", func() bool { return !holds("kept kept") })
}

func TestErasingARoomTakesWhatRetentionLeftToo(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.Fill(s.Ana, 600, "words ")
		s.Exec(`UPDATE rooms SET deleted = TRUE, expired_seq = 300`)
		s.DB.Publish(roomlog.TopicClosed, s.Room)
		rig.Until(t, "the room is erased", func() bool { return s.Count(`rooms`) == 0 })
		assert.Zero(t, s.Count(`events`))
	})
}
