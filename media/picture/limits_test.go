package picture

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/media/picture/container"
)

func jpegOf(t *testing.T, picture image.Image) []byte {
	var out bytes.Buffer
	require.NoError(t, jpeg.Encode(&out, picture, nil))
	return out.Bytes()
}

func gifOf(t *testing.T, frames int) []byte {
	frame := image.NewPaletted(image.Rect(0, 0, 1, 1), color.Palette{color.Black, color.White})
	var out bytes.Buffer
	require.NoError(t, gif.Encode(&out, frame, nil))
	data := out.Bytes()
	start := bytes.IndexByte(data, ',')
	return slices.Concat(data[:start], bytes.Repeat(data[start:len(data)-1], frames), []byte(";"))
}

// claiming returns a small file whose header gives other dimensions.
func claiming(t *testing.T, format string, width, height int) []byte {
	switch format {
	case "jpeg":
		data := jpegOf(t, card(16, 16, false))
		frame := data[bytes.Index(data, []byte{0xff, 0xc0}):]
		binary.BigEndian.PutUint16(frame[5:], uint16(height))
		binary.BigEndian.PutUint16(frame[7:], uint16(width))
		return data
	case "png":
		data := pngOf(t, card(16, 16, false))
		binary.BigEndian.PutUint32(data[16:], uint32(width))
		binary.BigEndian.PutUint32(data[20:], uint32(height))
		return data
	default:
		data := gifOf(t, 1)
		binary.LittleEndian.PutUint16(data[6:], uint16(width))
		binary.LittleEndian.PutUint16(data[8:], uint16(height))
		return data
	}
}

// Every worker, place and byte of the budget is taken, so these refusals cannot have waited for one.
func TestRefusalsSayWhyAndNeedNoDecoder(t *testing.T) {
	p := New(defaultBudget, nil)
	require.True(t, p.memory.TryAcquire(defaultBudget))
	for p.places.TryAcquire(1) || p.workers.TryAcquire(1) {
	}
	photo, drawing := jpegOf(t, card(64, 48, false)), pngOf(t, card(64, 48, false))
	scan := bytes.Index(photo, []byte{0xff, 0xda})
	progressive := bytes.Replace(photo[:scan], []byte{0xff, 0xc0}, []byte{0xff, 0xc2}, 1)
	manyScans := slices.Concat(progressive, bytes.Repeat([]byte{0xff, 0xda, 0, 8, 1, 1, 0, 0, 0, 1, 0}, maxScans+1), photo[len(photo)-2:])

	for words, data := range map[string][]byte{
		"is empty":            nil,
		"is an SVG drawing":   []byte(`<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"><script/></svg>`),
		"is an HTML page":     []byte("\ufeff<!DOCTYPE html><title>photo.jpg</title>"),
		"is text":             []byte("写真です\n"),
		"is a TIFF":           []byte("II*\x00\x08\x00\x00\x00"),
		"is a BMP":            []byte("BM\x36\x00\x00\x00"),
		"is a PDF":            []byte("%PDF-1.7"),
		"is a video.":         []byte("\x00\x00\x00\x14ftypqt  \x00\x00\x00\x00qt  "),
		"is not a known kind": {1, 2, 3, 4},
		"JPEG is cut short":   photo[:scan],
		"PNG is cut short":    drawing[:container.PNGHeaderSize+4],
		"too little data":     claiming(t, "jpeg", 14000, 14000),
		"PNG is cut short: ":  claiming(t, "png", 8000, 8000),
		"arithmetic coding":   bytes.Replace(photo, []byte{0xff, 0xc0}, []byte{0xff, 0xc9}, 1),
	} {
		_, err := process(t, p, data)
		requireRefusal(t, err, api.CodeUnsupportedMedia, words)
		assert.ErrorContains(t, err, "The accepted formats are JPEG, PNG, GIF, WebP")
	}
	for words, data := range map[string][]byte{
		"1×100000 pixels. The limit is 65,535 pixels a side": pngOf(t, image.NewGray(image.Rect(0, 0, 1, 100_000))),
		"65535×65535 pixels. The limit is 210 megapixels":    claiming(t, "jpeg", 65535, 65535),
		"8001×8000 pixels. The limit is 64 megapixels":       claiming(t, "png", 8001, 8000),
		"60000×60000 pixels. The limit is 64 megapixels":     claiming(t, "gif", 60000, 60000),
		"5001 frames. The limit is 5,000":                    gifOf(t, maxFrames+1),
		"101 scans. The limit is 100":                        manyScans,
	} {
		_, err := process(t, p, data)
		requireRefusal(t, err, api.CodeTooLarge, words)
	}
}

func TestAPictureBeyondTheBudgetIsRefused(t *testing.T) {
	_, err := process(t, New(16<<20, nil), claiming(t, "gif", 2000, 2000))
	requireRefusal(t, err, api.CodeTooLarge, "(--decode-memory) is 16 MiB")
}

func TestPictureDataThatEndsEarlyIsRefused(t *testing.T) {
	photo, drawing := jpegOf(t, card(256, 256, false)), pngOf(t, card(256, 256, false))
	for _, data := range [][]byte{append(photo[:len(photo)-300], 0xff, 0xd9), drawing[:len(drawing)-40]} {
		_, err := process(t, New(defaultBudget, nil), data)
		requireRefusal(t, err, api.CodeUnsupportedMedia, "cut short")
	}
}

func TestAWebcamFrameWithoutHuffmanTables(t *testing.T) {
	photo := jpegOf(t, card(64, 48, false))
	frame := slices.Concat(photo[:bytes.Index(photo, []byte{0xff, 0xc4})], photo[bytes.Index(photo, []byte{0xff, 0xda}):])
	assert.Equal(t, decoded(t, photo), decoded(t, accept(t, frame).Original.Data))
}

func TestRenditionSizes(t *testing.T) {
	for _, c := range []struct{ source, thumb, tiny image.Point }{
		{image.Pt(1, 1), image.Pt(1, 1), image.Pt(1, 1)},
		{image.Pt(300, 200), image.Pt(300, 200), image.Pt(256, 171)},
		{image.Pt(1, 30000), image.Pt(1, 800), image.Pt(1, 256)},
	} {
		source := image.NewGray(image.Rectangle{Max: c.source})
		for _, data := range [][]byte{pngOf(t, source), jpegOf(t, source)} {
			result := accept(t, data)
			assert.False(t, result.DisplayLater)
			assert.Equal(t, c.thumb, decoded(t, result.Thumb.Data).Bounds().Size())
			assert.Equal(t, c.tiny, decoded(t, result.Tiny.Data).Bounds().Size())
		}
	}
}

func TestAnOriginalTooLongForBrowsersGetsADisplay(t *testing.T) {
	result := accept(t, pngOf(t, image.NewGray(image.Rect(0, 0, 4, maxSide))))
	makeDisplay(t, &result)
	assert.Equal(t, image.Pt(1, displaySide), decoded(t, result.Display.Data).Bounds().Size())
}

func TestBlackOnTransparencyKeepsItsAlpha(t *testing.T) {
	source := image.NewPaletted(image.Rect(0, 0, 900, 90), color.Palette{color.Transparent, color.Black})
	for i := range len(source.Pix) / 2 {
		source.Pix[i] = 1
	}
	var asGIF bytes.Buffer
	require.NoError(t, gif.Encode(&asGIF, source, nil))
	for _, data := range [][]byte{pngOf(t, source), asGIF.Bytes()} {
		result := accept(t, data)
		for _, r := range []Rendition{result.Thumb, result.Tiny} {
			picture := decoded(t, r.Data)
			assert.Equal(t, color.NRGBA{A: 255}, picture.At(0, 0))
			assert.Equal(t, color.NRGBA{}, picture.At(0, picture.Bounds().Dy()-1))
		}
	}
}
