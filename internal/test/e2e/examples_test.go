package e2e

import (
	"bytes"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// Every sh block of these pages says, in a comment above it, how it is run:
//
//	<!-- example -->                  with the page's other examples, in order, in one shell
//	<!-- example: prints REGEXP -->   the same, and its output must match
//	<!-- example: serves -->          each line is a server, which must become ready and stop cleanly
//	<!-- example: not run, REASON -->
//
// The shell's folder holds photo.jpg. HAGAKI_SERVER and HAGAKI_TOKEN are those
// of ana, an administrator whose password is PASSWORD. ROOM is the ID of Garden,
// her room with ben. HAGAKI_DATA is the server's folder.
var (
	pagesWithExamples = []string{"README.md", "docs/api.md", "docs/cli.md", "docs/moving.md", "docs/accounts.md", "docs/lab.md", "docs/hooks.md"}
	shellBlock        = regexp.MustCompile("(?s)(?:<!-- (example[^\n]*) -->\\s*)?```(?:sh|bash|shell|console)\n(.*?)```")
)

func TestTheExamplesInTheDocsRun(t *testing.T) {
	t.Parallel()
	for _, page := range pagesWithExamples {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(filepath.Join(testenv.Root(t), page))
			require.NoError(t, err)
			var scripts, outputs []string
			for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
				switch mark, script := block[1], block[2]; {
				case mark == "example" || strings.HasPrefix(mark, "example: prints "):
					_, output, _ := strings.Cut(mark, ": prints ")
					scripts, outputs = append(scripts, script), append(outputs, output)
				case mark == "example: serves":
					runServingExample(t, script)
				case !strings.HasPrefix(mark, "example: not run, "):
					t.Errorf("no comment says how to run this:\n%s", script)
				}
			}
			require.NotEmpty(t, scripts)
			const divider = "--- next example ---"
			printed := strings.Split(exampleUser(t).shell(strings.Join(scripts, "echo '"+divider+"'\n")), divider+"\n")
			for i, want := range outputs {
				assert.Regexp(t, want, printed[i], scripts[i])
				assert.NotContains(t, printed[i], `{"error":`, scripts[i]) // Without --fail, curl succeeds on a refusal.
			}
		})
	}
}

func exampleUser(t *testing.T) shellUser {
	testenv.Program(t, "curl")
	testenv.Program(t, "jq")
	node := rig.Start(t, "--no-rate-limit=false")
	ana := node.Person("ana", "--admin")
	u := newShellUser(t, ana)
	u.env = append(u.env, "ROOM="+ana.CreateRoom("Garden", node.Person("ben")), "HAGAKI_DATA="+node.Data, "PASSWORD="+rig.Password)
	var photo bytes.Buffer
	require.NoError(t, jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 1600, 900)), nil))
	u.file("photo.jpg", photo.Bytes())
	return u
}

// runServingExample uses the binary that is built already in place of `go run`.
func runServingExample(t *testing.T, script string) {
	for line := range strings.Lines(script) {
		u, address := newShellUser(t, nil), testenv.FreeAddress(t)
		server := testenv.StartProcess(t, testenv.Spec{
			Path: "/bin/sh", Args: []string{"-c", "exec " + strings.Replace(line, "go run ./cmd/hagaki", "hagaki", 1)},
			Env: append(u.env, "HAGAKI_LISTEN="+address), Dir: u.dir, Ready: testenv.Answers("http://" + address + "/readyz"),
		})
		server.Stop()
		assert.Zero(t, server.Wait(), line)
	}
}

func TestTheGoInTheDocsIsFromTheRunnableExamples(t *testing.T) {
	flat := func(path string) string {
		text, err := os.ReadFile(filepath.Join(testenv.Root(t), path))
		require.NoError(t, err)
		return strings.ReplaceAll(string(text), "\t", "")
	}
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(flat("docs/api.md"), -1)
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		for excerpt := range strings.SplitSeq(block[1], "// …\n") {
			assert.Contains(t, flat("client/example_test.go"), excerpt)
		}
	}
}
