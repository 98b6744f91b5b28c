package mp4

import (
	"encoding/binary"
	"slices"

	"github.com/hagaki/hagaki/media/clip/source"
)

// A box is the unit of the ISO base media file format. Its body stays in the file until loaded.
type box struct {
	name     string
	at, size int64 // of the body
	start    int64 // of the header
}

func (b box) end() int64 { return b.at + b.size }

type boxes []box

// find returns the first box of a name. A missing box has no name and an empty body.
func (bs boxes) find(name string) box {
	if i := slices.IndexFunc(bs, func(b box) bool { return b.name == name }); i >= 0 {
		return bs[i]
	}
	return box{}
}

func (bs boxes) has(name string) bool { return bs.find(name).name != "" }

// boxAt reads the header at an offset, in a parent that ends at end. The box may claim to go beyond that.
func (p *parser) boxAt(at, end int64) (box, bool) {
	const maxBoxes = 8 * source.MaxFrames // enough for a fragment around every frame
	if p.boxes++; p.boxes > maxBoxes {
		p.fail(&source.LimitError{What: "boxes", Limit: maxBoxes})
	}
	head, err := p.file.Peek(at, min(16, end-at))
	p.fail(err)
	f := source.Read(head)
	size, name := f.Int64(32), f.Bytes(4)
	switch size {
	case 0:
		size = end - at
	case 1:
		size = min(f.Int64(64), p.file.Size+1)
	}
	header := int64(f.At / 8)
	return box{string(name), at + header, size - header, at}, p.err == nil && !f.Short && size >= header
}

// children returns the whole boxes in a body, after skip bytes of its own fields.
func (p *parser) children(parent box, skip int64) (found boxes) {
	const maxChildren = 4096
	for at := parent.at + skip; at < parent.end(); {
		b, ok := p.boxAt(at, parent.end())
		if !ok || b.end() > parent.end() {
			break
		}
		if len(found) == maxChildren {
			p.fail(&source.LimitError{What: "boxes within one box", Limit: maxChildren})
		}
		found, at = append(found, b), b.end()
	}
	return found
}

// only is children for a box that is rebuilt, and reports those that play no part in that.
func (p *parser) only(parent box, known ...string) boxes {
	found := p.children(parent, 0)
	for _, b := range found {
		if !slices.Contains(known, b.name) {
			p.drop(b)
		}
	}
	return found
}

func (p *parser) drop(b box) {
	if b.size > 0 {
		p.removed |= p.file.Dropped(b.start, b.end()-b.start)
	}
}

// load reads a small box, or the beginning of one that has no reason to be large.
func (p *parser) load(b box) []byte {
	body, err := p.file.Bytes(b.at, min(b.size, source.MaxConfig))
	p.fail(err)
	return body
}

// fullBox reads a box that begins with a version and flags.
type fullBox struct {
	*source.Fields
	version, flags int
}

func readFull(body []byte) fullBox {
	f := source.Read(body)
	return fullBox{f, f.Int(8), f.Int(24)}
}

// time reads a field that is twice as wide in version 1.
func (f fullBox) time() int64 { return f.Int64(32 << min(f.version, 1)) }

// table reads a box that has at most one row for each frame.
func (p *parser) table(b box) fullBox {
	const widestRow = 16
	if b.size > widestRow*source.MaxFrames {
		p.fail(source.ErrTooManyFrames)
		return readFull(nil)
	}
	body, err := p.file.Bytes(b.at, b.size)
	p.fail(err)
	return readFull(body)
}

// rows is table for a box that goes on with a count of rows, each of so many bits.
func (p *parser) rows(b box, bits int64) (fullBox, int) {
	f := p.table(b)
	count := f.Int64(32)
	if count*bits > int64(f.Left()) {
		p.fail(errTables)
		return f, 0
	}
	return f, int(count)
}

// builder writes boxes.
type builder struct {
	data []byte
}

// box writes a box around what fill writes.
func (b *builder) box(name string, fill func()) {
	start := len(b.data)
	b.put(32, 0)
	b.text(name)
	fill()
	binary.BigEndian.PutUint32(b.data[start:], uint32(len(b.data)-start))
}

func (b *builder) full(name string, version, flags int64, fill func()) {
	b.box(name, func() {
		b.put(32, version<<24|flags)
		fill()
	})
}

// table writes a box with a count of rows, where fill calls row after writing each.
func (b *builder) table(name string, version int64, fill func(row func())) {
	b.full(name, version, 0, func() {
		start, count := len(b.data), uint32(0)
		b.put(32, 0)
		fill(func() { count++ })
		binary.BigEndian.PutUint32(b.data[start:], count)
	})
}

func (b *builder) leaf(name string, body []byte) { b.box(name, func() { b.bytes(body) }) }

func (b *builder) put(bits int, values ...int64) {
	for _, value := range values {
		for shift := bits - 8; shift >= 0; shift -= 8 {
			b.data = append(b.data, byte(value>>shift))
		}
	}
}

func (b *builder) bytes(data []byte) { b.data = append(b.data, data...) }
func (b *builder) text(s string)     { b.data = append(b.data, s...) }
func (b *builder) zeros(n int)       { b.data = append(b.data, make([]byte, n)...) }
