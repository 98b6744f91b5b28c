package heif

import (
	"image"
	"slices"

	"github.com/hagaki/hagaki/media/picture/raster"
)

// Bytes returns the file, written afresh.
func (f *File) Bytes() []byte {
	ids := map[*Image]int{}
	var images []*Image
	var payloads [][]byte
	f.Primary.Walk(func(m *Image) {
		images, payloads = append(images, m), append(payloads, m.data)
		ids[m] = len(images)
	})
	info, references, properties := infoBox(images), referenceBox(images, ids), propertyBox(images)

	// The headers hold offsets that depend on the headers' size, though their size does not depend on the offsets.
	headers := func(offset int) []byte {
		locations, end := locationBox(images, offset)
		out := slices.Concat(f.typeBox(), makeBox("meta", u32(0),
			handlerBox("pict"), makeBox("pitm", u32(0), u16(ids[f.Primary])), locations, info, references, properties))
		if f.Sequence != nil {
			out = append(out, f.Sequence.box(end)...)
		}
		return out
	}
	if f.Sequence != nil {
		for _, t := range f.Sequence.tracks {
			payloads = append(payloads, t.samples...)
		}
	}
	const boxHeader = 8
	head := headers(len(headers(0)) + boxHeader)
	out := slices.Concat(append([][]byte{head, u32(0), []byte("mdat")}, payloads...)...)
	copy(out[len(head):], u32(len(out)-len(head)))
	return out
}

func (f *File) typeBox() []byte {
	brands := []string{"avif", "mif1"}
	switch {
	case f.Sequence != nil:
		brands = []string{"avis", "avif", "msf1", "iso8", "mif1"}
	case f.Codec == HEVC && slices.Contains(f.brands, "heix"):
		brands[0] = "heix"
	case f.Codec == HEVC:
		brands[0] = "heic"
	}
	for _, profile := range []string{"miaf", "MA1A", "MA1B", "MiHA", "MiHB", "MiHE"} {
		if slices.Contains(f.brands, profile) {
			brands = append(brands, profile)
		}
	}
	body := slices.Concat([]byte(brands[0]), u32(0))
	for _, brand := range brands {
		body = append(body, brand...)
	}
	return makeBox("ftyp", body)
}

func handlerBox(kind string) []byte {
	return makeBox("hdlr", u32(0, 0), []byte(kind), u32(0, 0, 0), []byte{0})
}

func infoBox(images []*Image) []byte {
	body := slices.Concat(u32(0), u16(len(images)))
	for i, m := range images {
		versionAndFlags := 2 << 24
		if m.hidden {
			versionAndFlags |= 1
		}
		body = append(body, makeBox("infe", u32(versionAndFlags), u16(i+1, 0), []byte(m.Kind), []byte{0})...)
	}
	return makeBox("iinf", body)
}

func locationBox(images []*Image, offset int) (_ []byte, end int) {
	const fourByteOffsetsAndLengths = 0x4400
	var entries []byte
	count := 0
	for i, m := range images {
		if len(m.data) > 0 {
			entries = append(append(entries, u16(i+1, 0, 1)...), u32(offset, len(m.data))...)
			offset += len(m.data)
			count++
		}
	}
	return makeBox("iloc", u32(0), u16(fourByteOffsetsAndLengths, count), entries), offset
}

func referenceBox(images []*Image, ids map[*Image]int) []byte {
	var body []byte
	add := func(kind string, from *Image, to ...*Image) {
		list := u16(ids[from], len(to))
		for _, m := range to {
			list = append(list, u16(ids[m])...)
		}
		body = append(body, makeBox(kind, list)...)
	}
	for _, m := range images {
		if len(m.Inputs) > 0 {
			add("dimg", m, m.Inputs...)
		}
		if m.Alpha != nil {
			add("auxl", m.Alpha, m)
		}
		if m.premultiplied {
			add("prem", m, m.Alpha)
		}
	}
	if body == nil {
		return nil
	}
	return makeBox("iref", u32(0), body)
}

func propertyBox(images []*Image) []byte {
	indexes := map[*property]int{}
	var list []byte
	for _, m := range images {
		for _, a := range m.properties {
			if indexes[a.property] == 0 {
				indexes[a.property] = len(indexes) + 1
				list = append(list, makeBox(a.name, a.body)...)
			}
		}
	}
	width := 1
	if len(indexes) > 127 {
		width = 2
	}
	associations := u32(width-1, len(images))
	for i, m := range images {
		associations = append(append(associations, u16(i+1)...), byte(len(m.properties)))
		for _, a := range m.properties {
			entry := u16(indexes[a.property])[2-width:]
			if a.essential {
				entry[0] |= 0x80
			}
			associations = append(associations, entry...)
		}
	}
	return makeBox("iprp", makeBox("ipco", list), makeBox("ipma", associations))
}

// Bare returns a file that holds only tile m of the layout. The codecs differ in
// what they make of alpha, crops, turns and large grids, so they are shown none.
// The decoded picture may be wider than m, which then stands at its left. An
// HEVC tile decodes to JFIF's coding, unless AsCoded.
//
// With shallow, an AV1 tile claims 8 bits a sample. libavif then gives 8-bit
// pixels, in half the memory, and still reads the true depth from the stream.
func (l *Layout) Bare(m *Image, shallow bool) []byte {
	bare := &Image{Kind: m.Kind, Size: m.Size, data: m.data}
	for _, a := range m.properties {
		if slices.Contains([]string{"ispe", "a1op", "lsel"}, a.name) {
			bare.properties = append(bare.properties, a)
		}
	}
	if m.Kind == AV1 {
		const depthFlags = 0x60
		config := slices.Clone(m.property("av1C"))
		if shallow {
			config[2] &^= depthFlags
		}
		bare.set("av1C", config)
	}
	if l.AsCoded() {
		bare.set("hvcC", m.property("hvcC"))
		bare.set("colr", jfifCoding()) // so that libheif finds nothing to convert
	} else {
		if l.nclx != nil {
			bare.set("colr", l.nclx)
		}
		if m.Kind == HEVC {
			bare = inGrid(bare, m.property("hvcC"))
		}
	}
	return (&File{Primary: bare, Codec: m.Kind}).Bytes()
}

// AsCoded reports whether the HEIC binding can hand over the tiles' own samples,
// which spares it two conversions. That holds for phones' usual 8-bit 4:2:0.
func (l *Layout) AsCoded() bool {
	s := l.Tiles[0].Stream
	return l.Plain && l.Tiles[0].Kind == HEVC && s.Depth == 8 && s.Share == image.Pt(2, 2) && l.TileSize.X >= minWidth
}

// minWidth gives colour planes of 64 samples.
const minWidth = 128

// inGrid wraps an HEVC picture in a grid, for two reasons. The Go binding hands
// over libheif's planes as if they were full-range BT.601, and libheif converts
// to that only what it has assembled from tiles. And the binding misreads planes
// narrower than 64 samples, so a narrow picture is repeated until it is wider.
func inGrid(tile *Image, config []byte) *Image {
	const chroma444 = 3
	// The binding asks for the subsampling named here. The decoder reads the true one from the stream.
	config = slices.Clone(config)
	config[hevcChromaFormat] |= chroma444
	tile.set("hvcC", config)

	columns := (minWidth + tile.Size.X - 1) / tile.Size.X
	grid := &Image{Kind: Grid, Size: image.Pt(columns*tile.Size.X, tile.Size.Y)}
	grid.data = slices.Concat([]byte{0, 0, 0, byte(columns - 1)}, u16(grid.Size.X, grid.Size.Y))
	for range columns {
		copied := *tile
		grid.Inputs = append(grid.Inputs, &copied)
	}
	grid.set("ispe", u32(0, grid.Size.X, grid.Size.Y))
	grid.set("colr", jfifCoding())
	return grid
}

func jfifCoding() []byte {
	const bt709, srgb, fullRange = 1, 13, 0x80
	return slices.Concat([]byte("nclx"), u16(bt709, srgb, raster.JFIF.Matrix), []byte{fullRange})
}

func (m *Image) set(name string, body []byte) {
	m.properties = append(m.properties, association{property: &property{name: name, body: body}})
}
