package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/moving/export"
	"github.com/hagaki/hagaki/internal/moving/importer"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// wholeHistory returns a room's messages, however many pages they take.
func wholeHistory(t *testing.T, who *rig.Client, room string) (messages []api.Event) {
	c, err := client.New(client.Config{Server: who.URL, Token: who.Token, Transport: who.HTTP.Transport})
	require.NoError(t, err)
	for event, err := range c.History(t.Context(), room) {
		require.NoError(t, err)
		if event.Type == "message" {
			messages = append(messages, event)
		}
	}
	return messages
}

// conversation is what a reader sees of a room, with nothing that is a server's own.
func conversation(t *testing.T, who *rig.Client, room string, names map[string]string) (lines []string) {
	messages, people := wholeHistory(t, who, room), export.Room{People: names}
	for _, m := range messages {
		answered := slices.IndexFunc(messages, func(other api.Event) bool { return other.MessageID == m.ReplyTo })
		line := fmt.Sprintln(people.Author(m), m.Sent().UTC(), m.Text, answered, m.Edited, m.Deleted, m.Sensitive, m.Forwarded, people.Reactions(m))
		for _, a := range m.Attachments {
			var info api.MediaInfo
			who.Call("GET", "/media/"+a.Ref+"/info", nil, &info)
			line += fmt.Sprintf("%s %s %x\n", a.MediaType, info.Name, who.Do("GET", "/media/"+a.Ref, nil).Body)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestARoomComesThroughExportAndImportTheSame(t *testing.T) {
	eachStorage(t, func(t *testing.T, from storage) {
		to := sharedStorage(t)
		if from.database != "" {
			to = localStorage(t)
		}
		node := rig.Start(t, from.flags()...)
		ana, ben := node.Person("ana", "--display-name", "アナ"), node.Person("ben", "--display-name", "Ben <b>")
		room, u := ana.CreateRoom("Trip/1", ben), newShellUser(t, ana)
		post := func(c *rig.Client, command api.Command) (ack api.Ack) {
			command.Version, command.ClientMessageID = api.Version, fmt.Sprint(command.Type, len(command.Text), command.Emoji)
			c.Call("POST", "/rooms/"+room+"/events", command, &ack)
			return ack
		}
		first := asJSON[api.Ack](u, "send", "--room", room, "--image", u.file("a.png", rig.Noise(9, 1)),
			"--file", u.file("<x>.html", []byte("<script>alert(1)</script>")), "--file", u.file("raw.dng", []byte("not cleaned")), "<script>\n改札")[0]
		reply := post(ben, api.Command{Type: "send", Text: "tpyo", ReplyTo: first.MessageID, Sensitive: true})
		post(ben, api.Command{Type: "edit", Target: reply.MessageID, Text: "typo"})
		post(ben, api.Command{Type: "react", Target: first.MessageID, Emoji: "👍"})
		post(ana, api.Command{Type: "react", Target: first.MessageID, Emoji: "👍"})
		deleteMessage(ben, room, post(ben, api.Command{Type: "send", Text: "wrong room"}).MessageID)
		post(ana, api.Command{Type: "send", Text: strings.Repeat("я", 8000), Forwarded: true})
		ana.Call("DELETE", "/rooms/"+room+"/members/ben", nil, nil)
		want := conversation(t, ana, room, map[string]string{"ana": "アナ", "ben": "Ben <b>"})
		require.Len(t, want, 4)

		folder := filepath.Join(u.dir, "out")
		u.exits(0, "", "export", "--room", room, "--out", folder, "--time-zone", "Asia/Tokyo")
		download := ana.Do("GET", "/rooms/"+room+"/export?tz=Asia/Tokyo", nil)
		assert.Regexp(t, `^attachment; filename="Trip_1 \d{4}-\d\d-\d\d.zip"$`, download.Header.Get("Content-Disposition"))
		packed, err := zip.NewReader(bytes.NewReader(download.Body), int64(len(download.Body)))
		require.NoError(t, err)
		sent := wholeHistory(t, ana, room)[0].Time
		picture := "images/" + sent.In(time.FixedZone("", 9*3600)).Format("20060102_150405") + "_1_01.png"
		for _, files := range []fs.FS{os.DirFS(folder), packed} {
			info, err := fs.Stat(files, picture)
			require.NoError(t, err)
			assert.Equal(t, sent.Unix(), info.ModTime().Unix())
			page, err := fs.ReadFile(files, "index.html")
			require.NoError(t, err)
			for _, part := range []string{`<img src="` + picture, "&lt;script&gt;\n改札", `href="index.html#m1"`, "👍 2", "アナ removed Ben &lt;b&gt;", "Message deleted"} {
				assert.Contains(t, string(page), part)
			}
			assert.NotRegexp(t, `<script|https?:|href="files/[^"]*html`, string(page))
		}

		cy := rig.Start(t, to.flags()...).Person("cy")
		there := newShellUser(t, cy)
		for name, source := range map[string]string{"Folder": folder, "ZIP": u.file("trip.zip", download.Body)} {
			report := asJSON[importer.Report](there, "import", source, "--room", name)[0]
			assert.Equal(t, []int{4, 3, 0}, []int{report.Messages, report.Attachments, report.Skipped})
			assert.Equal(t, want, conversation(t, cy, report.RoomID, nil))
		}
		again := cy.Do("GET", "/rooms/"+asJSON[api.Room](there, "rooms")[0].RoomID+"/export", nil).Body
		back := asJSON[importer.Report](u, "import", u.file("back.zip", again), "--room", "Back")[0]
		assert.Equal(t, want, conversation(t, ana, back.RoomID, nil))
	})
}

func TestAnAttachmentThatFailsLeavesAPlaceholder(t *testing.T) {
	t.Parallel()
	ana := rig.Start(t, "--quota", "1MiB").Person("ana")
	u := newShellUser(t, ana)
	var chat strings.Builder
	for _, name := range []string{"absent.jpg", "broken.jpg", "large.pdf", "located.jpg"} {
		fmt.Fprintf(&chat, "01/02/2024, 10:00 - Ben: %s (file attached)\ncaption\n", name)
	}
	chat.WriteString("01/02/2024, 10:01 - Ben: " + strings.Repeat("word ", 2000) + "end\n")
	const secret = "52.52 N, 13.40 E"
	photo := gradientJPEG(t)
	u.file("chat/located.jpg", slices.Concat(photo[:2], []byte{0xFF, 0xFE, 0, byte(len(secret) + 2)}, []byte(secret), photo[2:]))
	u.file("chat/broken.jpg", []byte("\xFF\xD8\xFF"+secret))
	u.file("chat/large.pdf", make([]byte, 2<<20))
	args := []string{"import", u.file("chat/chat.txt", []byte(chat.String())), "--room", "Old", "--time-zone", "Europe/Berlin"}
	assert.Contains(t, u.exits(2, "", args...), "line 1: the date 01/02/2024 is ambiguous, and no other date settles the order. Give --date-order dmy")
	assert.Empty(t, asJSON[api.Room](u, "rooms"))

	args = append(args, "--date-order", "dmy")
	assert.Regexp(t, `(?s)message 1 .*absent.jpg: It is not in.*message 2 .*broken.jpg: .*message 3 .*large.pdf: `, u.exits(0, "", args...))
	room := asJSON[api.Room](u, "rooms")[0]
	assert.Equal(t, importer.Report{RoomID: room.RoomID, Messages: 5, Attachments: 1, Skipped: 3, Problems: []importer.Problem{}}, asJSON[importer.Report](u, args...)[0])
	messages := ana.Messages(room.RoomID)
	require.Len(t, messages, 6)
	for i, name := range []string{"absent.jpg", "broken.jpg", "large.pdf"} {
		assert.Equal(t, "["+name+": not imported]\ncaption", messages[i].Text)
	}
	assert.NotContains(t, string(ana.Do("GET", "/media/"+messages[3].Attachments[0].Ref, nil).Body), secret)
	assert.Equal(t, strings.Repeat("word ", 2000)+"end", messages[4].Text+messages[5].Text)
	assert.Equal(t, &api.Imported{Source: "whatsapp", Author: "Ben", Time: api.Time{Time: time.Date(2024, 2, 1, 9, 0, 0, 0, time.UTC)}}, messages[0].Imported)
}

// longChat is a WhatsApp text of messages that are numbered from 0, two hours apart.
func longChat(count int) []byte {
	var chat bytes.Buffer
	for i := range count {
		at := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * 2 * time.Hour)
		fmt.Fprintf(&chat, "%s - Person %d: %d\n", at.Format("1/2/06, 3:04 PM"), i%5, i)
	}
	return chat.Bytes()
}

func TestAnImportGoesOnAfterKillsAndALongExportIsSplit(t *testing.T) {
	t.Parallel()
	const count = 1100
	node := rig.Start(t, "--no-rate-limit=false")
	ana := node.Person("ana")
	var batches atomic.Int64
	u := newShellUser(t, ana.On(startGate(t, node, func(r *http.Request) bool {
		return r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/import") || batches.Add(1) != 3
	})))
	args := []string{"import", u.file("chat.txt", longChat(count)), "--room", "Long", "--time-zone", "UTC"}
	first := testenv.NewProcess(t, testenv.Spec{Path: testenv.Hagaki(t), Args: args, Env: u.env})
	first.Launch()
	rig.Until(t, "the third batch is held up", func() bool { return batches.Load() == 3 })
	first.Kill()
	node.Restart()
	report := asJSON[importer.Report](u, args...)[0]
	assert.Equal(t, []int{count, count - 500}, []int{report.Messages, report.Added})
	assert.Zero(t, asJSON[importer.Report](u, args...)[0].Added)
	require.Len(t, asJSON[api.Room](u, "rooms"), 1)
	messages := wholeHistory(t, ana, report.RoomID)
	require.Len(t, messages, count)
	for i, message := range messages {
		require.Equal(t, fmt.Sprint(i), message.Text)
	}

	u.shell("hagaki export --room Long --out out --time-zone UTC")
	assert.Equal(t, "2020-01.html:372\n2020-02.html:348\n2020-03.html:372\n2020-04.html:8\nindex.html:0\n", u.shell("cd out; grep -c '<article' *.html"))
	assert.Regexp(t, `(?s)"2020-01.html".*"2020-04.html">2020-04</a> <small>\(8\)`, u.shell("cat out/index.html"))
	assert.Regexp(t, `"2020-01.html" rel="prev".*"2020-03.html" rel="next"`, u.shell("cat out/2020-02.html"))
}

func TestTheSampleExportsImport(t *testing.T) {
	t.Parallel()
	dir := testenv.Samples(t, "exports")
	manifest, err := os.ReadFile(filepath.Join(dir, "manifest.tsv"))
	require.NoError(t, err)
	ana := rig.Start(t).Person("ana")
	u := newShellUser(t, ana)
	var kinds []string
	for _, row := range strings.Split(strings.TrimSpace(string(manifest)), "\n")[1:] {
		cells := strings.Split(row, "\t")
		messages := wholeHistory(t, ana, asJSON[importer.Report](u, "import", filepath.Join(dir, cells[0]), "--room", cells[0])[0].RoomID)
		assert.Equal(t, cells[4], fmt.Sprint(len(messages)), cells[0])
		for _, message := range messages {
			if cells[0] == "whatsapp_ios_24h_with_media.zip" && message.Kind != "text" {
				kinds = append(kinds, message.Kind)
			}
		}
	}
	assert.Equal(t, []string{"image", "video", "audio", "file"}, kinds)
}

func TestTheAppsImportSocketGuardsItself(t *testing.T) {
	t.Parallel()
	node := rig.Start(t)
	ana := node.Person("ana")
	type frame struct {
		Type   string
		Length int
		Error  api.Error
	}
	// ask returns the first frame that is not progress, or why the socket ended.
	ask := func(socket *websocket.Conn, message string) (f frame, err error) {
		err = socket.Write(t.Context(), websocket.MessageText, []byte(message))
		for f.Type = "progress"; err == nil && f.Type == "progress"; {
			err = wsjson.Read(t.Context(), socket, &f)
		}
		return f, err
	}
	open := func(request string) (*websocket.Conn, frame) {
		//nolint:bodyclose // Dial owns the answer's body.
		socket, _, err := websocket.Dial(t.Context(), ana.URL+"/api/v1/imports", &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + ana.Token}}})
		require.NoError(t, err)
		t.Cleanup(func() { _ = socket.CloseNow() })
		first, err := ask(socket, request)
		require.NoError(t, err)
		return socket, first
	}
	for request, reason := range map[string]string{
		`{"files":[{"path":"a","size":-1}]}`: "", `[]`: "", `{"files":[{}],"timeZone":"Mars"}`: "",
		`{"files":[` + strings.Repeat("{},", 700_000) + `{}]}`: "import_too_many_files",
	} {
		_, refused := open(request)
		assert.Equal(t, []any{"error", reason, false}, []any{refused.Type, refused.Error.Reason, refused.Error.Retryable}, "%.50s", request)
	}

	const large = `{"files":[{"path":"a.zip","size":1000000000000}]}`
	socket, read := open(large)
	assert.Equal(t, frame{Type: "read", Length: 1 << 20}, read)
	_, second := open(large)
	assert.Equal(t, "moving_busy", second.Error.Reason)
	_, err := ask(socket, "less than was asked for")
	require.Error(t, err)

	socket, _ = open(large)
	ana.Call("DELETE", "/sessions/current", nil, nil)
	for err = nil; err == nil; {
		_, _, err = socket.Read(t.Context())
	}
	ana = node.SignIn("ana")
	open(large)
	node.Stop()
	assert.Zero(t, node.Wait(), "a server stops while an import waits")
}
