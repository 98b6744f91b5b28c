package heif

import (
	"image"
	"slices"

	"github.com/hagaki/hagaki/media/picture/meta"
)

// Sequence is an AVIF's animation: a colour track and perhaps an alpha track.
type Sequence struct {
	Frames int
	Size   image.Point
	Plays  int // 0: for ever

	header []byte
	tracks []*track
}

// track holds the bodies of the boxes that are kept, cleaned.
type track struct {
	id                  int
	header, mediaHeader []byte
	edits               []byte
	references          []byte // whole boxes
	handler             string
	entry               []byte // a whole box
	times, keyFrames    []byte
	samples             [][]byte
}

// maxSamples only bounds the parser's memory. The limit on frames is lower.
const maxSamples = 1 << 18

// sampleEntrySize is the fixed part of a VisualSampleEntry.
const sampleEntrySize = 78

// sequence reads the moov box. It returns nil if that holds no AV1 animation.
func (p *parser) sequence(movie boxes) (*Sequence, error) {
	s := &Sequence{header: p.undated(movie.find("mvhd"), 100)}
	for _, b := range movie {
		parts := children(b.body)
		switch {
		case b.name == "mvhd":
		case b.name == "trak" && s.wants(parts):
			t, err := p.track(parts)
			if err != nil {
				return nil, err
			}
			s.tracks = append(s.tracks, t)
		case b.name == "udta" && slices.ContainsFunc(parts, func(b box) bool { return b.name == "\xa9xyz" || b.name == "loci" }):
			p.Removed |= meta.Location
		default:
			p.Removed |= meta.Other
		}
	}
	if len(s.tracks) == 0 {
		return nil, nil
	}
	if s.header == nil {
		return nil, ErrMalformed
	}
	colour := s.tracks[0]
	size := &fields{rest: colour.header[len(colour.header)-8:]} // 16.16 fixed point
	s.Frames, s.Size, s.Plays = len(colour.samples), image.Pt(int(size.uint64(4)>>16), int(size.uint64(4)>>16)), colour.plays()
	if len(s.tracks) == 2 {
		s.tracks[1].references = makeBox("auxl", u32(colour.id))
	}
	if len(s.tracks) == 2 && colour.references != nil {
		colour.references = makeBox("prem", u32(s.tracks[1].id))
	} else {
		colour.references = nil
	}
	return s, nil
}

func sampleEntry(parts boxes) []byte {
	descriptions := fullBox(parts.find("mdia", "minf", "stbl", "stsd"))
	descriptions.int(4) // the count
	return children(descriptions.rest).find(AV1)
}

// wants reports whether a track is the first colour track, or that one's alpha.
func (s *Sequence) wants(parts boxes) bool {
	entry := sampleEntry(parts)
	if len(entry) < sampleEntrySize {
		return false
	}
	auxiliaryTo := parts.find("tref", "auxl")
	if len(s.tracks) == 0 {
		return auxiliaryTo == nil && parts.find("tref", "thmb") == nil
	}
	role := children(entry[sampleEntrySize:]).find("auxi")
	return len(s.tracks) == 1 && slices.Equal(auxiliaryTo, u32(s.tracks[0].id)) && (role == nil || isAlpha(role))
}

func (p *parser) track(parts boxes) (*track, error) {
	table := children(parts.find("mdia", "minf", "stbl"))
	t := &track{
		header: p.undated(parts.find("tkhd"), 84), mediaHeader: p.undated(parts.find("mdia", "mdhd"), 24),
		references: parts.find("tref", "prem"), handler: "pict",
		times: exactTable(table.find("stts"), 8), keyFrames: exactTable(table.find("stss"), 4),
	}
	if t.header == nil || t.mediaHeader == nil || t.times == nil {
		return nil, ErrMalformed
	}
	if parts.find("tref", "auxl") != nil {
		t.handler = "auxv"
	}
	t.id = afterDates(t.header).int(4)
	edits := parts.find("edts", "elst")
	t.edits = exactTable(edits, 12+8*min(fullBox(edits).version, 1))

	entry := sampleEntry(parts)
	const dataReference, dpi72, frameCount, nameSize, depth = 1, 72 << 16, 1, 32, 24
	t.entry = slices.Concat(make([]byte, 6), u16(dataReference), make([]byte, 16), entry[24:28],
		u32(dpi72, dpi72, 0), u16(frameCount), make([]byte, nameSize), u16(depth, -1))
	for _, kept := range p.cleanProperties(children(entry[sampleEntrySize:])) {
		if kept.body != nil {
			t.entry = append(t.entry, makeBox(kept.name, kept.body)...)
		}
	}
	t.entry = makeBox(AV1, t.entry)

	var err error
	t.samples, err = p.samples(table)
	return t, err
}

// undated returns a header box of the given size (in version 0) with its two dates zeroed, or nil.
func (p *parser) undated(body []byte, size int) []byte {
	version := fullBox(body).version
	if size += 12 * version; version > 1 || len(body) < size {
		return nil
	}
	body = slices.Clone(body[:size])
	dates := body[4 : 12+8*version]
	if slices.Max(dates) != 0 {
		p.Removed |= meta.Time
	}
	clear(dates)
	return body
}

func afterDates(header []byte) *fields {
	f := fullBox(header)
	f.bytes(8 + 8*f.version)
	return f
}

// exactTable cuts a box of a count and entries to that many entries. It returns nil if they are not there.
func exactTable(body []byte, entrySize int) []byte {
	f := fullBox(body)
	count := f.int(4)
	if f.short || count > len(f.rest)/entrySize {
		return nil
	}
	return body[:8+count*entrySize]
}

// plays follows libavif: a repeating edit plays as often as it fits into the track's duration.
func (t *track) plays() int {
	edits := fullBox(t.edits)
	if t.edits == nil {
		return 0
	}
	if edits.flags&1 == 0 {
		return 1
	}
	edits.int(4) // the count
	header := afterDates(t.header)
	header.bytes(8) // the ID, and a reserved field
	once, total := edits.wider(4, 1), header.wider(4, 1)
	if indefinite := total == 1<<31-1; indefinite || once == 0 {
		return 0
	}
	return (total + once - 1) / once
}

// samples returns a track's frames, which the file stores in chunks of several.
func (p *parser) samples(table boxes) ([][]byte, error) {
	sizes := fullBox(table.find("stsz"))
	commonSize, count := sizes.int(4), sizes.int(4)
	offsets, offsetSize := fullBox(table.find("stco")), 4
	if wide := table.find("co64"); wide != nil {
		offsets, offsetSize = fullBox(wide), 8
	}
	runs := fullBox(exactTable(table.find("stsc"), 12))
	runs.int(4)
	if count == 0 || count > maxSamples {
		return nil, ErrMalformed
	}

	var samples [][]byte
	perChunk, nextRun := 0, runs.int(4)
	for chunk, chunks := 1, offsets.int(4); chunk <= chunks && !offsets.short; chunk++ {
		if chunk == nextRun {
			perChunk = runs.int(4)
			runs.int(4) // which sample entry
			nextRun = runs.int(4)
		}
		at := offsets.int(offsetSize)
		for range min(perChunk, count-len(samples)) {
			size := commonSize
			if size == 0 {
				size = sizes.int(4)
			}
			sample, err := p.take(p.data, at, size)
			if err != nil {
				return nil, err
			}
			if sample, err = p.cleanStream(AV1, nil, sample); err != nil {
				return nil, err
			}
			samples, at = append(samples, sample), at+size
		}
	}
	if len(samples) < count {
		return nil, ErrMalformed
	}
	return samples, nil
}

// box returns the moov box, for samples that are stored in order from offset on.
func (s *Sequence) box(offset int) []byte {
	optional := func(name string, body []byte) []byte {
		if body == nil {
			return nil
		}
		return makeBox(name, body)
	}
	movie := makeBox("mvhd", s.header)
	for _, t := range s.tracks {
		sizes, first := u32(0, 0, len(t.samples)), offset
		for _, sample := range t.samples {
			sizes = append(sizes, u32(len(sample))...)
			offset += len(sample)
		}
		const selfContained = 1
		movie = append(movie, makeBox("trak",
			makeBox("tkhd", t.header), optional("tref", t.references), optional("edts", optional("elst", t.edits)),
			makeBox("mdia", makeBox("mdhd", t.mediaHeader), handlerBox(t.handler), makeBox("minf",
				makeBox("vmhd", u32(1, 0, 0)),
				makeBox("dinf", makeBox("dref", u32(0, 1), makeBox("url ", u32(selfContained)))),
				makeBox("stbl",
					makeBox("stsd", u32(0, 1), t.entry), makeBox("stts", t.times),
					makeBox("stsc", u32(0, 1, 1, len(t.samples), 1)), makeBox("stsz", sizes),
					makeBox("stco", u32(0, 1, first)), optional("stss", t.keyFrames),
				),
			)),
		)...)
	}
	return makeBox("moov", movie)
}
