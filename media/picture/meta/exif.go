package meta

import (
	"bytes"
	"encoding/binary"
)

// ExifPrefix precedes the EXIF block in a JPEG. Some writers put it in other formats too.
const ExifPrefix = "Exif\x00\x00"

// Exif is what an EXIF block says.
type Exif struct {
	Kinds       Kinds
	Orientation int  // 1 to 8, or 0 if absent
	AdobeRGB    bool // a camera's way of saying so without embedding a profile
}

const (
	tagInteropIndex = 0x0001
	tagOrientation  = 0x0112
	tagExifIFD      = 0x8769
	tagGPSIFD       = 0x8825
	tagMakerNote    = 0x927c
	tagInteropIFD   = 0xa005
	typeShort       = 3
	entrySize       = 12
)

var exifKinds = map[uint16]Kinds{
	0x010e: Comments, 0x9286: Comments, 0x9c9b: Comments, 0x9c9c: Comments, 0x9c9e: Comments, 0x9c9f: Comments,
	0x010f: Device, 0x0110: Device, 0x0131: Device, 0x013c: Device, tagMakerNote: Device,
	0xa431: Device, 0xa433: Device, 0xa434: Device, 0xa435: Device,
	0x013b: Owner, 0x8298: Owner, 0x9c9d: Owner, 0xa430: Owner,
	0x0132: Time, 0x9003: Time, 0x9004: Time,
}

// ReadExif reads as much of an EXIF block as is intact.
func ReadExif(block []byte) Exif {
	t, ok := readTIFF(bytes.TrimPrefix(block, []byte(ExifPrefix)))
	if !ok {
		return Exif{Kinds: Other}
	}
	main, next := t.directory(t.order.Uint32(t.data[4:]))
	photo := t.child(main, tagExifIFD)

	var exif Exif
	for _, directory := range []map[uint16][]byte{main, photo} {
		for tag := range directory {
			exif.Kinds |= exifKinds[tag]
		}
	}
	// Cameras with no fix still write a GPS directory, but it names no place.
	const latitude, longitude, destination, area = 2, 4, 20, 28
	gps := t.child(main, tagGPSIFD)
	for _, tag := range []uint16{latitude, longitude, destination, area} {
		if gps[tag] != nil {
			exif.Kinds |= Location
		}
	}
	exif.Kinds |= t.placeInMakerNote(photo[tagMakerNote])
	if next != 0 {
		exif.Kinds |= Thumbnail
	}
	if o := t.number(main[tagOrientation]); o >= 1 && o <= 8 {
		exif.Orientation = int(o)
	}
	exif.AdobeRGB = bytes.HasSuffix(t.child(photo, tagInteropIFD)[tagInteropIndex], []byte("R03\x00"))
	if !bytes.Equal(t.data, OrientationExif(exif.Orientation)) {
		exif.Kinds = exif.Kinds.OrOther()
	}
	return exif
}

// OrientationExif returns an EXIF block that holds an orientation and nothing else.
func OrientationExif(orientation int) []byte {
	return []byte{
		'M', 'M', 0, 42, 0, 0, 0, 8,
		0, 1, // one entry
		0x01, 0x12, 0, typeShort, 0, 0, 0, 1, 0, byte(orientation), 0, 0,
		0, 0, 0, 0, // no further directory
	}
}

type tiff struct {
	data  []byte
	order binary.ByteOrder
}

func readTIFF(data []byte) (t tiff, ok bool) {
	switch {
	case len(data) < 8:
	case string(data[:2]) == "II":
		return tiff{data, binary.LittleEndian}, true
	case string(data[:2]) == "MM":
		return tiff{data, binary.BigEndian}, true
	}
	return t, false
}

// bytes returns as much as is there of an entry whose values take a byte each.
func (t tiff) bytes(entry []byte) []byte {
	if entry == nil {
		return nil
	}
	count, value := int64(t.order.Uint32(entry[4:])), entry[8:]
	if count > int64(len(value)) {
		value = t.data[min(int64(t.order.Uint32(value)), int64(len(t.data))):]
	}
	return value[:min(count, int64(len(value)))]
}

// directory returns the entries at offset by tag, and the next directory's offset.
func (t tiff) directory(offset uint32) (entries map[uint16][]byte, next uint32) {
	if offset == 0 || int64(offset)+2 > int64(len(t.data)) {
		return nil, 0
	}
	entries = map[uint16][]byte{}
	rest := t.data[offset+2:]
	for range t.order.Uint16(t.data[offset:]) {
		if len(rest) < entrySize {
			return entries, 0
		}
		entries[t.order.Uint16(rest)] = rest[:entrySize]
		rest = rest[entrySize:]
	}
	if len(rest) >= 4 {
		next = t.order.Uint32(rest)
	}
	return entries, next
}

func (t tiff) child(parent map[uint16][]byte, tag uint16) map[uint16][]byte {
	entries, _ := t.directory(t.number(parent[tag]))
	return entries
}

func (t tiff) number(entry []byte) uint32 {
	switch {
	case entry == nil:
		return 0
	case t.order.Uint16(entry[2:]) == typeShort:
		return uint32(t.order.Uint16(entry[8:]))
	default:
		return t.order.Uint32(entry[8:])
	}
}
