package mp4

import (
	"iter"
	"math"

	"github.com/hagaki/hagaki/media/clip/source"
)

// packing describes raw sound, whose tables count each of its thousands of
// samples a second. Here one sample stands for a run of them.
type packing struct {
	tick int64 // the duration of each counted sample, or 0 if the track is not packed
	size int64 // what the table of sizes states for each
}

// reserve counts frames against the limit, before any memory is spent on them.
func (p *parser) reserve(frames int64) bool {
	if p.samples += frames; p.samples > source.MaxFrames {
		p.fail(source.ErrTooManyFrames)
	}
	return p.err == nil
}

func (p *parser) readSamples(t *track, stbl boxes) {
	sizes, sizeBits, constant := p.table(stbl.find("stsz")), 32, int64(0)
	if stbl.has("stz2") {
		sizes = p.table(stbl.find("stz2"))
		sizes.Skip(24)
		sizeBits = min(max(sizes.Int(8), 4), 32)
	} else {
		constant = sizes.Int64(32)
	}
	count := sizes.Int64(32)
	if count == 0 || p.err != nil {
		return
	}
	if t.entries[0].raw && constant > 0 {
		p.readPacked(t, stbl, constant, count)
		return
	}
	if !p.reserve(count) {
		return
	}
	t.samples = make([]sample, 0, count)
	for c := range p.chunksOf(t, stbl) {
		for ; c.count > 0 && int64(len(t.samples)) < count; c.count-- {
			size := constant
			if size == 0 {
				size = sizes.Int64(sizeBits)
			}
			t.samples = append(t.samples, sample{at: c.at, size: uint32(size), entry: c.entry, sync: true})
			c.at += size
		}
	}
	if sizes.Short || len(t.samples) == 0 {
		p.fail(errTables)
		return
	}
	p.readTimes(t, stbl)
}

func (p *parser) readTimes(t *track, stbl boxes) {
	timed := p.spread(stbl.find("stts"), t.samples, func(s *sample, duration int64) { s.duration = sane(duration) })
	if timed == 0 {
		p.fail(errTables)
		return
	}
	for i := range t.samples {
		if i >= timed {
			t.samples[i].duration = t.samples[i-1].duration
		}
		t.next += int64(t.samples[i].duration)
	}
	p.spread(stbl.find("ctts"), t.samples, func(s *sample, shift int64) { s.shift = int32(shift) })

	if f, rows := p.rows(stbl.find("stss"), 32); stbl.has("stss") && t.video {
		for i := range t.samples {
			t.samples[i].sync = rows == 0 && i == 0
		}
		for range rows {
			if number := f.Int64(32); number >= 1 && number <= int64(len(t.samples)) {
				t.samples[number-1].sync = true
			}
		}
	}
}

// sane reads a duration. Some writers put a negative one where their clock stepped back.
func sane(duration int64) uint32 {
	if duration > math.MaxInt32 {
		return 1
	}
	return uint32(duration)
}

// spread gives each sample its value from a table of runs, and returns how many it reached.
func (p *parser) spread(b box, samples []sample, set func(*sample, int64)) (reached int) {
	f, rows := p.rows(b, 64)
	for range rows {
		for count, value := f.Int64(32), f.Int64(32); count > 0 && reached < len(samples); count-- {
			set(&samples[reached], value)
			reached++
		}
	}
	return reached
}

func (p *parser) readPacked(t *track, stbl boxes, size, count int64) {
	// A run is short, so that trimming can cut near an edit.
	const runSamples = 4096
	times, _ := p.rows(stbl.find("stts"), 64)
	times.Skip(32)
	t.packing = packing{tick: times.Int64(32), size: size}
	for c := range p.chunksOf(t, stbl) {
		// A size of 1 means that the description has the true one.
		packetSamples, packetBytes := t.entries[c.entry].packetSamples, t.entries[c.entry].packetBytes
		if size > 1 && (packetSamples == 1 || t.packing.tick > 1) {
			packetSamples, packetBytes = 1, size
		}
		if packetSamples == 0 || packetBytes == 0 || packetBytes > source.MaxFrameBytes || t.packing.tick == 0 || t.packing.tick > math.MaxInt32/packetSamples {
			p.fail(errTables)
			return
		}
		longest := max(1, min(runSamples/(packetSamples*t.packing.tick), source.MaxFrameBytes/packetBytes))
		for packets := min(c.count, count) / packetSamples; packets > 0 && p.reserve(1); {
			run := min(packets, longest)
			duration := run * packetSamples * t.packing.tick
			t.samples = append(t.samples, sample{at: c.at, size: uint32(run * packetBytes), duration: uint32(duration), entry: c.entry, sync: true})
			c.at += run * packetBytes
			count -= run * packetSamples
			packets -= run
		}
	}
}

// storedChunk is a series of samples that lie together in the source.
type storedChunk struct {
	at, count int64
	entry     uint8
}

func offsetTable(stbl boxes) (name string, bits int) {
	if stbl.has("co64") {
		return "co64", 64
	}
	return "stco", 32
}

func (p *parser) chunksOf(t *track, stbl boxes) iter.Seq[storedChunk] {
	return func(yield func(storedChunk) bool) {
		name, bits := offsetTable(stbl)
		offsets, chunks := p.rows(stbl.find(name), int64(bits))
		runs, left := p.rows(stbl.find("stsc"), 96)
		var c storedChunk
		for number, nextRun := int64(1), runs.Int64(32); number <= int64(chunks) && p.err == nil; number++ {
			for ; left > 0 && nextRun <= number; left-- {
				c.count, c.entry, nextRun = runs.Int64(32), p.entryIndex(t, runs.Int64(32)), runs.Int64(32)
			}
			if c.at = p.offset(offsets.Int64(bits)); !yield(c) {
				return
			}
		}
	}
}

// offset keeps a stated position within a range where sums cannot overflow.
func (p *parser) offset(at int64) int64 {
	if at < 0 || at > p.file.Size {
		return p.file.Size
	}
	return at
}

func (p *parser) entryIndex(t *track, number int64) uint8 {
	if t.refusal != nil || len(t.entries) == 1 {
		return 0
	}
	if number < 1 || number > int64(len(t.entries)) {
		p.fail(errTables)
		return 0
	}
	return uint8(number - 1)
}
