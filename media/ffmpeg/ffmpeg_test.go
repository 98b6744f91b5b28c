package ffmpeg_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/testenv"
	"github.com/hagaki/hagaki/media/ffmpeg"
)

func installed(t *testing.T) *ffmpeg.Program {
	return &ffmpeg.Program{Path: testenv.Program(t, "ffmpeg")}
}

// script stands in for ffmpeg, to show what the process is given.
func script(t *testing.T, body string) *ffmpeg.Program {
	path := filepath.Join(t.TempDir(), "ffmpeg")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o700))
	return &ffmpeg.Program{Path: path}
}

// swap is a job that swaps each pair of bytes.
func swap(in io.Reader, out io.Writer) ffmpeg.Job {
	return ffmpeg.Job{Format: "s16le", Input: in, OutputArgs: []string{"-f", "s16be"}, Output: out, Memory: 64 << 20, Timeout: testenv.Patience}
}

func TestFind(t *testing.T) {
	present := script(t, "")
	t.Setenv("PATH", filepath.Dir(present.Path))
	for setting, want := range map[string]*ffmpeg.Program{"": present, present.Path: present, "off": nil} {
		got, err := ffmpeg.Find(setting)
		require.NoError(t, err)
		assert.Equal(t, want, got, setting)
	}

	t.Setenv("PATH", t.TempDir())
	got, err := ffmpeg.Find("")
	require.NoError(t, err)
	assert.Nil(t, got)
	_, err = ffmpeg.Find(present.Path + "-missing")
	assert.ErrorContains(t, err, "--ffmpeg must name a program")
}

func TestPipesAndScratchFiles(t *testing.T) {
	ff, dir := installed(t), t.TempDir()
	middle, err := ffmpeg.NewScratch(dir)
	require.NoError(t, err)
	defer middle.Close()
	require.NoError(t, ff.Run(t.Context(), swap(strings.NewReader("abcd"), middle)))
	swapped, err := io.ReadAll(middle)
	require.NoError(t, err)
	assert.Equal(t, "badc", string(swapped))

	var out bytes.Buffer
	require.NoError(t, ff.Run(t.Context(), swap(middle, &out)))
	assert.Equal(t, "abcd", out.String())
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestInputCannotOpenAnotherFile(t *testing.T) {
	other := filepath.Join(t.TempDir(), "other.wav")
	require.NoError(t, os.WriteFile(other, nil, 0o600))
	job := swap(strings.NewReader("file 'file:"+other+"'\n"), io.Discard)
	job.Format, job.InputArgs = "concat", []string{"-safe", "0"}
	var failure *ffmpeg.Failure
	require.ErrorAs(t, installed(t).Run(t.Context(), job), &failure)
	assert.Contains(t, failure.Cause, "not on whitelist")
}

func TestLimitsAndEnvironment(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
	testenv.Program(t, "nice")
	t.Setenv("HAGAKI_SECRET", "hunter2")
	var out bytes.Buffer
	// The input is sent only once the limits are set.
	job := swap(io.LimitReader(zeros{}, 1<<20), &out)
	job.Background = true
	require.NoError(t, script(t, `cat >/dev/null; echo "$(ulimit -d) $(nice) [$HAGAKI_SECRET]"`).Run(t.Context(), job))
	assert.Equal(t, "589824 19 []\n", out.String())
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

type cancelOnWrite context.CancelFunc

func (c cancelOnWrite) Write(p []byte) (int, error) { c(); return len(p), nil }

func TestEndlessJobIsEnded(t *testing.T) {
	ff := installed(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	assert.Equal(t, context.Canceled, ff.Run(ctx, swap(zeros{}, cancelOnWrite(cancel))))

	job := swap(zeros{}, io.Discard)
	job.Timeout = 50 * time.Millisecond
	assert.Equal(t, &ffmpeg.Failure{Cause: "did not finish within 50ms", Killed: true}, ff.Run(t.Context(), job))
}

func TestKillingIsToldFromFailing(t *testing.T) {
	for body, killed := range map[string]bool{"kill -KILL $$": true, "exit 1": false} {
		var failure *ffmpeg.Failure
		require.ErrorAs(t, script(t, body).Run(t.Context(), swap(nil, nil)), &failure)
		assert.Equal(t, killed, failure.Killed, body)
	}
}
