package meta

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strings"
)

// Prefixes are the writer's choice, so most properties are matched by their local name.
var xmpWords = map[Kinds][]string{
	Location:    {"GPSLatitude", "GPSLongitude", "GpsLatitude", ":City", ":Country", ":State", ":Location", ":Sublocation"},
	Device:      {":Make", ":Model", "SerialNumber", ":Lens", ":CreatorTool"},
	Owner:       {":creator", ":rights", ":Artist", "OwnerName", ":Credit", ":PersonInImage", ":CreatorContactInfo"},
	Time:        {":DateTime", ":CreateDate", ":DateCreated", ":ModifyDate"},
	Comments:    {":description", ":title", ":subject", ":UserComment", ":Headline"},
	Thumbnail:   {":Thumbnails", "GImage:Data"},
	DepthMap:    {"GDepth:", "depthData:", `Semantic="Depth"`},
	GainMap:     {"hdrgm:", "HDRGainMap"},
	MotionVideo: {`Semantic="MotionPhoto"`, "MicroVideoOffset"},
}

// XMP returns what an XMP packet, or a part of one, holds.
func XMP(packet []byte) Kinds {
	var found Kinds
	for kind, words := range xmpWords {
		for _, word := range words {
			if bytes.Contains(packet, []byte(word)) {
				found |= kind
				break
			}
		}
	}
	return found.OrOther()
}

// The datasets of IPTC's application record.
var iptcKinds = map[byte]Kinds{
	26: Location, 27: Location, 90: Location, 92: Location, 95: Location, 100: Location, 101: Location,
	80: Owner, 85: Owner, 110: Owner, 116: Owner, 118: Owner, 122: Owner,
	55: Time, 60: Time, 62: Time, 63: Time,
	5: Comments, 25: Comments, 105: Comments, 120: Comments,
}

// IPTC returns what a Photoshop resource block, or bare IPTC data, holds.
func IPTC(block []byte) Kinds {
	var found Kinds
	if bytes.Contains(block, []byte("8BIM\x04\x0c")) {
		found |= Thumbnail
	}
	if _, resource, ok := bytes.Cut(block, []byte("8BIM\x04\x04")); ok {
		block = resource
	} else if bytes.Contains(block, []byte("8BIM")) {
		return found.OrOther()
	}
	const marker, applicationRecord, headerSize = 0x1c, 2, 5
	for len(block) >= headerSize {
		size := headerSize + int(binary.BigEndian.Uint16(block[3:]))
		if block[0] != marker || block[1] > 9 || size > len(block) {
			block = block[1:]
			continue
		}
		if block[1] == applicationRecord {
			found |= iptcKinds[block[2]]
		}
		block = block[size:]
	}
	return found.OrOther()
}

var textKinds = map[string]Kinds{
	"author": Owner, "artist": Owner, "copyright": Owner, "exif:artist": Owner,
	"software": Device, "source": Device, "make": Device, "model": Device, "exif:make": Device, "exif:model": Device,
	"creation time": Time, "date:create": Time, "date:modify": Time, "exif:datetimeoriginal": Time,
	"location": Location, "exif:gpslatitude": Location, "exif:gpslongitude": Location,
}

// Text returns what a PNG text chunk holds.
func Text(keyword string, text []byte) Kinds {
	keyword = strings.ToLower(keyword)
	switch keyword {
	case "xml:com.adobe.xmp":
		return XMP(text)
	case "raw profile type xmp":
		return XMP(rawProfile(text))
	case "raw profile type exif", "raw profile type app1":
		return ReadExif(rawProfile(text)).Kinds.OrOther()
	case "raw profile type iptc", "raw profile type 8bim":
		return IPTC(rawProfile(text))
	}
	if kind, ok := textKinds[keyword]; ok {
		return kind
	}
	return Comments
}

// rawProfile undoes ImageMagick's wrapping: a name, a length, then lines of hexadecimal.
func rawProfile(text []byte) []byte {
	fields := bytes.Fields(text)
	if len(fields) < 3 {
		return nil
	}
	block, _ := hex.AppendDecode(nil, bytes.Join(fields[2:], nil)) // what precedes a fault is still worth reading
	return block
}

// Trailer returns what the bytes after an image's end hold.
func Trailer(data []byte) Kinds {
	if len(data) == 0 {
		return 0
	}
	found := TrailingData | placeIn(data)
	for _, sign := range []struct {
		word string
		kind Kinds
	}{
		{"ftypmp4", MotionVideo}, {"ftypisom", MotionVideo}, {"ftypqt", MotionVideo},
		{"hdrgm:", GainMap}, {"HDRGainMap", GainMap}, {"DepthMap", DepthMap}, {"Image_UTC_Data", Time},
	} {
		if bytes.Contains(data, []byte(sign.word)) {
			found |= sign.kind
		}
	}
	return found
}
