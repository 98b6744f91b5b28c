//go:build !race

package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/testenv"
	"github.com/hagaki/hagaki/media/picture/container"
)

func TestSamplePhotos(t *testing.T) {
	photos := desk{t, testenv.Photos(t)}
	rows := strings.Split(strings.TrimSpace(string(photos.read("manifest.tsv"))), "\n")[1:]
	shelve := newShelf(t)
	for _, row := range rows {
		column := strings.Split(row, "\t")
		name, mediaType, size, located := column[0], column[1], column[2]+"×"+column[3], column[6] == "true"
		frames, err := strconv.Atoi(column[4])
		require.NoError(t, err)
		source := Rendition{mediaType, photos.read(name)}

		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, result := newDesk(t), accept(t, source.Data)
			assert.Equal(t, mediaType, result.MediaType)
			assert.Equal(t, size, strconv.Itoa(result.Width)+"×"+strconv.Itoa(result.Height))
			assert.Equal(t, located, slices.Contains(result.Removed, "location"))
			makeDisplay(t, &result)
			d.examine(source, frames, result)
			shelve(t, result)
		})
	}
}

// examine checks a result against what libvips makes of its source.
func (d desk) examine(source Rendition, frames int, result Result) {
	assert.Equal(d, d.fingerprint(source, frames), d.fingerprint(result.Original, frames), "cleaning changed the pixels")

	name := d.save("source", source)
	if frames > 1 && source.MediaType == container.AVIF {
		d.run("avifdec", name, "first.png")
		name = "first.png"
	}
	if config, _ := jpeg.DecodeConfig(bytes.NewReader(source.Data)); config.ColorModel == color.CMYKModel {
		// libvips's thumbnail would put a CMYK profile of its own in place of the file's.
		d.script("vips icc_transform " + name + " inks.png srgb --embedded --black-point-compensation")
		name = "inks.png"
	}
	d.assertLooksLike(d.look(name, thumbSide), result.Thumb)
	d.assertLooksLike(d.look(name, tinySide), result.Tiny)

	if result.Display.Data == nil {
		assert.NotContains(d, []string{container.HEIC, container.AVIF}, result.MediaType)
		return
	}
	display := d.save("display", result.Display)
	assert.Equal(d, strconv.Itoa(result.Width), strings.TrimSpace(string(d.run("vipsheader", "-f", "width", display))))
	assert.LessOrEqual(d, distance(d.look(name, tinySide), d.look(display, tinySide)), tolerance)
	if frames > 1 {
		assert.Len(d, d.timing(display), frames+1)
	}
}

// The default build uses the system's libheif where it finds one under its unversioned name.
func TestSystemHEICDecoder(t *testing.T) {
	photos := desk{t, testenv.Photos(t)}
	libraries, err := filepath.Glob("/usr/lib/*/libheif.so.1")
	if err != nil || len(libraries) == 0 {
		t.Skip("needs libheif")
	}
	d := newDesk(t)
	require.NoError(t, os.Symlink(libraries[0], filepath.Join(d.dir, "libheif.so")))
	t.Setenv("LD_LIBRARY_PATH", d.dir)
	for _, name := range []string{"heic_alpha.heic", "heic_10bit_narrow.heic", "heic_12mp_rotated_display_p3.heic"} {
		d.assertLooksLike(d.look(filepath.Join(photos.dir, name), thumbSide), accept(t, photos.read(name)).Thumb)
	}
}

func TestALongScreenshot(t *testing.T) {
	result := accept(t, pngOf(t, image.NewGray(image.Rect(0, 0, 1080, 15680))))
	assert.Equal(t, 15680, result.Height)
	assert.False(t, result.DisplayLater)
	assert.Equal(t, image.Pt(55, 800), decoded(t, result.Thumb.Data).Bounds().Size())
}
