package audio

import (
	"bufio"
	"bytes"
	"cmp"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/hagaki/hagaki/media/clip/codec"
	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// The layout of a page (RFC 3533).
const (
	pageHeadSize = 27
	flagsAt      = 5
	granuleAt    = 6
	serialAt     = 14
	checksumAt   = 22

	continued = 1
	firstPage = 2
	lastPage  = 4

	fullSegment = 255 // a shorter one ends its packet
	maxSegments = 255
)

// Ogg plans an Opus stream with no comments, on pages of its own.
func Ogg(f *source.File) (*source.Plan, error) {
	first := oggPass{out: io.Discard}
	if err := first.run(f); err != nil {
		return nil, err
	}
	samples := first.end - int64(little.Uint16(first.opus.Config[10:])) // less the samples that a decoder skips
	if samples <= 0 {
		return nil, source.ErrEmpty
	}
	return &source.Plan{
		MediaType: "audio/ogg", Demuxer: "ogg", Size: first.size, Removed: first.removed | first.opus.Removed,
		Duration: source.Seconds(samples, codec.OpusRate), Audio: &source.Track{},
		Write: func(f *source.File, w *bufio.Writer) error {
			second := oggPass{out: w, lastPage: first.pages - 1}
			return second.run(f)
		},
	}, nil
}

// oggPass rewrites a stream once. Each page's whole packets become one new
// page. The new pages have a fixed serial number, since encoders take theirs
// from the clock, and their positions are counted from the packets.
type oggPass struct {
	out      io.Writer
	lastPage uint32 // from the first pass

	opus    *codec.Stream
	packets int
	partial []byte // the start of a packet that the next page continues
	removed meta.Kinds

	lacing, body []byte // of the page being made
	samples      int64  // in all packets so far
	stated       int64  // the previous page's position in the source
	end          int64  // the last position written
	pages        uint32
	size         int64
}

func (p *oggPass) run(f *source.File) error {
	var serial []byte
	for at := int64(0); at < f.Size; {
		page, err := readPage(f, at)
		switch {
		case err != nil:
			return err
		case page == nil:
			p.removed |= meta.TrailingData
			at = f.Size
			continue
		case serial == nil:
			serial = slices.Clone(page[serialAt : serialAt+4])
		case !bytes.Equal(serial, page[serialAt:serialAt+4]) || page[flagsAt]&firstPage != 0:
			return source.Unsupported("several Ogg streams")
		}
		if err := p.rewrite(page); err != nil {
			return err
		}
		at += int64(len(page))
	}
	if p.packets < 2 {
		return source.CutShort("it ends before its sound begins")
	}
	return nil
}

// readPage returns the page at an offset, or nil if no whole one is there.
func readPage(f *source.File, at int64) ([]byte, error) {
	head, err := f.Peek(at, pageHeadSize+maxSegments)
	if err != nil || len(head) < pageHeadSize {
		return nil, err
	}
	errPage := source.Damaged("an Ogg page fails its checksum")
	if !bytes.HasPrefix(head, []byte("OggS")) {
		// A tag may follow the last page, but more pages must not be lost in silence.
		if more, err := f.Contains(at, []byte("OggS\x00")); more || err != nil {
			return nil, cmp.Or(err, errPage)
		}
		return nil, nil
	}
	size := pageHeadSize + int64(head[pageHeadSize-1])
	for _, segment := range head[pageHeadSize:min(size, int64(len(head)))] {
		size += int64(segment)
	}
	if size > f.Size-at {
		return nil, nil
	}
	page, err := f.Frame(at, size)
	if err != nil {
		return nil, err
	}
	if stated := little.Uint32(page[checksumAt:]); stated != seal(page) {
		return nil, errPage
	}
	return page, nil
}

func (p *oggPass) rewrite(page []byte) error {
	lacing := page[pageHeadSize : pageHeadSize+int(page[pageHeadSize-1])]
	body := page[pageHeadSize+len(lacing):]
	before := p.samples
	for _, size := range lacing {
		// Only the comments, which go, can be longer: they may hold cover art.
		if len(p.partial) < source.MaxConfig {
			p.partial = append(p.partial, body[:size]...)
		} else if p.packets != 1 {
			return &source.LimitError{What: "bytes in one packet", Limit: source.MaxConfig}
		}
		if body = body[size:]; size < fullSegment {
			if err := p.take(p.partial); err != nil {
				return err
			}
			p.partial = p.partial[:0]
		}
	}
	if len(p.lacing) == 0 {
		return nil
	}
	// The last page cuts off the encoder's padding by stating less than its packets hold.
	position, stated := p.samples, int64(little.Uint64(page[granuleAt:]))
	if held := stated - p.stated; page[flagsAt]&lastPage != 0 && held >= 0 {
		position = min(position, before+min(held, position))
	}
	p.stated = stated
	return p.flush(position)
}

func (p *oggPass) take(packet []byte) (err error) {
	switch p.packets++; p.packets {
	case 1:
		if !bytes.HasPrefix(packet, []byte("OpusHead")) {
			return source.Unsupported("an Ogg stream other than Opus")
		}
		if p.opus, err = codec.Opus(slices.Clone(packet)); err != nil {
			return err
		}
		p.add(p.opus.Config)
		return p.flush(0)
	case 2:
		list, ok := bytes.CutPrefix(packet, []byte("OpusTags"))
		if !ok {
			return source.Damaged("its comment header is missing")
		}
		p.removed |= codec.Comments(list)
		p.add([]byte("OpusTags" + codec.NoComments))
		return p.flush(0)
	}
	if packet, err = p.opus.Clean(packet); len(packet) > 0 {
		p.samples += codec.OpusSamples(packet)
		p.add(packet)
	}
	return err
}

func (p *oggPass) add(packet []byte) {
	p.lacing = append(append(p.lacing, bytes.Repeat([]byte{fullSegment}, len(packet)/fullSegment)...), byte(len(packet)%fullSegment))
	p.body = append(p.body, packet...)
}

// flush writes the packets so far. They all ended on one page of the source, so
// any segments that one page cannot hold are the start of the first packet.
func (p *oggPass) flush(position int64) error {
	for lacing, body, flags := p.lacing, p.body, byte(0); len(lacing) > 0; flags = continued {
		segments, size, granule := len(lacing), len(body), position
		if segments > maxSegments {
			segments = min(segments-maxSegments, maxSegments)
			size, granule = segments*fullSegment, -1
		}
		switch p.pages {
		case 0:
			flags |= firstPage
		case p.lastPage:
			flags |= lastPage
		}
		const serial = 1
		page := little.AppendUint64([]byte{'O', 'g', 'g', 'S', 0, flags}, uint64(granule))
		page = little.AppendUint32(little.AppendUint32(page, serial), p.pages)
		page = slices.Concat(page, []byte{0, 0, 0, 0, byte(segments)}, lacing[:segments], body[:size])
		seal(page)
		if _, err := p.out.Write(page); err != nil {
			return err
		}
		p.pages++
		p.size += int64(len(page))
		lacing, body = lacing[segments:], body[size:]
	}
	p.lacing, p.body, p.end = p.lacing[:0], p.body[:0], position
	return nil
}

// seal sets a page's checksum, and returns it. Ogg's CRC is IEEE's with every
// bit order reversed, and without the inversions at each end.
func seal(page []byte) uint32 {
	little.PutUint32(page[checksumAt:], 0)
	mirrored := make([]byte, len(page))
	for i, b := range page {
		mirrored[i] = bits.Reverse8(b)
	}
	sum := bits.Reverse32(^crc32.Update(^uint32(0), crc32.IEEETable, mirrored))
	little.PutUint32(page[checksumAt:], sum)
	return sum
}
