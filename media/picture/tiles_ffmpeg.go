package picture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/hagaki/hagaki/media/ffmpeg"
	"github.com/hagaki/hagaki/media/picture/container"
	"github.com/hagaki/hagaki/media/picture/heif"
	"github.com/hagaki/hagaki/media/picture/raster"
)

// errNotForFFmpeg means that ffmpeg did not give exactly the tiles. The file may
// be damaged, or this ffmpeg may lack the codec.
var errNotForFFmpeg = errors.New("ffmpeg did not decode the tiles")

func suitsFFmpeg(f *container.File) bool {
	return f.HEIF != nil && f.HEIF.Colour.Plain && f.HEIF.Alpha == nil && !reanimates(f)
}

// ffmpegTiles has ffmpeg decode the tiles as the frames of a raw video, and
// calls add with each in order. ffmpeg sees no container, and converts nothing.
func (j *job) ffmpegTiles(ctx context.Context, l *heif.Layout, add func(raster.Picture)) error {
	frames, output := io.Pipe()
	var reader errgroup.Group
	reader.Go(func() (err error) {
		defer frames.Close()
		defer blameFile(&err)
		return readTiles(frames, l, add)
	})
	err := j.ffmpeg.Run(ctx, ffmpeg.Job{
		Format:     map[string]string{heif.HEVC: "hevc", heif.AV1: "obu"}[j.HEIF.Codec],
		InputArgs:  []string{"-xerror", "-err_detect", "explode", "-probesize", "32"},
		Input:      rawStream(l.Tiles),
		OutputArgs: []string{"-fps_mode", "passthrough", "-f", "rawvideo"}, // no frame is dropped or repeated
		Output:     output,
		Memory:     j.cost,
		Timeout:    j.deadline,
	})
	_ = output.Close() // closing a pipe cannot fail
	unread := reader.Wait()
	if failure, ok := errors.AsType[*ffmpeg.Failure](err); ok && failure.Killed {
		return fmt.Errorf("decoding a picture: %w", err)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil || unread != nil {
		return errNotForFFmpeg
	}
	return nil
}

// rawStream holds one frame at a time, so that a large file is not copied whole.
func rawStream(tiles []*heif.Image) io.Reader {
	var frame bytes.Reader
	return readFunc(func(p []byte) (int, error) {
		if frame.Len() == 0 && len(tiles) > 0 {
			frame.Reset(tiles[0].Frame())
			tiles = tiles[1:]
		}
		return frame.Read(p)
	})
}

// readTiles reads planar frames, which are little-endian above 8 bits.
func readTiles(frames io.Reader, l *heif.Layout, add func(raster.Picture)) error {
	format := l.Tiles[0].Stream
	tile := raster.Picture{Colour: raster.Gray, Planes: []raster.Plane{raster.NewPlane(l.TileSize)}}
	if share := format.Share; share != (image.Point{}) {
		window := raster.Window{Right: float64(l.TileSize.X) / float64(share.X), Bottom: float64(l.TileSize.Y) / float64(share.Y)}
		cb, cr := raster.NewPlane(window.Size()), raster.NewPlane(window.Size())
		cb.Window, cr.Window = window, window
		tile.Colour, tile.Planes = raster.YCbCr, append(tile.Planes, cb, cr)
	}
	deep := make([]byte, 64<<10)
	for range l.Tiles {
		for _, plane := range tile.Planes {
			if err := readSamples(frames, plane.Pix, format.Depth, deep); err != nil {
				return err
			}
		}
		add(tile)
	}
	if n, _ := frames.Read(deep); n > 0 {
		return errNotForFFmpeg
	}
	return nil
}

func readSamples(src io.Reader, samples []byte, depth int, buffer []byte) error {
	if depth == 8 {
		_, err := io.ReadFull(src, samples)
		return err
	}
	for len(samples) > 0 {
		n := min(len(samples), len(buffer)/2)
		if _, err := io.ReadFull(src, buffer[:2*n]); err != nil {
			return err
		}
		for i := range n {
			sample := int(buffer[2*i]) | int(buffer[2*i+1])<<8
			samples[i] = byte(min((sample+1<<(depth-9))>>(depth-8), 255))
		}
		samples = samples[n:]
	}
	return nil
}

// ffmpegMemory returns what ffmpeg needs, and the tile read from it.
func ffmpegMemory(l *heif.Layout) int64 {
	const program, copies, mostFrames = 64 << 20, 3, 8
	format := l.Tiles[0].Stream
	samples := pixels(format.Coded)
	if format.Share != (image.Point{}) {
		samples += 2 * samples / pixels(format.Share)
	}
	frame := samples * int64((format.Depth+7)/8)
	return program + samples + frame*int64(copies+min(len(l.Tiles), mostFrames))
}
