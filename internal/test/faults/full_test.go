package faults

import (
	"encoding/json"
	"fmt"
	"net/http"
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

// A household is one person's node on a 48 MiB disk.
type household struct {
	*testing.T
	disk *smallDisk
	node *rig.Node
	// metrics calls the node's other address.
	ana, metrics *rig.Client
	room         string
}

func newHousehold(t *testing.T) household {
	t.Parallel()
	metrics := testenv.FreeAddress(t)
	h := household{T: t, disk: newSmallDisk(t, "48m"), node: rig.Start(t, "--metrics-listen", metrics)}
	h.ana, h.metrics = h.node.Person("ana"), rig.Stranger(t, "http://"+metrics)
	h.room = h.ana.CreateRoom("trip")
	h.disk.host(h.node)
	return h
}

func (h household) post(c api.Command) rig.Response {
	c.Version, c.RoomID = api.Version, h.room
	return h.ana.Do(http.MethodPost, "/rooms/"+h.room+"/events", c)
}

func (h household) found(words string) int {
	var answer struct{ Messages []api.Event }
	h.ana.Call(http.MethodGet, "/search?limit=200&q="+words, nil, &answer)
	return len(answer.Messages)
}

// manage does what must work with no free space. The message that it deletes has its key in its text.
func (h household) manage(message api.Ack) {
	h.Helper()
	h.node.SignIn("ana")
	assert.NotEmpty(h, h.ana.Messages(h.room))
	assert.Equal(h, 1, h.found(message.ClientMessageID))
	deleted := h.post(api.Command{Type: "delete", ClientMessageID: "un" + message.ClientMessageID, Target: message.MessageID})
	require.Equal(h, http.StatusCreated, deleted.Status, "%s", deleted.Body)
	assert.Zero(h, h.found(message.ClientMessageID))
}

func (h household) backUp() {
	h.Helper()
	file := filepath.Join(h.TempDir(), "backup.zip")
	out, err := exec.CommandContext(h.Context(), testenv.Program(h, "nsenter"), h.disk.entering("backup", file)...).CombinedOutput()
	require.NoError(h, err, "%s", out)
	restored := rig.Run(h, "", "restore", file, "--data", h.TempDir())
	require.Zero(h, restored.Code, restored.Stderr)
}

func TestADiskThatSomethingElseFilledIsNoDeadEnd(t *testing.T) {
	h := newHousehold(t)
	ref := h.ana.Upload(rig.Noise(64, 1)).Ref
	kept := h.ana.Send(h.room, "kept", "", ref)
	// More than the reserve's own size is still in the log when the disk fills.
	bulky := h.ana.CreateRoom("bulky")
	for i := range 300 {
		h.ana.Send(bulky, fmt.Sprint(i), strings.Repeat("😀", 8000))
	}
	var doomed []api.Ack
	for _, word := range []string{"apricot", "bilberry", "cherry"} {
		doomed = append(doomed, h.ana.Send(h.room, word, word+" jam"))
	}

	// A write that runs while the disk fills may lose what it borrowed, so the index must be done.
	rig.Until(t, "the index has caught up", func() bool {
		return strings.Contains(string(h.metrics.Get("/metrics").Body), "\nhagaki_search_unindexed_events 0\n")
	})
	h.disk.fill()
	// Emptying the log gives some space back, which the filler takes too.
	var refusal *api.Error
	for i := 0; refusal == nil; i++ {
		require.Less(t, i, 100, "sends go on")
		refusal = h.post(api.Command{Type: "send", ClientMessageID: fmt.Sprint("more", i), Text: "more"}).Failure()
		h.disk.fill()
	}
	assert.Equal(t, "disk_full", refusal.Reason)
	assert.True(t, refusal.Retryable)
	rig.Until(t, "the node is ready, and names the disk", func() bool {
		return strings.HasPrefix(string(h.ana.Get("/readyz").Body), "ready\nThe disk is full")
	})
	assert.Equal(t, kept.MessageID, h.ana.Send(h.room, "kept", "", ref).MessageID, "a retry still gets its ack")
	h.manage(doomed[0])
	h.backUp()

	for i, end := range []func(){h.node.Kill, h.node.Stop} {
		end()
		h.disk.fill()
		h.backUp()
		h.disk.fill()
		h.node.Start()
		h.manage(doomed[i+1])
		assert.Equal(t, http.StatusOK, h.ana.Do(http.MethodGet, "/media/"+ref, nil).Status)
	}
	rig.Until(t, "no file holds the deleted text", func() bool {
		return exec.CommandContext(t.Context(), testenv.Program(t, "grep"), "-rq", "cherry jam", h.disk.outside("data")).Run() != nil
	})

	h.ana.Call(http.MethodDelete, "/rooms/"+bulky, nil, nil)
	rig.Until(t, "deleting has made room for text", func() bool {
		return h.post(api.Command{Type: "send", ClientMessageID: "again", Text: "again"}).Failure() == nil
	})
}

func TestANodeWhoseReserveIsGoneTooIsNotReady(t *testing.T) {
	h := newHousehold(t)
	h.ana.Send(h.room, "k", "words")
	rig.Until(t, "the node is not ready", func() bool {
		h.post(api.Command{Type: "send", ClientMessageID: "k", Text: "words"})
		require.NoError(t, os.Truncate(h.disk.outside("data/hagaki.reserve"), 0))
		h.disk.fill()
		return h.ana.Get("/readyz").Status == http.StatusServiceUnavailable
	})
	assert.Equal(t, 1, h.found("words"))
	h.disk.free()
	h.ana.Send(h.room, "later", "words")
	assert.Equal(t, "ready\n", string(h.ana.Get("/readyz").Body))
}

func TestUploadsStopWhileTheDatabaseHasRoom(t *testing.T) {
	h := newHousehold(t)
	var sent []api.Ack
	for i := 0; ; i++ {
		answer := h.ana.Do(http.MethodPost, "/media", rig.Noise(700, uint64(i)))
		if refusal := answer.Failure(); refusal != nil {
			require.Equal(t, "disk_full", refusal.Reason, refusal.Message)
			break
		}
		var upload api.Upload
		require.NoError(t, json.Unmarshal(answer.Body, &upload))
		word := fmt.Sprintf("photo%03d", i)
		sent = append(sent, h.ana.Send(h.room, word, word, upload.Ref))
	}
	require.Greater(t, len(sent), 2)
	h.ana.Send(h.room, "text", "text goes on")
	h.node.Stop()
	h.backUp()
	h.node.Start()
	h.manage(sent[0])
	h.manage(sent[1])
	rig.Until(t, "deleting has made room for a photo", func() bool {
		return h.ana.Do(http.MethodPost, "/media", rig.Noise(64, 1)).Failure() == nil
	})
}
