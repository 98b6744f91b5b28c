package container

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// SniffSize is how much of a file's beginning Sniff wants.
const SniffSize = 1024

var signatures = []struct{ prefix, mediaType, what string }{
	{"\xff\xd8\xff", JPEG, "JPEG"},
	{pngSignature, PNG, "PNG"},
	{"GIF87a", GIF, "GIF"},
	{"GIF89a", GIF, "GIF"},
	{"II*\x00", "", "a TIFF or camera raw image"},
	{"MM\x00*", "", "a TIFF or camera raw image"},
	{"II+\x00", "", "a TIFF image"},
	{"FUJIFILMCCD-RAW", "", "a camera raw image"},
	{"8BPS", "", "a Photoshop document"},
	{"\xff\x0a", "", "a JPEG XL image"},
	{"\x00\x00\x00\x0cJXL ", "", "a JPEG XL image"},
	{"\x00\x00\x00\x0cjP  ", "", "a JPEG 2000 image"},
	{"\x00\x00\x01\x00", "", "an icon"},
	{"BM", "", "a BMP image"},
	{"\x1a\x45\xdf\xa3", "", "a video"},
	{"RIFF", "", "a video or audio"},
	{"OggS", "", "a video or audio"},
	{"ID3", "", "audio"},
	{"%PDF", "", "a PDF document"},
	{"PK\x03\x04", "", "a ZIP archive"},
}

// Sniff identifies a file by its beginning. An accepted format gives its media
// type and name ("JPEG"); anything else gives "" and what it is ("a video").
func Sniff(head []byte) (mediaType, what string) {
	if len(head) == 0 {
		return "", "empty"
	}
	if len(head) >= 12 && string(head[:4]) == "RIFF" && string(head[8:12]) == "WEBP" {
		return WebP, "WebP"
	}
	if len(head) >= 12 && string(head[4:8]) == "ftyp" {
		return sniffBrands(head[8:max(12, min(int64(binary.BigEndian.Uint32(head)), int64(len(head))))])
	}
	for _, s := range signatures {
		if bytes.HasPrefix(head, []byte(s.prefix)) {
			return s.mediaType, s.what
		}
	}
	return "", sniffText(bytes.ToLower(head))
}

func sniffText(head []byte) string {
	has := func(word string) bool { return bytes.Contains(head, []byte(word)) }
	switch {
	case slices.ContainsFunc(head, func(c byte) bool { return c < '\t' }):
		return "not a known kind of image"
	case has("<html") || has("<!doctype html"):
		return "an HTML page"
	case has("<svg"):
		return "an SVG drawing"
	case has("<script") || has("<body") || has("<head"):
		return "an HTML page"
	}
	return "text"
}

// sniffBrands tells apart the formats that share the ISO base media container.
func sniffBrands(brands []byte) (mediaType, what string) {
	what = "a video"
	for brand := range slices.Chunk(brands, 4) {
		switch string(brand) {
		case "avif", "avis":
			return AVIF, "AVIF"
		case "heic", "heix", "heim", "heis", "hevc", "hevx":
			return HEIC, "HEIC"
		case "mif1":
			mediaType, what = HEIC, "HEIF" // unless a later brand says more
		case "crx ":
			return "", "a camera raw image"
		case "M4A ":
			return "", "audio"
		}
	}
	return mediaType, what
}
