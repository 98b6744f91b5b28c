package mp4

import (
	"math"
	"math/bits"
	"slices"

	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// edit shows a part of a track. An editor that trims without re-encoding only changes these.
type edit struct {
	duration int64 // in the movie's ticks; in the last edit, 0 means all the rest
	start    int64 // in the track's ticks, or emptyEdit
	rate     int64
}

const (
	emptyEdit  = -1
	normalRate = 1 << 16
	maxEdits   = 1000
	// longest bounds every time, so that sums of them cannot overflow.
	longest = 1 << 50
)

// rescale converts ticks between two rates, rounding up.
func rescale(ticks, from, to int64) int64 {
	high, low := bits.Mul64(uint64(max(ticks, 0)), uint64(to))
	if high >= uint64(from) {
		return longest
	}
	quotient, remainder := bits.Div64(high, low, uint64(from))
	return int64(min(quotient, longest) + min(remainder, 1))
}

func (p *parser) readEdits(t *track, elst box) {
	f, rows := p.rows(elst, 96)
	if rows > maxEdits {
		p.fail(&source.LimitError{What: "edits in one track", Limit: maxEdits})
		return
	}
	for range rows {
		duration, start := f.time(), f.time()
		if f.version == 0 {
			start = int64(int32(start))
		}
		t.edits = append(t.edits, edit{min(max(duration, 0), longest), min(max(start, emptyEdit), longest), f.Int64(32) & math.MaxInt32})
	}
}

func (p *parser) trimTracks() {
	// Each edit looks at every frame of its track.
	const maxWork = 200_000_000
	for _, t := range p.tracks {
		if limit := maxWork / len(t.samples); len(t.edits) > limit {
			p.fail(&source.LimitError{What: "edits in a track of this length", Limit: int64(limit)})
			return
		}
		if !slices.ContainsFunc(t.edits, func(e edit) bool { return e.start != emptyEdit }) {
			t.edits = nil
			continue
		}
		before := len(t.samples)
		if t.trim(p.timescale); len(t.samples) < before {
			p.removed |= meta.Other
		}
	}
}

// trim drops the samples that no edit shows and no shown one needs.
func (t *track) trim(movieScale int64) {
	decoded := make([]int64, len(t.samples)+1) // the time of each sample, and the end
	var end int64
	for i, s := range t.samples {
		decoded[i+1] = decoded[i] + int64(s.duration)
		end = max(end, decoded[i]+int64(s.shift)+max(int64(s.duration), 1))
	}
	if last := &t.edits[len(t.edits)-1]; last.start != emptyEdit && last.rate == normalRate {
		if rest := max(rescale(end-last.start, t.timescale, movieScale), 1); last.duration == 0 || last.duration > rest {
			last.duration = rest
		}
	}

	needed := make([]bool, len(t.samples))
	firsts := make([]int, len(t.edits))
	for n, e := range t.edits {
		if e.start == emptyEdit {
			continue
		}
		span := rescale(rescale(e.duration, movieScale, t.timescale), normalRate, e.rate)
		first, last := t.neededFor(decoded, e.start, e.start+span)
		for i := first; i <= last; i++ {
			needed[i] = true
		}
		firsts[n] = first
	}

	// From here on decoded holds, for each sample that stays, by how much it moves.
	kept, moved := t.samples[:0], int64(0)
	lastNeeded := len(needed) - 1
	for !needed[lastNeeded] {
		lastNeeded--
	}
	for i, s := range t.samples[:lastNeeded+1] {
		switch {
		case needed[i]:
			kept, decoded[i] = append(kept, s), moved
		case t.video && len(kept) > 0 && int64(kept[len(kept)-1].duration)+int64(s.duration) <= math.MaxInt32:
			// Closing the gap could move a hidden frame, decoded ahead of its time, into the next edit.
			kept[len(kept)-1].duration += s.duration
		default:
			moved += int64(s.duration)
		}
	}
	t.samples = kept
	t.moveEdits(func(n int) int64 { return decoded[firsts[n]] })
}

// moveEdits starts each edit earlier. A frame that is shown before it is decoded
// could make a start negative, so all showing is then put off by as much.
func (t *track) moveEdits(by func(edit int) int64) {
	var lift int64
	for n, e := range t.edits {
		if e.start != emptyEdit {
			lift = max(lift, by(n)-e.start)
		}
	}
	for n, e := range t.edits {
		if e.start != emptyEdit {
			t.edits[n].start += lift - by(n)
		}
	}
	for i := range t.samples {
		t.samples[i].shift += int32(lift)
	}
}

// neededFor returns the range of samples that must be decoded to show a span of time.
func (t *track) neededFor(decoded []int64, from, to int64) (first, last int) {
	shown := func(i int) int64 { return decoded[i] + int64(t.samples[i].shift) }
	first, last = len(t.samples), 0
	opening := -1 // the frame that is on the screen at from
	for i := range t.samples {
		switch at := shown(i); {
		case at <= from && (opening < 0 || at > shown(opening)):
			opening = i
		case at > from && at < to:
			first, last = min(first, i), i
		}
	}
	if opening < 0 {
		return 0, last
	}
	first, last = min(first, opening), max(last, opening)

	// Compressed sound depends on what came before. ffmpeg, and so Chromium, starts a second early.
	if !t.video && t.packing.tick == 0 {
		from -= t.timescale
	}
	for first > 0 && (!t.samples[first].sync || shown(first) > from) {
		first--
	}
	return first, last
}

// duration returns how long a track plays, in the movie's ticks.
func (t *track) duration(movieScale int64) (ticks int64) {
	if len(t.edits) == 0 {
		return rescale(t.mediaDuration(), t.timescale, movieScale)
	}
	for _, e := range t.edits {
		ticks += e.duration
	}
	return ticks
}

func (t *track) mediaDuration() (ticks int64) {
	for _, s := range t.samples {
		ticks += int64(s.duration)
	}
	return ticks
}
