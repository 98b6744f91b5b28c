package meta

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// The layouts in this file are those that ExifTool reads.

// Unknown returns what a block holds whose layout is its maker's own.
func Unknown(block []byte) Kinds { return Other | placeIn(block) }

// placeIn looks for the usual records of a place inside other data: the EXIF
// or XMP of an embedded picture, a signed manifest, a video's tags.
func placeIn(data []byte) Kinds {
	for _, word := range []string{"GPSLatitude", "GpsLatitude", "com.apple.quicktime.location.ISO6709"} {
		if bytes.Contains(data, []byte(word)) {
			return Location
		}
	}
	if bytes.HasPrefix(data, []byte("GoPro\x00")) && (bytes.Contains(data, []byte("GPS5")) || bytes.Contains(data, []byte("GPS9"))) {
		return Location
	}
	const lengthAndLanguage = 4 // which the coordinates follow, sign first
	if _, box, _ := bytes.Cut(data, []byte("\xa9xyz")); len(box) > lengthAndLanguage && bytes.ContainsAny(box[lengthAndLanguage:][:1], "+-") {
		return Location
	}
	const mostPictures = 8
	for range mostPictures {
		var found bool
		if _, data, found = bytes.Cut(data, []byte(ExifPrefix)); found && ReadExif(data).Kinds&Location != 0 {
			return Location
		}
	}
	return 0
}

// FLIR returns what a thermal camera's block holds, joined from its segments.
func FLIR(block []byte) Kinds {
	const headerSize, recordSize, gpsRecord = 0x40, 0x20, 0x2b
	if len(block) < headerSize {
		return Other
	}
	var order binary.ByteOrder = binary.BigEndian
	if version := order.Uint32(block[0x14:]); version >= 200 {
		order = binary.LittleEndian
	}
	from := func(offset []byte) []byte { return block[min(int64(order.Uint32(offset)), int64(len(block))):] }
	index := from(block[0x18:])
	for n := order.Uint32(block[0x1c:]); n > 0 && len(index) >= recordSize; n, index = n-1, index[recordSize:] {
		// The record starts with whether there was a fix.
		if record := from(index[0x0c:]); order.Uint16(index) == gpsRecord && len(record) >= 4 && order.Uint32(record) != 0 {
			return Device | Location
		}
	}
	return Device
}

// placeInMakerNote finds the names of places that some cameras look up for themselves.
func (t tiff) placeInMakerNote(entry []byte) Kinds {
	note := t.bytes(entry)
	var names [][]byte
	switch {
	case bytes.HasPrefix(note, []byte("Panasonic\x00")):
		const header = 12
		tags, _ := t.directory(t.number(entry) + header)
		for _, tag := range []uint16{0x67, 0x69, 0x6b, 0x6d, 0x6f} { // location, country, state, city, landmark
			name, _, _ := bytes.Cut(t.bytes(tags[tag]), []byte{0})
			names = append(names, name)
		}
	case bytes.HasPrefix(note, []byte("Nikon\x00\x02")):
		const header, locationInfo, versionAndEncoding = 10, 0x39, 5
		if inner, ok := readTIFF(note[min(header, len(note)):]); ok {
			tags, _ := inner.directory(inner.order.Uint32(inner.data[4:]))
			info := inner.bytes(tags[locationInfo])
			names = append(names, info[min(versionAndEncoding, len(info)):])
		}
	}
	if slices.ContainsFunc(names, func(name []byte) bool { return len(bytes.Trim(name, "\x00 -")) > 0 }) {
		return Location
	}
	return 0
}
