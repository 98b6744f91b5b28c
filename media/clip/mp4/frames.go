package mp4

import (
	"bufio"
	"math"
	"slices"

	"github.com/hagaki/hagaki/media/clip/codec"
	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// chunk is a series of one track's samples that lie together in the cleaned file.
type chunk struct{ track, first, end int32 }

// interleave orders the frames of all tracks. It follows the source, which can then be read
// straight through, but lets no track get so far ahead that playing would need to seek.
func (m *movie) interleave() {
	const maxLead = 2 // seconds
	next, seconds := make([]int32, len(m.tracks)), make([]float64, len(m.tracks))
	for m.chunks = m.chunks[:0]; ; {
		n, limit := -1, slices.Min(seconds)+maxLead
		for i, t := range m.tracks {
			if int(next[i]) < len(t.samples) && seconds[i] <= limit && (n < 0 || t.samples[next[i]].at < m.tracks[n].samples[next[n]].at) {
				n = i
			}
		}
		if n < 0 {
			return
		}
		t, i := m.tracks[n], next[n]
		// Players take packed sound in blocks from the start of each chunk, so its runs are not joined.
		if last := len(m.chunks) - 1; last >= 0 && int(m.chunks[last].track) == n && t.packing.tick == 0 && t.samples[i-1].entry == t.samples[i].entry {
			m.chunks[last].end++
		} else {
			m.chunks = append(m.chunks, chunk{int32(n), i, i + 1})
		}
		seconds[n] += float64(t.samples[i].duration) / float64(t.timescale)
		if next[n]++; int(next[n]) == len(t.samples) {
			seconds[n] = math.Inf(1)
		}
	}
}

// frames yields every sample with the stream that cleans it, in the order of the cleaned file.
func (m *movie) frames(yield func(*sample, *codec.Stream) bool) {
	for _, c := range m.chunks {
		t := m.tracks[c.track]
		for i := c.first; i < c.end; i++ {
			if s := &t.samples[i]; s.size > 0 && !yield(s, t.entries[s.entry].stream) {
				return
			}
		}
	}
}

func (s *sample) clean(f *source.File, stream *codec.Stream) ([]byte, error) {
	frame, err := f.Frame(s.at, int64(s.size))
	if err != nil {
		return nil, err
	}
	return stream.Clean(frame)
}

// measureFrames finds each frame's cleaned size, which the index states ahead of the frames.
func (p *parser) measureFrames() {
	p.interleave()
	for s, stream := range p.frames {
		frame, err := s.clean(p.file, stream)
		if err != nil {
			p.fail(err)
			return
		}
		s.kept = uint32(len(frame))
	}
	for _, t := range p.tracks {
		if t.dropEmptySamples(); len(t.samples) == 0 {
			p.fail(source.Damaged("a track holds no frame"))
		}
		for _, e := range t.entries {
			p.removed |= e.stream.Removed
		}
	}
	p.interleave()
}

// dropEmptySamples gives the time of each to a neighbour. Browsers stop at an empty frame.
func (t *track) dropEmptySamples() {
	kept, lead := t.samples[:0], uint32(0)
	for _, s := range t.samples {
		switch {
		case s.kept > 0:
			s.duration, lead = sane(int64(s.duration)+int64(lead)), 0
			s.sync = s.sync || len(kept) == 0 && t.samples[0].sync
			kept = append(kept, s)
		case len(kept) > 0:
			last := &kept[len(kept)-1]
			last.duration = sane(int64(last.duration) + int64(s.duration))
		default:
			lead = sane(int64(lead) + int64(s.duration))
		}
	}
	t.samples = kept
}

func (m movie) plan(removed meta.Kinds) *source.Plan {
	var frameBytes int64
	for _, c := range m.chunks {
		frameBytes += m.bytesOf(c)
	}
	head := m.head(frameBytes)
	plan := &source.Plan{
		MediaType: m.family.audio, Demuxer: "mov", Size: int64(len(head)) + frameBytes, Removed: removed,
		Duration: source.Seconds(m.duration(), m.timescale), Video: m.primary(true), Audio: m.primary(false),
		Write: func(f *source.File, w *bufio.Writer) error {
			_, _ = w.Write(head)
			return m.writeFrames(f, w)
		},
	}
	if plan.Video != nil {
		plan.MediaType = m.family.video
	}
	return plan
}

func (m *movie) writeFrames(f *source.File, w *bufio.Writer) error {
	for _, t := range m.tracks {
		for _, e := range t.entries {
			e.stream.Rewind()
		}
	}
	for s, stream := range m.frames {
		if err := s.write(f, stream, w); err != nil {
			return err
		}
	}
	return nil
}

func (s *sample) write(f *source.File, stream *codec.Stream, w *bufio.Writer) error {
	if s.kept == s.size && stream.OnlyShortens {
		return f.Copy(w, s.at, int64(s.size))
	}
	frame, err := s.clean(f, stream)
	if err == nil {
		_, err = w.Write(frame)
	}
	return err
}

func (m *movie) bytesOf(c chunk) (n int64) {
	for _, s := range m.tracks[c.track].samples[c.first:c.end] {
		n += int64(s.kept)
	}
	return n
}

func (m *movie) duration() (ticks int64) {
	for _, t := range m.tracks {
		ticks = max(ticks, t.duration(m.timescale))
	}
	return ticks
}
