//go:build !race

package e2e

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

var fileMiB = flag.Int64("file-mib", 48, "size of the file that goes up through a kill")

func peakMiB(t *testing.T, node *rig.Node) (peak int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", node.PID()))
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &peak)
	require.NoError(t, err)
	return peak >> 10
}

func randomFile(t *testing.T, size int64) (name string, digest []byte) {
	file, err := os.Create(filepath.Join(t.TempDir(), "large"))
	require.NoError(t, err)
	hash := sha256.New()
	_, err = io.CopyN(io.MultiWriter(file, hash), rand.NewChaCha8([32]byte{1}), size)
	require.NoError(t, err)
	require.NoError(t, file.Close())
	return file.Name(), hash.Sum(nil)
}

func TestALargeFileGoesUpThroughAKill(t *testing.T) {
	nodeJS := testenv.Program(t, "node")
	if _, err := os.Stat(filepath.Join(testenv.Root(t), "node_modules", "tus-js-client")); err != nil {
		t.Skip("needs tus-js-client in node_modules")
	}
	size := *fileMiB << 20
	file, digest := randomFile(t, size)
	eachStorage(t, func(t *testing.T, s storage) {
		node := rig.Start(t, s.flags("--log-level", "debug")...)
		ana := node.Person("ana")
		sender := exec.CommandContext(t.Context(), nodeJS, "testdata/tus-upload.mjs", node.URL+"/api/v1/uploads", ana.Token, file)
		var complaints strings.Builder
		sender.Stderr = &complaints
		goOn, err := sender.StdinPipe()
		require.NoError(t, err)
		said, err := sender.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, sender.Start())
		line, err := bufio.NewReader(said).ReadString('\n')
		if err != nil {
			require.NoError(t, sender.Wait(), complaints.String())
		}
		upload := strings.TrimPrefix(strings.TrimSpace(line), node.URL+"/api/v1")
		ana.Header.Set("Tus-Resumable", "1.0.0")
		offset := func() int64 {
			n, err := strconv.ParseInt(ana.Do("HEAD", upload, nil).Header.Get("Upload-Offset"), 10, 64)
			require.NoError(t, err)
			return n
		}
		rig.Until(t, "a third is stored", func() bool { return offset() >= size/3 })
		before, log := peakMiB(t, node), node.Output()
		node.Kill()

		if s.database != "" { // Another node takes its place, with a disk of its own.
			s.data = t.TempDir()
		}
		node = rig.Start(t, s.flags("--log-level", "debug", "--listen", node.Addr)...)
		assert.GreaterOrEqual(t, offset(), size/3)
		require.Less(t, offset(), size)
		require.NoError(t, goOn.Close())
		require.NoError(t, sender.Wait(), complaints.String())

		answer, err := ana.Fetch(t.Context(), "POST", "/api/v1"+upload+"/finish", nil)
		require.NoError(t, err)
		var stored api.Upload
		require.NoError(t, json.Unmarshal(answer.Body, &stored))
		require.Equal(t, "大きい file.bin", stored.Name, "%s", answer.Body)
		ana.Send(ana.CreateRoom("trip"), "key", "", stored.Ref)

		request, err := ana.Request(t.Context(), "GET", "/api/v1/media/"+stored.Ref, nil)
		require.NoError(t, err)
		download, err := ana.HTTP.Do(request)
		require.NoError(t, err)
		defer download.Body.Close()
		hash := sha256.New()
		_, err = io.Copy(hash, download.Body)
		require.NoError(t, err)
		assert.Equal(t, digest, hash.Sum(nil))

		t.Logf("%d MiB: peak resident memory %d MiB before the kill, %d MiB after", size>>20, before, peakMiB(t, node))
		assert.Less(t, max(before, peakMiB(t, node)), 150)
		require.Contains(t, node.Output(), "/uploads", "requests are being logged")
		for _, secret := range []string{path.Base(upload), "file.bin"} {
			assert.NotContains(t, log+node.Output(), secret)
		}
		s.mustRun("check")
	})
}
