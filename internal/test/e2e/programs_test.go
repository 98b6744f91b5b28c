package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// compile builds one file against this checkout's packages.
func compile(t *testing.T, source string) (binary string) {
	binary = filepath.Join(t.TempDir(), "program")
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, source).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return binary
}

func TestAProgramForTheReleasedClientWorksUnchanged(t *testing.T) {
	t.Parallel()
	assert.Equal(t, `ana true
true true 0
true image/jpeg
member message message edit react delete `+`
 "" 0 0 false
image "edited" 2 1 false
text "" 0 0 true
 2 Old
true false
true
`, exampleUser(t).shell(compile(t, "testdata/released/main.go")))
}

func TestTheBotInTheDocsAnswersAPhoto(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs/hooks.md"))
	require.NoError(t, err)
	source := regexp.MustCompile("(?s)```go\n(.*?)```").FindSubmatch(page)[1]
	assert.Less(t, strings.Count(string(source), "\n"), 40)

	ana := rig.Start(t).Person("ana", "--admin")
	u := newShellUser(t, ana)
	token := strings.TrimSpace(u.exits(0, "", "bots", "--create", "sizer"))
	bot := testenv.NewProcess(t, testenv.Spec{Path: compile(t, u.file("bot.go", source)), Env: []string{"HAGAKI_SERVER=" + ana.URL, "HAGAKI_TOKEN=" + token}})
	bot.Launch()
	room := ana.CreateRoom("Garden")
	u.exits(0, "", "members", "--room", "Garden", "--add", "sizer")
	answers := func(key string, side int, count int) (messages []api.Event) {
		ana.Send(room, key, "", ana.Upload(rig.Noise(side, 1)).Ref)
		rig.Until(t, "the bot answers", func() bool {
			messages = ana.Messages(room)
			return len(messages) >= count
		})
		return messages
	}
	answers("first", 30, 3)
	bot.Kill()
	bot.Launch()
	messages := answers("second", 20, 5)
	assert.Equal(t, []string{"30 × 30", "20 × 20", messages[3].MessageID}, []string{messages[2].Text, messages[4].Text, messages[4].ReplyTo})
}
