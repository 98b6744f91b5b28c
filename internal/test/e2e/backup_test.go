package e2e

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

func (s storage) backUp() (file string) {
	s.t.Helper()
	file = filepath.Join(s.t.TempDir(), "backup.zip")
	s.mustRun("backup", file)
	return file
}

func (s storage) refuses(message string, args ...string) {
	s.t.Helper()
	result := s.run(args...)
	assert.Equal(s.t, 1, result.Code, result.Stdout)
	assert.Contains(s.t, result.Stdout+result.Stderr, message)
}

// continued signs a device in again, on node.
func continued(node *rig.Node, device *rig.Client) *rig.Client {
	again := device.On(node.URL)
	again.Token = ""
	again.Call("POST", "/sessions", map[string]string{"username": device.ActorID, "password": rig.Password, "deviceId": device.DeviceID}, &again.Session)
	return again
}

func searchFor(t *testing.T, c *rig.Client, word string) (texts []string) {
	t.Helper()
	var found struct {
		Messages []api.Event
		Indexing bool
	}
	rig.Until(t, "the search index is built", func() bool {
		found.Indexing = false
		c.Call("GET", "/search?q="+word, nil, &found)
		return !found.Indexing
	})
	for _, message := range found.Messages {
		texts = append(texts, message.Text)
	}
	return texts
}

func TestAnOlderBackupIsRestored(t *testing.T) {
	eachStorage(t, func(t *testing.T, s storage) {
		push := rig.StartPushService(t)
		node := rig.Start(t, s.flags("--push-allow", push.URL, "--push-grace", "1h")...)
		ana, ben := node.Person("ana"), node.Person("ben")
		room := ana.CreateRoom("trip", ben)
		push.Subscribe(ben)
		socket := ben.Dial() // While it is open, ben's pushes wait out the grace time.
		socket.Join(room)
		old := ana.Upload(rig.Noise(32, 1)).Ref
		first := ana.Send(room, "first", "word before", old)
		var decided struct{ Decisions []struct{ Status string } }
		rig.Until(t, "a push waits", func() bool {
			ben.Call("GET", "/notifications", nil, &decided)
			return len(decided.Decisions) == 1 && decided.Decisions[0].Status == "waiting"
		})
		file := s.backUp()

		ana.Send(room, "second", "word undone", ana.Upload(rig.Noise(32, 2)).Ref)
		deleteMessage(ana, room, first.MessageID)
		cursor := socket.Await("delete")
		require.Equal(t, []string{"word undone"}, searchFor(t, ana, "word"))

		s.refuses("stop every Hagaki node", "restore", file, "--overwrite")
		node.Stop()
		s.refuses("already holds 2 accounts, 1 room, 3 events, 1 attachment; restore into an empty one, or add --overwrite", "restore", file)
		restored := s.mustRun("restore", file, "--overwrite")
		assert.Equal(t, "Restored 2 accounts, 1 room, 1 event, 1 attachment.\n", restored.Stdout)
		assert.Regexp(t, `(?s)is undone.*deleted.*removed members`, restored.Stderr)
		node.Start()

		assert.Equal(t, 401, ana.Do("GET", "/me", nil).Status, "sessions are dropped")
		s.withDatabase(func(ctx context.Context, d *db.DB) error { // before a sign-in would end them too
			var left int
			err := d.QueryRow(ctx, `SELECT (SELECT COUNT(*) FROM push_devices WHERE endpoint <> '')
				+ (SELECT COUNT(*) FROM push_deliveries WHERE status = 'waiting') + (SELECT COUNT(*) FROM push_outbox)`).Scan(&left)
			assert.Zero(t, left, "push targets and waiting pushes are dropped")
			return err
		})
		ana, ben = continued(node, ana), continued(node, ben)
		retry := ana.Send(room, "first", "word before", old)
		assert.True(t, retry.Duplicate, "devices and their keys are kept")
		assert.Equal(t, first.MessageID, retry.MessageID)
		assert.Equal(t, 200, ben.Do("GET", "/media/"+old, nil).Status)
		s.awaitShelved(old)

		// New events take the seqs that ben's client has already seen.
		for i := range 3 {
			ana.Send(room, fmt.Sprint("new-", i), fmt.Sprint("after ", i))
		}
		socket = ben.Dial()
		socket.Send(api.Command{Version: api.Version, Type: "resume", RoomID: room, Epoch: cursor.Epoch, After: cursor.Seq})
		history := socket.Await("history")
		assert.True(t, history.Reset)
		assert.NotEqual(t, cursor.Epoch, history.Epoch)
		var texts []string
		for _, message := range history.Messages {
			texts = append(texts, message.Text)
		}
		assert.Equal(t, []string{"word before", "after 0", "after 1", "after 2"}, texts)
		assert.Equal(t, []string{"word before"}, searchFor(t, ana, "word"))
		assert.Empty(t, searchFor(t, ana, "undone"))
		s.mustRun("check", "--deep")
	})
}

// The source changes throughout, and each restore is into the other kind of storage.
func TestABackupWhileServingIsWholeAndMoves(t *testing.T) {
	eachStorage(t, func(t *testing.T, from storage) {
		to := sharedStorage(t)
		if from.database != "" {
			to = localStorage(t)
		}
		node := rig.Start(t, from.flags()...)
		ana := node.Person("ana")
		room := ana.CreateRoom("trip")
		var live []string
		churn := func(i int) {
			live = append(live, ana.Send(room, fmt.Sprint(i), "", ana.Upload(rig.Noise(16, uint64(i))).Ref).MessageID)
			if len(live) > 10 {
				deleteMessage(ana, room, live[0])
				live = live[1:]
			}
		}
		sent := 0
		for ; sent < 10; sent++ {
			churn(sent)
		}

		// Nothing reads the backup until the first ten images have been deleted.
		backup := exec.CommandContext(t.Context(), testenv.Hagaki(t), append([]string{"backup", "-"}, from.flags()...)...)
		var log strings.Builder
		backup.Env, backup.Stderr = testenv.Environ(), &log
		ana.Send(room, "large", "", ana.Upload(rig.Noise(600, 0)).Ref) // more than a pipe holds
		out, err := backup.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, backup.Start())
		archive := make([]byte, 1)
		_, err = io.ReadFull(out, archive)
		require.NoError(t, err)
		want := ana.Messages(room)
		for ; sent < 21; sent++ {
			churn(sent)
		}
		from.mustRun("check")
		require.Len(t, from.shelved(), 22, "the sweeper waits for the backup")
		rest, err := io.ReadAll(out)
		require.NoError(t, err)
		require.NoError(t, backup.Wait(), &log)
		assert.Equal(t, "Backed up 1 account, 1 room, 11 events, 11 attachments.\n", log.String())
		rig.Until(t, "the sweeper catches up", func() bool { return len(from.shelved()) == 11 })

		file := filepath.Join(t.TempDir(), "backup.zip")
		require.NoError(t, os.WriteFile(file, append(archive, rest...), 0o600))
		to.mustRun("restore", file)
		to.mustRun("check", "--deep")
		moved := continued(rig.Start(t, to.flags()...), ana)
		got := moved.Messages(room)
		require.Len(t, got, len(want))
		for i, message := range got {
			want[i].Epoch = message.Epoch
			assert.Equal(t, want[i], message)
			assert.Equal(t, 200, moved.Do("GET", "/media/"+message.Attachments[0].Ref, nil).Status)
		}
	})
}

// rewritten copies a backup, passing each entry's content through change. A nil result drops the entry.
func rewritten(t *testing.T, file string, change func(name string, content []byte) []byte) string {
	in, err := zip.OpenReader(file)
	require.NoError(t, err)
	defer in.Close()
	var packed bytes.Buffer
	out := zip.NewWriter(&packed)
	for _, entry := range in.File {
		content, err := fs.ReadFile(in, entry.Name)
		require.NoError(t, err)
		if content = change(entry.Name, content); content != nil {
			w, err := out.Create(entry.Name)
			require.NoError(t, err)
			_, err = w.Write(content)
			require.NoError(t, err)
		}
	}
	require.NoError(t, out.Close())
	file = filepath.Join(t.TempDir(), "changed.zip")
	require.NoError(t, os.WriteFile(file, packed.Bytes(), 0o600))
	return file
}

// stoppedWithImage returns the storage of a stopped server, and the path of its one image's thumbnail.
func stoppedWithImage(t *testing.T) (s storage, thumb string) {
	s = localStorage(t)
	node := rig.Start(t, s.flags()...)
	ana := node.Person("ana")
	ref := ana.Upload(rig.Noise(32, 1)).Ref
	ana.Send(ana.CreateRoom("trip"), "key", "", ref)
	node.Stop()
	return s, filepath.Join(s.data, "shelf", ref[:2], ref+".thumb")
}

func TestABadBackupIsRefusedAndHarmsNothing(t *testing.T) {
	t.Parallel()
	s, _ := stoppedWithImage(t)
	file, before := s.backUp(), s.objects()
	s.refuses("exists", "backup", file)
	reader, closed, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	defer closed.Close()
	unread := exec.CommandContext(t.Context(), testenv.Hagaki(t), "backup", "-", "--data", s.data)
	unread.Env, unread.Stdout = testenv.Environ(), closed
	require.EqualError(t, unread.Run(), "exit status 1")
	localStorage(t).refuses("there is no database at", "backup", filepath.Join(t.TempDir(), "empty.zip"))

	whole, err := os.ReadFile(file)
	require.NoError(t, err)
	short := filepath.Join(t.TempDir(), "short.zip")
	require.NoError(t, os.WriteFile(short, whole[:len(whole)/2], 0o600))
	with := func(suffix string, content []byte) string {
		return rewritten(t, file, func(name string, old []byte) []byte {
			if strings.HasSuffix(name, suffix) {
				return content
			}
			return old
		})
	}
	for bad, message := range map[string]string{
		file + ".typo":             "no such file",
		short:                      "cut short",
		with("manifest.json", nil): "not a Hagaki backup",
		with("manifest.json", []byte(`{"format":2}`)):                                    "has format 2",
		with("hagaki.db", []byte("not a database, though long enough to have a header")): "cannot use the backup's database",
		with("hagaki.db", []byte{}):                                                      "does not match",
		with(".thumb", []byte("other")):                                                  "the backup is damaged",
		with(".thumb", nil):                                                              "the backup is damaged",
	} {
		s.refuses(message, "restore", bad, "--overwrite")
	}
	assert.Equal(t, before, s.objects())
	assert.Contains(t, s.mustRun("check", "--deep").Stdout, "1 account, 1 room, 1 event, 1 attachment")
	left, err := filepath.Glob(filepath.Join(s.data, "hagaki-*"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestCheckAndBackupNameWhatTheShelfLost(t *testing.T) {
	t.Parallel()
	s, thumb := stoppedWithImage(t)
	key := filepath.Base(filepath.Dir(thumb)) + "/" + filepath.Base(thumb)
	assert.Contains(t, s.mustRun("check").Stdout, "No problems found.")
	content, err := os.ReadFile(thumb)
	require.NoError(t, err)

	content[40]++
	require.NoError(t, os.WriteFile(thumb, content, 0o600))
	s.refuses("damaged: "+key, "check", "--deep")
	require.NoError(t, os.Truncate(thumb, 10))
	s.refuses("damaged: "+key+" has 10 bytes", "check")
	require.NoError(t, os.Rename(thumb, thumb+"\x1b[2J"))
	s.refuses("missing: "+key+"\nstray: \""+key+`\x1b[2J"`, "check")

	dir := t.TempDir()
	file := filepath.Join(dir, "backup.zip")
	s.refuses("--skip-missing", "backup", file)
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left, "a backup that failed cannot be taken for one")
	assert.Contains(t, s.mustRun("backup", file, "--skip-missing").Stderr, "lacks 1 object")
	assert.Contains(t, localStorage(t).mustRun("restore", file).Stderr, "lacks 1 object")

	s.withDatabase(func(ctx context.Context, d *db.DB) error {
		_, err := d.Exec(ctx, `UPDATE media_items SET message_id = 'other'`)
		return err
	})
	s.refuses("which it does not hold", "check")
	s.refuses("which does not show it", "check")
}

func TestCheckTriesTheConfiguration(t *testing.T) {
	t.Parallel()
	s := localStorage(t)
	s.refuses("there is no database at", "check")
	node := rig.Start(t, s.flags()...)
	s.mustRun("check", "--listen", node.Addr, "--drain", "1h")
	for flag, value := range map[string]string{
		"--listen": "4310", "--public-url": "chat.example.org", "--trusted-proxy": "nginx",
		"--tls-cert": "cert.pem", "--push-allow": "not an origin", "--s3-endpoint": "minio",
	} {
		s.refuses(flag, "check", flag, value)
	}
}

func TestCheckReportsWhatAVersionedBucketKeeps(t *testing.T) {
	t.Parallel()
	s := localStorage(t)
	s.s3 = testenv.MinIO(t)
	rig.Start(t, s.flags()...).Stop()
	bucket, err := minio.New(strings.TrimPrefix(s.s3.Endpoint, "http://"), &minio.Options{
		Creds: credentials.NewStaticV4(s.s3.AccessKey, s.s3.SecretKey, ""), Transport: &http.Transport{DisableKeepAlives: true},
	})
	require.NoError(t, err)
	require.NoError(t, bucket.EnableVersioning(t.Context(), s.s3.Bucket))
	s.mustRun("check")
	_, err = bucket.PutObject(t.Context(), s.s3.Bucket, "ab/photo", strings.NewReader("bytes"), 5, minio.PutObjectOptions{})
	require.NoError(t, err)
	require.NoError(t, bucket.RemoveObject(t.Context(), s.s3.Bucket, "ab/photo", minio.RemoveObjectOptions{}))
	s.refuses(`old version: the bucket keeps 5 bytes of "ab/photo"`, "check")
}
