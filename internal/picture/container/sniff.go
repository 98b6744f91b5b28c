package container

import (
	"bytes"
	"encoding/binary"
	"net/http"
	"slices"
	"strings"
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
}

// refused names what net/http recognises, by the start of its media type.
var refused = []struct{ prefix, what string }{
	{"text/html", "an HTML page"},
	{"text/", "text"},
	{"image/bmp", "a BMP image"},
	{"image/x-icon", "an icon"},
	{"video/", "a video"},
	{"audio/", "audio"},
	{"application/ogg", "audio or video"},
	{"application/pdf", "a PDF document"},
	{"application/zip", "a ZIP archive"},
}

// Sniff identifies a file by its beginning. An accepted format gives its media
// type and name ("JPEG"); anything else gives "" and what it is ("a video").
func Sniff(head []byte) (mediaType, what string) {
	if len(head) == 0 {
		return "", "empty"
	}
	for _, s := range signatures {
		if bytes.HasPrefix(head, []byte(s.prefix)) {
			return s.mediaType, s.what
		}
	}
	if len(head) >= 12 && string(head[:4]) == "RIFF" && string(head[8:12]) == "WEBP" {
		return WebP, "WebP"
	}
	if len(head) >= 12 && string(head[4:8]) == "ftyp" {
		return sniffBrands(head[8:max(12, min(int64(binary.BigEndian.Uint32(head)), int64(len(head))))])
	}
	detected := http.DetectContentType(head)
	if strings.HasPrefix(detected, "text/") && bytes.Contains(head, []byte("<svg")) && !bytes.Contains(head, []byte("<html")) {
		return "", "an SVG drawing"
	}
	for _, r := range refused {
		if strings.HasPrefix(detected, r.prefix) {
			return "", r.what
		}
	}
	return "", "not a known kind of image"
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
