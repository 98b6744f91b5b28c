package container

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// beforeSamsungTrailer returns a JPEG without the records that Samsung's phones
// append. They may follow the picture with no end marker, and a decoder would
// then take them, capture time and all, for any blocks that the picture lacks.
//
// The records are followed by a directory, its length and "SEFT". An entry has
// its record's first four bytes, and its distance back from the directory.
func beforeSamsungTrailer(data []byte) []byte {
	const headerSize, entrySize = 12, 12
	rest, ok := bytes.CutSuffix(bytes.TrimSuffix(data, []byte{0xff, markerEOI}), []byte("SEFT"))
	if !ok || len(rest) < 4 {
		return data
	}
	rest, length := rest[:len(rest)-4], int64(binary.LittleEndian.Uint32(rest[len(rest)-4:]))
	directory := int64(len(rest)) - length
	if length < headerSize || directory < 2 || !bytes.HasPrefix(rest[directory:], []byte("SEFH")) {
		return data
	}
	start := directory
	for entry := range slices.Chunk(rest[directory+headerSize:], entrySize) {
		if len(entry) < entrySize {
			break
		}
		// An editor may have taken a record out, and left its entry.
		if at := directory - int64(binary.LittleEndian.Uint32(entry[4:])); at >= 2 && bytes.HasPrefix(data[at:], entry[:4]) {
			start = min(start, at)
		}
	}
	return data[:start]
}
