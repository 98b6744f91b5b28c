package container

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/jpeg"
	"maps"
	"slices"

	"github.com/hagaki/hagaki/media/picture/icc"
	"github.com/hagaki/hagaki/media/picture/meta"
)

const (
	markerSOF0  = 0xc0
	markerSOF1  = 0xc1
	markerSOF2  = 0xc2
	markerDHT   = 0xc4
	markerSOF9  = 0xc9
	markerSOF15 = 0xcf
	markerRST0  = 0xd0
	markerRST7  = 0xd7
	markerSOI   = 0xd8
	markerEOI   = 0xd9
	markerSOS   = 0xda
	markerDQT   = 0xdb
	markerDRI   = 0xdd
	markerAPP0  = 0xe0
	markerAPP1  = 0xe1
	markerAPP2  = 0xe2
	markerAPP13 = 0xed
	markerAPP14 = 0xee
	markerCOM   = 0xfe

	iccPrefix = "ICC_PROFILE\x00"
)

// jpegCleaner gathers what a decoder needs, wherever in the file it stands.
type jpegCleaner struct {
	*File
	jfif, adobe []byte
	profile     map[byte][]byte // by sequence number
	adobeRGB    bool
	hasHuffman  bool
	body        []span
	scanBytes   int
}

type span struct{ start, end int }

func cleanJPEG(f *File, data []byte) error {
	c := jpegCleaner{File: f, profile: map[byte][]byte{}}
	end, err := c.walk(data)
	if err != nil {
		return err
	}
	if f.Scans == 0 {
		return damaged("no picture data")
	}
	// Every block costs at least a bit, and no sampling leaves fewer than one block for 256 pixels.
	f.Hollow = int64(c.scanBytes)*8*256 < int64(f.Size.X)*int64(f.Size.Y)
	f.Removed |= meta.Trailer(data[end:])

	out := append(make([]byte, 0, end), 0xff, markerSOI)
	if c.jfif != nil {
		out = appendSegment(out, markerAPP0, c.jfif)
	}
	if f.Orientation > 1 {
		out = appendSegment(out, markerAPP1, []byte(meta.ExifPrefix), meta.OrientationExif(f.Orientation))
	}
	f.Profile = c.cleanProfile()
	out = AppendJPEGProfile(out, f.Profile)
	if c.adobe != nil {
		out = appendSegment(out, markerAPP14, c.adobe)
	}
	if !c.hasHuffman {
		out = append(out, standardHuffman()...)
	}
	for _, s := range c.body {
		out = append(out, data[s.start:s.end]...)
	}
	out = append(out, 0xff, markerEOI)
	f.Data = out
	return nil
}

// walk visits every segment, and returns where the image ends.
func (c *jpegCleaner) walk(data []byte) (int, error) {
	for at := 2; ; {
		start := nextMarker(data, at)
		if start < 0 {
			return 0, errTruncated
		}
		if bytes.Count(data[at:start], []byte{0xff}) < start-at {
			c.Removed |= meta.Other // decoders skip stray bytes between segments
		}
		marker := data[start+1]
		if marker == markerEOI {
			return start + 2, nil
		}
		if marker == markerSOI {
			return 0, damaged("a second image starts inside it")
		}
		if start+4 > len(data) {
			return 0, errTruncated
		}
		at = start + 2 + int(binary.BigEndian.Uint16(data[start+2:]))
		if at > len(data) {
			return 0, errTruncated
		}
		if at < start+4 {
			return 0, damaged("a segment has no length")
		}
		keep, err := c.segment(marker, data[start+4:at])
		if err != nil {
			return 0, err
		}
		if marker == markerSOS {
			end := nextMarker(data, at)
			if end < 0 {
				return 0, errTruncated
			}
			c.scanBytes += end - at
			at = end
		}
		if keep {
			c.keep(span{start, at})
		}
	}
}

func (c *jpegCleaner) keep(s span) {
	if last := len(c.body) - 1; last >= 0 && c.body[last].end == s.start {
		c.body[last].end = s.end
		return
	}
	c.body = append(c.body, s)
}

// nextMarker returns the position of the next marker, or -1. It passes over
// what belongs to compressed data: stuffed bytes, fill and restart markers.
func nextMarker(data []byte, at int) int {
	for {
		i := bytes.IndexByte(data[at:], 0xff)
		if i < 0 || at+i+1 == len(data) {
			return -1
		}
		at += i + 1
		if m := data[at]; m != 0 && m != 0xff && (m < markerRST0 || m > markerRST7) {
			return at - 1
		}
	}
}

// segment reports whether a segment is copied as it is. Those that are must be
// exactly as long as their content, so that nothing rides along.
func (c *jpegCleaner) segment(marker byte, body []byte) (keep bool, err error) {
	var exact bool
	switch {
	case marker == markerSOF0 || marker == markerSOF1 || marker == markerSOF2:
		return true, c.frame(marker, body)
	case marker == markerDQT:
		exact = wholeTables(body, quantTableSize)
	case marker == markerDHT:
		exact, c.hasHuffman = wholeTables(body, huffmanTableSize), true
	case marker == markerDRI:
		exact = len(body) == 2
	case marker == markerSOS:
		c.Scans++
		exact = c.Channels > 0 && len(body) > 0 && len(body) == 4+2*int(body[0])
	case marker >= markerSOF9 && marker <= markerSOF15:
		return false, errors.New("uses arithmetic coding, which browsers cannot show")
	case marker > markerSOF2 && marker < markerSOF9:
		return false, errors.New("uses lossless or hierarchical coding, which browsers cannot show")
	default:
		c.metadata(marker, body)
		return false, nil
	}
	if !exact {
		return false, damaged("a malformed table or scan header")
	}
	return true, nil
}

func (c *jpegCleaner) frame(marker byte, body []byte) error {
	if c.Channels > 0 || len(body) < 9 || len(body) != 6+3*int(body[5]) {
		return damaged("a malformed frame header")
	}
	if body[0] != 8 {
		return errors.New("has more than 8 bits a channel, which browsers cannot show")
	}
	c.Size = image.Pt(int(binary.BigEndian.Uint16(body[3:])), int(binary.BigEndian.Uint16(body[1:])))
	c.Channels, c.Interlaced = int(body[5]), marker == markerSOF2
	return nil
}

func wholeTables(body []byte, size func(table []byte) int) bool {
	for len(body) > 0 {
		n := size(body)
		if n > len(body) {
			return false
		}
		body = body[n:]
	}
	return true
}

func quantTableSize(table []byte) int {
	if table[0]>>4 == 0 {
		return 1 + 64
	}
	return 1 + 128
}

func huffmanTableSize(table []byte) int {
	size := 17
	for _, codes := range table[1:min(17, len(table))] {
		size += int(codes)
	}
	return size
}

// standardHuffman returns the segment with the tables that a webcam's frame takes
// for granted. Go's encoder writes exactly those, just before its scan.
func standardHuffman() []byte {
	var sample bytes.Buffer
	_ = jpeg.Encode(&sample, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // writing to memory cannot fail
	segments := sample.Bytes()[bytes.Index(sample.Bytes(), []byte{0xff, markerDHT}):]
	return segments[:2+binary.BigEndian.Uint16(segments[2:])]
}

// metadata takes from a dropped segment what affects how the picture looks.
func (c *jpegCleaner) metadata(marker byte, body []byte) {
	is := func(m byte, prefix string) bool { return marker == m && bytes.HasPrefix(body, []byte(prefix)) }
	switch {
	case is(markerAPP0, "JFIF\x00") && len(body) >= 14:
		c.jfif = slices.Concat(body[:12], []byte{0, 0}) // no thumbnail
		if len(body) > 14 {
			c.Removed |= meta.Thumbnail
		}
	case is(markerAPP0, "JFXX\x00"):
		c.Removed |= meta.Thumbnail
	case is(markerAPP1, "Exif\x00") && len(body) >= len(meta.ExifPrefix):
		c.adobeRGB = c.readExif(body[len(meta.ExifPrefix):]).AdobeRGB || c.adobeRGB
	case is(markerAPP1, "http://ns.adobe.com/"):
		c.Removed |= meta.XMP(body)
	case is(markerAPP2, iccPrefix) && len(body) >= len(iccPrefix)+2:
		c.profile[body[len(iccPrefix)]] = body[len(iccPrefix)+2:]
	case is(markerAPP2, "urn:iso:std:iso:ts:21496"):
		c.Removed |= meta.GainMap
	case marker == markerAPP13:
		c.Removed |= meta.IPTC(body)
	case is(markerAPP14, "Adobe") && len(body) >= 12:
		c.adobe = []byte{'A', 'd', 'o', 'b', 'e', 0, 100, 0, 0, 0, 0, body[11]} // only the colour transform
	case marker == markerCOM:
		c.Removed |= meta.Comments
	default:
		c.Removed |= meta.Other
	}
}

func (c *jpegCleaner) cleanProfile() []byte {
	var whole []byte
	for _, number := range slices.Sorted(maps.Keys(c.profile)) {
		whole = append(whole, c.profile[number]...)
	}
	if whole == nil && c.adobeRGB && c.Channels == 3 {
		return icc.AdobeRGB()
	}
	return icc.Clean(whole)
}

// AppendJPEGProfile appends the segments that embed an ICC profile, if there is one.
func AppendJPEGProfile(out, profile []byte) []byte {
	const room = 0xffff - 2 - len(iccPrefix) - 2
	parts := slices.Collect(slices.Chunk(profile, room))
	for i, part := range parts {
		out = appendSegment(out, markerAPP2, []byte(iccPrefix), []byte{byte(i + 1), byte(len(parts))}, part)
	}
	return out
}

func appendSegment(out []byte, marker byte, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	out = binary.BigEndian.AppendUint16(append(out, 0xff, marker), uint16(2+len(body)))
	return append(out, body...)
}
