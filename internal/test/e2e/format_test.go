package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// sampleDir holds a data folder and a backup of format 1, and what the server
// that wrote them answered. It is evidence: when a change breaks a test here,
// fix the change. Making the sample anew is right only while no release has the format.
const sampleDir = "testdata/format1"

var remakeSample = flag.Bool("remake-sample", false, "write "+sampleDir+" anew with this build")

// sampleDevice is one device of the sample, with its answers by path: JSON, or an image's SHA-256.
type sampleDevice struct {
	Session api.Session
	Answers map[string]any
}

func answerOf(t *testing.T, c *rig.Client, path string) (answer any) {
	t.Helper()
	response := c.Do("GET", path, nil)
	require.Equal(t, 200, response.Status, "%s: %s", path, response.Body)
	if strings.HasPrefix(path, "/media/") {
		return fmt.Sprintf("%x", sha256.Sum256(response.Body))
	}
	require.NoError(t, json.Unmarshal(response.Body, &answer))
	return answer
}

// covers asserts that got has all of want. An object may have gained fields.
func covers(t *testing.T, where string, want, got any, ignored string) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			if name != ignored {
				covers(t, where+"."+name, value, fields[name], ignored)
			}
		}
	case []any:
		if items, _ := got.([]any); assert.Len(t, items, len(want), where) {
			for i := range want {
				covers(t, fmt.Sprint(where, ".", i), want[i], items[i], ignored)
			}
		}
	default:
		assert.Equal(t, want, got, where)
	}
}

func TestFormat1OpensWhole(t *testing.T) {
	if *remakeSample {
		writeSample(t)
	}
	t.Parallel()
	text, err := os.ReadFile(filepath.Join(sampleDir, "answers.json"))
	require.NoError(t, err)
	var devices []sampleDevice
	require.NoError(t, json.Unmarshal(text, &devices))
	backup, err := filepath.Abs(filepath.Join(sampleDir, "backup.zip"))
	require.NoError(t, err)

	verify := func(t *testing.T, s storage, restored bool) {
		node := rig.Start(t, s.flags()...)
		var clients []*rig.Client
		for _, device := range devices {
			c, ignored := rig.Stranger(t, node.URL), ""
			if c.Session = device.Session; restored {
				c, ignored = continued(node, c), "epoch"
			}
			require.NotEmpty(t, device.Answers)
			for path, want := range device.Answers {
				covers(t, c.ActorID+" "+path, want, answerOf(t, c, path), ignored)
			}
			clients = append(clients, c)
		}
		ana := clients[0]
		assert.Equal(t, []string{"改札の前にいます"}, searchFor(t, ana, "%E6%94%B9%E6%9C%AD"))
		var list struct{ Rooms []api.Room }
		ana.Call("GET", "/rooms", nil, &list)
		require.Len(t, list.Rooms, 2)
		for _, room := range list.Rooms {
			assert.True(t, ana.Send(room.RoomID, "first", "a retry").Duplicate)
			assert.Equal(t, room.LastSeq+1, ana.Send(room.RoomID, "later", "and on").Seq)
		}
		node.SignIn("ana")
		s.mustRun("check", "--deep")
	}
	t.Run("data folder", func(t *testing.T) {
		s := localStorage(t)
		require.NoError(t, os.CopyFS(s.data, os.DirFS(filepath.Join(sampleDir, "folder"))))
		verify(t, s, false)
	})
	t.Run("backup", func(t *testing.T) {
		eachStorage(t, func(t *testing.T, s storage) {
			s.mustRun("restore", backup)
			verify(t, s, true)
		})
	})
}

func gradientJPEG(t *testing.T) []byte {
	img := image.NewRGBA(image.Rect(0, 0, 320, 40))
	for y := range 40 {
		for x := range 320 {
			img.Set(x, y, color.RGBA{R: uint8(x * 255 / 320), G: uint8(y * 6), B: 128, A: 255})
		}
	}
	var out bytes.Buffer
	require.NoError(t, jpeg.Encode(&out, img, nil))
	return out.Bytes()
}

// fillSample stores one of everything that does not expire.
func fillSample(t *testing.T, node *rig.Node) (ana, ben *rig.Client) {
	ana, ben = node.Person("ana", "--admin", "--display-name", "アナ"), node.Person("ben")
	cy := node.Person("cy")
	ana.Call("POST", "/admin/bots", map[string]string{"username": "camera", "displayName": "Камера"}, nil)
	room := ana.CreateRoom("旅行", ben, cy)
	post := func(c *rig.Client, command api.Command) (ack api.Ack) {
		command.Version, command.ClientMessageID = api.Version, command.Type+command.Text+command.Emoji
		c.Call("POST", "/rooms/"+room+"/events", command, &ack)
		return ack
	}
	first := ana.Send(room, "first", "改札の前にいます", ana.Upload(gradientJPEG(t)).Ref, ana.Upload(rig.Noise(16, 1)).Ref)
	reply := post(ben, api.Command{Type: "send", Text: "On my wya", ReplyTo: first.MessageID, Sensitive: true})
	post(ben, api.Command{Type: "edit", Target: reply.MessageID, Text: "On my way"})
	post(cy, api.Command{Type: "react", Target: first.MessageID, Emoji: "👍"})
	deleteMessage(cy, room, cy.Send(room, "mistake", "wrong room").MessageID)
	ana.Call("DELETE", "/rooms/"+room+"/members/cy", nil, nil)
	ana.Call("PUT", "/rooms/"+room+"/members/camera", nil, nil)
	ana.Call("PATCH", "/rooms/"+room, map[string]string{"maxLevel": "sender"}, nil)
	ana.Call("PATCH", "/admin/people/cy", map[string]bool{"disabled": true}, nil)

	var direct api.Room
	ana.Call("POST", "/rooms", map[string]string{"direct": "ben"}, &direct)
	ana.Send(direct.RoomID, "first", "Привет")

	socket := ben.Dial()
	socket.Send(api.Command{Version: api.Version, Type: "receipt", RoomID: room, State: "read", Seq: reply.Seq})
	rig.Until(t, "the receipt is stored", func() bool {
		var seen api.Room
		ben.Call("GET", "/rooms/"+room, nil, &seen)
		return seen.ReadSeq >= reply.Seq
	})
	socket.Close()
	ben.Call("PATCH", "/me", map[string]bool{"receipts": false}, nil)
	ben.Call("PATCH", "/device", map[string]string{"level": "preview", "locale": "ja"}, nil)
	ben.Call("PUT", "/rooms/"+room+"/notifications", map[string]any{"level": "content-free", "mentionsOnly": true}, nil)
	ben.Call("PUT", "/me/quiet-hours", json.RawMessage(`{"timeZone":"Asia/Tokyo","spans":[{"days":["mon"],"from":"22:00","to":"07:00"}]}`), nil)
	searchFor(t, ana, "way")
	return ana, ben
}

func writeSample(t *testing.T) {
	s := localStorage(t)
	node := rig.Start(t, s.flags()...)
	ana, ben := fillSample(t, node)
	var devices []sampleDevice
	for c, paths := range map[*rig.Client][]string{ana: {"/admin/storage"}, ben: nil} {
		paths = append(paths, "/me", "/people", "/rooms", "/device", "/me/quiet-hours")
		var list struct{ Rooms []api.Room }
		c.Call("GET", "/rooms", nil, &list)
		for _, room := range list.Rooms {
			base := "/rooms/" + room.RoomID
			paths = append(paths, base, base+"/messages", base+"/notifications")
			for _, message := range c.Messages(room.RoomID) {
				for _, a := range message.Attachments {
					paths = append(paths, "/media/"+a.Ref, "/media/"+a.Ref+"?size=thumb", "/media/"+a.Ref+"?size=tiny")
				}
			}
		}
		device := sampleDevice{c.Session, map[string]any{}}
		for _, path := range paths {
			device.Answers[path] = answerOf(t, c, path)
		}
		devices = append(devices, device)
	}
	slices.SortFunc(devices, func(a, b sampleDevice) int { return strings.Compare(a.Session.ActorID, b.Session.ActorID) })
	backup, err := os.ReadFile(s.backUp())
	require.NoError(t, err)
	node.Stop()
	answers, err := json.MarshalIndent(devices, "", "  ")
	require.NoError(t, err)

	require.NoError(t, os.RemoveAll(sampleDir))
	require.NoError(t, os.CopyFS(filepath.Join(sampleDir, "folder"), os.DirFS(s.data)))
	require.NoError(t, os.WriteFile(filepath.Join(sampleDir, "backup.zip"), backup, 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(sampleDir, "answers.json"), append(answers, '\n'), 0o644))
}
