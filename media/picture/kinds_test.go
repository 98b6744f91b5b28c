//go:build !race

package picture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/media/picture/container"
	"github.com/hagaki/hagaki/media/picture/icc"
)

const (
	secret  = "Kamakura-7421"
	avifenc = "avifenc --speed 10 --min 4 --max 8 "
)

// newStudio returns a desk with the sources that files of other kinds are made from.
func newStudio(t *testing.T) desk {
	t.Parallel()
	d := newDesk(t)
	d.write("card.png", pngOf(t, card(384, 256, false)))
	d.write("glass.png", pngOf(t, card(384, 256, true)))
	d.write("odd.png", pngOf(t, imaging.Blur(card(37, 51, true), 6)))
	d.write("adobe.icc", icc.AdobeRGB())
	return d
}

// kinds are made by other programs, and end as a file named out.
var kinds = map[string][]string{
	"Adobe RGB.jpeg":        {"vips icc_transform card.png out.jpeg adobe.icc --input-profile srgb"},
	"Display P3.jpeg":       {"vips icc_transform card.png out.jpeg[interlace] p3 --input-profile srgb"},
	"Display P3.png":        {"vips icc_transform glass.png out.png p3 --input-profile srgb"},
	"Display P3.webp":       {"vips icc_transform glass.png out.webp[Q=95] p3 --input-profile srgb"},
	"Adobe RGB.heic":        {"vips icc_transform card.png out.heic[Q=80] adobe.icc --input-profile srgb"},
	"RGB.jpeg":              {"vips copy card.png card.ppm[strip]", "cjpeg -rgb -quality 95 -outfile out.jpeg card.ppm"},
	"CMYK.jpeg":             {"vips icc_transform card.png out.jpeg cmyk --input-profile srgb"},
	"16-bit interlaced.png": {"vips colourspace glass.png out.png[interlace] rgb16"},
	"turned.png":            {"vips copy glass.png out.png", "exiftool -n -Orientation=5 out.png"},
	"turned lossless.webp":  {"vips copy glass.png out.webp[lossless]", "exiftool -n -Orientation=8 out.webp"},
	"palette.gif":           {"vips copy card.png out.gif[interlace]"},
	"turned and flipped.heic": {
		"vips copy card.png card.jpg[Q=95]", "exiftool -n -Orientation=7 card.jpg", "heif-enc -q 80 -t 64 -o out.heic card.jpg",
	},
	"odd with alpha.heic": {"heif-enc -q 80 -o out.heic odd.png"},
	"10-bit with alpha.heic": {
		"vips colourspace glass.png deep.png rgb16", "heif-enc -q 80 -b 10 -o out.heic deep.png",
	},
	"video range.heic":     {"heif-enc -q 80 --matrix_coefficients 1 --full_range_flag 0 -o out.heic card.png"},
	"gray.heic":            {"vips colourspace card.png gray.png b-w", "heif-enc -q 80 -o out.heic gray.png"},
	"turned, flipped.avif": {avifenc + "--irot 3 --imir 0 card.png out.avif"},
	"10-bit alpha.avif":    {avifenc + "--depth 10 --yuv 420 glass.png out.avif"},
}

func TestOtherKindsOfFile(t *testing.T) {
	shelve := newShelf(t)
	for name, commands := range kinds {
		t.Run(name, func(t *testing.T) {
			d := newStudio(t)
			_, format, _ := strings.Cut(name, ".")
			d.script(commands...)
			d.script(fmt.Sprintf("exiftool -GPSLatitude=35.3 -GPSLongitude=139.5 -Artist=%s -XMP:City=%[1]s -Comment=%[1]s out.%s", secret, format))
			source := Rendition{"image/" + format, d.read("out." + format)}
			require.Contains(t, string(source.Data), secret)

			result := accept(t, source.Data)
			makeDisplay(t, &result)
			assert.Equal(t, source.MediaType, result.MediaType)
			assert.Contains(t, result.Removed, "location")
			assert.NotContains(t, string(slices.Concat(result.Original.Data, result.Display.Data, result.Thumb.Data, result.Tiny.Data)), secret)
			if strings.HasPrefix(name, "turned") || strings.HasPrefix(name, "CMYK") {
				assert.NotNil(t, result.Display.Data)
			}
			d.examine(source, 1, result)
			shelve(t, result)
		})
	}
}

// libvips misreads these kinds, so they are compared with the picture they were made from.
func TestAVIFAlpha(t *testing.T) {
	for _, option := range []string{"--premultiply", "--grid 3x2"} {
		t.Run(option, func(t *testing.T) {
			d := newStudio(t)
			d.script(avifenc + option + " glass.png out.avif")
			d.assertLooksLike(d.look("glass.png", thumbSide), accept(t, d.read("out.avif")).Thumb)
		})
	}
}

func TestDisplayP3GivenByCodePoints(t *testing.T) {
	d := newStudio(t)
	d.script("vips icc_transform card.png p3.png[strip] p3 --input-profile srgb", avifenc+"--cicp 12/13/1 p3.png out.avif",
		"vips icc_transform card.png tagged.jpg[Q=95] p3 --input-profile srgb", "heif-enc -q 80 -o out.heic tagged.jpg")
	// These encoders cannot write code points, so they go in here: into the HEIC over its profile.
	heic := d.read("out.heic")
	copy(heic[bytes.Index(heic, []byte("colrprof")):], "colrnclx\x00\x0c\x00\x0d\x00\x06\x80")
	chunk := []byte("cICP\x0c\x0d\x00\x01")
	chunk = binary.BigEndian.AppendUint32(slices.Concat([]byte{0, 0, 0, 4}, chunk), crc32.ChecksumIEEE(chunk))

	for _, data := range [][]byte{d.read("out.avif"), heic, slices.Insert(d.read("p3.png"), container.PNGHeaderSize, chunk...)} {
		cleaned := accept(t, data).Original.Data
		d.assertLooksLike(d.look("card.png", thumbSide), accept(t, cleaned).Thumb)
	}
}

// Without this, the tests of colour above could pass with the profile lost.
func TestToleranceSeesALostProfile(t *testing.T) {
	d := newStudio(t)
	for _, profile := range []string{"p3", "adobe.icc"} {
		d.script("vips icc_transform card.png lost.png[strip] " + profile + " --input-profile srgb")
		assert.Greater(t, distance(d.look("card.png", thumbSide), d.look("lost.png", thumbSide)), tolerance)
	}
}

func TestAnimationsThatBrowsersWouldShowWrongly(t *testing.T) {
	check := func(d desk, result Result, timing []string) {
		require.Equal(d, container.WebP, result.Display.MediaType)
		display := d.save("display", result.Display)
		assert.Equal(d, timing, d.timing(display))
		assert.Equal(d, image.Pt(256, 384), image.Pt(result.Width, result.Height))
		for page, source := range []string{"glass.png", "card.png"} {
			want := imaging.Rotate270(d.look(source, thumbSide))
			assert.LessOrEqual(d, distance(want, d.look(fmt.Sprintf("%s[page=%d]", display, page), thumbSide)), tolerance)
		}
		d.assertLooksLike(imaging.Rotate270(d.look("glass.png", thumbSide)), result.Thumb)
	}
	t.Run("AVIF", func(t *testing.T) {
		d := newStudio(t)
		d.script("vips bandjoin_const card.png solid.png 255",
			avifenc+"--irot 3 --timescale 10 --duration 2 glass.png --duration 5 solid.png out.avif")
		source := Rendition{container.AVIF, d.read("out.avif")}
		result := accept(t, source.Data)
		assert.Equal(t, d.fingerprint(source, 2), d.fingerprint(result.Original, 2))
		check(d, result, []string{"200", "500", "0"})
	})
	t.Run("WebP with an orientation", func(t *testing.T) {
		d := newStudio(t)
		d.script("vips bandjoin_const card.png solid.png 255", "vips join glass.png solid.png both.png vertical",
			"vips webpsave both.png out.webp --lossless --page-height 256", "exiftool -n -Orientation=6 out.webp")
		check(d, accept(t, d.read("out.webp")), d.timing("out.webp"))
	})
}
