//go:build !race

package picture

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"image"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/disintegration/imaging"
	"github.com/kovidgoyal/imaging/apng"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/testenv"
	"github.com/hagaki/hagaki/media/picture/container"
)

// tolerance is how far a rendition may be from libvips's: the mean absolute
// difference, out of 255, in the worst of the four channels, with both pictures
// in sRGB, premultiplied, and averaged over blocks so that JPEG's grain counts little.
const (
	tolerance = 3.0
	block     = 4
)

// desk is a folder in which independent programs make and examine files.
type desk struct {
	*testing.T
	dir string
}

func newDesk(t *testing.T) desk { return desk{t, t.TempDir()} }

func (d desk) run(program string, args ...string) []byte {
	d.Helper()
	var complaints bytes.Buffer
	command := exec.Command(testenv.Program(d, program), args...)
	command.Dir, command.Stderr = d.dir, &complaints
	out, err := command.Output()
	require.NoError(d, err, "%s %v: %s%s", program, args, out, &complaints)
	return out
}

// script runs commands whose words hold no spaces.
func (d desk) script(commands ...string) {
	d.Helper()
	for _, command := range commands {
		words := strings.Fields(command)
		d.run(words[0], words[1:]...)
	}
}

func (d desk) write(name string, data []byte) string {
	require.NoError(d, os.WriteFile(filepath.Join(d.dir, name), data, 0o600))
	return name
}

func (d desk) read(name string) []byte {
	data, err := os.ReadFile(filepath.Join(d.dir, name))
	require.NoError(d, err)
	return data
}

func (d desk) save(name string, r Rendition) string {
	return d.write(name+"."+strings.TrimPrefix(r.MediaType, "image/"), r.Data)
}

// look returns a file as libvips shows it: upright, in sRGB, and no larger than side.
func (d desk) look(name string, side int) image.Image {
	args := []string{"thumbnail", name, "look.png[compression=0]", strconv.Itoa(side), "--size", "down"}
	const colourType, hasColour = 25, 2
	if gray := strings.HasSuffix(name, ".png") && d.read(name)[colourType]&hasColour == 0; !gray { // which no RGB profile fits
		args = append(args, "--import-profile", "srgb", "--export-profile", "srgb")
	}
	d.run("vips", args...)
	return decoded(d.T, d.read("look.png"))
}

func (d desk) assertLooksLike(want image.Image, r Rendition) {
	d.Helper()
	require.Contains(d, []string{container.JPEG, container.PNG, container.WebP}, r.MediaType)
	got := d.look(d.save("rendition", r), maxSide)
	require.Equal(d, want.Bounds(), got.Bounds())
	require.Equal(d, want.Bounds(), decoded(d.T, r.Data).Bounds(), "it is upright only by a tag")
	apart := distance(want, got)
	d.Logf("%v is %.2f from the reference", got.Bounds().Size(), apart)
	assert.LessOrEqual(d, apart, tolerance)
}

func distance(a, b image.Image) float64 {
	size := fit(a.Bounds().Size(), (max(a.Bounds().Dx(), a.Bounds().Dy())+block-1)/block)
	a, b = imaging.Resize(a, size.X, size.Y, imaging.Box), imaging.Resize(b, size.X, size.Y, imaging.Box)
	var sums [4]float64
	for y := range a.Bounds().Dy() {
		for x := range a.Bounds().Dx() {
			var p, q [4]uint32
			p[0], p[1], p[2], p[3] = a.At(x, y).RGBA()
			q[0], q[1], q[2], q[3] = b.At(x, y).RGBA()
			for c := range sums {
				sums[c] += math.Abs(float64(p[c])-float64(q[c])) / 257
			}
		}
	}
	return slices.Max(sums[:]) / float64(pixels(a.Bounds().Size()))
}

// fingerprint returns a digest of a file's pixels in every frame, and of their
// timing, as read by a decoder that is not the product's.
func (d desk) fingerprint(r Rendition, frames int) string {
	name, digest := d.save("pixels", r), sha256.New()
	switch {
	case frames > 1 && r.MediaType == container.PNG: // libvips reads neither of these animations
		all, err := apng.DecodeAll(bytes.NewReader(r.Data))
		require.NoError(d, err)
		require.Len(d, all.Frames, frames)
		for _, frame := range all.Frames {
			digest.Write(pngOf(d.T, frame.Image))
			frame.Image = nil
			fmt.Fprint(digest, frame, all.LoopCount)
		}
	case frames > 1 && r.MediaType == container.AVIF:
		timing := regexp.MustCompile(`Decoded frame.*`).FindAll(d.run("avifdec", "--info", name), -1)
		require.Len(d, timing, frames)
		for i := range frames {
			d.run("avifdec", "--index", strconv.Itoa(i), name, "frame.png")
			digest.Write(append(pngOf(d.T, decoded(d.T, d.read("frame.png"))), timing[i]...))
		}
	default:
		if frames > 1 {
			name += "[n=-1]"
			fmt.Fprint(digest, d.timing(name))
		}
		d.run("vips", "autorot", name, "upright.v")
		d.run("vips", "rawsave", "upright.v", "pixels.raw")
		digest.Write(d.read("pixels.raw"))
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// timing returns each frame's milliseconds, then how often the animation plays.
func (d desk) timing(name string) []string {
	return strings.Fields(string(d.run("vipsheader", "-f", "delay", name)) + string(d.run("vipsheader", "-f", "loop", name)))
}

// harmlessTag matches all that exiftool may find in a stored object, as group:name.
var harmlessTag = regexp.MustCompile(`^(SourceFile|ExifTool:ExifToolVersion|System:.*|Composite:(ImageSize|Megapixels|AvgBitrate|Rotation)` +
	`|File:(FileType.*|MIMEType|ExifByteOrder|Image(Width|Height)|EncodingProcess|BitsPerSample|ColorComponents|YCbCrSubSampling)` +
	`|IFD0:Orientation|JFIF:(JFIFVersion|ResolutionUnit|[XY]Resolution)|Adobe:.*|ICC[-_].*` +
	`|PNG(-pHYs)?:(Image(Width|Height)|BitDepth|ColorType|Compression|Filter|Interlace|Gamma|Palette|Transparency|BackgroundColor` +
	`|SignificantBits|SRGBRendering|ProfileName|(WhitePoint|Red|Green|Blue)[XY]|Pixel.*|Animation.*)|CICP:.*|PNG-cICP:.*` +
	`|(GIF|RIFF):(GIFVersion|Image(Width|Height)|HasColorMap|ColorResolutionDepth|BitsPerPixel|BackgroundColor|TransparentColor` +
	`|PixelAspectRatio|Animation.*|FrameCount|Duration|WebP_Flags|VP8Version|(Horizontal|Vertical)Scale|Alpha.*)` +
	`|(QuickTime|Meta|Track[12]):(.*Brands?|.*Version|Handler(Type)?|PrimaryItemReference|Media(Data.*|TimeScale|Duration)|ImageSpatialExtent` +
	`|ImagePixelDepth|MetaImageSize|Rotation|CleanAperture|AuxiliaryImageType|Color.*|TransferCharacteristics|Matrix.*|Chroma.*|General.*` +
	`|GenProfile.*|Constra.*|MinSpatial.*|ParallelismType|BitDepth.*|.*FrameRate|.*Temporal.*|TimeScale|.*Duration|Preferred.*|.*Time` +
	`|.*TrackID|Track(Layer|Volume)|(Source)?Image(Width|Height)|MediaLanguageCode|GraphicsMode|OpColor|OtherFormat|CompressorID|[XY]Resolution))$`)

// newShelf returns a function that saves a result's objects. When the test and
// its subtests have ended, exiftool reads every tag of them all.
func newShelf(t *testing.T) func(*testing.T, Result) {
	shelf := newDesk(t)
	var stored atomic.Int64
	t.Cleanup(func() {
		if stored.Load() == 0 {
			return
		}
		var found []map[string]any
		require.NoError(t, json.Unmarshal(shelf.run("exiftool", "-json", "-a", "-G1", "-ee", "."), &found))
		require.Len(t, found, int(stored.Load()))
		for _, tags := range found {
			for name, value := range tags {
				zeroedDate := value == "0000:00:00 00:00:00"
				assert.True(t, zeroedDate || harmlessTag.MatchString(name), "%s has %s: %v", tags["SourceFile"], name, value)
			}
		}
	})
	return func(t *testing.T, result Result) {
		for _, r := range []Rendition{result.Original, result.Display, result.Thumb, result.Tiny} {
			if r.Data != nil {
				desk{t, shelf.dir}.save(fmt.Sprint(filepath.Base(t.Name()), ".", stored.Add(1)), r)
			}
		}
	}
}
