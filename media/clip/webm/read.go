// Package webm rebuilds WebM and Matroska files from their video and sound
// tracks. The result states its sizes and its duration, and has an index for
// seeking ahead of its frames, all of which a browser's recording lacks.
package webm

import (
	"cmp"

	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// segment is what a file says beside its frames.
type segment struct {
	scale    int64 // nanoseconds in a tick
	tracks   []*track
	byNumber map[int64]*track
	removed  meta.Kinds
	reported bool // a block of a dropped track has been looked at
}

// walk reads a file, and visits each block that stays. Times count from the first cluster.
//
// A recorder states no sizes for the segment and its clusters, so the walk
// enters those two and relies on the size of neither: no ID within them is also
// one beside them.
func (s *segment) walk(f *source.File, visit func(*block) error) error {
	const longestHeader, maxElements = 12, 4 * source.MaxFrames
	end, sized := f.Size, false
	var origin, clusterTime int64 = -1, 0
	for at, inSegment, n := int64(0), false, 0; at < end; n++ {
		if n == maxElements {
			return &source.LimitError{What: "frames and other elements", Limit: maxElements}
		}
		head, err := f.Peek(at, min(longestHeader, end-at))
		if err != nil {
			return err
		}
		fields := source.Read(head)
		kind, size := readHeader(fields)
		start := at
		at += int64(fields.At / 8)
		entered := kind == idSegment || kind == idCluster
		switch {
		case kind == idEBML && inSegment, kind == idSegment && inSegment:
			return source.Unsupported("several recordings joined together")
		case fields.Short || !entered && (size == unknownSize || size > end-at):
			return s.stopEarly(f, start, sized)
		}

		switch kind {
		case idSegment:
			if inSegment, sized = true, size > 0; size > end-at {
				return source.ErrCutShort
			}
			if sized {
				end = at + size
			}
		case idTimestamp:
			var body []byte
			if body, err = f.Peek(at, min(size, 8)); origin < 0 {
				origin = number(body)
			}
			clusterTime = number(body) - origin
		case idSimpleBlock, idBlockGroup:
			err = s.visitBlock(f, kind, at, size, clusterTime, visit)
		case idInfo, idTracks:
			err = s.readDescription(f, kind, at, size)
		case idEBML, idCluster, idSeekHead, idCues, idVoid, idCRC:
		default:
			s.removed |= f.Dropped(at, size)
		}
		if err != nil {
			return err
		}
		if !entered {
			at += size
		}
	}
	if end < f.Size {
		s.removed |= meta.TrailingData
	}
	return nil
}

// stopEarly judges bytes that are no whole element. They may end a recording
// that was interrupted, but frames after them must not be lost in silence.
func (s *segment) stopEarly(f *source.File, at int64, sized bool) error {
	if sized {
		return errBlock
	}
	s.removed |= meta.TrailingData
	if more, err := f.Contains(at+1, idCluster.bytes()); more || err != nil {
		return cmp.Or(err, errBlock)
	}
	return nil
}

func (s *segment) visitBlock(f *source.File, kind id, at, size, clusterTime int64, visit func(*block) error) error {
	if s.byNumber == nil {
		return source.Damaged("it has frames before it describes its tracks")
	}
	body, err := f.Frame(at, size)
	if err != nil {
		return err
	}
	b, err := s.readBlock(kind, body, clusterTime)
	if b == nil {
		return err
	}
	return visit(b)
}

// readDescription reads the first Info and the first Tracks. The second pass has both already.
func (s *segment) readDescription(f *source.File, kind id, at, size int64) error {
	const millisecond, second = 1e6, 1e9
	if kind == idInfo && s.scale != 0 || kind == idTracks && s.byNumber != nil {
		return nil
	}
	if size > source.MaxConfig {
		return &source.LimitError{What: "bytes of description", Limit: source.MaxConfig}
	}
	body, err := f.Bytes(at, size)
	if err != nil {
		return err
	}
	if kind == idTracks {
		return s.readTracks(body)
	}
	info := parse(body)
	s.scale = min(cmp.Or(info.number(idScale), millisecond), second)
	s.removed |= source.Stated(info.find(idDate), meta.Time) | source.Stated(info.find(idTitle), meta.Comments) |
		source.Stated(info.find(idMuxingApp), meta.Device) | source.Stated(info.find(idWritingApp), meta.Device)
	return nil
}
