package picture

import (
	"context"
	"image"
	"math"
	"time"

	"github.com/disintegration/imaging"

	"github.com/hagaki/hagaki/media/ffmpeg"
	"github.com/hagaki/hagaki/media/picture/container"
	"github.com/hagaki/hagaki/media/picture/raster"
)

const (
	thumbSide = 800
	tinySide  = 256

	// A display made here is within what phones' browsers decode at full size.
	displayPixels = 4096 * 4096
	displaySide   = 16_383
	// Past these an original is too much to ask of a browser.
	browserPixels = 64 * megapixel
	browserSide   = 32_767
)

// A task says which of the Processor's methods a job is for.
type task int

const (
	forUpload task = iota
	forDisplay
	forRecleaning
)

// job is a file that has passed the limits, and what is to be made of it.
type job struct {
	*container.File
	task     task
	ffmpeg   *ffmpeg.Program // nil unless it is to decode this file
	cost     int64           // the memory reserved
	deadline time.Duration
}

// renditions has an Original only where that was drawn anew.
type renditions struct{ Original, Display, Thumb, Tiny Rendition }

// undecodable is a fault of the file, as opposed to one of the server.
type undecodable struct{ reason string }

func (e undecodable) Error() string { return e.reason }

var errDamaged = undecodable{container.ErrUndecodable.Error()}

// blameFile is deferred around a decoder, whose panic is the file's doing.
func blameFile(err *error) {
	if recover() != nil {
		*err = errDamaged
	}
}

// draws reports whether the job needs the picture's pixels.
func (j *job) draws() bool { return j.task != forRecleaning || j.Hides }

// displaysLater reports whether a still's original is one that some browser would show wrongly.
func (j *job) displaysLater() bool {
	switch {
	case j.Frames > 1:
		return false
	case pixels(j.Size) > browserPixels || max(j.Size.X, j.Size.Y) > browserSide:
		return true
	case j.HEIF != nil:
		return !j.Hides
	case j.MediaType == container.JPEG:
		return j.Channels == cmykChannels || j.OddSampling
	default:
		return j.Orientation != 1 // browsers agree on EXIF orientation only in a JPEG
	}
}

// drawnSize returns the upright size of the largest still that the job makes.
func (j *job) drawnSize() image.Point {
	switch {
	case j.task == forDisplay:
		return displaySize(j.Upright())
	case j.Hides && j.Frames == 1:
		return j.Upright()
	default:
		return fit(j.Upright(), thumbSide)
	}
}

func displaySize(size image.Point) image.Point {
	side := float64(max(size.X, size.Y)) * math.Sqrt(displayPixels/float64(pixels(size)))
	return fit(size, int(min(side, displaySide)))
}

// fit scales size down, never up, until it fits a square.
func fit(size image.Point, side int) image.Point {
	long := max(size.X, size.Y)
	if long <= side {
		return size
	}
	return image.Pt(max(1, (size.X*side+long/2)/long), max(1, (size.Y*side+long/2)/long))
}

// memory returns what the job needs beside its file, from the headers.
func (j *job) memory() int64 {
	if j.HEIF != nil && !j.draws() {
		return 0
	}
	// A drawn picture is held as planes or RGBA, once more to be turned or converted, and encoded.
	perPixel := int64(12)
	if j.MediaType == container.JPEG && j.Channels != cmykChannels || j.HEIF != nil && j.HEIF.Alpha == nil {
		perPixel = 4
	}
	const slack = 4 << 20
	return animationMemory(j.File) + j.decodeMemory() + perPixel*pixels(j.drawnSize()) + slack
}

// trim cuts the original's streams where their decoders stop. A JPEG that is
// to be drawn is left to that one decoding, and a stored original needs none.
func (j *job) trim(ctx context.Context) (err error) {
	if j.task == forDisplay || j.MediaType == container.JPEG && j.draws() {
		return nil
	}
	defer blameFile(&err)
	if err := j.Trim(ctx); err != nil {
		return undecodable{err.Error()}
	}
	return nil
}

// render makes each rendition from the one before it.
func (j *job) render(ctx context.Context) (made renditions, err error) {
	defer blameFile(&err)
	picture, err := j.decode(ctx, j.drawnSize())
	if err != nil {
		return made, err
	}
	switch {
	case j.task == forDisplay:
		made.Display, err = encode(picture, j.File, renditionQuality)
		return made, err
	case j.Hides && j.Frames > 1:
		made.Original, err = reanimate(j.File)
	case j.Hides:
		made.Original, err = encode(picture, j.File, originalQuality)
	case reanimates(j.File):
		made.Display, err = reanimate(j.File)
	}
	if err != nil {
		return made, err
	}
	picture = resize(picture, fit(j.Upright(), thumbSide), raster.Turn{})
	if made.Thumb, err = encode(picture, j.File, renditionQuality); err != nil {
		return made, err
	}
	made.Tiny, err = encode(resize(picture, fit(j.Upright(), tinySide), raster.Turn{}), j.File, renditionQuality)
	return made, err
}

// resize returns src turned and of the given size, as an *image.YCbCr or an
// *image.NRGBA. It turns last, when there are fewest pixels to move.
func resize(src image.Image, size image.Point, turn raster.Turn) image.Image {
	unchanged := src.Bounds().Size() == size && turn == raster.Turn{}
	switch src := src.(type) {
	case *image.YCbCr:
		if unchanged {
			return src
		}
		return resizePlanes(raster.Of(src), size, turn)
	case *image.NRGBA:
		if unchanged {
			return src
		}
	}
	before := turn.Size(size)
	resized := imaging.Resize(src, before.X, before.Y, imaging.CatmullRom)
	if turn == (raster.Turn{}) {
		return resized
	}
	return turns[turn](resized)
}

func resizePlanes(src raster.Picture, size image.Point, turn raster.Turn) image.Image {
	resized := src.Resize(turn.Size(size))
	resized.Turn(turn)
	return resized.Image()
}

var turns = map[raster.Turn]func(image.Image) *image.NRGBA{
	raster.Orientation(2): imaging.FlipH, raster.Orientation(3): imaging.Rotate180, raster.Orientation(4): imaging.FlipV,
	raster.Orientation(5): imaging.Transpose, raster.Orientation(6): imaging.Rotate270,
	raster.Orientation(7): imaging.Transverse, raster.Orientation(8): imaging.Rotate90,
}
