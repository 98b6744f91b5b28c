package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// shellUser runs the command line with a configuration folder of its own.
type shellUser struct {
	t   *testing.T
	dir string
	env []string
}

// newShellUser is signed in by variables, as the device if there is one.
func newShellUser(t *testing.T, device *rig.Client) shellUser {
	u := shellUser{t: t, dir: t.TempDir()}
	u.env = []string{"XDG_CONFIG_HOME=" + u.dir, "PATH=" + filepath.Dir(u.file("bin/.keep", nil)) + ":" + os.Getenv("PATH")}
	require.NoError(t, os.Symlink(testenv.Hagaki(t), filepath.Join(u.dir, "bin", "hagaki")))
	if device != nil {
		u.env = append(u.env, "HAGAKI_SERVER="+device.URL, "HAGAKI_TOKEN="+device.Token)
	}
	return u
}

func (u shellUser) file(name string, data []byte) (path string) {
	path = filepath.Join(u.dir, name)
	require.NoError(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(u.t, os.WriteFile(path, data, 0o700))
	return path
}

// exits runs hagaki, and returns all that it printed.
func (u shellUser) exits(code int, stdin string, args ...string) string {
	u.t.Helper()
	result := rig.RunWith(u.t, u.env, stdin, args...)
	require.Equal(u.t, code, result.Code, "%q: %s", args, result.Stderr)
	return result.Stdout + result.Stderr
}

// shell runs a script in the user's folder, and stops at its first failure.
func (u shellUser) shell(script string) string {
	u.t.Helper()
	cmd := exec.CommandContext(u.t.Context(), testenv.Program(u.t, "bash"), "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = u.dir, append(testenv.Environ(), u.env...)
	out, err := cmd.CombinedOutput()
	require.NoError(u.t, err, "%s", out)
	return string(out)
}

func jsonLines[T any](t *testing.T, text string) (values []T) {
	t.Helper()
	for line := range strings.Lines(text) {
		var value T
		require.NoError(t, json.Unmarshal([]byte(line), &value), line)
		values = append(values, value)
	}
	return values
}

func TestALoginKeepsItsDeviceAndItsTokenToItself(t *testing.T) {
	t.Parallel()
	node, u := rig.Start(t), newShellUser(t, nil)
	u.exits(0, rig.Password+"\r\n", "user", "add", "Ana", "--password-stdin", "--data", node.Data)
	login := []string{"login", "ANA", "--password-stdin", "--server", node.URL + "/"}
	assert.Contains(t, u.exits(3, "", "rooms"), "hagaki login")
	u.exits(3, "a wrong password", login...)
	u.exits(0, rig.Password+"\n", login...)

	saved, err := os.Stat(filepath.Join(u.dir, "hagaki", "logins.json"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), saved.Mode())
	u.exits(0, "", "rooms", "--create", "Garden")
	assert.Regexp(t, `\n\w+ +0 +Garden\n$`, u.exits(0, "", "rooms"))
	assert.Contains(t, u.exits(3, "", "rooms", "--server", rig.StartProxy(t, node.Addr).URL), "not logged in")

	send := []string{"send", "--room", "garden", "--key", "job-1", "once"}
	assert.Contains(t, u.exits(0, "", send...), "Sent as")
	u.exits(0, "", "logout")
	u.exits(3, "", send...)
	u.exits(0, rig.Password, login...)
	assert.Contains(t, u.exits(0, "", send...), "Already sent as")

	u.exits(0, "a new password", "user", "password", "ana", "--password-stdin", "--data", node.Data)
	u.exits(3, "", "rooms")
	u.exits(0, "a new password", login...)
	assert.Contains(t, u.exits(5, rig.Password, "user", "add", "ana", "--password-stdin", "--data", node.Data), "taken")
}

func TestSendAndItsExitStatuses(t *testing.T) {
	t.Parallel()
	node := rig.Start(t)
	ana := node.Person("ana", "--admin")
	bot := ana.On(node.URL)
	ana.Call("POST", "/admin/bots", map[string]string{"username": "camera"}, &bot.Session)
	room := ana.CreateRoom("ガーデン", bot)
	ana.CreateRoom("Twin", bot)
	ana.CreateRoom("Twin", bot)
	ana.CreateRoom("Private")
	u := newShellUser(t, bot)
	photo := u.file("bed, north.png", rig.Noise(30, 1))

	send := []string{"send", "--room", "カ\u3099ーテ\u3099ン", "--key", "k", "--image", photo, "--image", u.file("b", rig.Noise(20, 2)), "--json"}
	first := jsonLines[api.Ack](t, u.exits(0, "two\r\nlines\r\n", send...))[0]
	u.exits(0, string(rig.Noise(10, 3)), "send", "--room", room, "--image", "-", "several", "words")

	for code, refused := range map[int][][]string{
		2: {{"Twin", "hi"}, {room}, {room, "--image", photo + ".missing"}, {room, "--image", u.dir}, {room, "--key", "", "hi"}},
		3: {{room, "--token", "made-up", "hi"}},
		4: {{"Private", "hi"}},
		5: {{room, "--image", u.file("notes.txt", []byte("this is not an image"))}, {room, strings.Repeat("x", 8001)}},
	} {
		for _, args := range refused {
			u.exits(code, "", append([]string{"send", "--room"}, args...)...)
		}
	}
	messages := ana.Messages(room)
	require.Len(t, messages, 2)
	assert.Equal(t, []string{"two\nlines", "several words"}, []string{messages[0].Text, messages[1].Text})
	assert.Equal(t, []int{30, 20, 10}, []int{messages[0].Attachments[0].Width, messages[0].Attachments[1].Width, messages[1].Attachments[0].Width})

	ana.Call("POST", "/admin/bots/camera/token", nil, &bot.Session)
	u.exits(3, "", send...)
	first.Duplicate = true
	assert.Equal(t, first, jsonLines[api.Ack](t, newShellUser(t, bot).exits(0, "", send...))[0], "the key outlives the token")

	node.Stop()
	u.exits(6, "", "send", "--room", room, "--retry-for", "0", "hi")
	assert.Regexp(t, `^hagaki \S+ \(go`, u.exits(0, "", "version"))
}

func TestAProgressBarShowsOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	ana := rig.Start(t).Person("ana")
	ana.CreateRoom("Garden")
	u := newShellUser(t, ana)
	u.file("bed.png", rig.Noise(300, 1))
	const send = "hagaki send --room Garden --image bed.png"
	assert.Regexp(t, `^Sent as \w+ \(seq 1\)\n$`, u.shell(send))
	assert.Regexp(t, `(?s)Uploading +\d+%.*\rSent as`, u.shell(testenv.Program(t, "script")+" -qec '"+send+"' /dev/null"))
}

func TestExport(t *testing.T) {
	t.Parallel()
	ana := rig.Start(t).Person("ana")
	room, u := ana.CreateRoom("Garden"), newShellUser(t, ana)
	ref := ana.Upload(rig.Noise(30, 1)).Ref
	ana.Send(room, "photo", "トマト", ref)
	out := filepath.Join(u.dir, "out")
	u.exits(0, "", "export", "--room", "Garden", "--out", out)
	ana.Send(room, "text", "two\nlines")
	assert.Contains(t, u.exits(0, "", "export", "--room", "Garden", "--out", out), "events 2, images 1")

	lines := u.shell("cat out/messages.jsonl")
	assert.Equal(t, ana.Messages(room), jsonLines[api.Event](t, lines))
	file := jsonLines[struct{ Attachments []struct{ File string } }](t, lines)[0].Attachments[0].File
	image, err := os.ReadFile(filepath.Join(out, file))
	require.NoError(t, err)
	assert.Equal(t, ana.Do("GET", "/media/"+ref, nil).Body, image)

	assert.Contains(t, u.exits(2, "", "export", "--room", ana.CreateRoom("Other"), "--out", out), "not an export of this room")
	assert.Equal(t, lines, u.shell("cat out/messages.jsonl"))
}
