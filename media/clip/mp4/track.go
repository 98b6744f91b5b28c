package mp4

import (
	"math"
	"slices"

	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

const matrixSize = 36

type track struct {
	id        int64
	video     bool
	flags     int64  // whether it is enabled
	layout    []byte // the header's layer, group, volume, matrix and size
	timescale int64
	entries   []entry
	edits     []edit
	samples   []sample
	packing   packing
	roll      int64 // the frames that a decoder needs before a given one, as a negative number

	wanted   bool    // its frames are read
	refusal  error   // why it cannot be cleaned
	photos   bool    // its codec is one for still pictures
	chapters []int64 // the IDs of the tracks that hold its chapters

	defaults    sampleDefaults
	start, next int64 // the decoding times of the first frame, and of the one to come in a fragment
}

// sample is a frame, or a run of packed sound.
type sample struct {
	at         int64
	size, kept uint32 // before and after cleaning
	duration   uint32
	shift      int32 // from its decoding to its showing
	entry      uint8
	sync       bool
}

func (p *parser) readTrack(trak box) {
	parts := p.only(trak, "tkhd", "mdia", "edts", "tref", "tapt")
	mdia := p.only(parts.find("mdia"), "mdhd", "hdlr", "minf")
	minf := p.children(mdia.find("minf"), 0)
	stbl := p.children(minf.find("stbl"), 0)

	t := p.readHeaders(parts.find("tkhd"), mdia.find("mdhd"))
	if len(p.all) == source.MaxTracks {
		p.fail(&source.LimitError{What: "tracks", Limit: source.MaxTracks})
	}
	for p.all[t.id] != nil {
		t.id += 1 << 32
	}
	p.all[t.id] = t
	references := p.children(parts.find("tref"), 0)
	for f := source.Read(p.load(references.find("chap"))); f.Left() >= 32; {
		t.chapters = append(t.chapters, f.Int64(32))
	}

	handler := readFull(p.load(mdia.find("hdlr")))
	handler.Skip(32)
	kind := string(handler.Bytes(4))
	p.removed |= source.Stated(handler.Rest(), meta.Device)
	switch {
	case kind == "auxv", references.has("vdep"):
		p.removed |= meta.DepthMap
	case kind == "vide" && references.has("thmb"):
		p.removed |= meta.Thumbnail
	case kind != "vide" && kind != "soun":
		p.dropTrack(kind, stbl)
	case t.timescale == 0 || t.layout == nil:
		p.fail(source.Damaged("a track's header cannot be read"))
	default:
		t.video, t.wanted = kind == "vide", true
		p.checkDataIsHere(minf.find("dinf"))
		p.readEntries(t, stbl.find("stsd"))
		p.readEdits(t, p.children(parts.find("edts"), 0).find("elst"))
		p.readSamples(t, stbl)
		p.readRoll(t, stbl)
		p.tracks = append(p.tracks, t)
	}
}

func (p *parser) readHeaders(tkhd, mdhd box) *track {
	const layoutSize = 8 + matrixSize + 8
	f := readFull(p.load(tkhd))
	p.readDates(f)
	t := &track{id: f.Int64(32), flags: int64(f.flags & 7)}
	f.Skip(32)
	f.time()
	f.Skip(64)
	if t.layout = slices.Clone(f.Bytes(layoutSize)); t.layout != nil {
		clear(t.layout[6:8]) // reserved
	}
	f = readFull(p.load(mdhd))
	p.readDates(f)
	t.timescale = f.Int64(32)
	return t
}

// dropTrack reports what a track of timed metadata or text held, by its description and first sample.
func (p *parser) dropTrack(kind string, stbl boxes) {
	p.drop(stbl.find("stsd"))
	if kind == "text" || kind == "sbtl" || kind == "subt" {
		p.removed |= meta.Comments
	}
	sizes := readFull(p.load(stbl.find("stsz")))
	size := sizes.Int64(32)
	if sizes.Skip(32); size == 0 {
		size = sizes.Int64(32)
	}
	name, bits := offsetTable(stbl)
	if offsets := readFull(p.load(stbl.find(name))); offsets.Int64(32) > 0 {
		p.removed |= p.file.Dropped(min(offsets.Int64(bits), p.file.Size), size)
	}
}

func (p *parser) checkDataIsHere(dinf box) {
	const selfContained = 1
	for _, reference := range p.children(p.children(dinf, 0).find("dref"), 8) {
		if f := readFull(p.load(reference)); f.flags&selfContained == 0 && f.Left() > 8 {
			p.fail(source.Unsupported("a track that lies in another file"))
		}
	}
}

// readRoll keeps the sample group by which Apple's players know that an edit list allows for the encoder's delay.
func (p *parser) readRoll(t *track, stbl boxes) {
	for _, b := range stbl {
		if b.name != "sgpd" || t.video {
			continue
		}
		if f := readFull(p.load(b)); string(f.Bytes(4)) == "roll" && f.version == 1 && f.Int64(32) == 2 && f.Int64(32) > 0 {
			t.roll = int64(int16(f.Int(16)))
		}
	}
}

// describe measures a track as players show it.
func (m *movie) describe(index int) *source.Track {
	t := m.tracks[index]
	first := t.entries[t.samples[0].entry]
	d := &source.Track{
		Deep: first.stream.Deep, Transfer: first.transfer,
		Common: !slices.ContainsFunc(t.entries, func(e entry) bool { return !e.stream.Common }),
	}
	for _, earlier := range m.tracks[:index] {
		if earlier.video == t.video {
			d.Index++
		}
	}
	if !t.video {
		return d
	}
	shown := source.Read(t.layout[8+matrixSize:])
	shownWidth, shownHeight := int(shown.Int64(32)>>16), int(shown.Int64(32)>>16)
	d.Width, d.Height = first.width, first.height
	switch {
	case d.Width == 0 || d.Height == 0, first.aspect == 0 && shownHeight == d.Height && shownWidth > 0:
		d.Width, d.Height = shownWidth, shownHeight
	case first.aspect > 0:
		d.Width = int(max(1, min(math.Round(float64(d.Width)*first.aspect), math.MaxUint16)))
	}
	if turnsSideways(t.layout[8:]) != turnsSideways(m.matrix) {
		d.Width, d.Height = d.Height, d.Width
	}
	return d
}

func turnsSideways(matrix []byte) bool {
	f := source.Read(matrix)
	cosine, sine := float64(int32(f.Int64(32))), float64(int32(f.Int64(32)))
	return math.Abs(sine) > math.Abs(cosine)
}

// primary describes the track of a kind that players choose: the first enabled one, or else the first.
func (m *movie) primary(video bool) *source.Track {
	for _, enabled := range []int64{1, 0} {
		if i := slices.IndexFunc(m.tracks, func(t *track) bool { return t.video == video && t.flags&1 == enabled }); i >= 0 {
			return m.describe(i)
		}
	}
	return nil
}
