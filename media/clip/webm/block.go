package webm

import (
	"bytes"
	"slices"

	"github.com/hagaki/hagaki/media/clip/codec"
	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// block holds the cleaned frames that one track has at one time.
type block struct {
	track    *track
	time     int64 // in ticks
	flags    byte
	frames   [][]byte
	key      bool
	grouped  bool
	extras   []byte // the other elements of its group
	duration int64  // in ticks, if stated
}

const (
	keyFlag    = 0x80
	lacingMask = 0x06
	xiphLacing = 0x02
	evenLacing = 0x04
	ebmlLacing = 0x06

	alphaAddition = 1
	hdrAddition   = 4
)

var errBlock = source.Damaged("a block of frames cannot be read")

// readBlock cleans a SimpleBlock or a BlockGroup. It returns nil if nothing of it stays.
func (s *segment) readBlock(kind id, body []byte, clusterTime int64) (*block, error) {
	var group elements
	if kind == idBlockGroup {
		group = parse(body)
		body = group.find(idBlock)
	}
	f := source.Read(body)
	number, _ := varint(f)
	b := &block{track: s.byNumber[number], time: clusterTime + int64(int16(f.Int(16))), flags: byte(f.Int(8))}
	if f.Short {
		return nil, errBlock
	}
	if b.track == nil {
		if !s.reported {
			s.removed, s.reported = s.removed|source.Dropped(body[:min(len(body), source.MaxConfig)]), true
		}
		return nil, nil
	}
	frames := unlace(f, b.flags&lacingMask)
	if f.Short {
		return nil, errBlock
	}
	for _, frame := range frames {
		if len(frame) == 0 {
			continue
		}
		frame, err := b.track.stream.Clean(frame)
		if err != nil {
			return nil, err
		}
		if len(frame) > 0 {
			b.frames = append(b.frames, frame)
		}
	}
	if len(b.frames) == 0 {
		return nil, nil
	}
	b.key = b.flags&keyFlag != 0
	if kind == idBlockGroup {
		b.grouped, b.key, b.duration = true, group.find(idReference) == nil, group.number(idBlockDuration)
		b.extras = append(s.cleanAdditions(b.track, group.find(idAdditions)), group.numbers(idBlockDuration, idReference, idDiscardPadding)...)
	}
	return b, nil
}

// unlace splits the rest of a block into its frames. It sets Short if they do not fit.
func unlace(f *source.Fields, lacing byte) (frames [][]byte) {
	if lacing == 0 {
		return [][]byte{f.Rest()}
	}
	sizes := make([]int64, f.Int(8)) // of all but the last
	for i := range sizes {
		switch lacing {
		case xiphLacing:
			for step := int64(255); step == 255; sizes[i] += step {
				step = f.Int64(8)
			}
		case evenLacing:
			sizes[i] = int64(f.Left() / 8 / (len(sizes) + 1))
		case ebmlLacing:
			value, length := varint(f)
			if sizes[i] = value; i > 0 {
				sizes[i] += sizes[i-1] - (1<<(7*length-1) - 1)
			}
		}
	}
	for _, size := range sizes {
		frames = append(frames, f.Bytes(int(max(min(size, source.MaxFrameBytes), -1))))
	}
	return append(frames, f.Rest())
}

// cleanAdditions keeps a frame's transparency and its dynamic HDR metadata.
func (s *segment) cleanAdditions(t *track, additions []byte) []byte {
	var kept []byte
	for _, e := range parse(additions) {
		parts := parse(e.body)
		kind, data := max(parts.number(idAdditionID), alphaAddition), parts.find(idAdditionData)
		if e.id == idAddition && (kind == alphaAddition && t.alpha || kind == hdrAddition && codec.IsHDR(data)) {
			kept = append(kept, build(idAddition, buildNumber(idAdditionID, kind), build(idAdditionData, data))...)
		} else {
			s.removed |= meta.Other
		}
	}
	return unlessEmpty(idAdditions, kept)
}

// parts returns the block as a cluster holds it, in pieces so that no frame is copied.
func (b *block) parts(clusterTime int64) (parts [][]byte, size int64) {
	const invisible, discardable = 0x08, 0x01
	flags, offset := b.flags&(keyFlag|invisible|discardable), b.time-clusterTime
	var lacing []byte
	if len(b.frames) > 1 {
		flags, lacing = flags|xiphLacing, []byte{byte(len(b.frames) - 1)}
		for _, frame := range b.frames[:len(b.frames)-1] {
			lacing = append(append(lacing, bytes.Repeat([]byte{255}, len(frame)/255)...), byte(len(frame)%255))
		}
	}
	head := append([]byte{0x80 | byte(b.track.number()), byte(offset >> 8), byte(offset), flags}, lacing...)
	for _, frame := range b.frames {
		size += int64(len(frame))
	}
	if b.grouped {
		head = append(appendHeader(nil, idBlock, int64(len(head))+size), head...)
		size += int64(len(b.extras))
		head = append(appendHeader(nil, idBlockGroup, int64(len(head))+size), head...)
	} else {
		head = append(appendHeader(nil, idSimpleBlock, int64(len(head))+size), head...)
	}
	return slices.Concat([][]byte{head}, b.frames, [][]byte{b.extras}), int64(len(head)) + size
}

// length returns how long the block plays in nanoseconds, or 0 if nothing says.
func (b *block) length(scale int64) (ns float64) {
	switch {
	case b.duration > 0:
		return float64(b.duration) * float64(scale)
	case b.track.opus:
		for _, frame := range b.frames {
			ns += float64(source.Seconds(codec.OpusSamples(frame), codec.OpusRate))
		}
		return ns
	}
	return b.track.frameTime * float64(len(b.frames))
}
