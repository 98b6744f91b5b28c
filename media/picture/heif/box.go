package heif

import (
	"encoding/binary"
	"slices"
)

// A box is the unit of the ISO base media file format.
type box struct {
	name string
	body []byte
}

type boxes []box

// maxBoxes bounds the siblings read, so that a file of empty boxes stays cheap.
const maxBoxes = 1 << 16

// split returns the whole boxes that data starts with, and what is left after them.
func split(data []byte) (found boxes, rest []byte) {
	for len(data) >= 8 && len(found) < maxBoxes {
		size, header := uint64(binary.BigEndian.Uint32(data)), uint64(8)
		switch {
		case size == 0:
			size = uint64(len(data))
		case size == 1 && len(data) >= 16:
			size, header = binary.BigEndian.Uint64(data[8:]), 16
		}
		if size < header || size > uint64(len(data)) {
			break
		}
		found = append(found, box{string(data[4:8]), data[header:size]})
		data = data[size:]
	}
	return found, data
}

func children(body []byte) boxes {
	found, _ := split(body)
	return found
}

// find returns the body of the first box down a path of names, or nil.
func (bs boxes) find(path ...string) []byte {
	for _, b := range bs {
		if b.name != path[0] {
			continue
		}
		if len(path) == 1 {
			return b.body
		}
		return children(b.body).find(path[1:]...)
	}
	return nil
}

// fields reads a box's body. Past the end it gives zeros and sets short, so a
// caller checks once, and in the condition of any loop over a count it has read.
type fields struct {
	rest    []byte
	version int
	flags   int
	short   bool
}

// fullBox starts reading a box that begins with a version and flags.
func fullBox(body []byte) *fields {
	f := &fields{rest: body}
	f.version, f.flags = f.int(1), f.int(3)
	return f
}

func (f *fields) bytes(n int) []byte {
	if n > len(f.rest) {
		f.short, f.rest = true, nil
		return nil
	}
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *fields) uint64(size int) (n uint64) {
	for _, b := range f.bytes(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

// int reads a count, size or offset. Whatever would not fit 31 bits is too large for any use.
func (f *fields) int(size int) int { return int(min(f.uint64(size), 1<<31-1)) }

// wider reads a field that has size bytes, or twice as many from a version on.
func (f *fields) wider(size, fromVersion int) int {
	if f.version >= fromVersion {
		size *= 2
	}
	return f.int(size)
}

func makeBox(name string, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat(u32(8+len(body)), []byte(name), body)
}

func u16(values ...int) (out []byte) {
	for _, v := range values {
		out = binary.BigEndian.AppendUint16(out, uint16(v))
	}
	return out
}

func u32(values ...int) (out []byte) {
	for _, v := range values {
		out = binary.BigEndian.AppendUint32(out, uint32(v))
	}
	return out
}
