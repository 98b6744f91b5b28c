package e2e

import (
	"bytes"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// filesIn returns the content of every file under dir, by its path.
func filesIn(t *testing.T, dir string) map[string][]byte {
	files := map[string][]byte{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = os.ReadFile(path)
		}
		return err
	}))
	return files
}

func mustGlob(t *testing.T, pattern ...string) []string {
	paths, err := filepath.Glob(filepath.Join(pattern...))
	require.NoError(t, err)
	return paths
}

func verifies(t *testing.T, code int, args ...string) string {
	t.Helper()
	result := rig.Run(t, "", append([]string{"verify"}, args...)...)
	require.Equal(t, code, result.Code, "%s%s", result.Stdout, result.Stderr)
	return result.Stdout + result.Stderr
}

func flipByte(t *testing.T, path string) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	content[len(content)/2]++
	require.NoError(t, os.WriteFile(path, content, 0o600))
}

// newKey returns a public key, and a file with its private key as Notepad would save it.
func newKey(t *testing.T) (recipient, file string) {
	key, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	file = filepath.Join(t.TempDir(), "key.txt")
	require.NoError(t, os.WriteFile(file, []byte("\uFEFF# a comment\r\n"+key.String()+"\r\n"), 0o600))
	return key.Recipient().String(), file
}

func TestAFolderTakesWhatIsNewAndKeepsTheLastFew(t *testing.T) {
	eachStorage(t, func(t *testing.T, s storage) {
		metrics := testenv.FreeAddress(t)
		node := rig.Start(t, s.flags("--metrics-listen", metrics)...)
		ana := node.Person("ana", "--admin")
		room, dir := ana.CreateRoom("trip"), filepath.Join(t.TempDir(), "nightly")+"/"
		const metric = "\nhagaki_backup_last_success_timestamp_seconds "
		assert.Contains(t, string(ana.On("http://"+metrics).Get("/metrics").Body), metric+"0\n")
		assert.JSONEq(t, `{"last":null}`, string(ana.Do("GET", "/admin/backup", nil).Body))

		old, lasting := ana.Upload(rig.Noise(32, 1)).Ref, ana.Upload(rig.Noise(700, 2)).Ref
		first := ana.Send(room, "old", "", old)
		ana.Send(room, "lasting", "", lasting)
		backUp := func() string { return s.mustRun("backup", dir, "--keep", "2").Stdout }
		assert.Regexp(t, `Copied [1-9] new objects`, backUp())
		before := filesIn(t, dir)

		deleteMessage(ana, room, first.MessageID)
		assert.Regexp(t, `Copied 0 new objects .* Kept 2 backups, and removed 0 `, backUp())
		assert.Subset(t, filesIn(t, dir), before, "no file changes once it is written")
		assert.Equal(t, 2, strings.Count(verifies(t, 0, dir), "Read "))
		earlier := localStorage(t)
		earlier.mustRun("restore", mustGlob(t, dir, "backups", "000001_*")[0])
		assert.ElementsMatch(t, []string{old, lasting}, earlier.shelved())

		assert.Regexp(t, `Kept 2 backups, and removed 1 with [1-9] objects`, backUp())
		assert.Empty(t, mustGlob(t, dir, "objects", "*", old+"*"))
		newest := localStorage(t)
		newest.mustRun("restore", dir)
		assert.Equal(t, []string{lasting}, newest.shelved())
		newest.mustRun("check", "--deep")

		var answer struct{ Last struct{ Time api.Time } }
		ana.Call("GET", "/admin/backup", nil, &answer)
		assert.WithinDuration(t, time.Now(), answer.Last.Time.Time, time.Hour)
		assert.Regexp(t, metric+`[1-9]`, string(ana.On("http://"+metrics).Get("/metrics").Body))

		object := mustGlob(t, dir, "objects", "*", lasting+"*")[0]
		flipByte(t, object)
		assert.Contains(t, verifies(t, 1, dir), `damaged: "`+object)
		localStorage(t).refuses("the backup is damaged", "restore", dir)
		require.NoError(t, os.Remove(object))
		assert.Contains(t, verifies(t, 1, dir), "missing: ")
		assert.Contains(t, backUp(), "Copied 1 new object ")
		verifies(t, 0, dir)
	})
}

func TestEncryptedBackupsNeedOnlyThePublicKey(t *testing.T) {
	t.Parallel()
	s, thumb := stoppedWithImage(t)
	picture, err := os.ReadFile(thumb)
	require.NoError(t, err)
	recipient, identity := newKey(t)
	otherRecipient, otherIdentity := newKey(t)
	place := t.TempDir()
	dir, file := place+"/folder/", place+"/backup.zip.age"
	for _, backup := range []string{dir, file} {
		s.mustRun("backup", backup, "--encrypt-to", recipient)
		to := localStorage(t)
		to.refuses("give --identity", "restore", backup)
		to.refuses("another key", "restore", backup, "--identity", otherIdentity)
		to.mustRun("restore", backup, "--identity", identity)
		assert.Equal(t, s.objects(), to.objects())
		assert.Contains(t, verifies(t, 0, backup, "--identity", identity), "1 account, 1 room, 1 event, 1 attachment")
	}
	ref, _, _ := strings.Cut(filepath.Base(thumb), ".")
	for path, content := range filesIn(t, place) {
		for _, secret := range [][]byte{picture[len(picture)-32:], []byte(ref), []byte("hagaki.db"), []byte("SQLite format")} {
			assert.False(t, bytes.Contains(append(content, path...), secret), "%s shows %q", path, secret)
		}
	}

	assert.Contains(t, s.mustRun("backup", dir, "--encrypt-to", recipient).Stdout, "Copied 0 new")
	s.refuses("give --encrypt-to", "backup", dir)
	s.refuses("takes a public key", "backup", place+"/unset.zip", "--encrypt-to", "")
	assert.NotContains(t, s.run("backup", dir, "--encrypt-to", "AGE-SECRET-KEY-1SECRET").Stderr, "1SECRET")

	s.mustRun("backup", dir, "--encrypt-to", otherRecipient, "--keep", "1")
	verifies(t, 0, dir, "--identity", otherIdentity)
	assert.Contains(t, verifies(t, 0, dir), "with its checksums")
	flipByte(t, mustGlob(t, dir, "objects", "*", "*")[0])
	assert.Contains(t, verifies(t, 1, dir), "damaged: ")
	flipByte(t, file)
	verifies(t, 1, file, "--identity", identity)
}

func TestAKilledBackupLeavesTheOneBefore(t *testing.T) {
	t.Parallel()
	s := localStorage(t)
	s.s3 = testenv.MinIO(t)
	ana := rig.Start(t, s.flags()...).Person("ana")
	room, dir := ana.CreateRoom("trip"), t.TempDir()
	first := ana.Upload(rig.Noise(32, 1)).Ref
	ana.Send(room, "first", "", first)
	s.mustRun("backup", dir, "--keep", "1")
	second := ana.Upload(rig.Noise(32, 2)).Ref
	ana.Send(room, "second", "", second)
	stored := len(mustGlob(t, dir, "objects", "*", "*"))

	// The shelf never sends one of the new objects.
	minio, err := url.Parse(s.s3.Endpoint)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(minio)
	stalling := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, second+".thumb") {
			<-r.Context().Done()
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	defer stalling.Close()
	stalled := s
	stalled.s3.Endpoint = stalling.URL
	backup := exec.CommandContext(t.Context(), testenv.Hagaki(t), append([]string{"backup", dir, "--keep", "1"}, stalled.flags()...)...)
	backup.Env = testenv.Environ()
	require.NoError(t, backup.Start())
	rig.Until(t, "all other objects are copied", func() bool { return len(mustGlob(t, dir, "objects", "*", "*")) == 2*stored-1 })
	s.refuses("another backup", "backup", dir)
	require.NoError(t, backup.Process.Kill())
	require.Error(t, backup.Wait())
	require.Len(t, mustGlob(t, dir, "hagaki-backup-*"), 1)

	to := localStorage(t)
	assert.Contains(t, to.mustRun("restore", dir).Stdout, "1 event, 1 attachment")
	assert.Equal(t, []string{first}, to.shelved())
	assert.Contains(t, s.mustRun("backup", dir, "--keep", "1").Stdout, "Copied 1 new object ")
	assert.Empty(t, mustGlob(t, dir, "hagaki-backup-*"))
	assert.Contains(t, verifies(t, 0, dir), "2 events, 2 attachments")
}

func TestAnothersFolderIsNotTakenOver(t *testing.T) {
	t.Parallel()
	s, _ := stoppedWithImage(t)
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "objects"), 0o700))
	s.refuses("name a new or empty folder", "backup", dir)
	localStorage(t).refuses("not a folder of Hagaki's backups", "restore", dir)
}

func TestABackupLeavesAFullDisk(t *testing.T) {
	t.Parallel()
	unshare := testenv.Program(t, "unshare")
	if exec.Command(unshare, "--map-root-user", "--mount", "mount", "-t", "tmpfs", "tmpfs", t.TempDir()).Run() != nil {
		t.Skip("needs Linux with user namespaces")
	}
	s, _ := stoppedWithImage(t)
	recipient, identity := newKey(t)
	u := newShellUser(t, nil)
	// The temporary folder is on the full disk too.
	u.file("full.sh", []byte(`mkdir disk && mount -t tmpfs -o size=16m tmpfs disk && cp -r "$1" disk/data && mkdir disk/tmp
		cat /dev/zero >disk/filler 2>/dev/null
		export TMPDIR=$PWD/disk/tmp HAGAKI_DATA=disk/data
		hagaki backup file.zip && hagaki backup folder/ --encrypt-to "$2" && hagaki backup - >piped.zip`))
	u.shell(unshare + " --map-root-user --mount sh full.sh " + s.data + " " + recipient)
	for _, backup := range []string{"file.zip", "folder", "piped.zip"} {
		assert.Contains(t, verifies(t, 0, filepath.Join(u.dir, backup), "--identity", identity), "1 event, 1 attachment")
	}
}
