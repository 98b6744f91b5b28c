package jpegscale

import (
	"bytes"
	"image"
	"slices"
	"testing"

	"github.com/disintegration/imaging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patched returns data with the bytes at offset from the first such marker replaced.
func patched(t *testing.T, data []byte, marker byte, offset int, with ...byte) []byte {
	t.Helper()
	at := bytes.Index(data, []byte{0xff, marker})
	require.GreaterOrEqual(t, at, 0)
	data = slices.Clone(data)
	copy(data[at+offset:], with)
	return data
}

// Each of these files holds the same picture.
func TestRareSamplingAndRGB(t *testing.T) {
	shown := func(name string, shrink int) []byte {
		result, err := Decode(read(t, "testdata", name), shrink)
		require.NoError(t, err)
		return imaging.Clone(result.Picture.Resize(image.Pt(8, 5)).Image()).Pix
	}
	for _, name := range []string{"unusual-rgb.jpg", "unusual-thirds.jpg", "unusual-unequal.jpg"} {
		for _, shrink := range shrinks[:2] {
			assert.InDeltaSlice(t, shown("444_baseline.jpg", 1), shown(name, shrink), 16, "%s at 1/%d", name, shrink)
		}
	}
}

func TestACutAboveTheLastRowIsReported(t *testing.T) {
	for _, name := range []string{"444_baseline.jpg", "420_separate.jpg", "gray_restart.jpg"} {
		data := read(t, "testdata", name)
		for cut := 0; cut < len(data)*2/3; cut += 3 {
			_, err := Decode(slices.Concat(data[:cut], []byte{0xff, markerEOI}), shrinks[cut%4])
			require.Error(t, err, "%s cut to %d bytes", name, cut)
		}
	}
}

func TestALostRestartIntervalIsNotTakenForAWrongNumber(t *testing.T) {
	data := read(t, "testdata", "444_restart.jpg")
	start, end := bytes.Index(data, []byte{0xff, markerRST0 + 1}), bytes.Index(data, []byte{0xff, markerRST0 + 2})
	_, err := Decode(slices.Delete(data, start, end), 1)
	require.Error(t, err)
}

func TestHarmlessFlawsChangeNothing(t *testing.T) {
	data := read(t, "testdata", "420_restart.jpg")
	want, err := Decode(data, 2)
	require.NoError(t, err)
	before := func(marker byte, extra ...byte) []byte {
		return bytes.ReplaceAll(data, []byte{0xff, marker}, append(extra, 0xff, marker))
	}
	for name, flawed := range map[string][]byte{
		"a wrong restart":      patched(t, data, markerRST0+1, 1, markerRST0+5),
		"a stray restart":      before(markerRST0+2, 0xff, markerRST0),
		"nonsense for a band":  patched(t, data, markerSOS, 11, 0, 0, 0),
		"a second picture":     slices.Concat(data, data),
		"stray bytes":          before(markerDQT, 0, 1, 2),
		"fill before a table":  before(markerDHT, 0xff, 0xff),
		"fill before restarts": before(markerRST0+1, 0xff, 0xff),
		"a last restart":       before(markerEOI, 0xff, markerRST0+7),
	} {
		got, err := Decode(flawed, 2)
		require.NoError(t, err, name)
		assert.Equal(t, want.Picture, got.Picture, name)
		assert.Equal(t, data, got.Trimmed, name)
	}
}

func TestDamageIsNamed(t *testing.T) {
	baseline, progressive := read(t, "testdata", "420_baseline.jpg"), read(t, "testdata", "420_progressive.jpg")
	for want, data := range map[string][]byte{
		"no start marker":                 []byte("GIF89a"),
		"no picture":                      {0xff, markerSOI, 0xff, markerEOI},
		"no width":                        patched(t, baseline, markerSOF0, 7, 0, 0),
		"bad component":                   patched(t, baseline, markerSOF0, 11, 0),
		"a quantization table is missing": patched(t, baseline, markerSOF0, 12, 3),
		"too many codes":                  patched(t, baseline, markerDHT, 5, 3, 0, 3),
		"a Huffman table is missing":      patched(t, baseline, markerSOS, 6, 0x33),
		"bad scan header":                 patched(t, baseline, markerSOS, 7, 1),
		"bad Huffman code":                patched(t, baseline, markerSOS, 14, 0xff, 0, 0xff, 0),
		"bad progressive scan":            patched(t, progressive, markerSOS, 12, 64),
		"arithmetic coding":               read(t, "testdata", "unusual-arithmetic.jpg"),
		"a component comes twice":         patched(t, read(t, "testdata", "420_separate.jpg"), markerSOS, 5, 2),
	} {
		_, err := Decode(data, 1)
		require.ErrorContains(t, err, want)
		require.ErrorIs(t, err, ErrCorrupt, want)
	}
	_, err := Decode(baseline, 3)
	require.ErrorContains(t, err, "must be 1, 2, 4 or 8")
}

func TestWorkIsBounded(t *testing.T) {
	data := read(t, "testdata", "gray_progressive.jpg")
	huge := patched(t, data, markerSOF2, 5, 0xff, 0xff, 0xff, 0xff)
	need, err := Memory(huge, 1)
	require.NoError(t, err)
	assert.Greater(t, need, int64(3<<32))
	_, err = Decode(huge, 1)
	require.ErrorIs(t, err, ErrTruncated)
}

func FuzzDecode(f *testing.F) {
	for i, path := range glob(f, "testdata", "*.jpg") {
		f.Add(read(f, path), uint8(i+i/4))
	}
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		shrink := shrinks[size%4]
		if need, err := Memory(data, shrink); err == nil && need > 16<<20 {
			return // too large to be quick
		}
		result, err := Decode(data, shrink)
		if err != nil {
			return
		}
		again, err := Decode(result.Trimmed, shrink)
		require.NoError(t, err)
		require.Equal(t, result.Trimmed, again.Trimmed)
		require.Empty(t, again.Spare)
		require.Equal(t, samples(result.Picture), samples(again.Picture))
	})
}
