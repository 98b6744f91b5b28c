package picture

import (
	"bytes"
	"fmt"
	"image"
	"time"

	"github.com/disintegration/imaging"
	"github.com/gen2brain/avif"
	"github.com/gen2brain/webp"

	"github.com/hagaki/hagaki/media/picture/container"
	"github.com/hagaki/hagaki/media/picture/icc"
	"github.com/hagaki/hagaki/media/picture/raster"
)

const (
	// The codecs decode all frames at once. A longer animation is shown from its original.
	reanimatePixels = 32 * megapixel
	frameMemory     = 32 // the peak for each pixel of each frame

	webpQuality = 85
	webpEffort  = 2
)

// reanimates reports whether f's display is a new animated WebP. Older browsers
// show only the first frame of an AVIF, and none turns a WebP by its EXIF.
func reanimates(f *container.File) bool {
	wanted := f.MediaType == container.AVIF || f.MediaType == container.WebP && f.Orientation != 1
	return wanted && f.Frames > 1 && pixels(frameSize(f)) <= reanimatePixels/int64(f.Frames)
}

func frameSize(f *container.File) image.Point {
	if f.HEIF != nil {
		return f.HEIF.Sequence.Size
	}
	return f.Size
}

func animationMemory(f *container.File) int64 {
	if !reanimates(f) {
		return 0
	}
	return 2*childMemory + (frameMemory*int64(f.Frames)+deepCodecMemory)*pixels(frameSize(f))
}

func reanimate(f *container.File) (Rendition, error) {
	pictures, durations, err := decodeFrames(f)
	if err != nil || len(pictures) == 0 {
		return Rendition{}, errDamaged
	}
	frames := make([]container.Frame, len(pictures))
	for i, decoded := range pictures {
		turn := raster.Orientation(f.Orientation)
		if f.HEIF != nil && f.HEIF.Primary.Size == frameSize(f) {
			decoded, turn = imaging.Crop(decoded, f.HEIF.Colour.Part), f.HEIF.Colour.Turn
		}
		picture := resize(imaging.Clone(decoded), displaySize(turn.Size(decoded.Bounds().Size())), turn)
		var out bytes.Buffer
		err := webp.Encode(&out, picture, webp.Options{Quality: webpQuality, Method: webpEffort})
		if err != nil {
			return Rendition{}, fmt.Errorf("encoding a frame: %w", err)
		}
		frames[i] = container.Frame{WebP: out.Bytes(), Duration: durations[i]}
	}
	data, err := container.AnimateWebP(frames, f.Plays, icc.ForRGB(f.Profile))
	return Rendition{container.WebP, data}, err
}

func decodeFrames(f *container.File) (pictures []image.Image, durations []time.Duration, err error) {
	if f.MediaType == container.WebP {
		all, err := webp.DecodeAll(bytes.NewReader(f.Data))
		if err != nil {
			return nil, nil, err
		}
		for _, milliseconds := range all.Delay {
			durations = append(durations, time.Duration(milliseconds)*time.Millisecond)
		}
		return all.Image, durations, nil
	}
	all, err := avif.DecodeAll(bytes.NewReader(f.Data))
	if err != nil {
		return nil, nil, err
	}
	for _, seconds := range all.Delay {
		if seconds == 0 {
			return nil, nil, errDamaged // the binding's only sign that it stopped early
		}
		durations = append(durations, time.Duration(seconds*float64(time.Second)).Round(time.Millisecond))
	}
	return all.Image, durations, nil
}
