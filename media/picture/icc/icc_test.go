package icc

import (
	"image"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDisplayP3HasItsPublishedPrimaries(t *testing.T) {
	tags := readTags(FromCICP(12, 13, 0))
	for name, want := range map[string]vector{ // as in Apple's profile
		"rXYZ": {0.51512, 0.24120, -0.00105}, "gXYZ": {0.29198, 0.69225, 0.04189}, "bXYZ": {0.15710, 0.06657, 0.78407},
	} {
		for i := range want {
			b := tags[name][8+4*i:]
			got := float64(int32(b[0])<<24|int32(b[1])<<16|int32(b[2])<<8|int32(b[3])) / 65536
			assert.InDelta(t, want[i], got, 0.0005, name)
		}
	}
}

func TestSRGBNeedsNoProfile(t *testing.T) {
	assert.Nil(t, FromCICP(1, 13, 0))
	assert.Nil(t, FromCICP(2, 2, 0))
}

func TestHDRReferenceWhite(t *testing.T) {
	// ITU-R BT.2408 puts 203 nits at 58% of PQ and at 75% of HLG.
	assert.InDelta(t, 203, pqNits(0.58), 2)
	assert.InDelta(t, 203, hlgNits(0.75), 2)
}

func TestHDRHighlightsStayApartUpToTheStatedPeak(t *testing.T) {
	curve := readTags(FromCICP(9, 16, 4000))["rTRC"][12:]
	last := -1
	for i := 100; pqNits(float64(i)/255) < 4000; i++ {
		light := int(curve[2*i])<<8 | int(curve[2*i+1])
		require.Greater(t, light, last)
		last = light
	}
	assert.InDelta(t, math.MaxUint16, last, 500)
}

func TestInterpolationFollowsThePress(t *testing.T) {
	for n := range 2000 {
		inks := []byte{byte(n * 7), byte(n * 13 / 3), byte(n * 29 / 5), byte(n * 31 / 7)}
		want := coatedPress([4]float64{float64(inks[0]) / 255, float64(inks[1]) / 255, float64(inks[2]) / 255, float64(inks[3]) / 255})
		interpolate(coatedTable, inks)
		for c := range want {
			require.LessOrEqual(t, math.Abs(255*want[c]-float64(inks[c])), 2.0)
		}
	}
	paper := ToSRGB(image.NewCMYK(image.Rect(0, 0, 1, 1)), nil)
	assert.Equal(t, []byte{255, 255, 255, 255}, paper.Pix)
}

var coatedTable = sampleInks(coatedPress)

func FuzzClean(f *testing.F) {
	f.Add(AdobeRGB())
	f.Add(FromCICP(9, 16, 0))
	f.Fuzz(func(t *testing.T, profile []byte) {
		once := Clean(profile)
		require.Equal(t, once, Clean(once))
		ForRGB(once)
	})
}
