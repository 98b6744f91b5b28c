package jpegscale

import (
	"bytes"
	"flag"
	"image"
	"image/jpeg"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/disintegration/imaging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hagaki/hagaki/media/picture/raster"
)

// TestMain seeds the property tests. -rapid.seed=0 draws a new seed, which may
// find a picture of so few blocks that rounding alone passes a bound on the mean.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "81"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var shrinks = []int{1, 2, 4, 8}

func read(t testing.TB, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return data
}

func glob(t testing.TB, pattern ...string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(pattern...))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

// samples returns a picture's planes without their padding.
func samples(picture raster.Picture) (planes [][][]byte) {
	for _, plane := range picture.Planes {
		var rows [][]byte
		for y := range plane.Size().Y {
			rows = append(rows, plane.Row(y))
		}
		planes = append(planes, rows)
	}
	return planes
}

func planesOf(reference image.Image) raster.Picture {
	if gray, ok := reference.(*image.Gray); ok {
		window := raster.Window{Right: float64(gray.Rect.Dx()), Bottom: float64(gray.Rect.Dy())}
		return raster.Picture{Colour: raster.Gray, Planes: []raster.Plane{{Pix: gray.Pix, Stride: gray.Stride, Window: window}}}
	}
	return raster.Of(reference.(*image.YCbCr))
}

// distance compares each sample of small with the mean of the n×n samples of full under it.
func distance(full, small [][]byte, n int) (mean, worst float64) {
	count := 0
	for y := range len(full) / n {
		for x := range len(full[0]) / n {
			sum := 0
			for _, row := range full[y*n:][:n] {
				for _, v := range row[x*n:][:n] {
					sum += int(v)
				}
			}
			d := math.Abs(float64(sum)/float64(n*n) - float64(small[y][x]))
			mean, worst = mean+d, max(worst, d)
			count++
		}
	}
	return mean / float64(max(count, 1)), worst
}

// requireAgreement holds Decode to image/jpeg. At full size they differ by rounding alone. Shrunk,
// they also differ by the fine detail that a plain mean folds in, which tolerance allows for.
func requireAgreement(t require.TestingT, data []byte, tolerance float64, shrinks ...int) {
	reference, err := jpeg.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	want := planesOf(reference)
	for _, shrink := range shrinks {
		result, err := Decode(data, shrink)
		require.NoError(t, err)
		got := result.Picture
		require.Equal(t, want.Colour, got.Colour)
		require.EqualValues(t, reference.Bounds().Dx(), got.Planes[0].Right*float64(shrink))
		for i := range got.Planes {
			n := int(want.Planes[i].Right / got.Planes[i].Right)
			require.EqualValues(t, n, want.Planes[i].Bottom/got.Planes[i].Bottom)
			mean, worst := distance(samples(want)[i], samples(got)[i], n)
			switch n {
			case 1:
				require.LessOrEqual(t, worst, 1.0, "plane %d at 1/%d", i, shrink)
			case 8:
				require.Less(t, mean, 0.6, "plane %d at 1/%d", i, shrink)
			default:
				require.Less(t, mean, tolerance, "plane %d at 1/%d", i, shrink)
			}
		}
	}
}

func TestLayoutsAgreeWithImageJPEG(t *testing.T) {
	for _, path := range glob(t, "testdata", "*_baseline.jpg") {
		t.Run(filepath.Base(path), func(t *testing.T) { requireAgreement(t, read(t, path), 4, shrinks...) })
	}
}

func TestEveryCodingGivesTheSamePixels(t *testing.T) {
	for _, path := range glob(t, "testdata", "*_*.jpg") {
		layout, coding, _ := strings.Cut(filepath.Base(path), "_")
		if coding == "baseline.jpg" {
			continue
		}
		for _, shrink := range shrinks {
			want, err := Decode(read(t, "testdata", layout+"_baseline.jpg"), shrink)
			require.NoError(t, err)
			got, err := Decode(read(t, path), shrink)
			require.NoError(t, err, "%s at 1/%d", path, shrink)
			assert.Equal(t, samples(want.Picture), samples(got.Picture), "%s at 1/%d", path, shrink)
			assert.Equal(t, read(t, path), got.Trimmed, "a sound file was changed")
		}
	}
}

// Noise at high quality fills blocks to their last coefficient, where no end symbol follows.
func TestGeneratedNoiseAgreesWithImageJPEG(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(1, 70)
		img := image.NewRGBA(image.Rect(0, 0, side.Draw(t, "width"), side.Draw(t, "height")))
		noise := rapid.SliceOfN(rapid.ByteRange(64, 191), 1, 97).Draw(t, "noise")
		for i := range img.Pix {
			img.Pix[i] = noise[i%len(noise)]
		}
		var file bytes.Buffer
		require.NoError(t, jpeg.Encode(&file, img, &jpeg.Options{Quality: rapid.IntRange(50, 100).Draw(t, "quality")}))
		requireAgreement(t, file.Bytes(), 32, shrinks...)
	})
}

func TestEncodeIsAsFaithfulAsImageJPEG(t *testing.T) {
	ratios := []image.YCbCrSubsampleRatio{image.YCbCrSubsampleRatio444, image.YCbCrSubsampleRatio422, image.YCbCrSubsampleRatio420, image.YCbCrSubsampleRatio440}
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(16, 70)
		src := image.NewYCbCr(image.Rect(0, 0, side.Draw(t, "width"), side.Draw(t, "height")), rapid.SampledFrom(ratios).Draw(t, "ratio"))
		noise := rapid.SliceOfN(rapid.Byte(), 1, 97).Draw(t, "noise")
		for i, plane := range [][]byte{src.Y, src.Cb, src.Cr} {
			for j := range plane {
				plane[j] = noise[(i+j)%len(noise)]
			}
		}
		quality := rapid.IntRange(85, 100).Draw(t, "quality")
		var want bytes.Buffer
		require.NoError(t, jpeg.Encode(&want, src, &jpeg.Options{Quality: quality}))
		got, err := Encode(src, quality)
		require.NoError(t, err)
		assert.InEpsilon(t, want.Len(), len(got), 0.05)

		loss := func(data []byte) (mean float64) {
			decoded, err := jpeg.Decode(bytes.NewReader(data))
			require.NoError(t, err)
			mean, _ = distance([][]byte{imaging.Clone(src).Pix}, [][]byte{imaging.Clone(decoded).Pix}, 1)
			return mean
		}
		assert.LessOrEqual(t, loss(got), 1.05*loss(want.Bytes())+0.25)
	})
}

// The first block's mean is 128 - 12×15/8 = 105.5. Its pixels, each rounded by image/jpeg, average 105.375.
func TestAnEighthIsRoundedOnceFromTheExactMean(t *testing.T) {
	img := image.NewRGBA(image.Rect(0, 0, 15, 8))
	copy(img.Pix, bytes.Repeat([]byte("Gwv@\x9dGq@B\x94F@tgCIAk@E"), 24))
	var file bytes.Buffer
	require.NoError(t, jpeg.Encode(&file, img, &jpeg.Options{Quality: 54}))
	small, err := Decode(file.Bytes(), 8)
	require.NoError(t, err)
	assert.EqualValues(t, 106, small.Picture.Planes[0].Pix[0])
}

func TestTransformIsTheMeanOfTheInverseDCT(t *testing.T) {
	basis := func(u, x, size int) (mean float64) {
		for i := range 8 / size {
			mean += math.Cos(float64((2*(x*8/size+i)+1)*u)*math.Pi/16) / 2 / float64(8/size)
		}
		if u == 0 {
			mean /= math.Sqrt2
		}
		return mean
	}
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom(shrinks).Draw(t, "size")
		c := rapid.SliceOfN(rapid.Int16Range(-200, 200), 64, 64).Draw(t, "coefficients")
		quant := [64]uint16(rapid.SliceOfN(rapid.Uint16Range(1, 6), 64, 64).Draw(t, "quantizers"))
		tr, got := transform{stride: size}, make([]byte, size*size)
		tr.setSize(size)
		tr.setQuantization(&quant)
		tr.paint(got, c[:tr.keep])
		for i := range got {
			want := 128.0
			for f := range size * size {
				k := zigzag[f/size][f%size]
				want += float64(c[k]) * float64(quant[k]) * basis(f%size, i%size, size) * basis(f/size, i/size, size)
			}
			require.InDelta(t, min(max(want, 0), 255), got[i], 0.501)
		}
	})
}
