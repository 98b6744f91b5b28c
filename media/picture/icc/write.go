package icc

import (
	"encoding/binary"
	"math"
	"slices"
)

type header struct {
	version, intent          byte
	class, space, connection string
}

type tag struct {
	name string
	data []byte
}

// d50 is the white of every profile's connection space.
var d50 = vector{0.9642, 1, 0.8249}

func write(h header, name string, tags []tag) []byte {
	const notice = "-" // the copyright tag is required
	if h.version >= 4 {
		h.version = 4
		tags = append([]tag{{"desc", unicodeText(name)}, {"cprt", unicodeText(notice)}}, tags...)
	} else {
		h.version = 2
		tags = append([]tag{{"desc", asciiDescription(name)}, {"cprt", []byte("text\x00\x00\x00\x00" + notice + "\x00")}}, tags...)
	}
	out := make([]byte, headerSize+4+entrySize*len(tags))
	out[8], out[9], out[67] = h.version, 0x40, h.intent
	copy(out[12:], h.class+h.space+h.connection)
	copy(out[24:], []byte{0x07, 0xd0, 0, 1, 0, 1}) // 2000-01-01
	copy(out[36:], "acsp")
	copy(out[68:], fixed(d50[:]...))
	binary.BigEndian.PutUint32(out[headerSize:], uint32(len(tags)))

	written := map[string]int{} // the three channels usually share one curve
	for i, t := range tags {
		offset, ok := written[string(t.data)]
		if !ok {
			offset = len(out)
			written[string(t.data)] = offset
			out = append(out, t.data...)
			out = append(out, make([]byte, -len(out)&3)...)
		}
		copy(out[headerSize+4+entrySize*i:], slices.Concat([]byte(t.name), words(offset, len(t.data))))
	}
	copy(out, words(len(out)))
	return out
}

func unicodeText(ascii string) []byte {
	const records, recordSize, textOffset = 1, 12, 28
	return slices.Concat([]byte("mluc"), words(0, records, recordSize), []byte("enUS"), words(2*len(ascii), textOffset), wide(ascii))
}

func asciiDescription(ascii string) []byte {
	const emptyTranslations = 78
	return slices.Concat([]byte("desc"), words(0, len(ascii)+1), []byte(ascii), make([]byte, 1+emptyTranslations))
}

// wide returns ASCII text as big-endian UTF-16.
func wide(ascii string) []byte {
	var out []byte
	for _, c := range []byte(ascii) {
		out = append(out, 0, c)
	}
	return out
}

func words(values ...int) []byte {
	var out []byte
	for _, v := range values {
		out = binary.BigEndian.AppendUint32(out, uint32(v))
	}
	return out
}

// fixed returns values as signed 15.16 fixed-point numbers.
func fixed(values ...float64) []byte {
	var out []byte
	for _, v := range values {
		out = append(out, words(int(math.Round(v*65536)))...)
	}
	return out
}
