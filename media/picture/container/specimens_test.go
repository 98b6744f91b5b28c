package container

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"image"
	"slices"

	"pgregory.net/rapid"
)

// Clean never decodes, so any bytes stand for compressed pixels.
func drawPayload(t *rapid.T) []byte {
	return rapid.SliceOfN(rapid.ByteRange(0x80, 0xfe), 12, 60).Draw(t, "payload")
}

func drawSpecimen(t *rapid.T, maxFrames int) specimen {
	return specimen{
		size: drawSize(t), orientation: rapid.IntRange(1, 8).Draw(t, "orientation"),
		frames: rapid.IntRange(1, maxFrames).Draw(t, "frames"), profile: rapid.Bool().Draw(t, "profile"),
	}
}

func bare(secret string) []byte { return []byte(secret) }

func drawJPEG(t *rapid.T) specimen {
	s := drawSpecimen(t, 1)
	segment := func(marker byte, prefix string) plant {
		return func(secret string) []byte { return appendSegment(nil, marker, []byte(prefix+secret)) }
	}
	needed := []plant{
		segment(markerAPP0, "JFIF\x00\x01\x02\x00\x00\x01\x00\x01\x02\x03"), // the secret is its thumbnail
		func(secret string) []byte {
			return appendSegment(nil, markerAPP1, []byte("Exif\x00\x00"), exifWith(s.orientation, secret))
		},
		segment(markerAPP14, "Adobe\x00\x64\x00\x00\x00\x00\x01"),
		fixed(appendSegment(nil, markerDQT, make([]byte, 65))),
		fixed(appendSegment(nil, markerSOF2, []byte{8}, be16(s.size.Y), be16(s.size.X), []byte{1, 1, 0x11, 0})),
	}
	if s.profile {
		needed = append(needed, func(secret string) []byte { return AppendJPEGProfile(nil, profileWith(secret)) })
	}
	needed = rapid.Permutation(needed).Draw(t, "order")
	for range rapid.IntRange(1, 4).Draw(t, "scans") {
		scan := slices.Concat(drawPayload(t), []byte{0xff, 0, 0xff, markerRST0}, drawPayload(t))
		s.payloads = append(s.payloads, scan)
		needed = append(needed, fixed(appendSegment(nil, markerDHT, make([]byte, 17))),
			fixed(appendSegment(nil, markerSOS, []byte{1, 1, 0, 0, 0, 1}), scan))
	}
	plants := []plant{
		segment(markerCOM, ""), segment(markerAPP0, "JFXX\x00\x10"), segment(markerAPP1, "http://ns.adobe.com/xap/1.0/\x00"),
		segment(markerAPP1, "http://ns.adobe.com/xmp/extension/\x00"), segment(markerAPP2, "MPF\x00"),
		segment(markerAPP13, "Photoshop 3.0\x00"), segment(markerAPP0+11, "JP"), segment(markerAPP0+15, ""), segment(0xf3, ""),
		join([]plant{segment(markerCOM, "\xff\xd9"), bare}), // stray bytes between segments
	}
	s.build = join([]plant{fixed([]byte{0xff, markerSOI}), scatter(t, needed, plants), fixed([]byte{0xff, markerEOI}), bare})
	return s
}

func deflated(data []byte) []byte {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func drawPNG(t *rapid.T) specimen {
	s := drawSpecimen(t, 3)
	chunk := func(name, prefix string) plant {
		return func(secret string) []byte { return appendChunk(nil, name, []byte(prefix+secret)) }
	}
	whole := func(name string, parts ...[]byte) plant {
		return fixed(appendChunk(nil, name, slices.Concat(parts...)))
	}
	needed := []plant{whole("gAMA", be32(45455))}
	if s.profile {
		needed = append(needed, func(secret string) []byte {
			return appendChunk(nil, "iCCP", slices.Concat([]byte(secret+"\x00\x00"), deflated(profileWith(secret))))
		})
	}
	if s.frames > 1 {
		needed = append(needed, whole("acTL", be32(s.frames), be32(0)))
	}
	for i := range s.frames {
		if s.frames > 1 {
			control := slices.Concat(be32(i), be32(s.size.X), be32(s.size.Y), be32(0), be32(0), be16(i+1), be16(10), be16(0))
			s.payloads, needed = append(s.payloads, control), append(needed, whole("fcTL", control))
		}
		payload := drawPayload(t)
		s.payloads, needed = append(s.payloads, payload), append(needed, whole([]string{"IDAT", "fdAT"}[min(i, 1)], payload))
	}
	exif := func(secret string) []byte { return appendChunk(nil, "eXIf", exifWith(s.orientation, secret)) }
	needed = slices.Insert(needed, rapid.IntRange(0, len(needed)).Draw(t, "where"), exif)
	plants := []plant{
		chunk("tEXt", "Comment\x00"), chunk("iTXt", "XML:com.adobe.xmp\x00\x00\x00\x00\x00"), chunk("tIME", ""),
		chunk("caBX", ""), chunk("sPLT", ""), chunk("PLTE", ""), chunk("pHYs", ""), chunk("tRNS", ""), chunk("gAMA", ""),
		func(secret string) []byte {
			return appendChunk(nil, "zTXt", slices.Concat([]byte("Author\x00\x00"), deflated([]byte(secret))))
		},
	}
	s.build = join([]plant{
		fixed([]byte(pngSignature)), whole("IHDR", be32(s.size.X), be32(s.size.Y), []byte{8, 2, 0, 0, 0}),
		scatter(t, needed, plants), chunk("IEND", ""), bare,
	})
	return s
}

func drawGIF(t *rapid.T) specimen {
	s := drawSpecimen(t, 3)
	s.orientation = 1
	blocks := func(data []byte) (out []byte) {
		for part := range slices.Chunk(data, 255) {
			out = append(append(out, byte(len(part))), part...)
		}
		return append(out, 0)
	}
	extension := func(start string) plant {
		return func(secret string) []byte { return append([]byte(start), blocks([]byte(secret))...) }
	}
	size := binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(nil, uint16(s.size.X)), uint16(s.size.Y))
	needed := []plant{extension(gifLoop + "\x03\x01\x07\x00")}
	s.payloads = [][]byte{[]byte(gifLoop + "\x03\x01\x07\x00")}
	if s.profile {
		needed = append(needed, func(secret string) []byte { return append([]byte(gifProfile), blocks(profileWith(secret))...) })
	}
	for i := range s.frames {
		control := string([]byte{gifExtension, gifControl, 4, 0, byte(i + 1), 0, 0})
		frame := slices.Concat([]byte{gifImage, 0, 0, 0, 0}, size, []byte{0, 2}, blocks(drawPayload(t)))
		s.payloads, needed = append(s.payloads, []byte(control), frame), append(needed, extension(control), fixed(frame))
	}
	plants := []plant{extension("\x21\xfe"), extension("\x21\x01"), extension("\x21\xff\x0bXMP DataXMP"), extension("\x21\x42")}
	s.build = join([]plant{
		fixed([]byte("GIF89a"), size, []byte{0x80, 0, 0}, make([]byte, 6)), scatter(t, needed, plants), fixed([]byte{gifTrailer}), bare,
	})
	return s
}

func drawWebP(t *rapid.T) specimen {
	s := drawSpecimen(t, 3)
	chunk := func(name string, body plant) plant {
		return func(secret string) []byte { return appendRIFFChunk(nil, name, body(secret)) }
	}
	plants := []plant{chunk("XMP ", bare), chunk("C2PA", bare), chunk("PSAI", bare)}
	last := slices.Concat(uint24(s.size.X-1), uint24(s.size.Y-1))
	picture := func() []plant {
		alpha, colour := drawPayload(t), drawPayload(t)
		if rapid.Bool().Draw(t, "lossless") {
			s.payloads = append(s.payloads, colour)
			header := binary.LittleEndian.AppendUint32([]byte{0x2f}, uint32(s.size.X-1|(s.size.Y-1)<<14))
			return []plant{chunk("VP8L", fixed(header, colour))}
		}
		s.payloads = append(s.payloads, alpha, colour)
		header := []byte{0, 0, 0, 0x9d, 0x01, 0x2a, byte(s.size.X), 0, byte(s.size.Y), 0}
		return []plant{chunk("ALPH", fixed(alpha)), chunk("VP8 ", fixed(header, colour))}
	}
	var needed []plant
	if s.profile {
		needed = append(needed, chunk("ICCP", profileWith))
	}
	flags := byte(webpAlpha | webpExif)
	if s.frames == 1 {
		needed = append(needed, picture()...)
	} else {
		flags |= webpAnimation
		needed = append(needed, chunk("ANIM", join([]plant{fixed(make([]byte, 6)), bare})))
		for i := range s.frames {
			header := slices.Concat(make([]byte, 6), last, uint24(10*i), []byte{0})
			s.payloads = append(s.payloads, header)
			needed = append(needed, chunk("ANMF", join([]plant{fixed(header), scatter(t, picture(), plants)})))
		}
	}
	needed = append(needed, chunk("EXIF", func(secret string) []byte { return exifWith(s.orientation, secret) }))
	s.build = join([]plant{
		chunk("RIFF", join([]plant{fixed([]byte("WEBP")), chunk("VP8X", fixed([]byte{flags, 0, 0, 0}, last)), scatter(t, needed, plants)})),
		bare,
	})
	return s
}

func transposed(size image.Point) image.Point { return image.Pt(size.Y, size.X) }
