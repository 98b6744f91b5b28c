package heif

import (
	"bytes"
	"errors"
	"image"
	"slices"

	"github.com/hagaki/hagaki/media/picture/meta"
)

const (
	maxImages = 8192 // a 210-megapixel grid of 256-pixel tiles, with alpha
	maxDepth  = 4
	// maxEntries bounds each table. Some entries take no bytes, so the file's size does not.
	maxEntries = 1 << 16
	// maxAuxiliary bounds what is searched for an image's alpha.
	maxAuxiliary = 64
	// sharedData is how much more than the file's size its items may add up to.
	// Writers let identical tiles point at the same bytes.
	sharedData = 4 << 20
)

// item is an entry of the meta box, gathered from its several tables.
type item struct {
	kind       string
	hidden     bool
	inItemData bool // extents count from the idat box, not from the file
	foreign    bool // the data is in another file or item
	extents    [][2]int
	properties []association
	references map[string][]int
	auxiliary  []int // the items that are auxiliary to this one
	used       bool
}

type parser struct {
	*File
	data, itemData []byte
	primaryID      int
	items          map[int]*item
	images         int
	allowance      int
}

func newParser(data, metaBox []byte) (*parser, error) {
	tables := children(fullBox(metaBox).rest)
	p := &parser{
		File: &File{}, data: data, itemData: tables.find("idat"), items: map[int]*item{},
		primaryID: fullBox(tables.find("pitm")).wider(2, 1), allowance: len(data) + sharedData,
	}
	p.readInfo(fullBox(tables.find("iinf")))
	if !p.readLocations(fullBox(tables.find("iloc"))) ||
		!p.readReferences(fullBox(tables.find("iref"))) ||
		!p.readProperties(children(tables.find("iprp"))) {
		return nil, ErrMalformed
	}
	return p, nil
}

func (p *parser) readInfo(f *fields) {
	f.wider(2, 1) // the count
	for _, b := range children(f.rest) {
		entry := fullBox(b.body)
		id := entry.wider(2, 3)
		entry.int(2) // protection
		p.items[id] = &item{kind: string(entry.bytes(4)), hidden: entry.flags&1 == 1, references: map[string][]int{}}
	}
}

// item returns the item with an ID or, for an unknown ID, a blank that nothing will read.
func (p *parser) item(id int) *item {
	if it := p.items[id]; it != nil {
		return it
	}
	return &item{references: map[string][]int{}}
}

func (p *parser) readLocations(f *fields) bool {
	sizes := f.int(2)
	offsetSize, lengthSize, baseSize, indexSize := sizes>>12, sizes>>8&15, sizes>>4&15, sizes&15
	if f.version == 0 {
		indexSize = 0
	}
	entries := 0
	for n := f.wider(2, 2); n > 0 && !f.short; n-- {
		it, method := p.item(f.wider(2, 2)), 0
		if f.version > 0 {
			method = f.int(2) & 15
		}
		it.inItemData, it.foreign = method == 1, f.int(2) != 0 || method > 1
		base, extents := f.int(baseSize), f.int(2)
		if entries += 1 + extents; entries > maxEntries {
			return false
		}
		for range extents {
			f.int(indexSize)
			it.extents = append(it.extents, [2]int{base + f.int(offsetSize), f.int(lengthSize)})
		}
	}
	return !f.short
}

func (p *parser) readReferences(f *fields) bool {
	entries := 0
	for _, b := range children(f.rest) {
		list := &fields{rest: b.body, version: f.version}
		from := list.wider(2, 1)
		for n := list.int(2); n > 0; n-- {
			to := list.wider(2, 1)
			if entries++; list.short || entries > maxEntries {
				return false
			}
			p.item(from).references[b.name] = append(p.item(from).references[b.name], to)
			if b.name == "auxl" && len(p.item(to).auxiliary) < maxAuxiliary {
				p.item(to).auxiliary = append(p.item(to).auxiliary, from)
			}
		}
	}
	return true
}

// read returns an item's data.
func (p *parser) read(it *item) ([]byte, error) {
	if it.foreign {
		return nil, errors.New("keeps its picture in another file")
	}
	source := p.data
	if it.inItemData {
		source = p.itemData
	}
	var data []byte
	for _, extent := range it.extents {
		offset, length := extent[0], extent[1]
		if length == 0 {
			length = len(source) - offset
		}
		part, err := p.take(source, offset, length)
		if err != nil {
			return nil, err
		}
		if len(it.extents) == 1 {
			return part, nil
		}
		data = append(data, part...)
	}
	return data, nil
}

func (p *parser) take(source []byte, offset, length int) ([]byte, error) {
	if offset < 0 || length < 0 || length > len(source)-offset {
		return nil, ErrTruncated
	}
	if p.allowance -= 1 + length; p.allowance < 0 {
		return nil, ErrMalformed
	}
	return source[offset : offset+length], nil
}

// image builds the tree under an item.
func (p *parser) image(id, depth int, inGrid bool) (*Image, error) {
	it := p.items[id]
	if p.images++; it == nil || depth > maxDepth || p.images > maxImages {
		return nil, ErrMalformed
	}
	it.used = true
	m := &Image{Kind: it.kind, hidden: it.hidden}
	p.Removed |= m.adopt(it.properties)

	var err error
	switch it.kind {
	case HEVC, AV1:
		err = p.compressed(m, it)
	case Grid, Identity:
		err = p.derived(m, it, depth)
	default:
		err = errors.New("holds neither an HEVC nor an AV1 picture, nor a grid of them")
	}
	if err != nil {
		return nil, err
	}
	// libavif has written a grid's transforms on each tile too, and does not obey them there.
	obeyed := !inGrid || m.Kind != AV1
	if m.Size.X <= 0 || m.Size.Y <= 0 || obeyed && !m.readTransforms() {
		return nil, ErrMalformed
	}
	for _, other := range it.auxiliary {
		if isAlpha(p.item(other).role()) {
			m.premultiplied = slices.Contains(it.references["prem"], other)
			m.Alpha, err = p.image(other, depth+1, false)
			break
		}
	}
	return m, err
}

func (p *parser) compressed(m *Image, it *item) error {
	config := m.property(configOf[m.Kind])
	if config == nil || p.Codec != "" && p.Codec != m.Kind {
		return ErrMalformed
	}
	p.Codec = m.Kind
	data, err := p.read(it)
	if err != nil {
		return err
	}
	if m.data, err = p.cleanStream(m.Kind, config, data); err != nil {
		return err
	}
	if m.Kind == HEVC {
		m.Stream = hevcStream(config)
	} else {
		m.Stream = av1Stream(config, m.data)
	}
	m.Stream.Coded = image.Pt(max(m.Stream.Coded.X, m.Size.X), max(m.Stream.Coded.Y, m.Size.Y))
	return nil
}

func (p *parser) derived(m *Image, it *item, depth int) error {
	rows := 1
	m.Columns = 1
	if m.Kind == Grid {
		data, err := p.read(it)
		if err != nil {
			return err
		}
		f := &fields{rest: data}
		f.version = f.int(2) & 1 // really a flag, for wide fields
		rows, m.Columns = f.int(1)+1, f.int(1)+1
		m.Size = image.Pt(f.wider(2, 1), f.wider(2, 1))
		m.data = data[:len(data)-len(f.rest)]
	}
	if len(it.references["dimg"]) != rows*m.Columns {
		return ErrMalformed
	}
	for _, id := range it.references["dimg"] {
		input, err := p.image(id, depth+1, m.Kind == Grid)
		if err != nil {
			return err
		}
		m.Inputs = append(m.Inputs, input)
	}
	if m.Kind == Identity {
		m.Size = m.Inputs[0].Shown()
	}
	return nil
}

// role returns the name of what an auxiliary image is for.
func (it *item) role() []byte {
	const longest = 128
	for _, a := range it.properties {
		if a.name == "auxC" {
			return a.raw[:min(len(a.raw), longest)]
		}
	}
	return nil
}

// noteDropped reports the items that are no part of the picture.
func (p *parser) noteDropped() {
	for _, it := range p.items {
		if !it.used {
			p.Removed |= p.kindsOf(it)
		}
	}
}

func (p *parser) kindsOf(it *item) meta.Kinds {
	role := it.role()
	switch {
	case it.kind == "Exif":
		data, _ := p.read(it) // an unreadable block is reported as Other
		f := &fields{rest: data}
		f.bytes(f.int(4)) // up to the TIFF header
		return meta.ReadExif(f.rest).Kinds.OrOther()
	case it.kind == "mime":
		data, _ := p.read(it)
		return meta.XMP(data)
	case len(it.references["thmb"]) > 0:
		return meta.Thumbnail
	case it.kind == "tmap" || bytes.Contains(role, []byte("gainmap")):
		return meta.GainMap
	case bytes.Contains(role, []byte("auxid:2")) || bytes.Contains(role, []byte("depth")) || bytes.Contains(role, []byte("matte")):
		return meta.DepthMap
	}
	return meta.Other
}
