package clip_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

// The specimens are small files, written here byte by byte, with text wherever
// their format has room for it. Their frames hold no real picture or sound.

// plant returns n bytes of text for one such place.
type plant func(n int) string

// repeated plants the secret everywhere.
func repeated(n int) string { return strings.Repeat(secret, n)[:n] }

var specimens = map[string]func(plant) []byte{
	"mp4": plainMP4, "fragmented": fragmentedMP4, "mov": quickTime, "webm": liveWebM, "mp3": taggedMP3, "ogg": taggedOgg, "wav": taggedWAV,
}

// join writes strings and bytes as they are, and each int as 32 bits.
func join(parts ...any) (out []byte) {
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			out = append(out, part...)
		case []byte:
			out = append(out, part...)
		default:
			out = binary.BigEndian.AppendUint32(out, uint32(part.(int)))
		}
	}
	return out
}

func zeros(n int) []byte { return make([]byte, n) }

func box(name string, parts ...any) []byte {
	body := join(parts...)
	return join(8+len(body), name, body)
}

// sized puts a length of so many bytes before its parts.
func sized(width int, parts ...any) []byte {
	body := join(parts...)
	return join(join(len(body))[4-width:], body)
}

const (
	slice     = "\x65coded picture"
	coded     = "\x21coded sound"
	lightSEI  = "\x90\x04\x03\xe8\x01\x90"
	dolbyRPU  = "\x7c\x01\x19reshaping"
	hdr10Plus = "\x04\x08\xb5\x00\x3c\x00\x01\x04\x01\x40"
)

var identity = join(1<<16, 0, 0, 0, 1<<16, 0, 0, 0, 1<<30)

func sei(header string, p plant) []byte {
	return join(header, "\x05\x18", p(24), lightSEI, "\x04\x10\xb5\x00\x31GA94\x03", p(8), hdr10Plus, "\x88\x08", p(8), "\x80")
}

func h264Frame(p plant) []byte {
	return join(sized(4, "\x09\x10", p(8)), sized(4, sei("\x06", p)), sized(4, "\x0c", p(8)), sized(4, "\x1f", p(8)),
		sized(4, "\x6e\xc0\x80\x0f", 1, "\x06\x05\x10", p(16), "\x80", 1, slice), p(12))
}

// aacFrame leads with a data element and a fill element.
func aacFrame(p plant) []byte { return join("\x81\x08", p(8), "\xd2\x00", p(7), "\x00", coded) }

func opusPacket(p plant) []byte { return join("\xfb\x41\x08coded sound", p(8)) }

func opusHead(p plant) []byte {
	return join("OpusHead\x01\x01\x38\x01\x80\xbb\x00\x00\x00\x00\x00", p(8))
}

func avcC(p plant) []byte {
	return join("\x01\x64\x00\x1e\xff\xe2", sized(2, "\x67\x64\x00\x1e"), sized(2, sei("\x06", p)), "\x01", sized(2, "\x68\xee"), "\xfd\xf8\xf8\x00", p(8))
}

func videoEntry(name string, p plant, parts ...any) []byte {
	return box(name, p(6), "\x00\x01", p(16), 96<<16|64, p(14), p(32), "\x00\x18\xff\xff", join(parts...),
		box("pasp", 1, 1, p(8)), box("colr", "nclx\x00\x09\x00\x12\x00\x09\x00", p(8)), box("uuid", p(24)))
}

func esds(p plant) []byte {
	decoder := join("\x04", sized(1, "\x40\x15", zeros(11), "\x05", sized(1, "\x12\x10", p(8)), p(8)))
	return box("esds", 0, "\x03", sized(1, p(2), "\x40", sized(1, p(8)), decoder, p(8)))
}

// trak has the given tables, or none as in a fragmented file.
func trak(id int, kind string, p plant, entry []byte, tables ...any) []byte {
	return box("trak",
		box("tkhd", 3, p(8), id, p(4), 0, p(8), 0, 0, identity, 96<<16, 64<<16, p(8)),
		box("udta", box("name", p(12))), box("meta", p(12)),
		box("mdia", box("mdhd", 0, p(8), 1000, 0, p(4)), box("hdlr", 0, p(4), kind, p(24)), box("elng", p(12)),
			box("minf", box("vmhd", p(12)), box("dinf", box("dref", 0, 1, box("url ", 1, p(12)))),
				box("stbl", box("stsd", 0, 1, entry), join(tables...), box("sgpd", 0, p(12))))))
}

// twoFrames is the tables of a track that lasts a second.
func twoFrames(at, size int) []byte {
	return join(box("stts", 0, 1, 2, 500), box("stsz", 0, size, 2), box("stsc", 0, 1, 1, 2, 1), box("stco", 0, 1, at))
}

func moov(p plant, parts ...any) []byte {
	return box("moov", box("mvhd", 0, p(8), 1000, 0, 1<<16, p(12), identity, p(28)), join(parts...),
		box("udta", box("\xa9xyz", p(20)), box("XMP_", "<rdf:RDF>", p(20), "</rdf:RDF>"), box("meta", 0, box("ilst", box("\xa9nam", p(8)), box("covr", p(8)), box("\xa9ART", p(8))))))
}

type specimenTrack struct {
	kind         string
	entry, frame []byte
}

// movie puts each track's frame twice in an mdat, with text between.
func movie(brand string, p plant, tracks ...specimenTrack) []byte {
	head := join(box("ftyp", brand, p(12)), box("free", p(16)))
	var data, traks []byte
	for i, t := range tracks {
		data = append(data, p(16)...)
		traks = append(traks, trak(i+1, t.kind, p, t.entry, twoFrames(len(head)+8+len(data), len(t.frame)))...)
		data = join(data, t.frame, t.frame)
	}
	return join(head, box("mdat", data, p(16)), moov(p, traks), box("uuid", p(32)), p(32))
}

func aacEntry(p plant) []byte {
	return box("mp4a", p(6), "\x00\x01\x00\x00", p(6), 1<<16|16, 0, 44100<<16, esds(p), box("uuid", p(24)))
}

func plainMP4(p plant) []byte {
	return movie("mp42", p,
		specimenTrack{"vide", videoEntry("avc1", p, box("avcC", avcC(p))), h264Frame(p)},
		specimenTrack{"meta", box("gpmd", p(16)), join("GPS5", p(32))},
		specimenTrack{"soun", aacEntry(p), aacFrame(p)},
		specimenTrack{"vide", videoEntry("mp4v", p, box("esds", 0, "\x03", sized(1, zeros(3), "\x04", sized(1, "\x20", zeros(12), "\x05", sized(1, 0x1b0, "\x01", 0x1b2, p(8)))))),
			join(0x1b2, p(12), 0x1b6, slice)},
	)
}

func quickTime(p plant) []byte {
	hvcC := box("hvcC", "\x01", zeros(20), "\x03\x02", "\x21\x00\x01", sized(2, "\x42\x01\x01"), "\x27\x00\x01", sized(2, sei("\x4e\x01", p)), p(8))
	hevc := join(sized(4, sei("\x4e\x01", p)), sized(4, "\x26\x01", slice), sized(4, dolbyRPU), sized(4, "\x4c\x01", p(8)), sized(4, "\x60\x01", p(8)))
	wrapped := box("mp4a", p(6), "\x00\x01\x00\x01", p(6), 1<<16|16, 0, 44100<<16, 1024, 1, 2, 2, box("wave", box("frma", p(8)), box("mp4a", p(8)), esds(p)))
	spatial := box("apac", zeros(28), box("dapa", p(12)))
	av1 := join("\x2a\x09\x06", p(8), "\x7a\x08", p(8), "\x32", sized(1, slice))
	jpeg := join("\xff\xd8\xff\xe1\x00\x0a", p(8), "\xff\xfe\x00\x0a", p(8), "\xff\xda\x00\x02", slice, "\xff\xd9", p(8))
	return movie("qt  ", p,
		specimenTrack{"vide", videoEntry("hvc1", p, hvcC, box("dvvC", "\x01\x00\x10\x35\x40", p(19))), hevc},
		specimenTrack{"vide", videoEntry("av01", p, box("av1C", "\x81\x00\x0c\x00\x2a\x09\x06", p(8))), av1},
		specimenTrack{"vide", videoEntry("jpeg", p), jpeg},
		specimenTrack{"soun", wrapped, aacFrame(p)},
		specimenTrack{"soun", spatial, join(p(32))},
		specimenTrack{"meta", box("mebx", "com.apple.quicktime.location.ISO6709"), join(p(32))},
	)
}

// fragmentedMP4 counts its time from a moment that is part of the secret.
func fragmentedMP4(p plant) []byte {
	out := join(box("ftyp", "iso5", p(12)), moov(p,
		trak(1, "vide", p, videoEntry("avc1", p, box("avcC", avcC(p)))), trak(2, "soun", p, aacEntry(p)), trak(3, "meta", p, box("camm", p(8))),
		box("mvex", box("trex", 0, 1, 1, 500, 0, 0), box("trex", 0, 2, 1, 500, 0, 0), box("trex", 0, 3, 1, 500, 0, 0))))
	clock := int(binary.BigEndian.Uint32([]byte(p(4))))
	for n := range 2 {
		for i, frame := range [][]byte{h264Frame(p), aacFrame(p), join(p(16))} {
			moof := func(offset int) []byte {
				return box("moof", box("mfhd", p(8)), box("traf", box("tfhd", 0x20000, i+1), box("tfdt", 0, clock+500*n),
					box("trun", 0x201, 1, offset, len(frame)), box("uuid", p(24))))
			}
			out = join(out, box("prft", p(20)), moof(len(moof(0))+8), box("mdat", frame, p(8)))
		}
	}
	return out
}

// ebml writes an element with a size of four bytes.
func ebml(id string, parts ...any) []byte {
	body := join(parts...)
	return join(id, 1<<28|len(body), body)
}

const (
	cluster = "\x1f\x43\xb6\x75"
	unsized = "\x01\xff\xff\xff\xff\xff\xff\xff"
)

// liveWebM states no sizes and no duration, as a browser's recording.
func liveWebM(p plant) []byte {
	track := func(number, kind, codec string, parts ...any) []byte {
		return ebml("\xae", ebml("\xd7", number), ebml("\x73\xc5", p(8)), ebml("\x83", kind), ebml("\x86", codec),
			ebml("\x53\x6e", p(8)), ebml("\x22\xb5\x9c", p(8)), ebml("\x25\x86\x88", p(8)), join(parts...))
	}
	out := join(ebml("\x1a\x45\xdf\xa3", ebml("\x42\x82", "webm"), ebml("\xec", p(8))), "\x18\x53\x80\x67", unsized, ebml("\xec", p(16)),
		ebml("\x15\x49\xa9\x66", ebml("\x73\xa4", p(16)), ebml("\x44\x61", p(8)), ebml("\x7b\xa9", p(8)), ebml("\x4d\x80", p(8)), ebml("\x57\x41", p(8))),
		ebml("\x16\x54\xae\x6b",
			track("\x07", "\x01", "V_MPEG4/ISO/AVC", ebml("\xe0", ebml("\xb0", "\x60"), ebml("\xba", "\x40"), ebml("\x76\x70", ebml("\x76\x72", p(8))))),
			track("\x08", "\x02", "A_OPUS", ebml("\x63\xa2", opusHead(p)), ebml("\xe1", ebml("\x9f", "\x01"), ebml("\xec", p(8)))),
			track("\x09", "\x11", "S_TEXT/UTF8")),
		ebml("\x12\x54\xc3\x67", "LOCATION", p(16)), ebml("\x19\x41\xa4\x69", "image/jpeg", p(16)))
	clock := int(binary.BigEndian.Uint32([]byte(p(4))))
	for n := range 2 {
		packet := opusPacket(p)
		out = join(out, cluster, unsized, ebml("\xe7", clock+2000*n),
			ebml("\xa3", "\x87\x00\x00\x80", 1, sei("\x06", p), 1, slice),
			ebml("\xa0", ebml("\xa1", "\x88\x00\x00\x06\x01", []byte{0x80 | byte(len(packet))}, packet, opusPacket(p)),
				ebml("\x75\xa1", ebml("\xa6", ebml("\xa5", p(8)))), ebml("\xa4", p(8))),
			ebml("\xa3", "\x89\x00\x00\x80", p(16)), ebml("\xec", p(8)))
	}
	return join(out, p(16))
}

// mp3Frame is mono, of 96 bytes. Its sound is ten bytes, which start so far back from its payload.
func mp3Frame(back int, payload ...any) []byte {
	return join("\xff\xfb\x14\xc0", back<<23|10*8<<2, zeros(13), join(payload...))
}

func taggedMP3(p plant) []byte {
	const sound = "coded soun"
	id3 := func() []byte { return join("ID3\x04\x00\x00", sized(4, "TPE1", p(16), "APIC", p(16))) }
	return join(id3(), zeros(20), mp3Frame(0, sound, p(61), sound[:4]), mp3Frame(4, sound[4:], p(69)), mp3Frame(0, sound, p(65)),
		id3(), mp3Frame(0, sound, p(65)), mp3Frame(0, sound, p(65)), mp3Frame(0, sound, p(65)),
		mp3Frame(0, p(20)), // a frame that is cut short, where the tags would complete it
		p(40), "APETAGEX\xd0\x07\x00\x00\x48\x00\x00\x00", zeros(16), "TAG", p(125))
}

func oggPage(flags byte, position int, serial string, lacing []byte, body []byte) []byte {
	page := join("OggS\x00", []byte{flags}, binary.LittleEndian.AppendUint64(nil, uint64(position)), serial, 0, 0, sized(1, lacing), body)
	var sum uint32
	for _, b := range page {
		sum ^= uint32(b) << 24
		for range 8 {
			sum = sum<<1 ^ sum>>31*0x04c11db7
		}
	}
	binary.LittleEndian.PutUint32(page[22:], sum)
	return page
}

// taggedOgg has packets that go on over pages, and starts at a position that is part of the secret.
func taggedOgg(p plant) []byte {
	serial, clock := p(4), int(binary.BigEndian.Uint32([]byte(p(4))))
	head, packet := opusHead(p), opusPacket(p)
	tags := join("OpusTags\x08\x00\x00\x00", p(8), "\x01\x00\x00\x00\x11\x00\x00\x00location=", p(300))
	long := join("\xf8", bytes.Repeat([]byte("coded sound"), 30))
	many := slices.Concat([]byte{byte(len(long) - 255)}, bytes.Repeat([]byte{byte(len(packet))}, 254))
	return join(oggPage(2, 0, serial, []byte{byte(len(head))}, head),
		oggPage(0, 0, serial, []byte{255}, tags[:255]), oggPage(1, 0, serial, []byte{byte(len(tags) - 255)}, tags[255:]),
		oggPage(0, clock+960, serial, []byte{byte(len(packet)), 255}, join(packet, long[:255])),
		oggPage(1|4, clock+256*960-100, serial, many, join(long[255:], bytes.Repeat(packet, 254))),
		"TAG", p(125))
}

func taggedWAV(p plant) []byte {
	chunk := func(name string, parts ...any) []byte {
		body := join(parts...)
		return join(binary.LittleEndian.AppendUint32([]byte(name), uint32(len(body))), body, p(len(body)%2))
	}
	return join(chunk("RIFF", "WAVE", chunk("bext", p(31)), chunk("fmt ", "\x01\x00\x01\x00\x40\x1f\x00\x00\x80\x3e\x00\x00\x02\x00\x10\x00", p(8)),
		chunk("data", strings.Repeat("coded sound ", 40)), chunk("LIST", "INFOIART", p(16)), chunk("iXML", "LOCATION", p(16))), p(16))
}
