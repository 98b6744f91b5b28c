package codec

import (
	"bytes"
	"slices"

	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// shapingSEI holds the supplemental messages that change how a picture looks,
// with the most bytes that each can need. Both codecs number them alike.
// Picture timing is absent, since it can carry the time of day.
var shapingSEI = map[int]int{
	6:   8,    // recovery point
	19:  8192, // film grain
	45:  16,   // frame packing
	47:  8,    // display orientation
	137: 24,   // mastering display colour volume
	144: 4,    // content light level
	147: 1,    // alternative transfer characteristics
	148: 8,    // ambient viewing environment
	149: 40,   // content colour volume
	165: 8,    // alpha channel
	176: 64,   // three-dimensional reference displays
}

const (
	seiRegistered   = 4
	seiUnregistered = 5
)

// hdrPrefixes begin the registered (ITU-T T.35) messages that hold dynamic HDR metadata.
var hdrPrefixes = []string{
	"\xb5\x00\x3c\x00\x01\x04",     // HDR10+
	"\xb5\x00\x3b\x00\x00\x08\x00", // Dolby Vision
	"\xb5\x00\x31GA94\x09",         // SMPTE ST 2094-10
	"\x26\x00\x04\x00\x05",         // HDR Vivid
}

// IsHDR reports whether a registered message holds dynamic HDR metadata.
func IsHDR(message []byte) bool {
	return slices.ContainsFunc(hdrPrefixes, func(prefix string) bool { return bytes.HasPrefix(message, []byte(prefix)) })
}

// cleanSEI overwrites a unit of supplemental messages with those that stay.
func (s *nalStream) cleanSEI(unit []byte, headerSize int) []byte {
	const stopBit = 0x80
	var kept []byte
	f := source.Read(bytes.ReplaceAll(unit[min(headerSize, len(unit)):], []byte{0, 0, 3}, []byte{0, 0}))
	for f.Left() > 8 {
		start := f.At / 8
		kind := ladder(f)
		message := f.Bytes(ladder(f))
		longest, shaping := shapingSEI[kind]
		switch {
		case !f.Short && (shaping && len(message) <= longest || kind == seiRegistered && IsHDR(message)):
			kept = append(kept, f.Data[start:f.At/8]...)
		case kind == seiUnregistered:
			s.Removed |= meta.Device
		default:
			s.Removed |= meta.Other
		}
	}
	if kept == nil {
		return nil
	}
	// Only a unit that lacked its escapes can grow, and no decoder would read that one.
	if kept = escape(append(kept, stopBit)); headerSize+len(kept) > len(unit) {
		return nil
	}
	return append(unit[:headerSize], kept...)
}

// ladder reads a number that is the sum of its bytes, of which all but the last are 255.
func ladder(f *source.Fields) (n int) {
	for {
		step := f.Int(8)
		if n = min(n+step, source.MaxFrameBytes); step < 255 {
			return n
		}
	}
}

// escape inserts the bytes that keep a start code from appearing in a unit.
func escape(payload []byte) (out []byte) {
	zeros := 0
	for _, b := range payload {
		if zeros == 2 && b <= 3 {
			out, zeros = append(out, 3), 0
		}
		if out = append(out, b); b == 0 {
			zeros++
		} else {
			zeros = 0
		}
	}
	return out
}
