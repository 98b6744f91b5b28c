package source

import (
	"bytes"
	"slices"

	"github.com/hagaki/hagaki/media/picture/meta"
)

// signs are the keys and tags, in any container, by which a dropped block shows what it held.
var signs = map[meta.Kinds][]string{
	meta.Location: {
		"\xa9xyz", "loci", "location", "LOCATION", "Location", "ISO6709", "GPS5", "GPS9", "GPS ", "GPS(", "gps ", "gps0", "freeGPS",
		"$GPRMC", "$GNRMC", "$GPGGA", "$GNGGA", "latitude", "Latitude", "LATITUDE", "camm", "djmd",
	},
	meta.Device: {
		"\xa9mak", "\xa9mod", "\xa9mdl", "\xa9swr", "\xa9too", "\xa9enc", ".make", ".model", ".software", ".lens", "com.android.",
		"FIRM", "CAME", "smta", "modl", "manu", "CNMN", "TSSE", "TENC", "Software", "ISFT", "encoder", "ENCODER", "MAKE", "MODEL", "bext",
	},
	meta.Owner: {
		"\xa9ART", "aART", "\xa9aut", "\xa9wrt", "\xa9cpy", "auth", "perf", "cprt", "artist", "ARTIST", "copyright", "COPYRIGHT",
		"TPE1", "TPE2", "TCOM", "TCOP", "TOWN", "IART", "ICOP", "IENG",
	},
	meta.Time: {"\xa9day", "date", "DATE", "yrrc", "creation_time", "tmcd", "TDRC", "TDAT", "TYER", "ICRD", "bext"},
	meta.Comments: {
		"\xa9nam", "\xa9cmt", "\xa9des", "\xa9alb", "\xa9inf", "titl", "dscp", "desc", "kywd", "chpl", "comment", "TITLE", "COMMENT",
		"DESCRIPTION", "TIT2", "TALB", "COMM", "USLT", "INAM", "ICMT",
	},
	meta.Thumbnail: {"covr", "thmb", "CNTH", "APIC", "METADATA_BLOCK_PICTURE", "Cover Art", "image/jpeg", "image/png"},
}

// Dropped returns what a block that goes held. It only reports: a block that
// it misreads is misreported but never leaked.
func Dropped(block []byte) meta.Kinds {
	var found meta.Kinds
	if before, rest, ok := bytes.Cut(block, []byte("<rdf:")); ok {
		packet, after, _ := bytes.Cut(rest, []byte("</rdf:RDF>"))
		found, block = meta.XMP(packet), slices.Concat(before, after)
	}
	for kind, words := range signs {
		if slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(block, []byte(word)) }) {
			found |= kind
		}
	}
	return found.OrOther()
}

// Dropped is the function of that name for the n bytes at an offset. It looks
// at both ends of a long block, since cover art can lie before the other tags.
func (f *File) Dropped(at, n int64) (found meta.Kinds) {
	const looked, enough = 64 << 10, 200
	if f.reports++; f.reports > enough {
		return meta.Other
	}
	// A read that fails here fails again where its bytes matter.
	head, _ := f.Peek(at, min(n, looked))
	found = Dropped(head)
	if n > looked {
		tail, _ := f.Peek(at+n-looked, looked)
		found |= Dropped(tail) &^ meta.Other
	}
	return found
}

// Stated returns kind if a field holds anything but blanks, and otherwise nothing.
func Stated(field []byte, kind meta.Kinds) meta.Kinds {
	if len(bytes.Trim(field, "\x00 ")) == 0 {
		return 0
	}
	return kind
}
