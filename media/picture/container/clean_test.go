package container

import (
	"bytes"
	"encoding/binary"
	"flag"
	"image"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hagaki/hagaki/media/picture/icc"
)

// TestMain seeds the property tests. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "4310"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const marker = "35.6812N-139.7671E"

// A plant returns a piece of a file with a secret in it.
type plant func(secret string) []byte

func fixed(data ...[]byte) plant { return func(string) []byte { return slices.Concat(data...) } }

// specimen is a generated file, with a secret wherever its format has room for one.
type specimen struct {
	build       plant
	payloads    [][]byte // compressed pixels, which must come through unchanged
	size        image.Point
	orientation int
	frames      int
	profile     bool
}

func join(pieces []plant) plant {
	return func(secret string) (out []byte) {
		for _, piece := range pieces {
			out = append(out, piece(secret)...)
		}
		return out
	}
}

// scatter puts some of plants before each of the needed pieces, and after the last.
func scatter(t *rapid.T, needed, plants []plant) plant {
	var pieces []plant
	for _, piece := range append(needed, fixed()) {
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(plants)-1), 0, 3).Draw(t, "plants") {
			pieces = append(pieces, plants[i])
		}
		pieces = append(pieces, piece)
	}
	return join(pieces)
}

func drawSize(t *rapid.T) image.Point {
	return image.Pt(rapid.IntRange(1, 40).Draw(t, "width"), rapid.IntRange(1, 40).Draw(t, "height"))
}

func be16(n int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(n)) }
func be32(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }

// exifWith returns an EXIF block with an orientation, an artist, a latitude and a thumbnail.
func exifWith(orientation int, secret string) []byte {
	const gpsAt, textAt = 50, 68
	entry := func(tag, kind, count, value int) []byte {
		return slices.Concat(be16(tag), be16(kind), be32(count), be32(value))
	}
	return slices.Concat([]byte("MM\x00*"), be32(8),
		be16(3), entry(0x112, 3, 1, orientation<<16), entry(0x13b, 2, len(secret), textAt), entry(0x8825, 4, 1, gpsAt), be32(gpsAt),
		be16(1), entry(2, 5, 3, textAt), be32(0), []byte(secret))
}

// profileWith returns a working profile with the secret in its header, as its
// description, in a private tag, in a colour tag's slack, and after its tags.
func profileWith(secret string) []byte {
	profile := icc.FromCICP(12, 13, 0)
	copy(profile[100:128], secret)
	entry := func(i int) []byte { return profile[132+12*i:][:12] }
	replace := func(i int, name string, data []byte) {
		copy(entry(i), slices.Concat([]byte(name), be32(len(profile)), be32(len(data))))
		profile = append(profile, data...)
	}
	replace(0, "desc", []byte("text\x00\x00\x00\x00"+secret))
	replace(1, "mmod", []byte("mmod\x00\x00\x00\x00"+secret))
	white := profile[binary.BigEndian.Uint32(entry(2)[4:]):][:20]
	replace(2, "wtpt", slices.Concat(white, []byte(secret)))
	return append(profile, secret...)
}

var formats = map[string]*rapid.Generator[specimen]{
	JPEG: rapid.Custom(drawJPEG), PNG: rapid.Custom(drawPNG), GIF: rapid.Custom(drawGIF),
	WebP: rapid.Custom(drawWebP), HEIC: rapid.Custom(drawHEIC), AVIF: rapid.Custom(drawAVIF),
}

func eachFormat(t *testing.T, check func(t *rapid.T, mediaType string, s specimen)) {
	for mediaType, generator := range formats {
		t.Run(strings.TrimPrefix(mediaType, "image/"), rapid.MakeCheck(func(t *rapid.T) {
			check(t, mediaType, generator.Draw(t, "file"))
		}))
	}
}

func mustClean(t require.TestingT, data []byte) *File {
	mediaType, what := Sniff(data[:min(len(data), SniffSize)])
	require.NotEmpty(t, mediaType, what)
	f, err := Clean(mediaType, data)
	require.NoError(t, err)
	return f
}

func TestPlantedMarkersNeverSurvive(t *testing.T) {
	eachFormat(t, func(t *rapid.T, _ string, s specimen) {
		f := mustClean(t, s.build(marker))
		assert.NotContains(t, string(f.Data), marker)
		// Stronger, since it also sees a secret that was compressed or cut short.
		assert.Equal(t, f.Data, mustClean(t, s.build(otherSecret)).Data)
	})
}

func TestWhatShowsIsKept(t *testing.T) {
	eachFormat(t, func(t *rapid.T, mediaType string, s specimen) {
		f := mustClean(t, mustClean(t, s.build(marker)).Data)
		assert.Equal(t, mediaType, f.MediaType)
		assert.Equal(t, s.size, f.Size)
		assert.Equal(t, s.orientation, f.Orientation)
		assert.Equal(t, s.frames, f.Frames)
		assert.Equal(t, s.profile, f.Profile != nil)
		rest := f.Data
		for _, payload := range s.payloads {
			var found bool
			_, rest, found = bytes.Cut(rest, payload)
			require.True(t, found, "compressed pixels were changed or reordered")
		}
	})
}

func TestCleaningIsIdempotent(t *testing.T) {
	eachFormat(t, func(t *rapid.T, _ string, s specimen) {
		once := mustClean(t, s.build(marker))
		twice := mustClean(t, once.Data)
		assert.Equal(t, once.Data, twice.Data)
		assert.Empty(t, twice.Removed.Names())
	})
}

func TestTruncatedFilesAreRefused(t *testing.T) {
	eachFormat(t, func(t *rapid.T, mediaType string, s specimen) {
		data := mustClean(t, s.build(marker)).Data
		cut := data[:rapid.IntRange(12, len(data)-1).Draw(t, "length")]
		f, err := Clean(mediaType, cut)
		switch {
		case err != nil:
		case mediaType == WebP:
			assert.Contains(t, string(f.Data), string(s.payloads[len(s.payloads)-1]), "only what follows the picture may be cut")
		case mediaType == PNG:
			assert.Equal(t, s.frames, f.Frames) // and Trim checks the last one's rows
		default:
			assert.Equal(t, GIF, mediaType, "which does not say how many frames it has")
		}
	})
}

func fuzz(f *testing.F, mediaTypes ...string) {
	for _, mediaType := range mediaTypes {
		for seed := range 8 {
			f.Add(formats[mediaType].Example(seed).build(marker))
		}
	}
	// The specimens' pixels are not real, so Trim needs these.
	photo, err := os.ReadFile("../jpegscale/testdata/420_progressive-restart.jpg")
	require.NoError(f, err)
	f.Add(photo)
	f.Add(slices.Concat(photo[:len(photo)-9], []byte("\x00\x00ab....SEFH........\x00\x00ab\x08\x00\x00\x00....\x18\x00\x00\x00SEFT")))
	f.Add(gifWith(image.Pt(9, 9), packLZW(photo[:81], 8)))
	f.Add(pngWith("tEXt", ""))
	f.Fuzz(func(t *testing.T, data []byte) {
		mediaType, _ := Sniff(data[:min(len(data), SniffSize)])
		if !slices.Contains(mediaTypes, mediaType) {
			return
		}
		before := bytes.Clone(data)
		once, err := Clean(mediaType, data)
		require.Equal(t, before, data, "the input was written to")
		if err != nil {
			return
		}
		twice := mustClean(t, once.Data)
		require.Equal(t, once.Data, twice.Data)
		require.Equal(t, once.Upright(), twice.Upright())
		require.Equal(t, once.Frames, twice.Frames)

		const quick = 1 << 20
		if int64(once.Size.X)*int64(once.Size.Y) <= quick && once.Trim(t.Context()) == nil {
			require.Equal(t, once.Data, mustTrim(t, once.Data).Data)
		}
	})
}

func FuzzJPEG(f *testing.F) { fuzz(f, JPEG) }
func FuzzPNG(f *testing.F)  { fuzz(f, PNG) }
func FuzzGIF(f *testing.F)  { fuzz(f, GIF) }
func FuzzWebP(f *testing.F) { fuzz(f, WebP) }
func FuzzHEIF(f *testing.F) { fuzz(f, HEIC, AVIF) }
