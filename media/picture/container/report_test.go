package container

import (
	"encoding/hex"
	"image"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hagaki/hagaki/media/picture/icc"
)

func jpegWith(segment []byte, trailer string) []byte {
	return slices.Concat([]byte{0xff, markerSOI}, segment,
		appendSegment(nil, markerSOF0, []byte{8, 0, 1, 0, 1, 3, 1, 0x11, 0, 2, 0x11, 0, 3, 0x11, 0}),
		appendSegment(nil, markerSOS, []byte{1, 1, 0, 0, 63, 0}), []byte{1, 0xff, markerEOI}, []byte(trailer))
}

func pngWith(name, body string) []byte {
	header := appendChunk([]byte(pngSignature), "IHDR", slices.Concat(be32(1), be32(1), []byte{8, 2, 0, 0, 0}))
	return appendChunk(appendChunk(appendChunk(header, name, []byte(body)), "IDAT", deflated(make([]byte, 4))), "IEND", nil)
}

func TestRemovedSaysWhatWent(t *testing.T) {
	segment := func(marker byte, body string) []byte { return jpegWith(appendSegment(nil, marker, []byte(body)), "") }
	exif := exifWith(1, marker)
	const xmp = "http://ns.adobe.com/xap/1.0/\x00"
	for name, c := range map[string]struct {
		file []byte
		want []string
	}{
		"nothing":      {jpegWith(nil, ""), []string{}},
		"EXIF":         {segment(markerAPP1, "Exif\x00\x00"+string(exif)), []string{"location", "owner", "thumbnail"}},
		"broken EXIF":  {segment(markerAPP1, "Exif\x00\x00MM\x00*\xff\xff\xff\xff"), []string{"other"}},
		"XMP":          {segment(markerAPP1, xmp+`exif:GPSLatitude="1" tiff:Model="x" xmp:CreateDate="2020"`), []string{"location", "device", "time"}},
		"XMP maps":     {segment(markerAPP1, xmp+`hdrgm:Version="1" GDepth:Data=""`), []string{"depth-map", "gain-map"}},
		"IPTC city":    {segment(markerAPP13, "Photoshop 3.0\x008BIM\x04\x04\x00\x00\x00\x00\x00\x09\x1c\x02\x5a\x00\x04Nara"), []string{"location"}},
		"comment":      {segment(markerCOM, "hello"), []string{"comments"}},
		"motion photo": {jpegWith(nil, "\x00\x00\x00\x18ftypmp42"), []string{"motion-video", "trailing-data"}},
		"PNG author":   {pngWith("tEXt", "Author\x00x"), []string{"owner"}},
		"PNG EXIF as ImageMagick writes it": {
			pngWith("zTXt", "Raw profile type exif\x00\x00"+string(deflated([]byte("\nexif\n86\n"+hex.EncodeToString(exif))))),
			[]string{"location", "owner", "thumbnail"},
		},
		"HEIC": {
			formats[HEIC].Example(1).build(marker),
			[]string{"location", "owner", "comments", "thumbnail", "depth-map", "motion-video", "trailing-data", "other"},
		},
	} {
		assert.Equal(t, c.want, mustClean(t, c.file).Removed.Names(), name)
	}
}

func TestAPlaceInAMakersBlockIsReported(t *testing.T) {
	flir := func(fix byte) []byte {
		block := slices.Concat([]byte("FFF\x00"), make([]byte, 16), be32(100), be32(0x40), be32(2), make([]byte, 32),
			make([]byte, 32), be16(0x2b), make([]byte, 10), be32(0x80), be32(0x20), make([]byte, 12), []byte{fix}, make([]byte, 31))
		return appendSegment(appendSegment(nil, markerAPP1, []byte("FLIR\x00\x01\x00\x01"), block[:100]), markerAPP1, []byte("FLIR\x00\x01\x01\x01"), block[100:])
	}
	// directory has one entry of bytes, whose value follows it.
	directory := func(at, tag int, value string) string {
		return string(slices.Concat(be16(1), be16(tag), be16(7), be32(len(value)), be32(at+18), be32(0))) + value
	}
	const tiff, noteAt = "MM\x00*\x00\x00\x00\x08", 44
	makerNote := func(note string) []byte {
		main := slices.Concat(be16(1), be16(0x8769), be16(4), be32(1), be32(26), be32(0))
		return appendSegment(nil, markerAPP1, []byte("Exif\x00\x00"+tiff), main, []byte(directory(26, 0x927c, note)))
	}
	panasonic := func(city string) []byte { return makerNote("Panasonic\x00\x00\x00" + directory(noteAt+12, 0x6d, city)) }
	nikon := func(info string) []byte {
		return makerNote("Nikon\x00\x02\x10\x00\x00" + tiff + directory(8, 0x39, info))
	}

	for name, file := range map[string][]byte{
		"FLIR":              jpegWith(flir(1), ""),
		"Panasonic":         jpegWith(panasonic("Kamakura\x00"), ""),
		"Nikon":             jpegWith(nikon("0100\x01JPN\x00Kamakura"), ""),
		"GoPro":             jpegWith(appendSegment(nil, markerAPP0+6, []byte("GoPro\x00DEVCGPS5")), ""),
		"a signed manifest": pngWith("caBX", `{"exif:GPSLatitude":"35,19N"}`),
		"a second picture":  jpegWith(nil, "\xff\xd8\xff\xe1\x00\x00Exif\x00\x00"+string(exifWith(1, marker))),
		"a motion photo":    jpegWith(nil, "ftypmp42\xa9xyz\x00\x12\x15\xc7+35.3+139.5/"),
	} {
		assert.Contains(t, mustClean(t, file).Removed.Names(), "location", name)
	}
	for _, noFix := range [][]byte{flir(0), panasonic("---\x00\x00\x00"), nikon("0100\x00\x00\x00\x00\x00\x00")} {
		assert.Equal(t, []string{"device"}, mustClean(t, jpegWith(noFix, "")).Removed.Names())
	}
}

func TestAdobeRGBNamedOnlyInExifBecomesAProfile(t *testing.T) {
	directory := func(tag, kind int, value []byte) []byte {
		return slices.Concat(be16(1), be16(tag), be16(kind), be32(1), value, be32(0))
	}
	exif := slices.Concat([]byte("Exif\x00\x00MM\x00*"), be32(8),
		directory(0x8769, 4, be32(26)), directory(0xa005, 4, be32(44)), directory(1, 2, []byte("R03\x00")))
	cleaned := mustClean(t, jpegWith(appendSegment(nil, markerAPP1, exif), "")).Data
	assert.Equal(t, icc.AdobeRGB(), mustClean(t, cleaned).Profile)
}

func TestGIFScreenGrowsToHoldItsFirstFrame(t *testing.T) {
	f := mustClean(t, []byte("GIF89a\x00\x00\x00\x00\x00\x00\x00,\x02\x00\x01\x00\x03\x00\x03\x00\x00\x02\x01x\x00"))
	assert.Equal(t, image.Pt(5, 4), f.Size)
	assert.Equal(t, image.Pt(2, 1), f.StillAt)
}
