//go:build linux && !race

package picture

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/testenv"
)

// cpu returns the processor time that work takes, in this process and its children.
func cpu(b *testing.B, work func()) time.Duration {
	used := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			require.NoError(b, syscall.Getrusage(who, &usage))
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	before := used()
	work()
	return used() - before
}

// BenchmarkAgainstVips takes turns with vipsthumbnail on each 12-megapixel
// sample. vipsthumbnail's start-up is measured on a picture of one pixel, and left out.
func BenchmarkAgainstVips(b *testing.B) {
	photos := testenv.Photos(b)
	paths, err := filepath.Glob(filepath.Join(photos, "*_12mp_*"))
	require.NoError(b, err)
	vips := func(path string) func() {
		return func() {
			thumb := filepath.Join(b.TempDir(), "thumb.jpg[Q=85]")
			require.NoError(b, exec.Command(testenv.Program(b, "vipsthumbnail"), path, "--size", "800", "-o", thumb).Run())
		}
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(b, err)
		measure := func(b *testing.B, p *Processor) {
			var ours, theirs time.Duration
			for b.Loop() {
				ours += cpu(b, func() {
					require.NoError(b, p.Process(b.Context(), bytes.NewReader(data), int64(len(data)), func(*Result) error { return nil }))
				})
				theirs += cpu(b, vips(path)) - cpu(b, vips(filepath.Join(photos, "jpeg_1x1.jpg")))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(ours.Milliseconds())/float64(b.N), "cpu-ms")
			b.ReportMetric(float64(theirs.Milliseconds())/float64(b.N), "vips-cpu-ms")
			b.ReportMetric(float64(ours)/float64(theirs), "ratio")
		}
		b.Run(filepath.Base(path), func(b *testing.B) { measure(b, New(defaultBudget, nil)) })
		if strings.HasSuffix(path, ".heic") {
			b.Run(filepath.Base(path)+"/ffmpeg", func(b *testing.B) { measure(b, New(defaultBudget, installedFFmpeg(b))) })
		}
	}
}
