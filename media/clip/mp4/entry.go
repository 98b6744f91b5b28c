package mp4

import (
	"math"
	"slices"

	"github.com/hagaki/hagaki/media/clip/codec"
	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/picture/icc"
	"github.com/hagaki/hagaki/media/picture/meta"
)

// entry is a sample description: a codec and its settings.
type entry struct {
	box    []byte // rebuilt
	stream *codec.Stream

	width, height int
	aspect        float64 // of a pixel, or 0 if not stated
	transfer      int

	raw                        bool  // the sound has packets of one size, which tables need not list
	packetSamples, packetBytes int64 // of such a packet, if stated
}

// coding says how to clean a codec, and which box configures it.
type coding struct {
	config string
	make   codec.Maker
}

var videoCodings = codings(map[*coding][]string{
	{"avcC", codec.H264}:       {"avc1", "avc3", "dva1", "dvav"},
	{"hvcC", codec.HEVC}:       {"hvc1", "hev1", "dvh1", "dvhe"},
	{"av1C", codec.AV1}:        {"av01", "dav1"},
	{"vpcC", vpConfig}:         {"vp08", "vp09"},
	{"esds", elementaryStream}: {"mp4v"},
	{"d263", vendorConfig(7)}:  {"s263", "h263"},
	{"", codec.JPEG}:           {"jpeg"},
	{"", codec.ProRes}:         {"apco", "apcs", "apcn", "apch", "ap4h", "ap4x"},
})

var rawSound = []string{"sowt", "twos", "lpcm", "ipcm", "fpcm", "in24", "in32", "fl32", "fl64", "raw ", "ulaw", "alaw", "ima4", "ms\x00\x11"}

var soundCodings = codings(map[*coding][]string{
	{"esds", elementaryStream}: {"mp4a"},
	{"", codec.MP3}:            {".mp3"},
	{"dOps", codec.OpusBox}:    {"Opus"},
	{"damr", vendorConfig(9)}:  {"samr", "sawb"},
	{"alac", codec.Fixed(28)}:  {"alac"},
	{"dfLa", codec.FLAC}:       {"fLaC"},
	{"dac3", codec.Fixed(3)}:   {"ac-3"},
	{"dec3", codec.Fixed(16)}:  {"ec-3"},
	{"", codec.Plain}:          rawSound,
})

func codings(groups map[*coding][]string) map[string]coding {
	byName := map[string]coding{}
	for c, names := range groups {
		for _, name := range names {
			byName[name] = *c
		}
	}
	return byName
}

// fixedBoxes are the other boxes of an entry that stay, with the size to which each is cut.
var fixedBoxes = map[string]int{
	"pasp": 8, "clap": 32, "fiel": 2, "chrm": 2, "st3d": 5, // geometry
	"gama": 4, "mdcv": 24, "clli": 4, "amve": 8, "SmDm": 28, "CoLL": 8, // colour and HDR
	"enda": 2, "pcmC": 6, "srat": 8, "ms\x00\x11": 20, // the form of raw sound
}

// layerConfigs configure a second layer of video, for Dolby Vision or for the other eye.
var layerConfigs = map[string]codec.Maker{"avcE": codec.H264, "hvcE": codec.HEVC, "lhvC": codec.HEVCLayers}

func (p *parser) readEntries(t *track, stsd box) {
	const maxEntries, maxBytes = math.MaxUint8, 4 * source.MaxConfig
	list, found := readFull(p.load(stsd)), p.children(stsd, 8)
	found = found[:min(list.Int64(32), int64(len(found)))]
	switch {
	case len(found) == 0:
		p.fail(source.Damaged("a track does not name its codec"))
	case len(found) > maxEntries:
		p.fail(&source.LimitError{What: "codec settings in one track", Limit: maxEntries})
	case stsd.size > maxBytes:
		p.fail(&source.LimitError{What: "bytes of codec settings", Limit: maxBytes})
	}
	for _, b := range found {
		var e entry
		var err error
		if t.video {
			t.photos = t.photos || b.name == "jpeg" || b.name == "png " || b.name == "mp4v"
			e, err = p.videoEntry(b)
		} else {
			e, err = p.soundEntry(b, list.version)
		}
		if t.entries, t.refusal = append(t.entries, e), err; err != nil {
			return
		}
	}
}

// open makes the stream of an entry, from the box among its parts that configures it.
func (p *parser) open(known map[string]coding, what string, b box, parts boxes) (coding, *codec.Stream, error) {
	c, ok := known[b.name]
	switch {
	case b.name == "encv" || b.name == "enca" || b.name == "drms" || b.name == "drmi":
		return c, nil, source.Unsupported("encrypted %s", what)
	case !ok:
		return c, nil, source.Unsupported("%s in the codec %+q", what, b.name)
	}
	stream, err := c.make(p.load(parts.find(c.config)))
	return c, stream, err
}

func (p *parser) videoEntry(b box) (e entry, err error) {
	const fieldsSize, resolution = 78, 72 << 16
	parts := p.children(b, fieldsSize)
	c, stream, err := p.open(videoCodings, "video", b, parts)
	if err != nil {
		return e, err
	}
	f := source.Read(p.load(b))
	f.Skip(8 * 12)
	vendor := f.Bytes(4)
	f.Skip(8 * 8)
	e = entry{stream: stream, width: f.Int(16), height: f.Int(16)}
	f.Skip(8 * 14)
	compressor, depth := f.Bytes(32), f.Int64(16)
	p.removed |= source.Stated(vendor, meta.Device) | source.Stated(compressor, meta.Device)

	var out builder
	out.box(b.name, func() {
		out.put(64, 1, 0, 0) // the first data reference, and no vendor
		out.put(16, int64(e.width), int64(e.height))
		out.put(32, resolution, resolution, 0)
		out.put(16, 1)
		out.zeros(32)
		out.put(16, depth, -1)
		p.copyParts(&out, &e, c, parts)
	})
	const largestCommon = 4096
	stream.Common = stream.Common && b.name == "avc1" && max(e.width, e.height) <= largestCommon
	e.box = out.data
	return e, nil
}

func (p *parser) soundEntry(b box, listVersion int) (e entry, err error) {
	f := source.Read(p.load(b))
	f.Skip(64)
	version := f.Int64(16)
	f.Skip(16)
	p.removed |= source.Stated(f.Bytes(4), meta.Device)
	// QuickTime's versions 1 and 2 have more fields. ISO's version 1 has none, and marks its list.
	if listVersion > 0 || version > 2 {
		version = 0
	}
	fields := f.Bytes([]int{12, 28, 48}[version])
	parts := p.children(b, int64(f.At/8))
	wrapped := p.children(parts.find("wave"), 0)
	c, stream, err := p.open(soundCodings, "sound", b, slices.Concat(parts, wrapped))
	if err != nil {
		return e, err
	}
	if f.Short {
		return e, source.Damaged("the description of its sound cannot be read")
	}
	e = entry{stream: stream, raw: slices.Contains(rawSound, b.name)}
	e.packetSamples, e.packetBytes = packet(b.name, version, fields)

	var out builder
	out.box(b.name, func() {
		out.put(64, 1, version<<48)
		out.bytes(fields)
		if len(wrapped) > 0 {
			out.box("wave", func() {
				out.leaf("frma", []byte(b.name))
				if b.name == "mp4a" {
					out.leaf("mp4a", make([]byte, 4))
				}
				p.copyParts(&out, &e, c, wrapped)
				out.leaf("\x00\x00\x00\x00", nil)
			})
		}
		p.copyParts(&out, &e, c, parts)
	})
	e.box = out.data
	return e, nil
}

// packet returns the smallest unit of raw sound, by QuickTime's sound description.
func packet(name string, version int64, fields []byte) (samples, bytes int64) {
	field := func(at, size int) int64 { return source.Read(fields[at:]).Int64(8 * size) }
	channels, bits := field(0, 2), field(2, 2)
	switch {
	case version == 2:
		return field(44, 4), field(40, 4)
	case version == 1 && field(12, 4) > 0 && field(20, 4) > 0:
		return field(12, 4), field(20, 4)
	case name == "ima4":
		return 64, 34 * channels
	case name == "ulaw" || name == "alaw":
		return 1, channels
	}
	return 1, channels * bits / 8
}

// copyParts writes the first box of each allowed name, cleaned.
func (p *parser) copyParts(out *builder, e *entry, c coding, parts boxes) {
	seen := map[string]bool{}
	for _, b := range parts {
		if body := p.cleanPart(e, c, b); body != nil && !seen[b.name] {
			out.leaf(b.name, body)
			seen[b.name] = true
		}
	}
}

func (p *parser) cleanPart(e *entry, c coding, b box) []byte {
	body := p.load(b)
	switch b.name {
	case c.config:
		return e.stream.Config
	case "wave", "frma", "mp4a", "\x00\x00\x00\x00", "btrt":
		return nil
	case "colr":
		return e.cleanColour(body)
	case "dvcC", "dvvC", "dvwC":
		const used, size = 5, 24
		e.stream.DolbyVision = true
		return append(body[:min(used, len(body))], make([]byte, size-used)...)
	case "chan":
		const headSize, channelSize = 16, 20
		f := source.Read(body)
		f.Skip(8 * (headSize - 4))
		return body[:min(headSize+channelSize*f.Int64(32), int64(len(body)))]
	case "pasp":
		f := source.Read(body)
		if across, down := f.Int64(32), f.Int64(32); down > 0 {
			e.aspect = float64(across) / float64(down)
		}
	}
	if size, ok := fixedBoxes[b.name]; ok {
		return body[:min(size, len(body))]
	}
	if open, ok := layerConfigs[b.name]; ok {
		if layer, err := open(body); err == nil {
			return layer.Config
		}
	}
	p.drop(b)
	return nil
}

func (e *entry) cleanColour(body []byte) []byte {
	f := source.Read(body)
	switch kind := f.Bytes(4); string(kind) {
	case "nclc":
		f.Skip(16)
		e.transfer = f.Int(16)
		return body[:min(10, len(body))]
	case "nclx":
		f.Skip(16)
		e.transfer = f.Int(16)
		return body[:min(11, len(body))]
	case "prof", "rICC":
		if profile := icc.Clean(f.Rest()); profile != nil {
			return slices.Concat(kind, profile)
		}
	}
	return nil
}
