//go:build linux && !race

package picture

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/media/ffmpeg"
)

func smallAVIF(t *testing.T) []byte {
	d := newDesk(t)
	d.write("card.png", pngOf(t, card(64, 64, false)))
	d.script(avifenc + "card.png out.avif")
	return d.read("out.avif")
}

// decoderChild returns the ID of this process's decoder, or 0.
func decoderChild() int {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for _, child := range bytes.Fields(children) {
			if command, _ := os.ReadFile("/proc/" + string(child) + "/cmdline"); bytes.Contains(command, []byte(childArgument)) || bytes.Contains(command, []byte("-xerror")) {
				id, _ := strconv.Atoi(string(child))
				return id
			}
		}
	}
	return 0
}

func TestADecoderThatHangsOrDiesIsTheServersFault(t *testing.T) {
	data := smallAVIF(t)
	for _, c := range []struct {
		signal   syscall.Signal
		deadline time.Duration
		words    string
		ffmpeg   bool
	}{
		{syscall.SIGSTOP, 2 * time.Second, "did not finish within 2s", false},
		{syscall.SIGKILL, decodeDeadline, "was killed", false},
		{syscall.SIGKILL, decodeDeadline, "killed", true},
	} {
		p := New(defaultBudget, nil)
		if c.ffmpeg {
			// It stands in for an ffmpeg that is still at work.
			d := newDesk(t)
			p.ffmpeg = &ffmpeg.Program{Path: filepath.Join(d.dir, d.write("ffmpeg", []byte("#!/bin/sh\nkill -STOP $$\n")))}
			require.NoError(t, os.Chmod(p.ffmpeg.Path, 0o700))
		}
		p.deadline = c.deadline
		var upload errgroup.Group
		upload.Go(func() error {
			_, err := process(t, p, data)
			return err
		})
		require.Eventually(t, func() bool {
			child := decoderChild()
			return child != 0 && syscall.Kill(child, c.signal) == nil
		}, time.Minute, time.Millisecond)
		err := upload.Wait()
		require.ErrorContains(t, err, c.words)
		require.NotErrorAs(t, err, new(*api.Error), "which would be final, and not logged")
		require.Zero(t, decoderChild())
		require.True(t, p.memory.TryAcquire(defaultBudget))
	}
}

func TestAVIFThatCannotBeDecodedIsRefused(t *testing.T) {
	data := smallAVIF(t)
	stream := data[bytes.Index(data, []byte("mdat"))+4:]
	const temporalDelimiter, unitHeader = 2, 2
	stream[temporalDelimiter+unitHeader] = 0xff // a profile that does not exist
	_, err := process(t, New(defaultBudget, nil), data)
	requireRefusal(t, err, api.CodeUnsupportedMedia, "is damaged")
}

func TestAVIFThatClaimsHugeDimensionsIsRefused(t *testing.T) {
	data := smallAVIF(t)
	size := data[bytes.Index(data, []byte("ispe"))+8:]
	binary.BigEndian.PutUint64(size, 30000<<32|30000)
	_, err := process(t, New(defaultBudget, nil), data)
	requireRefusal(t, err, api.CodeTooLarge, "64 megapixels")
}
