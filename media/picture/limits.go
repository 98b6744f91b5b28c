package picture

import (
	"errors"
	"fmt"
	"image"

	"github.com/dustin/go-humanize"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/media/picture/container"
	"github.com/hagaki/hagaki/media/picture/heif"
)

const (
	megapixel = 1_000_000
	maxPixels = 64 * megapixel
	// maxShrunkPixels is for the pictures that never exist at full size: JPEGs, and those in tiles.
	maxShrunkPixels = 210 * megapixel
	maxFramePixels  = 2_000 * megapixel
	maxSide         = 65_535
	maxFrames       = 5_000
	maxScans        = 100

	// fileCopies is how many times over cleaning holds a file: as read, as
	// rewritten, and as trimmed or handed to a decoder.
	fileCopies = 3
)

func notAPicture(what string) error {
	return api.Errorf(api.CodeUnsupportedMedia, "This file is %s. The accepted formats are %s.", what, accepted).Because("not_a_picture")
}

// refuse turns a cause such as "is cut short" into the sender's error.
func (r request) refuse(cause error) error {
	reason := "picture_damaged"
	if errors.As(cause, new(container.Unsupported)) {
		reason = "picture_unsupported"
	}
	return api.Errorf(api.CodeUnsupportedMedia, "This %s %v. The accepted formats are %s.", r.name, cause, accepted).Because(reason)
}

func (r request) tooLarge(reason string, limit int64, format string, args ...any) error {
	return api.Errorf(api.CodeTooLarge, "This %s %s.", r.name, fmt.Sprintf(format, args...)).Because(reason).WithLimit(limit)
}

// check applies the limits, from the headers alone.
func (r request) check(f *container.File) error {
	size, limit := f.Upright(), int64(maxPixels)
	if f.MediaType == container.JPEG || f.HEIF != nil && len(f.HEIF.Colour.Tiles) > 1 && !f.Hides {
		limit = maxShrunkPixels
	}
	tooManyPixels := func(what string, limit int64) error {
		return r.tooLarge("picture_too_many_pixels", limit, "%s. The limit is %s megapixels", what, humanize.Comma(limit/megapixel))
	}
	switch {
	case f.MediaType == container.HEIC && !heicBuiltIn:
		return r.refuse(container.Unsupported("needs a decoder that this server was built without"))
	case max(size.X, size.Y) > maxSide:
		return r.tooLarge("picture_side_too_long", maxSide, "is %d×%d pixels. The limit is %s pixels a side", size.X, size.Y, humanize.Comma(maxSide))
	case pixels(size) > limit:
		return tooManyPixels(fmt.Sprintf("is %d×%d pixels", size.X, size.Y), limit)
	case f.HEIF != nil && (!tilesWithinLimits(f.HEIF.Colour) || f.HEIF.Alpha != nil && !tilesWithinLimits(f.HEIF.Alpha)):
		return tooManyPixels("is cut from parts that are too large", limit)
	case f.Frames > maxFrames:
		return r.tooLarge("picture_too_many_frames", maxFrames, "has %d frames. The limit is %s frames", f.Frames, humanize.Comma(maxFrames))
	case f.FramePixels > maxFramePixels:
		return tooManyPixels("has too many pixels in all its frames together", maxFramePixels)
	case f.Hides && f.Frames > 1 && !reanimates(f):
		return tooManyPixels("is cropped, and has too many pixels in all its frames to be drawn again without what the crop hides", reanimatePixels)
	case f.Scans > maxScans:
		return r.tooLarge("picture_too_many_scans", maxScans, "has %d scans. The limit is %d scans", f.Scans, maxScans)
	case f.Hollow:
		return r.refuse(errors.New("is cut short: it holds too little data for its dimensions"))
	}
	return nil
}

// tilesWithinLimits applies the limits to what is decoded, which a crop can keep out of the picture's own size.
func tilesWithinLimits(l *heif.Layout) bool {
	const overhang = maxShrunkPixels / 5
	var total int64
	for _, tile := range l.Tiles {
		size := tile.Stream.Coded
		if max(size.X, size.Y) > maxSide || pixels(size) > maxPixels {
			return false
		}
		total += pixels(size)
	}
	return total <= maxShrunkPixels+overhang
}

func (r request) checkMemory(cost, budget int64) error {
	if cost <= budget {
		return nil
	}
	return r.tooLarge("picture_needs_memory", budget, "needs %s to decode. This server's limit (--decode-memory) is %s",
		humanize.IBytes(uint64(cost)), humanize.IBytes(uint64(max(budget, 0))))
}

func pixels(size image.Point) int64 { return int64(size.X) * int64(size.Y) }
