package mp4

import (
	"math"
	"slices"
)

// head returns all that precedes the frames: the brand, the index and the header of mdat.
func (m *movie) head(frameBytes int64) []byte {
	// Near 4 GiB, sizes and offsets may need 64 bits. No index is as large as this margin.
	const margin = 256 << 20
	w := writer{movie: m, large: frameBytes > math.MaxUint32-margin}
	// The first round only finds where the frames will start.
	for range 2 {
		w.firstFrame, w.data = int64(len(w.data)), w.data[:0]
		w.leaf("ftyp", []byte(m.family.brands))
		w.box("moov", w.writeMovie)
		if w.large {
			w.put(32, 1)
			w.text("mdat")
			w.put(64, 16+frameBytes)
		} else {
			w.put(32, 8+frameBytes)
			w.text("mdat")
		}
	}
	return w.data
}

type writer struct {
	builder
	*movie
	large      bool
	firstFrame int64
}

// timed writes a box whose version says how wide its times are.
func (w *writer) timed(name string, flags, longest int64, fill func(bits int)) {
	if longest > math.MaxInt32 {
		w.full(name, 1, flags, func() { fill(64) })
	} else {
		w.full(name, 0, flags, func() { fill(32) })
	}
}

func (w *writer) writeMovie() {
	const fullVolume = 1 << 8
	duration := w.duration()
	w.timed("mvhd", 0, duration, func(bits int) {
		w.put(bits, 0, 0) // no dates
		w.put(32, w.timescale)
		w.put(bits, duration)
		w.put(32, normalRate, fullVolume<<16, 0, 0)
		w.bytes(w.matrix)
		w.zeros(24)
		w.put(32, int64(len(w.tracks)+1))
	})
	for n := range w.tracks {
		w.box("trak", func() { w.writeTrack(n) })
	}
}

func (w *writer) writeTrack(n int) {
	const undeterminedLanguage, selfContained = 0x55c4, 1
	t := w.tracks[n]
	duration, mediaDuration := t.duration(w.timescale), t.mediaDuration()
	w.timed("tkhd", t.flags, duration, func(bits int) {
		w.put(bits, 0, 0)
		w.put(32, int64(n+1), 0)
		w.put(bits, duration)
		w.zeros(8)
		w.bytes(t.layout)
	})
	if len(t.edits) > 0 {
		w.box("edts", func() { w.writeEdits(t) })
	}
	w.box("mdia", func() {
		w.timed("mdhd", 0, mediaDuration, func(bits int) {
			w.put(bits, 0, 0)
			w.put(32, t.timescale)
			w.put(bits, mediaDuration)
			w.put(16, undeterminedLanguage, 0)
		})
		w.writeHandler(t)
		w.box("minf", func() {
			if t.video {
				w.full("vmhd", 0, 1, func() { w.zeros(8) })
			} else {
				w.full("smhd", 0, 0, func() { w.zeros(4) })
			}
			w.box("dinf", func() {
				w.table("dref", 0, func(row func()) { w.full("url ", 0, selfContained, row) })
			})
			w.box("stbl", func() { w.writeTables(n) })
		})
	})
}

func (w *writer) writeHandler(t *track) {
	component, kind := "\x00\x00\x00\x00", "soun"
	if w.family == quickTimeFamily {
		component = "mhlr"
	}
	if t.video {
		kind = "vide"
	}
	w.full("hdlr", 0, 0, func() {
		w.text(component + kind)
		w.zeros(13) // no maker, and an empty name
	})
}

func (w *writer) writeEdits(t *track) {
	var longest int64
	for _, e := range t.edits {
		longest = max(longest, e.duration, e.start)
	}
	w.timed("elst", 0, longest, func(bits int) {
		w.put(32, int64(len(t.edits)))
		for _, e := range t.edits {
			w.put(bits, e.duration, e.start)
			w.put(32, e.rate)
		}
	})
}

// counted is the number of samples that the tables state for a series of them.
func (t *track) counted(samples []sample) (n int64) {
	if t.packing.tick == 0 {
		return int64(len(samples))
	}
	for _, s := range samples {
		n += int64(s.duration) / t.packing.tick
	}
	return n
}

func (w *writer) writeTables(n int) {
	t := w.tracks[n]
	w.table("stsd", 0, func(row func()) {
		for _, e := range t.entries {
			w.bytes(e.box)
			row()
		}
	})
	count := t.counted(t.samples)
	if t.packing.tick > 0 {
		w.full("stts", 0, 0, func() { w.put(32, 1, count, t.packing.tick) })
		w.full("stsz", 0, 0, func() { w.put(32, t.packing.size, count) })
	} else {
		w.writeRuns("stts", 0, t, func(s sample) int64 { return int64(s.duration) })
		w.writeOrder(t)
		w.full("stsz", 0, 0, func() {
			w.put(32, 0, count)
			for _, s := range t.samples {
				w.put(32, int64(s.kept))
			}
		})
	}
	w.writeChunks(n)
	if t.roll != 0 {
		w.full("sgpd", 1, 0, func() { w.text("roll"); w.put(32, 2, 1); w.put(16, t.roll) })
		w.full("sbgp", 0, 0, func() { w.text("roll"); w.put(32, 1, count, 1) })
	}
}

func (w *writer) writeRuns(name string, version int64, t *track, value func(sample) int64) {
	w.table(name, version, func(row func()) {
		for first, i := 0, 1; i <= len(t.samples); i++ {
			if i == len(t.samples) || value(t.samples[i]) != value(t.samples[first]) {
				w.put(32, int64(i-first), value(t.samples[first]))
				row()
				first = i
			}
		}
	})
}

// writeOrder states which frames are shown out of order, and at which decoding can start.
func (w *writer) writeOrder(t *track) {
	var least, greatest, decoded, end int64
	start := int64(math.MaxInt64)
	for _, s := range t.samples {
		shift := int64(s.shift)
		least, greatest, start = min(least, shift), max(greatest, shift), min(start, decoded+shift)
		decoded += int64(s.duration)
		end = max(end, decoded+shift)
	}
	if least != 0 || greatest != 0 {
		var version int64
		if least < 0 && w.family != quickTimeFamily { // QuickTime's shifts are always signed
			version = 1
		}
		w.writeRuns("ctts", version, t, func(s sample) int64 { return int64(s.shift) })
	}
	if least < 0 {
		w.timed("cslg", 0, end, func(bits int) { w.put(bits, -least, least, greatest, start, end) })
	}
	if slices.ContainsFunc(t.samples, func(s sample) bool { return !s.sync }) {
		w.table("stss", 0, func(row func()) {
			for i, s := range t.samples {
				if s.sync {
					w.put(32, int64(i+1))
					row()
				}
			}
		})
	}
}

func (w *writer) writeChunks(n int) {
	t := w.tracks[n]
	w.table("stsc", 0, func(row func()) {
		var number, count, entry int64
		for _, c := range w.chunks {
			if int(c.track) != n {
				continue
			}
			number++
			if next, nextEntry := t.counted(t.samples[c.first:c.end]), int64(t.samples[c.first].entry)+1; next != count || nextEntry != entry {
				count, entry = next, nextEntry
				w.put(32, number, count, entry)
				row()
			}
		}
	})
	name, bits := "stco", 32
	if w.large {
		name, bits = "co64", 64
	}
	w.table(name, 0, func(row func()) {
		at := w.firstFrame
		for _, c := range w.chunks {
			if int(c.track) == n {
				w.put(bits, at)
				row()
			}
			at += w.bytesOf(c)
		}
	})
}
