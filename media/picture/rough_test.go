//go:build !race

package picture

import (
	"bytes"
	"image"
	"image/gif"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/testenv"
	"github.com/hagaki/hagaki/media/picture/container"
)

// requireWellFormed asks a decoder that forgives nothing.
func (d desk) requireWellFormed(r Rendition) {
	d.Helper()
	switch r.MediaType {
	case container.JPEG:
		d.run("djpeg", "-strict", "-outfile", "strict.ppm", d.save("stored", r))
	case container.GIF:
		_, err := gif.DecodeAll(bytes.NewReader(r.Data))
		require.NoError(d, err)
	default:
		decoded(d.T, r.Data)
	}
}

func TestRoughPicturesThatBrowsersShowWhole(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Samples(t, "rough"), "*_*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			result, err := process(t, New(defaultBudget, nil), data)
			if strings.Contains(path, "half_missing") {
				requireRefusal(t, err, api.CodeUnsupportedMedia, "is cut short")
				return
			}
			require.NoError(t, err)
			d := newDesk(t)
			d.requireWellFormed(result.Original)
			assert.NotRegexp(t, "Image_UTC_Data|MCC_Data|SEFT", string(result.Original.Data))
			assert.Nil(t, reclean(t, result.Original.Data).Data)
			d.assertLooksLike(d.look(d.save("original", result.Original), thumbSide), result.Thumb)
			if !strings.Contains(path, "missing") {
				d.assertLooksLike(d.look(d.write(filepath.Base(path), data), thumbSide), result.Thumb)
			}
		})
	}
}

func TestAJPEGOfAnyCodingMayLackItsLastBlocks(t *testing.T) {
	d := newDesk(t)
	d.run("vips", "thumbnail", filepath.Join(testenv.Photos(t), "jpeg_progressive.jpg"), "photo.ppm[strip]", "400")
	for _, options := range []string{"", "-optimize", "-restart 3B -optimize", "-progressive", "-progressive -restart 1", "-grayscale -sample 2x2"} {
		d.script("cjpeg -quality 95 " + options + " -outfile whole.jpg photo.ppm")
		whole := d.read("whole.jpg")
		want := decoded(t, accept(t, whole).Thumb.Data)
		above := image.Rect(0, 0, want.Bounds().Dx(), want.Bounds().Dy()-32)
		for _, lost := range []int{1, 2, 7, 30, 61} {
			for _, ending := range []string{"", "\xff\xd9"} {
				result := accept(t, slices.Concat(whole[:len(whole)-2-lost], []byte(ending)))
				d.requireWellFormed(result.Original)
				assert.Zero(t, distance(imaging.Crop(want, above), imaging.Crop(decoded(t, result.Thumb.Data), above)), "%s less %d bytes", options, lost)
			}
		}
		_, err := process(t, New(defaultBudget, nil), whole[:len(whole)*9/10])
		requireRefusal(t, err, api.CodeUnsupportedMedia, "is cut short")
	}
}

func TestATrailerDoesNotStandInForMissingBlocks(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(testenv.Samples(t, "rough"), "jpeg_trailer_no_end_marker.jpg"))
	require.NoError(t, err)
	start := bytes.Index(data, []byte("Image_UTC_Data")) - 8
	whole, trailer := data[:start], data[start:]
	for lost := range 40 {
		cut := whole[:len(whole)-lost]
		want := accept(t, cut).Original.Data
		for _, ending := range []string{"", "\xff\xd9"} {
			got := accept(t, slices.Concat(cut, trailer, []byte(ending))).Original.Data
			require.True(t, bytes.Equal(want, got), "less %d bytes, it ends in %q", lost, got[len(got)-40:])
		}
	}

	// An editor has taken the records out, and left a directory that now points into the picture.
	stale := slices.Concat(whole, trailer[bytes.Index(trailer, []byte("SEFH")):])
	assert.Equal(t, accept(t, whole).Original, accept(t, stale).Original)
}

func reclean(t *testing.T, stored []byte) (changed Rendition) {
	t.Helper()
	require.NoError(t, New(defaultBudget, nil).Reclean(t.Context(), bytes.NewReader(stored), int64(len(stored)), func(r Rendition) error {
		changed = r
		return nil
	}))
	return changed
}

func TestRecleaningRemovesATrailerThatWasStored(t *testing.T) {
	sound := accept(t, jpegOf(t, card(64, 48, false))).Original
	assert.Nil(t, reclean(t, sound.Data).Data)
	assert.Equal(t, sound, reclean(t, slices.Insert(bytes.Clone(sound.Data), len(sound.Data)-2, []byte(secret)...)))
}
