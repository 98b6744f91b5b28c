package picture

import (
	"bytes"
	"context"
	"image"
	"runtime"

	"github.com/gen2brain/avif"
	"golang.org/x/sync/errgroup"

	"github.com/hagaki/hagaki/media/picture/heif"
	"github.com/hagaki/hagaki/media/picture/raster"
)

// builtInTiles decodes several tiles at once, and calls add with each in order.
func builtInTiles(l *heif.Layout, add func(raster.Picture)) error {
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(tilesAtOnce(l))
	last := make(chan struct{})
	close(last)
	for _, m := range l.Tiles {
		if ctx.Err() != nil {
			break
		}
		previous, added := last, make(chan struct{})
		last = added
		group.Go(func() (err error) {
			defer blameFile(&err)
			tile, err := decodeTile(l, m)
			if err != nil {
				return errDamaged
			}
			select {
			case <-previous:
				add(tile)
				close(added)
			case <-ctx.Done():
			}
			return nil
		})
	}
	return group.Wait()
}

// embeddedAVIF reports whether the WebAssembly decoder is in use. The binding
// to the system's library needs a tile's true depth.
func embeddedAVIF() bool { return avif.Dynamic() != nil }

func decodeTile(l *heif.Layout, m *heif.Image) (raster.Picture, error) {
	codec := decodeHEVC
	if m.Kind == heif.AV1 {
		codec = avif.Decode
	}
	decoded, err := codec(bytes.NewReader(l.Bare(m, embeddedAVIF())))
	if err != nil {
		return raster.Picture{}, err
	}
	bounds := image.Rectangle{Max: l.TileSize}
	// The AVIF binding reports no error for a stream that fails, but leaves every pixel zero.
	if _, _, _, alpha := decoded.At(0, 0).RGBA(); alpha == 0 || !bounds.In(decoded.Bounds()) {
		return raster.Picture{}, errDamaged
	}
	switch decoded := decoded.(type) {
	case *image.YCbCr:
		mendCorners(decoded)
		decoded.Rect = bounds
		return raster.Of(decoded), nil
	case *image.RGBA:
		return raster.OfRGBA(decoded.Pix, decoded.Stride, 1, l.TileSize), nil
	case *image.NRGBA:
		return raster.OfRGBA(decoded.Pix, decoded.Stride, 1, l.TileSize), nil
	case *image.RGBA64:
		return raster.OfRGBA(decoded.Pix, decoded.Stride, 2, l.TileSize), nil
	}
	return raster.Picture{}, errDamaged
}

// mendCorners hides a fault of the HEIC binding: it returns WebAssembly memory
// after freeing it, so the allocator's notes lie over the first 24 and last 4
// samples. Those are taken from the neighbouring row.
func mendCorners(tile *image.YCbCr) {
	const first, last = 24, 4
	if end := len(tile.Cr); end >= 2*tile.CStride {
		copy(tile.Y[:min(first, tile.YStride)], tile.Y[tile.YStride:])
		copy(tile.Cr[end-last:], tile.Cr[end-last-tile.CStride:])
	}
}

const (
	// childMemory is a child process with a codec compiled and nothing decoded.
	childMemory = 64 << 20
	// The peaks for each pixel of a tile: decoded as it was coded, converted, and of
	// more than 8 bits. They are high because WebAssembly's memory is copied whenever it grows.
	asCodedMemory   = 14
	codecMemory     = 35
	deepCodecMemory = 65
)

func tileMemory(l *heif.Layout) (most int64) {
	const instance = 4 << 20
	for _, tile := range l.Tiles {
		perPixel := int64(codecMemory)
		if l.AsCoded() {
			perPixel = asCodedMemory
		} else if tile.Stream.Depth > 8 {
			perPixel = deepCodecMemory
		}
		most = max(most, instance+perPixel*pixels(tile.Stream.Coded))
	}
	return most
}

// tilesAtOnce uses every core, unless the tiles are large.
func tilesAtOnce(l *heif.Layout) int {
	const allowance = 64 << 20
	return max(1, min(runtime.GOMAXPROCS(0), len(l.Tiles), int(allowance/tileMemory(l))))
}

func builtInMemory(l *heif.Layout) int64 { return childMemory + int64(tilesAtOnce(l))*tileMemory(l) }
