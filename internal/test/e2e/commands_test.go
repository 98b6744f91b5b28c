package e2e

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

func asJSON[T any](u shellUser, args ...string) []T {
	u.t.Helper()
	result := rig.RunWith(u.t, u.env, "", append(args, "--json")...)
	require.Zero(u.t, result.Code, "%q: %s", args, result.Stderr)
	return jsonLines[T](u.t, result.Stdout)
}

func TestTheCommandsForMessages(t *testing.T) {
	t.Parallel()
	ana := rig.Start(t).Person("ana")
	room, u := ana.CreateRoom("Garden"), newShellUser(t, ana)
	u.env = append(u.env, "HAGAKI_ROOM=Garden")
	id := asJSON[api.Ack](u, "send", "--file", u.file("план.pdf", []byte("%PDF-1.4 a plan")), "--file", u.file("bed.png", rig.Noise(9, 1)), "north bed")[0].MessageID
	asJSON[api.Ack](u, "edit", id, "south", "bed")
	asJSON[api.Ack](u, "react", id, "🍅")
	u.exits(0, "", "react", id, "👍")
	u.exits(0, "", "react", id, "👍", "--off")
	message := ana.Messages(room)[0]
	assert.Equal(t, []any{"south bed", []api.Reaction{{Emoji: "🍅", Actors: []string{"ana"}}}, "image/png"},
		[]any{message.Text, message.Reactions, message.Attachments[1].MediaType})

	assert.Empty(t, asJSON[api.Event](u, "search", "north"))
	ref := message.Attachments[0].Ref
	assert.Regexp(t, "^"+id+` "Garden" .* ana: south bed \[file `+ref+`\] \[image/png 9×9 `, u.shell("HAGAKI_ROOM= hagaki search south"))
	into := t.TempDir()
	saved := asJSON[struct{ File string }](u, "download", ref, "--to", into)[0].File
	assert.Equal(t, map[string][]byte{filepath.Join(into, "план.pdf"): []byte("%PDF-1.4 a plan")}, filesIn(t, into), saved)
	assert.Contains(t, u.exits(2, "", "download", ref, "--to", into), "exists")
	assert.Equal(t, "%PDF-1.4 a plan", u.exits(0, "", "download", ref, "--to", "-"))

	asJSON[api.Ack](u, "delete", id)
	u.exits(4, "", "download", ref)
	assert.Equal(t, "--date-order\n", u.shell(`eval "$(hagaki completion bash)"; COMP_LINE="hagaki import --da" hagaki`))
}

func TestTheCommandsForPeople(t *testing.T) {
	t.Parallel()
	node := rig.Start(t, "--push-allow", "http://127.0.0.1:9")
	ana, ben := node.Person("ana", "--admin"), node.Person("ben")
	room, u, his := ana.CreateRoom("Garden"), newShellUser(t, ana), newShellUser(t, ben)
	assert.Equal(t, []client.Me{{ActorID: "ana", DisplayName: "ana", Admin: true, DeviceID: ana.DeviceID}}, asJSON[client.Me](u, "whoami"))

	link := asJSON[client.Invitation](u, "invitations", "--room", room, "--new", "--uses", "2", "--expires", "1h", "--label", "Ben")[0]
	assert.Equal(t, "Joined Garden\n", his.exits(0, "", "invitations", "--accept", link.URL))
	assert.Regexp(t, link.InvitationID+` +1 +2 .* Ben\n`, u.exits(0, "", "invitations", "--room", room))
	u.exits(0, "", "invitations", "--room", room, "--withdraw", link.InvitationID)
	assert.Empty(t, asJSON[client.Invitation](u, "invitations", "--room", room))
	assert.Contains(t, u.exits(0, "", "invitations", "--new"), "#invite=")
	assert.Len(t, asJSON[client.Invitation](u, "invitations"), 1)
	his.exits(5, "", "invitations", "--new")

	first := asJSON[api.Session](u, "bots", "--create", "camera", "--display-name", "Door")[0]
	second := asJSON[api.Session](u, "bots", "--new-token", "camera")[0]
	u.exits(3, "", "whoami", "--token", first.Token)
	assert.Contains(t, u.exits(0, "", "whoami", "--token", second.Token), "camera (Door), a bot,")
	assert.Regexp(t, `^whsec_`, u.exits(0, "", "bots", "--webhook", "camera", "--url", "http://127.0.0.1:9/in"))
	u.exits(0, "", "bots", "--webhook", "camera", "--url", "")
	u.exits(0, "", "bots", "--revoke", "camera")
	u.exits(3, "", "whoami", "--token", second.Token)
	assert.Equal(t, "USERNAME  NAME\ncamera    Door\n", u.exits(0, "", "bots"))

	hook := asJSON[api.NewHook](u, "hooks", "--room", room, "--create", "Bell")[0]
	assert.Equal(t, hook.HookID, asJSON[api.HookInfo](his, "hooks", "--room", room)[0].HookID)
	u.exits(0, "", "hooks", "--room", room, "--revoke", hook.HookID)
	assert.Empty(t, asJSON[api.HookInfo](u, "hooks", "--room", room))

	assert.Regexp(t, `ben +owner.*\ncamera +member`, u.exits(0, "", "members", "--room", room, "--add", "camera", "--promote", "ben"))
	assert.Contains(t, u.exits(0, "", "members", "--room", room, "--remove", "camera", "--remove", "ana"), "left the room")
	his.exits(5, "", "members", "--room", room, "--remove", "ben")
	assert.Len(t, asJSON[api.Member](his, "members", "--room", room), 1, "the last member cannot erase the room by leaving")
}

func TestSendGoesOnAfterItAndTheServerAreKilled(t *testing.T) {
	t.Parallel()
	node := rig.Start(t)
	ana := node.Person("ana")
	room := ana.CreateRoom("Garden")
	var patches, patched atomic.Int64
	gate := startGate(t, node, func(r *http.Request) bool {
		if r.Method != http.MethodPatch {
			return true
		}
		if patches.Add(1) == 3 {
			return false
		}
		patched.Add(r.ContentLength)
		return true
	})
	u := newShellUser(t, ana.On(gate))
	content := make([]byte, 10<<20)
	_, _ = rand.Read(content)
	args := []string{"send", "--room", room, "--file", u.file("big.bin", content), "the plan"}
	first := testenv.NewProcess(t, testenv.Spec{Path: testenv.Hagaki(t), Args: args, Env: u.env})
	first.Launch()
	rig.Until(t, "the last piece is held up", func() bool { return patches.Load() == 3 })
	first.Kill()
	node.Restart()

	u.exits(0, "", args...)
	assert.EqualValues(t, len(content), patched.Load(), "no byte goes twice")
	assert.True(t, bytes.Equal(content, ana.Do("GET", "/media/"+ana.Messages(room)[0].Attachments[0].Ref, nil).Body))
	assert.Empty(t, mustGlob(t, u.dir, "hagaki", "uploads", "*"))
}

// startGate passes on the requests that are let through, and never answers the others.
func startGate(t *testing.T, node *rig.Node, through func(*http.Request) bool) (address string) {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: node.Addr})
	proxy.Transport = &http.Transport{DisableKeepAlives: true}
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if through(r) {
			proxy.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	t.Cleanup(gate.Close)
	return gate.URL
}

func TestTailOfAllRoomsGoesOnFromItsCursor(t *testing.T) {
	t.Parallel()
	s := localStorage(t)
	node := rig.Start(t, s.flags()...)
	ana, ben := node.Person("ana"), node.Person("ben")
	room, quiet, cursor := ana.CreateRoom("Garden", ben), ana.CreateRoom("Quiet", ben), filepath.Join(t.TempDir(), "place.json")
	ana.Send(quiet, "0", "too early")
	start := func() runningTail { return startTail(t, ben, "--all --cursor "+cursor) }
	tail := start()
	rig.Until(t, "tail has started", func() bool {
		_, err := os.Stat(cursor)
		return err == nil
	})
	ana.Send(room, "1", "one")
	tail.through("one")
	node.Restart()
	ana.Send(ana.CreateRoom("Later", ben), "2", "two")
	assert.Equal(t, []string{"one", "two"}, tail.through("two"))
	tail.Stop()

	ana.Send(room, "3", "three")
	file := s.backUp()
	node.Stop()
	s.mustRun("restore", file, "--overwrite")
	node.Start()
	ana, ben = continued(node, ana), continued(node, ben)
	tail = start()
	tail.through("three")
	ana.Send(quiet, "4", "four")
	assert.Equal(t, []string{"three", "four"}, tail.through("four"))
}
