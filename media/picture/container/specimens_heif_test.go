package container

import (
	"image"
	"slices"

	"pgregory.net/rapid"
)

func box(name string, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat(be32(8+len(body)), []byte(name), body)
}

// heifPlan is a grid of one row with alpha, beside a thumbnail, a depth map, EXIF and XMP.
type heifPlan struct {
	specimen
	codec      string
	tile       image.Point
	tiles      int
	turns      int
	wide       bool // 64-bit offsets, and the grid's data in idat
	extentSize int
}

func drawHEIC(t *rapid.T) specimen { return drawHEIF(t, "hvc1", 1) }
func drawAVIF(t *rapid.T) specimen { return drawHEIF(t, "av01", 3) }

func drawHEIF(t *rapid.T, codec string, maxFrames int) specimen {
	p := heifPlan{
		specimen: drawSpecimen(t, maxFrames), codec: codec, tiles: rapid.IntRange(1, 3).Draw(t, "tiles"),
		turns: rapid.IntRange(0, 3).Draw(t, "turns"), wide: rapid.Bool().Draw(t, "wide"),
		extentSize: rapid.IntRange(7, 200).Draw(t, "extent"),
	}
	p.orientation, p.tile = 1, p.size
	if p.size.X *= p.tiles; p.turns%2 == 1 {
		p.size = transposed(p.size)
	}
	pictures := p.tiles + 1
	if p.frames > 1 {
		pictures += p.frames
	}
	for range pictures {
		p.payloads = append(p.payloads, drawPayload(t))
	}
	p.specimen.build = p.build
	return p.specimen
}

// stream wraps a payload as the codec's picture unit, after a unit of metadata.
func (p heifPlan) stream(payload []byte, secret string) []byte {
	if p.codec == "av01" {
		const metadata, frame = 5<<3 | 2, 6<<3 | 2
		return slices.Concat([]byte{metadata, byte(len(secret))}, []byte(secret), []byte{frame, byte(len(payload))}, payload)
	}
	const sei, slice = 39 << 1, 20 << 1
	return slices.Concat(be32(1+len(secret)), []byte{sei}, []byte(secret), be32(1+len(payload)), []byte{slice}, payload)
}

func (p heifPlan) config(secret string) []byte {
	if p.codec == "av01" {
		return box("av1C", []byte{0x81, 0, 0, 0, 5<<3 | 2, byte(len(secret))}, []byte(secret))
	}
	return box("hvcC", make([]byte, 21), []byte{3, 1, 39}, be16(1), be16(len(secret)), []byte(secret))
}

func (p heifPlan) build(secret string) []byte {
	text := []byte(secret)
	brand := map[string]string{"av01": "avif", "hvc1": "heic"}[p.codec]
	head := box("ftyp", []byte(brand), be32(0), []byte("mif1"), text[:16])
	// mdat comes first, so that offsets are known as it grows.
	var stored []byte
	store := func(data []byte) int {
		stored = slices.Concat(stored, text, data)
		return len(head) + 8 + len(stored) - len(data)
	}
	meta := p.meta(secret, store)
	var movie []byte
	if p.frames > 1 {
		movie = p.movie(secret, store)
	}
	return slices.Concat(head, box("mdat", stored, text), meta, movie, box("mpvd", text), box("free", text), text)
}

func (p heifPlan) meta(secret string, store func([]byte) int) []byte {
	text := []byte(secret)
	const config, tileSize, gridSize, turn, profile, alphaRole, depthRole, description = 1, 2, 3, 4, 5, 6, 7, 8
	properties := box("ipco", p.config(secret),
		box("ispe", be32(0), be32(p.tile.X), be32(p.tile.Y), text), box("ispe", be32(0), be32(p.tile.X*p.tiles), be32(p.tile.Y)),
		box("irot", []byte{byte(p.turns)}), box("colr", []byte("prof"), profileWith(secret)),
		box("auxC", be32(0), []byte("urn:mpeg:hevc:2015:auxid:1\x00"), text), box("auxC", be32(0), []byte("urn:mpeg:hevc:2015:auxid:2\x00")),
		box("udes", text))

	var info, locations, associations, references []byte
	grid := slices.Concat([]byte{0, 0, 0, byte(p.tiles - 1)}, be16(p.tile.X*p.tiles), be16(p.tile.Y), text)
	id := 0
	add := func(kind, reference string, data []byte, indexes ...byte) {
		id++
		info = append(info, box("infe", be32(2<<24), be16(id), be16(0), []byte(kind), text, []byte{0})...)
		associations = slices.Concat(associations, be16(id), []byte{byte(len(indexes))}, indexes)
		if reference != "" {
			references = append(references, box(reference, be16(id), be16(1), be16(1))...)
		}
		if kind == "grid" && p.wide {
			locations = slices.Concat(locations, be16(id), be16(1), be16(0), be16(1), make([]byte, 8), be32(0))
			return
		}
		extents := slices.Collect(slices.Chunk(data, p.extentSize))
		locations = slices.Concat(locations, be16(id), be16(0), be16(0), be16(len(extents)))
		for _, extent := range extents {
			if p.wide {
				locations = append(locations, be32(0)...)
			}
			locations = slices.Concat(locations, be32(store(extent)), be32(len(extent)))
		}
	}
	shown := []byte{gridSize, description, turn}
	if p.profile {
		shown = append(shown, profile)
	}
	add("grid", "", grid, shown...)
	tiles := slices.Concat(be16(1), be16(p.tiles))
	for _, payload := range p.payloads[:p.tiles] {
		add(p.codec, "", p.stream(payload, secret), config, tileSize)
		tiles = append(tiles, be16(id)...)
	}
	add(p.codec, "auxl", p.stream(text, secret), config, tileSize, depthRole)
	add(p.codec, "auxl", p.stream(p.payloads[p.tiles], secret), config, gridSize, alphaRole)
	add(p.codec, "thmb", p.stream(text, secret), config, tileSize)
	add("Exif", "cdsc", slices.Concat(be32(0), exifWith(6, secret)))
	add("mime", "cdsc", text)

	sizes := 0x4400
	if p.wide {
		sizes = 0x8400
	}
	return box("meta", be32(0), box("hdlr", be32(0), be32(0), []byte("pict"), make([]byte, 12), text), box("pitm", be32(0), be16(1)),
		box("iinf", be32(0), be16(id), info), box("iloc", be32(1<<24), be16(sizes), be16(id), locations), box("idat", grid),
		box("iref", be32(0), box("dimg", tiles), references), box("iprp", properties, box("ipma", be32(0), be32(id), associations)), box("xml ", text))
}

// movie returns a track with a frame in each chunk, and the secret as its dates and names.
func (p heifPlan) movie(secret string, store func([]byte) int) []byte {
	text := []byte(secret)
	header := func(name string, size int) []byte { return box(name, be32(0), text[:8], make([]byte, size-12), text) }
	var sizes, offsets []byte
	for _, payload := range p.payloads[p.tiles+1:] {
		sample := p.stream(payload, secret)
		sizes, offsets = append(sizes, be32(len(sample))...), append(offsets, be32(store(sample))...)
	}
	entry := make([]byte, 78)
	copy(entry[43:74], secret)
	table := box("stbl", box("stsd", be32(0), be32(1), box("av01", entry, p.config(secret), box("uuid", text))),
		box("stts", be32(0), be32(1), be32(p.frames), be32(1), text), box("stsc", be32(0), be32(1), be32(1), be32(1), be32(1)),
		box("stsz", be32(0), be32(0), be32(p.frames), sizes), box("stco", be32(0), be32(p.frames), offsets))
	return box("moov", header("mvhd", 100), box("udta", box("\xa9xyz", text)), box("trak", box("mdia", text)),
		box("trak", header("tkhd", 84), box("meta", text), box("mdia", header("mdhd", 24), box("hdlr", text), box("minf", table))))
}
