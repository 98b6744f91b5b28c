package container

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"maps"
	"math/bits"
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

	flirHeaderSize = 8
	iccPrefix      = "ICC_PROFILE\x00"
)

// jpegCleaner gathers what a decoder needs, wherever in the file it stands.
type jpegCleaner struct {
	*File
	jfif, adobe []byte
	profile     map[byte][]byte // by sequence number
	adobeRGB    bool
	flir        []byte
	hasHuffman  bool
	body        []span
	scanBytes   int

	progressive bool
	finished    map[byte]uint64 // by component, the coefficients that have all their bits
	unfinished  int             // how many coefficients do not
}

type span struct{ start, end int }

func cleanJPEG(f *File, data []byte) error {
	c := jpegCleaner{File: f, profile: map[byte][]byte{}, finished: map[byte]uint64{}}
	end, err := c.walk(beforeSamsungTrailer(data))
	// Some cameras write no end marker, and go on with data of their own.
	if err != nil && !c.complete() {
		return err
	}
	if f.Scans == 0 {
		return damaged("no picture data")
	}
	// Every block costs at least a bit, and no sampling leaves fewer than one block for 256 pixels.
	f.Hollow = int64(c.scanBytes)*8*256 < int64(f.Size.X)*int64(f.Size.Y)
	f.Removed |= meta.Trailer(data[end:])
	if c.flir != nil {
		f.Removed |= meta.FLIR(c.flir)
	}

	out := append(make([]byte, 0, end+2), 0xff, markerSOI)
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

// complete reports whether the scans so far leave nothing for another to add.
func (c *jpegCleaner) complete() bool { return c.Scans > 0 && c.unfinished <= 0 }

// walk visits every segment, and returns where the image ends or stops making sense.
func (c *jpegCleaner) walk(data []byte) (int, error) {
	for at := 2; ; {
		start := nextMarker(data, at)
		if start+4 > len(data) && (start+2 > len(data) || data[start+1] != markerEOI) {
			return at, errTruncated
		}
		if bytes.Count(data[at:start], []byte{0xff}) < start-at {
			c.Removed |= meta.Unknown(data[at:start]) // decoders skip stray bytes between segments
		}
		marker := data[start+1]
		if marker == markerEOI {
			return start + 2, nil
		}
		if marker == markerSOI {
			return start, damaged("a second image starts inside it")
		}
		at = start + 2 + int(binary.BigEndian.Uint16(data[start+2:]))
		if at > len(data) {
			return start, errTruncated
		}
		if at < start+4 {
			return start, damaged("a segment has no length")
		}
		if c.complete() && marker < markerAPP0 {
			return start, nil
		}
		keep, err := c.segment(marker, data[start+4:at])
		if err != nil {
			return start, err
		}
		if marker == markerSOS {
			end := nextMarker(data, at)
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

// nextMarker returns the position of the next marker, or the end. It passes over
// what belongs to compressed data: stuffed bytes, fill and restart markers.
func nextMarker(data []byte, at int) int {
	for {
		i := bytes.IndexByte(data[at:], 0xff)
		if i < 0 || at+i+1 == len(data) {
			return len(data)
		}
		at += i + 1
		if m := data[at]; m >= markerSOF0 && m != 0xff && (m < markerRST0 || m > markerRST7) {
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
		if exact = c.Channels > 0 && len(body) > 0 && len(body) == 4+2*int(body[0]); exact {
			c.scan(body)
		}
	case marker >= markerSOF9 && marker <= markerSOF15:
		return false, Unsupported("uses arithmetic coding, which browsers cannot show")
	case marker > markerSOF2 && marker < markerSOF9:
		return false, Unsupported("uses lossless or hierarchical coding, which browsers cannot show")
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
		return Unsupported("has more than 8 bits a channel, which browsers cannot show")
	}
	c.Size = image.Pt(int(binary.BigEndian.Uint16(body[3:])), int(binary.BigEndian.Uint16(body[1:])))
	c.Channels, c.progressive = int(body[5]), marker == markerSOF2
	c.unfinished = 64 * c.Channels
	c.OddSampling = c.Channels > 1 && oddSampling(body[6:])
	return nil
}

// oddSampling reports whether libjpeg would refuse the factors of a frame's components.
func oddSampling(components []byte) bool {
	const mostBlocks = 10 // in an MCU
	var across, down, blocks int
	for c := range slices.Chunk(components, 3) {
		h, v := int(c[1]>>4), int(c[1]&15)
		across, down, blocks = max(across, h), max(down, v), blocks+h*v
	}
	for c := range slices.Chunk(components, 3) {
		if across%max(int(c[1]>>4), 1) != 0 || down%max(int(c[1]&15), 1) != 0 {
			return true
		}
	}
	return blocks > mostBlocks
}

// scan notes which coefficients a scan finishes.
func (c *jpegCleaner) scan(header []byte) {
	c.Scans++
	parts, spec := header[1:len(header)-3], header[len(header)-3:]
	for part := range slices.Chunk(parts, 2) {
		if lastBit := spec[2]&15 == 0; !c.progressive {
			c.unfinished -= 64
		} else if lastBit {
			band := ^uint64(0) << spec[0] &^ (^uint64(0) << spec[1] << 1)
			c.unfinished -= bits.OnesCount64(band &^ c.finished[part[0]])
			c.finished[part[0]] |= band
		}
	}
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
	case is(markerAPP1, "FLIR\x00") && len(body) > flirHeaderSize:
		c.flir = append(c.flir, body[flirHeaderSize:]...)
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
		c.Removed |= meta.Unknown(body)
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
