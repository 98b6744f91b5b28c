package webm

import (
	"bufio"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/hagaki/hagaki/media/clip/source"
)

// maxClusters is more than a day of key frames, one a second.
const maxClusters = 200_000

// cluster is one of the cleaned file's.
type cluster struct {
	time, blocks int64
	size         int64 // of the blocks
	cue          int64 // the time at which playing can start in it, or noCue
}

const noCue = -1

func (c cluster) head() []byte {
	timestamp := buildNumber(idTimestamp, c.time)
	return append(appendHeader(nil, idCluster, int64(len(timestamp))+c.size), timestamp...)
}

// layout is the first pass. It deals the blocks into clusters, and measures the tracks.
type layout struct {
	segment
	clusters []cluster
	lastCue  int64
	timings  [source.MaxTracks]timing
}

// timing is in nanoseconds.
type timing struct {
	blocks      int64
	first, last float64
	length      float64 // of the last block, if known
}

// Plan reads every frame, and plans the cleaned file.
func Plan(f *source.File) (*source.Plan, error) {
	l := &layout{lastCue: noCue}
	if err := l.walk(f, l.place); err != nil {
		return nil, err
	}
	if len(l.clusters) == 0 {
		return nil, source.ErrEmpty
	}
	plan := &source.Plan{Demuxer: "matroska", Removed: l.removed, Duration: l.duration()}
	docType, subtype := "webm", "webm"
	for _, t := range slices.Backward(l.tracks) {
		switch plan.Removed |= t.stream.Removed; {
		case l.timings[t.index].blocks == 0:
		case t.video:
			plan.Video = &t.Track
		default:
			plan.Audio = &t.Track
		}
		if !t.webm {
			docType, subtype = "matroska", "x-matroska"
		}
	}
	if plan.MediaType = "audio/" + subtype; plan.Video != nil {
		plan.MediaType = "video/" + subtype
	}
	head, clusterBytes := l.head(docType, plan.Duration)
	plan.Size = int64(len(head)) + clusterBytes
	plan.Write = func(f *source.File, w *bufio.Writer) error {
		_, _ = w.Write(head)
		return l.writeClusters(f, w)
	}
	return plan, nil
}

// lead is the track by whose key frames players seek.
func (l *layout) lead() *track {
	return l.tracks[max(slices.IndexFunc(l.tracks, func(t *track) bool { return t.video }), 0)]
}

func (l *layout) place(b *block) error {
	if l.scale == 0 {
		return source.Damaged("it has frames before it states their unit of time")
	}
	spacing := int64(time.Second) / l.scale
	if !b.track.video {
		spacing *= 5
	}
	cue := b.track == l.lead() && (b.key || !b.track.video) && (l.lastCue == noCue || b.time >= l.lastCue+spacing)
	fits := func(c cluster) bool { return b.time-c.time >= math.MinInt16 && b.time-c.time <= math.MaxInt16 }

	switch n := len(l.clusters); {
	case n == 0:
		l.clusters = append(l.clusters, cluster{cue: noCue})
	case n == maxClusters:
		return &source.LimitError{What: "clusters of frames", Limit: maxClusters}
	case cue && l.lastCue != noCue, !fits(l.clusters[n-1]):
		l.clusters = append(l.clusters, cluster{time: max(b.time, 0), cue: noCue})
	}
	c := &l.clusters[len(l.clusters)-1]
	if !fits(*c) {
		return source.Damaged("its frames are out of order")
	}
	if cue {
		c.cue, l.lastCue = max(b.time, 0), max(b.time, 0)
	}
	_, size := b.parts(c.time)
	c.size += size
	c.blocks++

	t, at := &l.timings[b.track.index], float64(b.time)*float64(l.scale)
	if t.blocks++; t.blocks == 1 {
		t.first = at
	}
	if t.blocks == 1 || at >= t.last {
		t.last, t.length = at, b.length(l.scale)
	}
	return nil
}

// duration is the end of the last frame. Where nothing states that frame's length, it is as long as the average.
func (l *layout) duration() time.Duration {
	end := float64(l.scale)
	for i, track := range l.tracks {
		t := l.timings[i]
		if t.length == 0 && t.blocks > 1 {
			t.length = (t.last - t.first) / float64(t.blocks-1)
		}
		end = max(end, t.last+t.length-track.delay)
	}
	return time.Duration(min(end, math.MaxInt64/2))
}

// head returns all that precedes the clusters, and their size.
func (l *layout) head(docType string, duration time.Duration) (head []byte, clusterBytes int64) {
	const idDocType, idVersion, idReadVersion = 0x4282, 0x4287, 0x4285
	ticks := math.Float64bits(float64(duration) / float64(l.scale))
	info := build(idInfo, buildNumber(idScale, l.scale), build(idDuration, binary.BigEndian.AppendUint64(nil, ticks)))
	var entries []byte
	for _, t := range l.tracks {
		if l.timings[t.index].blocks > 0 { // a player would wait for ever on an empty track
			entries = append(entries, t.entry...)
		}
	}
	tracks := build(idTracks, entries)

	// The first round only finds the lengths, on which the positions depend.
	var seeks, cues []byte
	for range 2 {
		at := int64(len(seeks))
		var points []byte
		for _, e := range []element{{idInfo, info}, {idTracks, tracks}, {idCues, cues}} {
			if e.id != idCues || l.lastCue != noCue {
				points = append(points, build(idSeek, build(idSeekID, e.id.bytes()), buildPosition(idSeekPosition, at))...)
			}
			at += int64(len(e.body))
		}
		seeks = build(idSeekHead, points)
		cues, clusterBytes = l.cues(at)
	}
	body := slices.Concat(seeks, info, tracks, cues)
	head = build(idEBML, build(idDocType, []byte(docType)), buildNumber(idVersion, 4), buildNumber(idReadVersion, 2))
	return append(appendHeader(head, idSegment, int64(len(body))+clusterBytes), body...), clusterBytes
}

// cues returns the index of clusters that start at a position, and their size.
func (l *layout) cues(start int64) (cues []byte, size int64) {
	track := buildNumber(idCueTrack, l.lead().number())
	for _, c := range l.clusters {
		if c.cue != noCue {
			cues = append(cues, build(idCuePoint, buildNumber(idCueTime, c.cue), build(idCuePositions, track, buildPosition(idCueCluster, start+size)))...)
		}
		size += int64(len(c.head())) + c.size
	}
	return unlessEmpty(idCues, cues), size
}

func (l *layout) writeClusters(f *source.File, w *bufio.Writer) error {
	for _, t := range l.tracks {
		t.stream.Rewind()
	}
	var current cluster
	rest := l.clusters
	return l.walk(f, func(b *block) (err error) {
		if current.blocks == 0 && len(rest) > 0 {
			current, rest = rest[0], rest[1:]
			_, _ = w.Write(current.head())
		}
		current.blocks--
		parts, _ := b.parts(current.time)
		for _, part := range parts {
			_, err = w.Write(part)
		}
		return err
	})
}
