package container

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"io"
	"math"
	"slices"

	"github.com/hagaki/hagaki/media/picture/icc"
	"github.com/hagaki/hagaki/media/picture/meta"
)

const (
	pngSignature = "\x89PNG\r\n\x1a\n"
	// PNGHeaderSize is where a PNG's first chunk ends, and colour chunks may go.
	PNGHeaderSize = len(pngSignature) + chunkFrame + 13

	chunkFrame = 12 // length, type and checksum
)

// pngSettings are the chunks kept before the picture data, each at most once, in
// the order in which they are written. The sizes are for each colour type.
var pngSettings = []struct {
	name string
	size [7]int // negative: at most
}{
	{"cICP", always(4)}, {"mDCV", always(24)}, {"cLLI", always(8)},
	{"sRGB", always(1)}, {"gAMA", always(4)}, {"cHRM", always(32)},
	{"sBIT", [7]int{0: 1, 2: 3, 3: 3, 4: 2, 6: 4}},
	{"PLTE", [7]int{3: -768}},
	{"tRNS", [7]int{0: 2, 2: 6, 3: -256}},
	{"bKGD", [7]int{0: 2, 2: 6, 3: 1, 4: 2, 6: 6}},
	{"pHYs", always(9)}, {"acTL", always(8)},
}

func always(size int) [7]int { return [7]int{size, size, size, size, size, size, size} }

type pngChunk struct {
	name      string
	body, raw []byte
}

// nextChunk returns the chunk that data starts with or, if that is not whole, what there is of its body.
func nextChunk(data []byte) (chunk pngChunk, whole bool) {
	if len(data) < 8 {
		return chunk, false
	}
	length := int64(binary.BigEndian.Uint32(data))
	chunk = pngChunk{name: string(data[4:8]), body: data[8:min(8+length, int64(len(data)))]}
	if whole = chunkFrame+length <= int64(len(data)); whole {
		chunk.raw = data[:chunkFrame+length]
	}
	return chunk, whole
}

func (c pngChunk) intact() bool {
	end := len(c.raw) - 4
	return crc32.ChecksumIEEE(c.raw[4:end]) == binary.BigEndian.Uint32(c.raw[end:])
}

type pngCleaner struct {
	*File
	header     []byte
	settings   map[string]pngChunk
	body       []byte // frame controls and picture data
	pixelBytes int
	frames     int
	inflatable int64 // what text and profiles may still expand to
}

func cleanPNG(f *File, data []byte) error {
	c := pngCleaner{File: f, settings: map[string]pngChunk{}, body: make([]byte, 0, len(data)), inflatable: 2 * icc.MaxSize}
	rest, err := c.walk(data[len(pngSignature):])
	if err != nil {
		return err
	}
	if c.pixelBytes == 0 {
		return damaged("no picture data")
	}
	const bestDeflateRatio = 1032
	f.Hollow = int64(c.pixelBytes)*8*bestDeflateRatio < int64(f.Size.X)*int64(f.Size.Y)
	f.Frames = max(c.frames, 1)
	f.Removed |= meta.Trailer(rest)
	c.write()
	c.describeColour()
	return nil
}

// walk visits every chunk, and returns what follows the image. Browsers need no
// IEND, nor the end of the last chunk, so Trim decides whether the rows are all there.
func (c *pngCleaner) walk(rest []byte) (trailer []byte, err error) {
	for {
		chunk, whole := nextChunk(rest)
		if whole && chunk.name == "IEND" {
			return rest[len(chunk.raw):], nil
		}
		if !whole && chunk.name != "IDAT" && chunk.name != "fdAT" {
			break
		}
		if !whole {
			chunk.raw = appendChunk(nil, chunk.name, chunk.body)
		}
		if err := c.chunk(chunk); err != nil {
			return nil, err
		}
		rest = rest[min(len(chunk.raw), len(rest)):]
	}
	if animation, ok := c.settings["acTL"]; c.pixelBytes == 0 || ok && int64(c.frames) < int64(binary.BigEndian.Uint32(animation.body)) {
		return nil, errTruncated
	}
	return rest, nil
}

func (c *pngCleaner) chunk(chunk pngChunk) error {
	if c.header == nil {
		return c.readHeader(chunk)
	}
	_, animated := c.settings["acTL"]
	switch {
	case chunk.name == "IDAT":
		c.pixelBytes += len(chunk.body)
	case chunk.name == "fdAT" && c.frames > 0:
	case chunk.name == "fcTL" && animated:
		if !c.frameFits(chunk.body) {
			return damaged("a frame lies outside the picture")
		}
		size := frameSize(chunk.body)
		c.FramePixels += int64(size.X) * int64(size.Y)
		c.frames++
	default:
		if !c.setting(chunk) {
			c.metadata(chunk)
		}
		return nil
	}
	if !chunk.intact() {
		return damaged("a checksum is wrong")
	}
	c.body = append(c.body, chunk.raw...)
	return nil
}

func (c *pngCleaner) readHeader(chunk pngChunk) error {
	if chunk.name == "CgBI" {
		return Unsupported("is in Apple's private variant for app resources, which browsers cannot show")
	}
	if chunk.name != "IHDR" || len(chunk.body) != 13 || chunk.body[9] > 6 {
		return damaged("a malformed header")
	}
	side := func(at int) int { return int(min(binary.BigEndian.Uint32(chunk.body[at:]), math.MaxInt32)) }
	c.header, c.Size = chunk.body, image.Pt(side(0), side(4))
	c.Deep, c.Interlaced = chunk.body[8] == 16, chunk.body[12] != 0
	return nil
}

func (c *pngCleaner) frameFits(control []byte) bool {
	word := func(at int) int64 { return int64(binary.BigEndian.Uint32(control[at:])) }
	return len(control) == 26 && word(4)+word(12) <= int64(c.Size.X) && word(8)+word(16) <= int64(c.Size.Y)
}

func frameSize(control []byte) image.Point {
	return image.Pt(int(binary.BigEndian.Uint32(control[4:])), int(binary.BigEndian.Uint32(control[8:])))
}

// setting keeps a chunk that is on the allow-list and that a decoder would obey.
func (c *pngCleaner) setting(chunk pngChunk) bool {
	if _, repeated := c.settings[chunk.name]; repeated || c.pixelBytes > 0 {
		return false
	}
	for _, s := range pngSettings {
		size := s.size[c.header[9]]
		if s.name == chunk.name && len(chunk.body) > 0 && (len(chunk.body) == size || len(chunk.body) <= -size) && chunk.intact() {
			c.settings[s.name] = chunk
			return true
		}
	}
	return false
}

func (c *pngCleaner) metadata(chunk pngChunk) {
	keyword, text, _ := bytes.Cut(chunk.body, []byte{0})
	switch {
	case chunk.name == "eXIf":
		c.readExif(chunk.body)
	case chunk.name == "tIME":
		c.Removed |= meta.Time
	case chunk.name == "iCCP" && len(text) > 0 && c.Profile == nil && c.pixelBytes == 0:
		c.Profile = icc.Clean(c.inflate(text[1:]))
	case chunk.name == "tEXt":
		c.Removed |= meta.Text(string(keyword), text)
	case chunk.name == "zTXt" && len(text) > 0:
		c.Removed |= meta.Text(string(keyword), c.inflate(text[1:]))
	case chunk.name == "iTXt" && len(text) > 2:
		fields := bytes.SplitN(text[2:], []byte{0}, 3) // language, translated keyword, text
		value := fields[len(fields)-1]
		if compressed := text[0] == 1; compressed {
			value = c.inflate(value)
		}
		c.Removed |= meta.Text(string(keyword), value)
	default:
		c.Removed |= meta.Unknown(chunk.body)
	}
}

// inflate returns as much as can be read within the file's allowance.
func (c *pngCleaner) inflate(compressed []byte) []byte {
	const setupCost = 64 << 10 // so that a million tiny streams use up the allowance too
	if c.inflatable -= setupCost; c.inflatable <= 0 {
		return nil
	}
	r, err := zlib.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil
	}
	plain, _ := io.ReadAll(io.LimitReader(r, c.inflatable)) // the readers of this cope with a part
	c.inflatable -= int64(len(plain))
	return plain
}

func (c *pngCleaner) write() {
	head := appendChunk([]byte(pngSignature), "IHDR", c.header)
	head = AppendPNGProfile(head, c.Profile)
	for _, s := range pngSettings {
		head = append(head, c.settings[s.name].raw...)
	}
	if c.Orientation > 1 {
		head = appendChunk(head, "eXIf", meta.OrientationExif(c.Orientation))
	}
	c.Data = appendChunk(slices.Insert(c.body, 0, head...), "IEND", nil)
}

// describeColour applies PNG's order of precedence: cICP, iCCP, sRGB, then gAMA and cHRM.
func (c *pngCleaner) describeColour() {
	if code, ok := c.settings["cICP"]; ok {
		peak := 0
		if light, ok := c.settings["cLLI"]; ok {
			peak = int(binary.BigEndian.Uint32(light.body) / 10_000)
		}
		c.Profile = icc.FromCICP(int(code.body[0]), int(code.body[1]), peak)
		return
	}
	if _, srgb := c.settings["sRGB"]; srgb || c.Profile != nil {
		return
	}
	gamma, primaries := c.settings["gAMA"], c.settings["cHRM"]
	if !near(gamma.body, 45455) || !near(primaries.body, 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000) {
		c.Gamma = slices.Concat(gamma.raw, primaries.raw)
	}
}

// near reports whether each 32-bit number in body is within 0.01 of its wanted value, in PNG's units.
func near(body []byte, want ...int64) bool {
	for i := range len(body) / 4 {
		if d := int64(binary.BigEndian.Uint32(body[4*i:])) - want[i]; d < -1000 || d > 1000 {
			return false
		}
	}
	return true
}

// AppendPNGProfile appends the chunk that embeds an ICC profile, if there is one.
func AppendPNGProfile(out, profile []byte) []byte {
	if profile == nil {
		return out
	}
	body := bytes.NewBufferString("ICC profile\x00\x00")
	w := zlib.NewWriter(body)
	_, _ = w.Write(profile) // writing to memory cannot fail
	_ = w.Close()
	return appendChunk(out, "iCCP", body.Bytes())
}

func appendChunk(out []byte, name string, body []byte) []byte {
	out = binary.BigEndian.AppendUint32(out, uint32(len(body)))
	start := len(out)
	out = append(append(out, name...), body...)
	return binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out[start:]))
}
