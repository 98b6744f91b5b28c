package webm

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/hagaki/hagaki/media/clip/source"
)

// id names a kind of element (RFC 9559).
type id uint32

const (
	idEBML    id = 0x1a45dfa3
	idSegment id = 0x18538067
	idVoid    id = 0xec
	idCRC     id = 0xbf

	idSeekHead     id = 0x114d9b74
	idSeek         id = 0x4dbb
	idSeekID       id = 0x53ab
	idSeekPosition id = 0x53ac

	idInfo       id = 0x1549a966
	idScale      id = 0x2ad7b1
	idDuration   id = 0x4489
	idDate       id = 0x4461
	idTitle      id = 0x7ba9
	idMuxingApp  id = 0x4d80
	idWritingApp id = 0x5741

	idTracks          id = 0x1654ae6b
	idTrack           id = 0xae
	idTrackNumber     id = 0xd7
	idTrackUID        id = 0x73c5
	idTrackType       id = 0x83
	idName            id = 0x536e
	idLanguage        id = 0x22b59c
	idCodecID         id = 0x86
	idCodecPrivate    id = 0x63a2
	idCodecDelay      id = 0x56aa
	idDefaultDuration id = 0x23e383
	idEncodings       id = 0x6d80
	idAdditionMapping id = 0x41e4
	idAdditionType    id = 0x41e7
	idAdditionConfig  id = 0x41ed
	idAudio           id = 0xe1
	idVideo           id = 0xe0
	idPixelWidth      id = 0xb0
	idPixelHeight     id = 0xba
	idDisplayWidth    id = 0x54b0
	idDisplayHeight   id = 0x54ba
	idAlphaMode       id = 0x53c0
	idColour          id = 0x55b0
	idTransfer        id = 0x55ba
	idMastering       id = 0x55d0
	idProjection      id = 0x7670
	idRoll            id = 0x7675

	idCluster        id = 0x1f43b675
	idTimestamp      id = 0xe7
	idSimpleBlock    id = 0xa3
	idBlockGroup     id = 0xa0
	idBlock          id = 0xa1
	idBlockDuration  id = 0x9b
	idReference      id = 0xfb
	idDiscardPadding id = 0x75a2
	idAdditions      id = 0x75a1
	idAddition       id = 0xa6
	idAdditionID     id = 0xee
	idAdditionData   id = 0xa5

	idCues         id = 0x1c53bb6b
	idCuePoint     id = 0xbb
	idCueTime      id = 0xb3
	idCuePositions id = 0xb7
	idCueTrack     id = 0xf7
	idCueCluster   id = 0xf1
)

// unknownSize is the size of an element that was still being recorded when its header was written.
const unknownSize = -1

// varint reads a number whose leading zeros tell its length. It sets Short if there is none.
func varint(f *source.Fields) (value int64, length int) {
	ahead := *f
	if length = bits.LeadingZeros8(uint8(ahead.Int(8))) + 1; length > 8 {
		f.Skip(f.Left() + 1)
		return 0, 1
	}
	f.Skip(length)
	return f.Int64(7 * length), length
}

func readHeader(f *source.Fields) (kind id, size int64) {
	value, length := varint(f)
	kind = id(value | 1<<(7*length))
	if size, length = varint(f); size == 1<<(7*length)-1 {
		size = unknownSize
	}
	return kind, size
}

// element is one that has been read into memory.
type element struct {
	id   id
	body []byte
}

type elements []element

// parse returns the whole elements that data starts with. No element that is read this way has many.
func parse(data []byte) (found elements) {
	const most = 256
	for f := source.Read(data); f.Left() > 0 && len(found) < most; {
		kind, size := readHeader(f)
		body := f.Bytes(int(min(size, math.MaxInt32)))
		if f.Short {
			break
		}
		found = append(found, element{kind, body})
	}
	return found
}

// find returns the body of the first element of a kind, or nil.
func (es elements) find(kind id) []byte {
	if i := slices.IndexFunc(es, func(e element) bool { return e.id == kind }); i >= 0 {
		return es[i].body
	}
	return nil
}

// number returns an unsigned element, cut to a size that products with a timestamp's scale can bear.
func (es elements) number(kind id) int64 { return number(es.find(kind)) }

func number(body []byte) int64 {
	return int64(min(uint64(source.Read(body).Int64(8*min(len(body), 8))), 1<<53))
}

func (es elements) float(kind id) float64 {
	switch body := es.find(kind); len(body) {
	case 4:
		return float64(math.Float32frombits(binary.BigEndian.Uint32(body)))
	case 8:
		return math.Float64frombits(binary.BigEndian.Uint64(body))
	}
	return 0
}

// numbers writes again the first element of each given kind, if it is no longer than a number.
func (es elements) numbers(kinds ...id) (out []byte) {
	for _, kind := range kinds {
		if body := es.find(kind); body != nil && len(body) <= 8 {
			out = append(out, build(kind, body)...)
		}
	}
	return out
}

func (kind id) bytes() []byte {
	return binary.BigEndian.AppendUint32(nil, uint32(kind))[bits.LeadingZeros32(uint32(kind))/8:]
}

func appendHeader(out []byte, kind id, size int64) []byte {
	length := (bits.Len64(uint64(size+1)) + 6) / 7 // all ones would mean an unknown size
	return append(append(out, kind.bytes()...), binary.BigEndian.AppendUint64(nil, uint64(size|1<<(7*length)))[8-length:]...)
}

func build(kind id, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(appendHeader(nil, kind, int64(len(body))), body...)
}

func buildNumber(kind id, n int64) []byte {
	return build(kind, binary.BigEndian.AppendUint64(nil, uint64(n))[min(bits.LeadingZeros64(uint64(n))/8, 7):])
}

// buildPosition has one length whatever its value, which may depend on that length.
func buildPosition(kind id, n int64) []byte {
	return build(kind, binary.BigEndian.AppendUint64(nil, uint64(n)))
}
