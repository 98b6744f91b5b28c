package picture

import (
	"errors"
	"image"

	"github.com/dustin/go-humanize"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/media/picture/container"
)

const (
	megapixel     = 1_000_000
	maxJPEGPixels = 210 * megapixel
	maxPixels     = 64 * megapixel
	maxSide       = 65_535
	maxFrames     = 5_000
	maxScans      = 100

	// fileCopies is how many times over cleaning holds a file: as read, as
	// rewritten, and as handed to the decoder.
	fileCopies = 3
)

func unsupported(what string) error {
	return api.Errorf(api.CodeUnsupportedMedia, "This file is %s. The accepted formats are %s.", what, accepted)
}

// refuse turns a reason such as "is cut short" into the sender's error.
func (u *upload) refuse(reason error) error {
	return api.Errorf(api.CodeUnsupportedMedia, "This %s %v. The accepted formats are %s.", u.name, reason, accepted)
}

// check applies every limit, from the headers alone.
func (u *upload) check(f *container.File, cost, budget int64) error {
	size, limit := f.Upright(), int64(maxPixels)
	if f.MediaType == container.JPEG {
		limit = maxJPEGPixels
	}
	tooLarge := func(format string, args ...any) error {
		return api.Errorf(api.CodeTooLarge, "This %s "+format, append([]any{u.name}, args...)...)
	}
	switch {
	case f.MediaType == container.HEIC && !heicBuiltIn:
		return api.Errorf(api.CodeUnsupportedMedia, "This file is HEIC, which this server was built without. The accepted formats are %s.", accepted)
	case max(size.X, size.Y) > maxSide:
		return tooLarge("is %d×%d pixels. The limit is %s pixels a side.", size.X, size.Y, humanize.Comma(maxSide))
	case pixels(size) > limit:
		return tooLarge("is %d×%d pixels. The limit is %d megapixels.", size.X, size.Y, limit/megapixel)
	case f.HEIF != nil && !heifWithinLimits(f.HEIF.Primary):
		return tooLarge("is cut from parts that exceed the limit of %d megapixels.", limit/megapixel)
	case f.Frames > maxFrames:
		return tooLarge("has %d frames. The limit is %s frames.", f.Frames, humanize.Comma(maxFrames))
	case f.Scans > maxScans:
		return tooLarge("has %d scans. The limit is %d scans.", f.Scans, maxScans)
	case f.Hollow:
		return u.refuse(errors.New("is cut short: it holds too little data for its dimensions"))
	case cost > budget:
		return tooLarge("is %d×%d pixels and needs %s to decode. This server's limit (--decode-memory) is %s.",
			size.X, size.Y, humanize.IBytes(uint64(cost)), humanize.IBytes(uint64(max(budget, 0))))
	}
	return nil
}

func pixels(size image.Point) int64 { return int64(size.X) * int64(size.Y) }
