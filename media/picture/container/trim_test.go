package container

import (
	"bytes"
	"compress/lzw"
	"compress/zlib"
	"context"
	"encoding/binary"
	"image"
	"image/gif"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kovidgoyal/imaging/apng"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// These tests put the secret where only a decoder can tell it from pixels.

const otherSecret = "another secret, and of another length"

func trim(data []byte) (*File, error) {
	mediaType, _ := Sniff(data)
	f, err := Clean(mediaType, data)
	if err != nil {
		return nil, err
	}
	return f, f.Trim(context.Background())
}

func mustTrim(t require.TestingT, data []byte) *File {
	f, err := trim(data)
	require.NoError(t, err)
	return f
}

// requireNoTrace returns the stored form of a file, which must not depend on its secret.
func requireNoTrace(t require.TestingT, build plant) *File {
	f := mustTrim(t, build(marker))
	require.NotContains(t, string(f.Data), marker)
	require.Equal(t, f.Data, mustTrim(t, build(otherSecret)).Data)
	again := mustTrim(t, f.Data)
	require.Equal(t, f.Data, again.Data)
	require.Empty(t, again.Removed.Names())
	return f
}

func TestNothingSurvivesAfterAJPEGsBlocks(t *testing.T) {
	paths, err := filepath.Glob("../jpegscale/testdata/*_*.jpg")
	require.NoError(t, err)
	endings := []plant{
		fixed([]byte{0xff, markerEOI}), fixed(), bare,
		join([]plant{fixed([]byte{0xff, markerSOI, 0xff}), bare}),
		join([]plant{fixed([]byte{0xff, markerSOS, 0, 8, 1, 1, 0, 0, 63, 0}), bare, fixed([]byte{0xff, markerEOI})}),
		func(secret string) []byte {
			return appendSegment(nil, markerDQT, append([]byte("\x00"+secret), make([]byte, 64-len(secret))...))
		},
	}
	rapid.Check(t, func(t *rapid.T) {
		sound, err := os.ReadFile(rapid.SampledFrom(paths).Draw(t, "file"))
		require.NoError(t, err)
		// Each piece of coded data, a restart interval or a scan, ends at a marker.
		var pieces []plant
		start, coded := 0, false
		for at := 2; at < len(sound)-1; at++ {
			if m := sound[at+1]; sound[at] == 0xff && m != 0 {
				if coded && (m == markerEOI || rapid.Bool().Draw(t, "gap")) {
					pieces, start = append(pieces, fixed(sound[start:at]), bare), at
				}
				restart := m >= markerRST0 && m <= markerRST7
				if coded = restart || m == markerSOS; !restart && m != markerEOI {
					at += 1 + int(binary.BigEndian.Uint16(sound[at+2:]))
				}
			}
		}
		f := requireNoTrace(t, join(append(pieces, rapid.SampledFrom(endings).Draw(t, "ending"))))
		assert.Equal(t, mustClean(t, sound).Data, f.Data)
		assert.Contains(t, f.Removed.Names(), "trailing-data")
	})
}

// drawZlib returns rows as a stream that is followed, or prolonged, by a secret.
func drawZlib(t *rapid.T, rows []byte) plant {
	stored := func(data []byte) []byte {
		var out bytes.Buffer
		w, _ := zlib.NewWriterLevel(&out, zlib.NoCompression)
		_, _ = w.Write(data)
		_ = w.Close()
		return out.Bytes()
	}
	const checksum = 4
	whole := deflated(rows)
	return rapid.SampledFrom([]plant{
		join([]plant{fixed(whole), bare}),
		join([]plant{fixed(whole[:len(whole)-checksum]), bare}),
		func(secret string) []byte { return deflated(slices.Concat(rows, []byte(secret))) },
		func(secret string) []byte { return stored(slices.Concat(rows, []byte(secret))) },
	}).Draw(t, "flaw")
}

// blankRows returns the filtered rows of a black picture, found pixel by pixel.
func blankRows(size image.Point, bitsPerPixel int, interlaced bool) []byte {
	adam7 := [8]string{"16462646", "77777777", "56565656", "77777777", "36463646", "77777777", "56565656", "77777777"}
	total := 0
	for y := range size.Y {
		pixels := map[byte]int{} // by pass
		for x := range size.X {
			if interlaced {
				pixels[adam7[y%8][x%8]]++
			} else {
				pixels[0]++
			}
		}
		for _, n := range pixels {
			total += 1 + (n*bitsPerPixel+7)/8
		}
	}
	return make([]byte, total)
}

func TestNothingSurvivesAfterAPNGsRows(t *testing.T) {
	type form struct{ depth, colourType, bits byte }
	rapid.Check(t, func(t *rapid.T) {
		size, frames := drawSize(t), rapid.IntRange(1, 3).Draw(t, "frames")
		format := rapid.SampledFrom([]form{{1, 0, 1}, {4, 0, 4}, {8, 2, 24}, {16, 4, 32}, {16, 6, 64}}).Draw(t, "form")
		interlace, chunkSize := rapid.ByteRange(0, 1).Draw(t, "interlace"), rapid.IntRange(1, 200).Draw(t, "chunk")
		sizes, streams := []image.Point{size, {(size.X + 1) / 2, size.Y}, {1, 1}}, []plant{}
		for _, size := range sizes[:frames] {
			streams = append(streams, drawZlib(t, blankRows(size, int(format.bits), interlace == 1)))
		}
		ending := rapid.SampledFrom([]plant{fixed(appendChunk(nil, "IEND", nil)), fixed(), bare}).Draw(t, "ending")

		f := requireNoTrace(t, func(secret string) []byte {
			out := appendChunk([]byte(pngSignature), "IHDR", slices.Concat(be32(size.X), be32(size.Y), []byte{format.depth, format.colourType, 0, 0, interlace}))
			sequence := -1
			next := func() []byte { sequence++; return be32(sequence) }
			if frames > 1 {
				out = appendChunk(out, "acTL", slices.Concat(be32(frames), be32(0)))
			}
			for i, stream := range streams {
				if frames > 1 {
					out = appendChunk(out, "fcTL", slices.Concat(next(), be32(sizes[i].X), be32(sizes[i].Y), make([]byte, 14)))
				}
				for part := range slices.Chunk(stream(secret), chunkSize) {
					if i == 0 {
						out = appendChunk(out, "IDAT", part)
					} else {
						out = appendChunk(out, "fdAT", append(next(), part...))
					}
				}
			}
			return append(out, ending(secret)...)
		})
		assert.Contains(t, f.Removed.Names(), "trailing-data")
		_, err := png.Decode(bytes.NewReader(f.Data)) // which forgives none of these flaws
		require.NoError(t, err)
		all, err := apng.DecodeAll(bytes.NewReader(f.Data))
		require.NoError(t, err)
		assert.Len(t, all.Frames, frames)
	})
}

func packLZW(pixels []byte, literalBits int) []byte {
	var out bytes.Buffer
	w := lzw.NewWriter(&out, lzw.LSB, literalBits)
	_, _ = w.Write(pixels)
	_ = w.Close()
	return out.Bytes()
}

func gifWith(size image.Point, streams ...[]byte) []byte {
	sides := binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(nil, uint16(size.X)), uint16(size.Y))
	out := slices.Concat([]byte("GIF89a"), sides, []byte{0x87, 0, 0}, make([]byte, 768))
	for _, stream := range streams {
		out = appendBlocks(slices.Concat(out, []byte{gifImage, 0, 0, 0, 0}, sides, []byte{0, 8}), stream)
	}
	return out
}

func TestNothingSurvivesAfterAGIFsPixels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := drawSize(t).Mul(rapid.IntRange(1, 4).Draw(t, "scale"))
		noise := rapid.SliceOfN(rapid.Byte(), 1, 300).Draw(t, "noise")
		pixels := bytes.Repeat(noise, size.X*size.Y/len(noise)+1)[:size.X*size.Y]
		flaws := rapid.SliceOfN(rapid.SampledFrom([]plant{
			join([]plant{fixed(packLZW(pixels, 8)), bare}),
			func(secret string) []byte { return packLZW(slices.Concat(pixels, noise, []byte(secret)), 8) },
		}), 1, 3).Draw(t, "frames")
		ending := rapid.SampledFrom([]plant{fixed([]byte{gifTrailer}), fixed(), bare}).Draw(t, "ending")
		unterminated := rapid.Bool().Draw(t, "unterminated")

		f := requireNoTrace(t, func(secret string) []byte {
			var streams [][]byte
			for _, flaw := range flaws {
				streams = append(streams, flaw(secret))
			}
			data := gifWith(size, streams...)
			if unterminated {
				return data[:len(data)-1]
			}
			return append(data, ending(secret)...)
		})
		all, err := gif.DecodeAll(bytes.NewReader(f.Data)) // which refuses spare pixels
		require.NoError(t, err)
		require.Len(t, all.Image, len(flaws))
		for _, frame := range all.Image {
			assert.Equal(t, pixels, frame.Pix)
		}
	})
}

func TestTrimmingLZWAgreesWithItsDecoder(t *testing.T) {
	// Long enough to fill the table of codes several times.
	pixels := make([]byte, 60_000)
	for i := range pixels {
		pixels[i] = byte(i * i / 977 % 4)
	}
	stream := packLZW(pixels, 2)
	for keep := 0; keep <= len(pixels); keep += 1 + keep/9 {
		trimmed, missing := trimLZW(stream, 2, int64(keep))
		require.False(t, missing)
		got, err := io.ReadAll(lzw.NewReader(bytes.NewReader(trimmed), lzw.LSB, 2))
		require.NoError(t, err)
		require.Equal(t, pixels[:keep], got)
	}
}

func TestOnlyALaterWholeBlockOfAGIFMayLackPixels(t *testing.T) {
	size, whole, short := image.Pt(20, 20), packLZW(make([]byte, 400), 8), packLZW(make([]byte, 100), 8)
	assert.Equal(t, 2, mustTrim(t, gifWith(size, whole, short)).Frames)
	cut := gifWith(size, whole, whole)
	for _, data := range [][]byte{gifWith(size, short), cut[:len(cut)-8]} {
		_, err := trim(data)
		assert.ErrorIs(t, err, errTruncated)
	}
}
