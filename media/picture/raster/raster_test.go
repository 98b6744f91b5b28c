package raster

import (
	"flag"
	"image"
	"image/color"
	"os"
	"slices"
	"testing"

	"github.com/disintegration/imaging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// TestMain seeds the property tests. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "709"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func drawSize(t *rapid.T) image.Point {
	return image.Pt(rapid.IntRange(1, 70).Draw(t, "width"), rapid.IntRange(1, 70).Draw(t, "height"))
}

func drawPlane(t *rapid.T, samples *rapid.Generator[byte]) Plane {
	plane, noise := NewPlane(drawSize(t)), rapid.SliceOfN(samples, 1, 97).Draw(t, "noise")
	for i := range plane.Pix {
		plane.Pix[i] = noise[i%len(noise)]
	}
	return plane
}

func grayOf(p Plane) *image.Gray {
	return &image.Gray{Pix: p.Pix, Stride: p.Stride, Rect: image.Rectangle{Max: p.Size()}}
}

func TestThePortablePathGivesTheSameSamples(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		src := drawPlane(t, rapid.Byte())
		weights := rapid.SliceOfN(rapid.Int16Range(-one/2, 2*one-1), 1, 9).Draw(t, "weights")
		var offsets []int
		for range weights {
			offsets = append(offsets, src.Stride*rapid.IntRange(0, src.Size().Y-1).Draw(t, "row"))
		}
		want, got := make([]byte, src.Stride), make([]byte, src.Stride)
		blendRowsPortably(want, src.Pix, offsets, weights)
		blendRows(got, src.Pix, offsets, weights)
		assert.Equal(t, want, got)

		line, across := slices.Grow(src.Row(0), overread), filter(0, src.Right, rapid.IntRange(1, src.Stride).Draw(t, "width"))
		blendColumnsPortably(want, line, across)
		blendColumns(got, line, across)
		assert.Equal(t, want, got)
	})
}

// imaging computes in floating point, and goes across first. The samples leave room for overshoot, which would be clipped between passes.
func TestResizeAgreesWithImaging(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		src, size := drawPlane(t, rapid.ByteRange(40, 215)), drawSize(t)
		want := imaging.Resize(grayOf(src), size.X, size.Y, imaging.CatmullRom)
		for i, got := range (Picture{Gray, []Plane{src}}).Resize(size).Planes[0].Pix {
			require.InDelta(t, want.Pix[4*i], got, 1)
		}
	})
}

func TestNothingOutsideTheWindowShows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		part, size := image.Rectangle{Max: drawSize(t)}.Add(drawSize(t)), drawSize(t)
		scaler := NewScaler(Window{float64(part.Min.X), float64(part.Min.Y), float64(part.Max.X), float64(part.Max.Y)}, size)
		for y := range part.Max.Y + 3 {
			row := slices.Repeat([]byte{255}, part.Max.X+3)
			if y >= part.Min.Y && y < part.Max.Y {
				copy(row[part.Min.X:], slices.Repeat([]byte{77}, part.Dx()))
			}
			scaler.Push(row)
		}
		assert.Equal(t, slices.Repeat([]byte{77}, size.X*size.Y), scaler.Result.Pix)
	})
}

func TestTurnsAgreeWithImaging(t *testing.T) {
	byOrientation := []func(image.Image) *image.NRGBA{
		imaging.Clone, imaging.FlipH, imaging.Rotate180, imaging.FlipV, imaging.Transpose, imaging.Rotate270, imaging.Transverse, imaging.Rotate90,
	}
	rapid.Check(t, func(t *rapid.T) {
		src := drawPlane(t, rapid.Byte())
		before, first, second := imaging.Clone(grayOf(src)), rapid.IntRange(1, 8).Draw(t, "first"), rapid.IntRange(1, 8).Draw(t, "second")
		want, turn := byOrientation[second-1](byOrientation[first-1](before)), Orientation(first).Then(Orientation(second))
		picture := Picture{Gray, []Plane{src}}
		picture.Turn(turn)
		assert.Equal(t, want, imaging.Clone(grayOf(picture.Planes[0])))

		corner := turn.Undo(image.Rect(0, 0, 1, 1), want.Rect.Size()).Min
		assert.Equal(t, want.At(0, 0), before.At(corner.X, corner.Y))
	})
}

// The samples are the colour bars of ITU-R BT.601 and BT.709 at full strength.
func TestRecodeGivesThePublishedColours(t *testing.T) {
	for _, c := range []struct {
		coding Coding
		coded  color.YCbCr
		want   [3]uint8
	}{
		{VP8, color.YCbCr{Y: 81, Cb: 90, Cr: 240}, [3]uint8{255, 0, 0}},
		{VP8, color.YCbCr{Y: 235, Cb: 128, Cr: 128}, [3]uint8{255, 255, 255}},
		{Coding{Matrix: 1}, color.YCbCr{Y: 63, Cb: 102, Cr: 240}, [3]uint8{255, 0, 0}},
		{Coding{Matrix: 1}, color.YCbCr{Y: 173, Cb: 42, Cr: 26}, [3]uint8{0, 255, 0}},
		{Coding{Matrix: 1}, color.YCbCr{Y: 32, Cb: 240, Cr: 118}, [3]uint8{0, 0, 255}},
	} {
		m := &image.YCbCr{Y: []byte{c.coded.Y}, Cb: []byte{c.coded.Cb}, Cr: []byte{c.coded.Cr}, YStride: 1, CStride: 1, Rect: image.Rect(0, 0, 1, 1)}
		Of(m).Recode(c.coding)
		r, g, b := color.YCbCrToRGB(m.Y[0], m.Cb[0], m.Cr[0])
		assert.InDeltaSlice(t, c.want[:], []uint8{r, g, b}, 2, "%v", c)
	}
}
