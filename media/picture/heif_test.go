//go:build !race

package picture

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/testenv"
	"github.com/hagaki/hagaki/media/ffmpeg"
	"github.com/hagaki/hagaki/media/picture/container"
)

func installedFFmpeg(t testing.TB) *ffmpeg.Program {
	return &ffmpeg.Program{Path: testenv.Program(t, "ffmpeg")}
}

func open(t *testing.T, data []byte) *container.File {
	mediaType, _ := container.Sniff(data)
	f, err := container.Clean(mediaType, data)
	require.NoError(t, err)
	return f
}

// The job is run directly, since a Processor would hide a failure by using the built-in decoders.
func TestFFmpegDecodesTiles(t *testing.T) {
	check := func(d desk, path string, data []byte) {
		j := &job{File: open(d.T, data), ffmpeg: installedFFmpeg(d), deadline: decodeDeadline}
		require.True(d, suitsFFmpeg(j.File))
		j.cost = j.memory()
		made, err := j.render(d.Context())
		require.NoError(d, err)
		d.assertLooksLike(d.look(path, thumbSide), made.Thumb)
	}
	for name, command := range map[string]string{
		"a phone's.heic":   "",
		"video range.heic": "heif-enc -q 80 --matrix_coefficients 1 --full_range_flag 0 -o out.heic card.png",
		"grid.avif":        avifenc + "--grid 3x2 --yuv 420 --irot 1 --range limited --cicp 1/13/1 card.png out.avif",
		"10-bit 422.avif":  avifenc + "--depth 10 --yuv 422 --cicp 1/13/9 card.png out.avif",
		"no nclx.avif":     avifenc + "--range limited --cicp 1/13/1 card.png out.avif",
		"gray.avif":        avifenc + "--yuv 400 card.png out.avif",
	} {
		t.Run(name, func(t *testing.T) {
			d := newStudio(t)
			if command == "" {
				photos, photo := desk{t, testenv.Photos(t)}, "heic_12mp_rotated_display_p3.heic"
				check(d, filepath.Join(photos.dir, photo), photos.read(photo))
				return
			}
			d.script(command)
			if strings.HasPrefix(name, "grid") {
				d.script("vips rot card.png want.png d270")
			} else if strings.HasPrefix(name, "gray") {
				d.script("avifdec out.avif want.png")
			} else {
				d.script("vips copy card.png want.png")
			}
			data := d.read("out" + filepath.Ext(name))
			if strings.HasPrefix(name, "no nclx") {
				data = bytes.Replace(data, []byte("colrnclx"), []byte("freenclx"), 1)
			}
			check(d, "want.png", data)
		})
	}
}

func TestAnFFmpegThatFailsLeavesTheFileToTheBuiltInDecoders(t *testing.T) {
	d := newStudio(t)
	d.script(avifenc + "card.png out.avif")
	result, err := process(t, New(defaultBudget, &ffmpeg.Program{Path: testenv.Program(t, "false")}), d.read("out.avif"))
	require.NoError(t, err)
	d.assertLooksLike(d.look("card.png", thumbSide), result.Thumb)
}

// withSize returns a file in which every property or grid that gave one size gives another.
func withSize(data []byte, from, to image.Point) []byte {
	for _, width := range []int{4, 2} {
		spell := func(size image.Point) []byte {
			return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(size.X))[4-width:], binary.BigEndian.AppendUint32(nil, uint32(size.Y))[4-width:])
		}
		data = bytes.ReplaceAll(data, spell(from), spell(to))
	}
	return data
}

func TestWhatACropHidesIsNotStored(t *testing.T) {
	const crop = "--crop 100,40,200,180 "
	cropped := image.Rect(100, 40, 300, 220)
	for name, c := range map[string]struct {
		command, source string
		resize          image.Point
		shown           image.Rectangle
		mediaType       string
	}{
		"clean aperture.avif": {command: avifenc + crop + "card.png out.avif", source: "card.png", shown: cropped, mediaType: container.PNG},
		"turned too.avif": {
			command: avifenc + crop + "--irot 1 --imir 1 card.png out.avif", source: "card.png", shown: cropped, mediaType: container.PNG,
		},
		"with alpha.avif": {command: avifenc + crop + "glass.png out.avif", source: "glass.png", shown: cropped, mediaType: container.PNG},
		"animated.avif":   {command: avifenc + crop + "card.png card.png out.avif", source: "card.png", shown: cropped, mediaType: container.WebP},
		"a column of tiles.avif": {
			command: avifenc + "--grid 6x2 card.png out.avif", source: "card.png", resize: image.Pt(300, 256), mediaType: container.JPEG,
		},
		"stated size.heic": {command: "heif-enc -q 80 -o out.heic card.png", source: "card.png", resize: image.Pt(280, 100), mediaType: container.JPEG},
	} {
		t.Run(name, func(t *testing.T) {
			d := newStudio(t)
			d.script(c.command)
			data := d.read("out" + filepath.Ext(name))
			if c.shown.Empty() {
				data, c.shown = withSize(data, image.Pt(384, 256), c.resize), image.Rectangle{Max: c.resize}
			}
			result := accept(t, data)
			assert.Equal(t, c.mediaType, result.MediaType)
			assert.False(t, result.DisplayLater)
			want := imaging.Crop(d.look(c.source, thumbSide), c.shown)
			if strings.HasPrefix(name, "turned") {
				want = imaging.FlipH(imaging.Rotate90(want))
			}
			d.assertLooksLike(want, result.Thumb)
			stored := d.look(d.save("original", result.Original), maxSide)
			require.Equal(t, want.Bounds(), stored.Bounds())
			assert.LessOrEqual(t, distance(want, stored), tolerance)
			if strings.HasPrefix(name, "clean") {
				assert.Equal(t, result.Original, reclean(t, open(t, data).Data), "as the first release stored it")
			}
		})
	}
}

func TestHDRHighlightsRollOff(t *testing.T) {
	d := newStudio(t)
	// 400, 700 and 1,000 nits in PQ, and what Chromium shows for them.
	signals, want := []float64{0.6526, 0.7130, 0.7518}, []float64{224, 244, 255}
	steps := image.NewGray16(image.Rect(0, 0, 3*128, 64))
	for i := range len(steps.Pix) / 2 {
		x, y := i%steps.Rect.Dx(), i/steps.Rect.Dx()
		steps.SetGray16(x, y, color.Gray16{Y: uint16(signals[x/128] * 65535)})
	}
	d.write("steps.png", pngOf(t, steps))
	d.script(avifenc + "--depth 10 --cicp 9/16/9 steps.png out.avif")
	shown := d.look(d.save("thumb", accept(t, d.read("out.avif")).Thumb), thumbSide)
	for i := range want {
		assert.InDelta(t, want[i], color.GrayModel.Convert(shown.At(64+128*i, 32)).(color.Gray).Y, 5)
	}
}

func TestLargePicturesFitTheirBudgets(t *testing.T) {
	need := func(f *container.File, ff *ffmpeg.Program) int64 {
		require.NoError(t, request{}.check(f))
		return fileCopies*int64(len(f.Data)) + (&job{File: f, task: forDisplay, ffmpeg: ff}).memory()
	}
	photos := desk{t, testenv.Photos(t)}
	phone := open(t, photos.read("heic_12mp_gps_display_p3.heic"))
	l := phone.HEIF.Colour
	phone.Size, l.Columns, l.Tiles = image.Pt(16320, 12240), 32, slices.Repeat(l.Tiles, 32*24/len(l.Tiles))
	assert.LessOrEqual(t, need(phone, nil), int64(256<<20))
	assert.LessOrEqual(t, need(phone, &ffmpeg.Program{}), int64(256<<20))

	d := newStudio(t)
	d.script(avifenc + "--depth 10 card.png out.avif")
	assert.LessOrEqual(t, need(open(t, withSize(d.read("out.avif"), image.Pt(384, 256), image.Pt(6048, 4032))), nil), int64(defaultBudget))
}
