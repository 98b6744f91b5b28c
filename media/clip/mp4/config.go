package mp4

import (
	"slices"

	"github.com/hagaki/hagaki/media/clip/codec"
	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// vendorConfig is for 3GPP's records, which begin with the encoder's maker and version.
func vendorConfig(size int) codec.Maker {
	return func(config []byte) (*codec.Stream, error) {
		const vendorSize = 5
		if len(config) < size {
			return &codec.Stream{}, nil
		}
		return &codec.Stream{
			Config:  slices.Concat(make([]byte, vendorSize), config[vendorSize:size]),
			Removed: source.Stated(config[:vendorSize], meta.Device),
		}, nil
	}
}

// vpConfig is for VP8 and VP9, whose record ends with a length of data that they never have.
func vpConfig(config []byte) (*codec.Stream, error) {
	const used = 10
	s, err := codec.VP9(nil)
	s.Config = append(config[:min(used, len(config))], 0, 0)
	return s, err
}

// objectTypes are the codecs that an elementary stream descriptor can name.
var objectTypes = map[byte]codec.Maker{
	0x20: codec.MPEG4, 0x6c: codec.JPEG,
	0x40: codec.AAC, 0x66: codec.AAC, 0x67: codec.AAC, 0x68: codec.AAC, 0x69: codec.MP3, 0x6b: codec.MP3,
}

// The tags of descriptors (ISO 14496-1).
const (
	streamTag    = 3
	decoderTag   = 4
	specificTag  = 5
	syncLayerTag = 6
)

// elementaryStream rebuilds an esds box around the cleaned settings of the codec that it names.
func elementaryStream(esds []byte) (*codec.Stream, error) {
	const decoderSize, mp4SyncLayer = 13, 2
	f := descriptor(readFull(esds).Fields, streamTag)
	f.Skip(16)
	depends, hasURL, hasClock := f.Flag(), f.Flag(), f.Flag()
	f.Align()
	if depends {
		f.Skip(16)
	}
	if hasURL {
		f.Skip(8 * f.Int(8))
	}
	if hasClock {
		f.Skip(16)
	}
	f = descriptor(f, decoderTag)
	decoder := f.Bytes(decoderSize)
	if f.Short {
		return nil, source.Damaged("the settings of a codec cannot be read")
	}
	open, ok := objectTypes[decoder[0]]
	if !ok {
		return nil, source.Unsupported("a track of MPEG-4 object type %#x", decoder[0])
	}
	s, err := open(descriptor(f, specificTag).Data)
	if err != nil {
		return nil, err
	}
	if len(s.Config) > 0 {
		decoder = append(decoder, makeDescriptor(specificTag, s.Config)...)
	}
	s.Config = slices.Concat(make([]byte, 4), makeDescriptor(streamTag,
		slices.Concat(make([]byte, 3), makeDescriptor(decoderTag, decoder), makeDescriptor(syncLayerTag, []byte{mp4SyncLayer}))))
	return s, nil
}

// descriptor returns the body of the next descriptor, or nothing if that has another tag.
func descriptor(f *source.Fields, tag int) *source.Fields {
	if f.Int(8) != tag {
		return source.Read(nil)
	}
	size := 0
	for more, n := true, 0; more && n < 4; n++ {
		more = f.Flag()
		size = size<<7 | f.Int(7)
	}
	return source.Read(f.Bytes(min(size, f.Left()/8)))
}

func makeDescriptor(tag byte, body []byte) []byte {
	const more = 0x80
	n := len(body)
	return append([]byte{tag, more | byte(n>>21), more | byte(n>>14), more | byte(n>>7), byte(n) &^ more}, body...)
}
