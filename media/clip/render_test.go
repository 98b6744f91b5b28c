//go:build !race

package clip_test

import (
	"bytes"
	"image"
	"image/jpeg"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/testenv"
	"github.com/hagaki/hagaki/media/clip"
	"github.com/hagaki/hagaki/media/ffmpeg"
)

func installed(t *testing.T) *ffmpeg.Program {
	return &ffmpeg.Program{Path: testenv.Program(t, "ffmpeg")}
}

func poster(t *testing.T, data []byte) image.Image {
	t.Helper()
	c, err := open(data)
	require.NoError(t, err)
	encoded, err := c.Poster(t.Context(), installed(t))
	require.NoError(t, err)
	picture, err := jpeg.Decode(bytes.NewReader(encoded))
	require.NoError(t, err)
	assert.Equal(t, image.Pt(c.Width, c.Height), picture.Bounds().Size())
	return picture
}

// display makes a display, and checks that it is cleaned and needs none of its own.
func display(t *testing.T, data []byte) (*clip.Clip, []byte) {
	t.Helper()
	source, cleaned := clean(t, data)
	var made []byte
	dir := t.TempDir()
	require.NoError(t, clip.Display(t.Context(), installed(t), bytes.NewReader(cleaned), dir, func(c *clip.Clip) error {
		made = written(t, c)
		return nil
	}))
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)

	c, _ := clean(t, made)
	assert.Empty(t, c.Removed)
	assert.False(t, c.NeedsDisplay)
	assert.InDelta(t, source.Duration.Milliseconds(), c.Duration.Milliseconds(), 110)
	assertNoTelltale(t, made)
	return c, made
}

func assertColour(t *testing.T, picture image.Image, x, y int, want [3]int, within float64) {
	t.Helper()
	r, g, b, _ := picture.At(x, y).RGBA()
	assert.InDeltaSlice(t, want[:], []int{int(r >> 8), int(g >> 8), int(b >> 8)}, within)
}

// halves is a film that is brown on the left and teal on the right.
const halves = "-f lavfi -i color=0xa06040:96x64:10:duration=1,drawbox=48:0:48:64:0x308080:fill "

var brown, teal = [3]int{0xa0, 0x60, 0x40}, [3]int{0x30, 0x80, 0x80}

func TestPosterAndDisplayAreUpright(t *testing.T) {
	data := read(t, generate(t, "portrait.mov", halves+hevc))
	// The matrix of a phone held upright turns the left side to the top.
	_, header, _ := bytes.Cut(data, []byte("tkhd"))
	copy(header[40:], "\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\xff\xff\x00\x00\x00\x00\x00\x00")
	_, shown := display(t, data)
	for _, data := range [][]byte{data, shown} {
		picture := poster(t, data)
		require.Equal(t, image.Pt(64, 96), picture.Bounds().Size())
		assertColour(t, picture, 32, 20, brown, 6)
		assertColour(t, picture, 32, 76, teal, 6)
	}
}

func TestWidePixelsAreMadeSquare(t *testing.T) {
	data := read(t, generate(t, "anamorphic.mp4", halves+h264+"-vf setsar=4/3"))
	assert.Equal(t, image.Pt(128, 64), poster(t, data).Bounds().Size())
}

func TestHDRIsMappedToOrdinaryBrightness(t *testing.T) {
	for _, transfer := range []string{"smpte2084", "arib-std-b67"} {
		convert := "-vf zscale=tin=bt709:pin=bt709:min=170m:npl=203:p=bt2020:m=bt2020nc:t=" + transfer + ",format=yuv420p10le "
		data := read(t, generate(t, "hdr.mp4", halves+convert+hevc+strings.Replace(hlg, "arib-std-b67", transfer, 1)))
		require.Contains(t, string(data), "colr")
		_, shown := display(t, data)
		statedInFramesAlone := bytes.Replace(data, []byte("colr"), []byte("free"), 1)
		for _, data := range [][]byte{data, statedInFramesAlone, shown} {
			picture := poster(t, data)
			assertColour(t, picture, 20, 32, brown, 12)
			assertColour(t, picture, 76, 32, teal, 12)
		}
	}
}

func TestDisplayOfEachKind(t *testing.T) {
	for name, tc := range map[string]struct{ args, mediaType string }{
		"odd.webm":   {film + "-s 95x63 -c:v libvpx " + vpx + "-c:a libopus -live 1", "video/mp4"},
		"voice.opus": {sound, "audio/mp4"},
		"phone.3gp":  {film + "-c:v h263 -s 128x96 -c:a aac -ar 8000", "video/mp4"},
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := display(t, read(t, generate(t, name, tc.args)))
			assert.Equal(t, tc.mediaType, c.MediaType)
		})
	}
}

func TestDisplayCopiesVideoThatPlaysEverywhere(t *testing.T) {
	path := generate(t, "camera.mov", film+h264+"-c:a pcm_s16le")
	_, shown := display(t, read(t, path))
	want, _ := decoded(t, path)
	got, _ := decoded(t, save(t, t.TempDir(), "display.mp4", shown))
	assert.Equal(t, want["0,"], got["0,"])
}

func TestFramesThatDoNotDecodeAreTheFilesFault(t *testing.T) {
	data := read(t, generate(t, "film.webm", picture+"-c:v libvpx "+vpx))
	c, err := open(bytes.Replace(data, []byte("V_VP8"), []byte("V_VP9"), 1))
	require.NoError(t, err)
	_, err = c.Poster(t.Context(), installed(t))
	assert.ErrorAs(t, err, new(*ffmpeg.Failure))
}
