package mp4

import (
	"math"
	"slices"

	"github.com/hagaki/hagaki/media/clip/source"
)

// sampleDefaults apply to the samples of a fragment that do not state their own.
type sampleDefaults struct{ entry, duration, size, flags int64 }

// optional reads a field of 32 bits if a flag says that it is there.
func (f fullBox) optional(flag int, otherwise int64) int64 {
	if f.flags&flag == 0 {
		return otherwise
	}
	return f.Int64(32)
}

func (p *parser) readFragmentDefaults(mvex box) {
	for _, b := range p.children(mvex, 0) {
		f := readFull(p.load(b))
		if t := p.all[f.Int64(32)]; b.name == "trex" && t != nil {
			t.defaults = sampleDefaults{f.Int64(32), f.Int64(32), f.Int64(32), f.Int64(32)}
		}
	}
}

func (p *parser) readFragment(moof box) {
	const hasBase, hasEntry, hasDuration, hasSize, hasFlags, baseIsMoof = 0x1, 0x2, 0x8, 0x10, 0x20, 0x20000
	p.fragmented = true
	next := moof.start // where data lies that states no position
	for _, traf := range p.only(moof, "mfhd", "traf") {
		if traf.name != "traf" {
			continue
		}
		parts := p.children(traf, 0)
		f := readFull(p.load(parts.find("tfhd")))
		t := p.all[f.Int64(32)]
		if t == nil || t.packing.tick > 0 {
			p.fail(source.Damaged("a fragment belongs to no track"))
			return
		}
		switch {
		case f.flags&hasBase != 0:
			next = p.offset(f.Int64(64))
		case f.flags&baseIsMoof != 0:
			next = moof.start
		}
		d := t.defaults
		d = sampleDefaults{f.optional(hasEntry, d.entry), f.optional(hasDuration, d.duration), f.optional(hasSize, d.size), f.optional(hasFlags, d.flags)}
		if parts.has("tfdt") {
			t.resume(min(max(readFull(p.load(parts.find("tfdt"))).time(), 0), math.MaxInt64/2))
		}
		base := next
		for _, b := range parts {
			if b.name == "trun" {
				next = p.readRun(t, p.table(b), d, base, next)
			}
		}
	}
}

// resume makes the next frame decode at a stated time, by stretching or shortening the one before.
func (t *track) resume(at int64) {
	if len(t.samples) == 0 {
		t.start, t.next = at, at
		return
	}
	last := &t.samples[len(t.samples)-1]
	if duration := int64(last.duration) + at - t.next; duration > 0 && duration <= math.MaxInt32 {
		last.duration, t.next = uint32(duration), at
	}
}

// readRun adds a run's samples to its track, and returns where their data ends.
func (p *parser) readRun(t *track, f fullBox, d sampleDefaults, base, at int64) int64 {
	const hasOffset, hasFirstFlags, hasDuration, hasSize, hasFlags, hasShift = 0x1, 0x4, 0x100, 0x200, 0x400, 0x800
	const notSync, dependent = 1 << 16, 1 << 24
	count := f.Int64(32)
	if f.flags&hasOffset != 0 {
		at = p.offset(base + int64(int32(f.Int64(32))))
	}
	flags := f.optional(hasFirstFlags, d.flags)
	if !p.reserve(count) {
		return at
	}
	for range count {
		duration, size := sane(f.optional(hasDuration, d.duration)), f.optional(hasSize, d.size)
		flags = f.optional(hasFlags, flags)
		shift := int32(f.optional(hasShift, 0))
		if t.wanted {
			t.samples = append(t.samples, sample{
				at: at, size: uint32(size), duration: duration, shift: shift, entry: p.entryIndex(t, d.entry),
				sync: !t.video || len(t.samples) == 0 || flags&(notSync|dependent) == 0,
			})
		}
		at, flags = at+size, d.flags
		t.next += int64(duration)
	}
	if f.Short {
		p.fail(errTables)
	}
	return at
}

// alignFragments turns the time at which each track's fragments begin, which
// may be the time of day, into a delay after the earliest track.
func (p *parser) alignFragments() {
	if !p.fragmented {
		return
	}
	delays := make([]float64, len(p.tracks)) // in seconds
	for i, t := range p.tracks {
		skipped := int64(0)
		if n := len(t.edits); n > 0 && t.edits[n-1].start != emptyEdit {
			// The edit was written before the fragments, so it cannot know their length.
			last := &t.edits[n-1]
			skipped = min(last.start, t.start)
			last.start, last.duration = last.start-skipped, 0
		}
		delays[i] = float64(t.start-skipped) / float64(t.timescale)
	}
	earliest := slices.Min(delays)
	for i, t := range p.tracks {
		if delay := int64(min(math.Round((delays[i]-earliest)*float64(p.timescale)), longest)); delay > 0 {
			if len(t.edits) == 0 {
				t.edits = []edit{{rate: normalRate}}
			}
			t.edits = slices.Insert(t.edits, 0, edit{delay, emptyEdit, normalRate})
		}
	}
}
