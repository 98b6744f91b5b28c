// Package mp4 rebuilds MP4, MOV, 3GP and M4A files from their video and sound
// tracks. The result has one moov, then one mdat that holds only their frames.
package mp4

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// movie is all that the cleaned file is made from.
type movie struct {
	family    family
	timescale int64
	matrix    []byte
	tracks    []*track
	chunks    []chunk
}

// family is a dialect of the format. A file stays in its own, since their sound descriptions differ.
type family struct{ video, audio, brands string }

var (
	isoFamily       = family{"video/mp4", "audio/mp4", "mp42\x00\x00\x00\x00isommp42"}
	quickTimeFamily = family{"video/quicktime", "audio/mp4", "qt  \x00\x00\x00\x00qt  "}
	phoneFamily     = family{"video/3gpp", "audio/3gpp", "3gp6\x00\x00\x00\x00isom3gp6"}
)

// parser reads a file. After its first error it reads nothing more, so callers check once.
type parser struct {
	movie
	file    *source.File
	err     error
	removed meta.Kinds

	all        map[int64]*track // by the source's ID, those that go too
	media      []extent         // the mdat boxes, in order
	fragmented bool

	boxes, samples int64 // read so far, for the limits
	mediaBytes     int64 // in all mdat boxes, less those of the frames read so far
}

type extent struct{ at, end int64 }

var errTables = source.Damaged("its tables of frames do not agree")

func (p *parser) fail(err error) { p.err = cmp.Or(p.err, err) }

// Plan reads every frame, and plans the cleaned file.
func Plan(f *source.File) (*source.Plan, error) {
	p := &parser{file: f, movie: movie{family: quickTimeFamily}, all: map[int64]*track{}}
	for _, step := range []func(){p.readFile, p.checkPlaces, p.chooseTracks, p.alignFragments, p.trimTracks, p.measureFrames} {
		if step(); p.err != nil {
			return nil, p.err
		}
	}
	return p.plan(p.removed), nil
}

func (p *parser) readFile() {
	for at := int64(0); at < p.file.Size; {
		b, ok := p.boxAt(at, p.file.Size)
		if ok && b.name == "mdat" {
			b.size = min(b.size, p.file.Size-b.at)
		}
		if !ok || b.end() > p.file.Size {
			p.removed |= meta.TrailingData | p.file.Dropped(at, p.file.Size-at)&^meta.Other
			break
		}
		switch {
		case b.name == "ftyp" && at == 0:
			p.readBrand(b)
		case b.name == "moov" && p.timescale == 0:
			p.readMovie(b)
		case b.name == "moof":
			p.readFragment(b)
		case b.name == "mdat":
			if len(p.media) == source.MaxFrames {
				p.fail(source.ErrTooManyFrames)
			}
			p.media = append(p.media, extent{b.at, b.end()})
			p.mediaBytes += b.size
		case b.name == "sidx", b.name == "mfra", b.name == "styp": // indexes of fragments
		case b.name == "sefd":
			p.removed |= meta.TrailingData
		default:
			p.drop(b)
		}
		at = b.end()
	}
	if p.timescale == 0 {
		p.fail(source.CutShort("its index is missing, as when a recording is interrupted"))
	}
}

func (p *parser) readBrand(ftyp box) {
	switch brands := string(p.load(ftyp)); {
	case strings.HasPrefix(brands, "qt  "):
		p.family = quickTimeFamily
	case strings.HasPrefix(brands, "3g"):
		p.family = phoneFamily
	default:
		p.family = isoFamily
	}
}

func (p *parser) readMovie(moov box) {
	parts := p.only(moov, "mvhd", "trak", "mvex", "iods")
	if parts.has("cmov") {
		p.fail(source.Unsupported("a compressed index"))
	}
	f := readFull(p.load(parts.find("mvhd")))
	p.readDates(f)
	p.timescale = f.Int64(32)
	f.time()
	f.Skip(128)
	if p.matrix = f.Bytes(matrixSize); f.Short || p.timescale == 0 {
		p.fail(source.Damaged("its movie header cannot be read"))
	}
	for _, b := range parts {
		if b.name == "trak" {
			p.readTrack(b)
		}
	}
	p.readFragmentDefaults(parts.find("mvex"))
}

func (p *parser) readDates(header fullBox) {
	if created, modified := header.time(), header.time(); created != 0 || modified != 0 {
		p.removed |= meta.Time
	}
}

// checkPlaces makes sure that every frame lies in an mdat. A wrong offset could
// otherwise carry the old metadata into the new file as sound.
func (p *parser) checkPlaces() {
	for _, t := range p.tracks {
		for i, s := range t.samples {
			end := s.at + int64(s.size)
			if end > p.file.Size && p.fragmented {
				t.samples = t.samples[:i] // a recording that stopped within its last fragment
				break
			}
			n, _ := slices.BinarySearchFunc(p.media, end, func(e extent, end int64) int { return cmp.Compare(e.end, end) })
			switch p.mediaBytes -= int64(s.size); {
			case s.size == 0:
			case end > p.file.Size:
				p.fail(source.ErrCutShort)
				return
			case n == len(p.media) || s.at < p.media[n].at || p.mediaBytes < 0:
				p.fail(errTables)
				return
			}
		}
	}
	if p.mediaBytes > 0 {
		p.removed |= meta.Other
	}
}

// chooseTracks drops the pictures that are no part of the film, and a track
// that cannot be cleaned if another of its kind remains, as for spatial sound.
func (p *parser) chooseTracks() {
	moving := slices.ContainsFunc(p.tracks, func(t *track) bool { return t.video && len(t.samples) > 1 })
	sound := slices.ContainsFunc(p.tracks, func(t *track) bool { return !t.video })
	chapters := map[int64]bool{}
	for _, t := range p.all {
		for _, id := range t.chapters {
			chapters[id] = true
		}
	}
	var refused []*track
	p.tracks = slices.DeleteFunc(p.tracks, func(t *track) bool {
		switch {
		case len(t.samples) == 0:
		case t.video && (chapters[t.id] || len(t.samples) == 1 && (moving || sound && t.photos)):
			p.removed |= meta.Thumbnail
		case t.refusal != nil:
			p.removed |= meta.Other
			refused = append(refused, t)
		default:
			return false
		}
		return true
	})
	for _, t := range refused {
		if i := slices.IndexFunc(p.tracks, func(kept *track) bool { return kept.video == t.video }); i >= 0 {
			p.tracks[i].flags |= t.flags // it plays in the other's place
		} else {
			p.fail(t.refusal)
		}
	}
	if len(p.tracks) == 0 {
		p.fail(source.ErrEmpty)
	}
}
