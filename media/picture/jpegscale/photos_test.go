//go:build !race

package jpegscale

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/testenv"
)

func TestPhotosAgreeWithImageJPEG(t *testing.T) {
	for _, path := range glob(t, testenv.Photos(t), "*.jpg") {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			data := read(t, path)
			switch {
			case strings.Contains(name, "cmyk"), strings.Contains(name, "unusual"):
				_, err := Decode(data, 2) // image/jpeg has no planes for these; package picture compares them with libvips
				require.NoError(t, err)
			case strings.Contains(name, "12mp"), strings.Contains(name, "landscape"):
				requireAgreement(t, data, 3, 4) // as for a thumbnail; the other sizes are slow here
			default:
				requireAgreement(t, data, 5, shrinks...)
			}
		})
	}
}

func TestMemoryBoundsWhatDecodeAllocates(t *testing.T) {
	for _, name := range []string{"jpeg_progressive.jpg", "jpeg_progressive_gray_icc.jpg", "jpeg_orientation_1_landscape.jpg"} {
		data := read(t, testenv.Photos(t), name)
		for _, shrink := range shrinks {
			d, _, err := readHeaders(data, shrink)
			require.NoError(t, err)
			bound, err := Memory(data[:len(data)-len(d.rest)], shrink)
			require.NoError(t, err)

			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err = Decode(data, shrink)
			runtime.ReadMemStats(&after)
			require.NoError(t, err)
			assert.InDelta(t, bound-workingMemory/2, after.TotalAlloc-before.TotalAlloc-uint64(len(data)), workingMemory/2, "%s at 1/%d", name, shrink)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	for _, path := range append(glob(b, testenv.Photos(b), "jpeg_12mp_*"), filepath.Join(testenv.Photos(b), "jpeg_progressive.jpg")) {
		data, name := read(b, path), filepath.Base(path)
		for _, shrink := range shrinks {
			b.Run(fmt.Sprintf("%s/shrink=%d", name, shrink), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					_, err := Decode(data, shrink)
					require.NoError(b, err)
				}
			})
		}
		b.Run(name+"/stdlib", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := jpeg.Decode(bytes.NewReader(data))
				require.NoError(b, err)
			}
		})
	}
}
