package mp4

import (
	"bufio"
	"errors"
	"math"

	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// chunk is a series of one track's samples that lie together in the cleaned file.
type chunk struct{ track, first, end int32 }

// interleave has the tracks take turns of half a second, so that playing needs no seeking.
func (m *movie) interleave() {
	next, decoded := make([]int, len(m.tracks)), make([]int64, len(m.tracks))
	for m.chunks = m.chunks[:0]; ; {
		n, earliest := -1, math.Inf(1)
		for i, t := range m.tracks {
			if at := float64(decoded[i]) / float64(t.timescale); next[i] < len(t.samples) && at < earliest {
				n, earliest = i, at
			}
		}
		if n < 0 {
			return
		}
		t, first := m.tracks[n], next[n]
		for until := decoded[n] + (t.timescale+1)/2; decoded[n] < until && next[n] < len(t.samples); next[n]++ {
			// Players take packed sound in blocks from the start of each chunk, so its runs are not joined.
			if next[n] > first && (t.packing.tick > 0 || t.samples[next[n]].entry != t.samples[first].entry) {
				break
			}
			decoded[n] += int64(t.samples[next[n]].duration)
		}
		m.chunks = append(m.chunks, chunk{int32(n), int32(first), int32(next[n])})
	}
}

// eachFrame cleans every frame, in the order of the cleaned file.
func (m *movie) eachFrame(f *source.File, visit func(s *sample, frame []byte) error) error {
	for _, c := range m.chunks {
		t := m.tracks[c.track]
		for i := c.first; i < c.end; i++ {
			s := &t.samples[i]
			if s.size == 0 {
				continue
			}
			frame, err := f.Frame(s.at, int64(s.size))
			if err == nil {
				frame, err = t.entries[s.entry].stream.Clean(frame)
			}
			if err == nil {
				err = visit(s, frame)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// measureFrames finds each frame's cleaned size, which the index states ahead of the frames.
func (p *parser) measureFrames() {
	p.interleave()
	p.fail(p.eachFrame(p.file, func(s *sample, frame []byte) error {
		s.kept = uint32(len(frame))
		return nil
	}))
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
	return m.eachFrame(f, func(s *sample, frame []byte) error {
		if len(frame) != int(s.kept) {
			return errors.New("the upload changed between two readings")
		}
		_, err := w.Write(frame)
		return err
	})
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
