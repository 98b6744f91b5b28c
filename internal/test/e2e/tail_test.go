package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// runningTail is `hagaki tail --json`.
type runningTail struct {
	*testenv.Process
	t    *testing.T
	path string
}

func startTail(t *testing.T, device *rig.Client, flags string) runningTail {
	u := newShellUser(t, device)
	tail := runningTail{t: t, path: u.file("events", nil)}
	tail.Process = testenv.NewProcess(t, testenv.Spec{
		Path: "/bin/sh", Args: []string{"-c", "exec hagaki tail --json " + flags + " >events"}, Env: u.env, Dir: u.dir,
	})
	tail.Launch()
	return tail
}

// through waits for a message, and returns the text of every one printed.
func (r runningTail) through(last string) (texts []string) {
	var printed []byte
	rig.Until(r.t, "tail prints "+last, func() bool {
		printed, _ = os.ReadFile(r.path)
		return strings.Contains(string(printed), `"`+last+`"`) && strings.HasSuffix(string(printed), "\n")
	})
	for _, event := range jsonLines[api.Event](r.t, string(printed)) {
		texts = append(texts, event.Text)
	}
	return texts
}

func TestTailPrintsEachMessageOnceWhileTheServerIsKilled(t *testing.T) {
	t.Parallel()
	node := rig.Start(t)
	ana, ben := node.Person("ana"), node.Person("ben")
	room := ana.CreateRoom("Garden", ben)
	want := []string{"earlier"}
	ana.Send(room, "a", "too early")
	ana.Send(room, "b", "earlier")
	tail := startTail(t, ben, "--room Garden --last 1")
	tail.through("earlier")

	sender, err := client.New(client.Config{Server: node.URL, Token: ana.Token, RetryFor: rig.Patience})
	require.NoError(t, err)
	for round := range 5 {
		from := len(want)
		for i := range 40 {
			want = append(want, fmt.Sprintf("message %d.%d", round, i))
		}
		underWay, done := make(chan struct{}), make(chan struct{})
		go func() {
			defer close(done)
			for i, text := range want[from:] {
				if i == 10 {
					close(underWay)
				}
				_, err := sender.Send(t.Context(), room, client.Message{Text: text})
				assert.NoError(t, err)
			}
		}()
		<-underWay
		node.Restart()
		<-done
		tail.through(want[len(want)-1]) // So the next kill finds it connected.
	}
	ana.Send(room, "c", "the end")
	assert.Equal(t, append(want, "the end"), tail.through("the end"))

	long := startTail(t, ben, "--room Garden --last 202")
	assert.Equal(t, append(want, "the end"), long.through("the end"))
	long.Signal(syscall.SIGINT)
	assert.Zero(t, long.Wait())

	ben.Call("DELETE", "/sessions/current", nil, nil)
	assert.Equal(t, 3, tail.Wait())
}

func TestTailGoesOnAfterTheServersFilesAreRolledBack(t *testing.T) {
	t.Parallel()
	node := rig.Start(t)
	ana := node.Person("ana")
	room := ana.CreateRoom("Garden")
	ana.Send(room, "a", "kept")
	node.Stop()
	older := filepath.Join(t.TempDir(), "data")
	require.NoError(t, os.CopyFS(older, os.DirFS(node.Data)))
	node.Start()
	ana.Send(room, "b", "undone")
	tail := startTail(t, ana, "--room Garden")
	tail.through("undone")

	tail.Pause()
	node.Stop()
	require.NoError(t, os.RemoveAll(node.Data))
	require.NoError(t, os.Rename(older, node.Data))
	node.Start()
	ana.Send(room, "c", "under a reused seq")
	tail.Resume()
	tail.through("under a reused seq")
	ana.Send(room, "d", "live")
	assert.Equal(t, []string{"kept", "undone", "under a reused seq", "live"}, tail.through("live"))

	ana.Call("DELETE", "/rooms/"+room, nil, nil)
	assert.Equal(t, 4, tail.Wait())
	assert.Contains(t, tail.Output(), "restored from a backup")
}
