package clip

import (
	"bytes"
	"context"
	"fmt"
	"image/jpeg"
	"image/png"
	"io"
	"strings"
	"time"

	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/ffmpeg"
)

const (
	posterSide  = 1280
	displaySide = 1920

	posterTimeout = time.Minute
	// A display may take displayPatience, and displaySlowness times its own length, up to longestDisplay.
	displayPatience = 10 * time.Minute
	displaySlowness = 60
	longestDisplay  = 12 * time.Hour
)

// Poster returns a video's first frame as a JPEG, upright and at ordinary brightness.
func (c *Clip) Poster(ctx context.Context, ff *ffmpeg.Program) ([]byte, error) {
	if !c.Video {
		return nil, fmt.Errorf("%s has no poster", c.MediaType)
	}
	filters, err := c.filters(ctx, ff, posterSide, "rgb24")
	if err != nil {
		return nil, err
	}
	var frame, poster bytes.Buffer
	err = c.pipe(ctx, ff, ffmpeg.Job{Output: &frame, OutputArgs: []string{
		"-map", "0:v:" + c.videoIndex(), "-frames:v", "1", "-vf", filters, "-c:v", "png", "-compression_level", "0", "-f", "image2pipe",
	}})
	if err != nil {
		return nil, err
	}
	picture, err := png.Decode(&frame)
	if err != nil {
		return nil, &ffmpeg.Failure{Cause: "decoded no frame"}
	}
	err = jpeg.Encode(&poster, picture, &jpeg.Options{Quality: 90})
	return poster.Bytes(), err
}

// pipe runs a job that needs only the beginning of the cleaned file.
func (c *Clip) pipe(ctx context.Context, ff *ffmpeg.Program, job ffmpeg.Job) error {
	r, w := io.Pipe()
	written := make(chan struct{})
	go func() {
		defer close(written)
		w.CloseWithError(c.Write(ctx, w))
	}()
	job.Format, job.Input, job.Memory, job.Timeout = c.plan.Demuxer, r, c.decodeMemory(), posterTimeout
	err := ff.Run(ctx, job)
	r.Close()
	<-written
	return err
}

// decodeMemory allows for an encoder, and for the frames that a decoder holds at up to 8K.
func (c *Clip) decodeMemory() int64 {
	const base, perPixel, mostPixels = 768 << 20, 80, 8192 * 4320
	return base + perPixel*min(int64(c.Width)*int64(c.Height), mostPixels)
}

// filters returns the graph that fits the video within side pixels, and maps HDR to ordinary brightness.
// ffmpeg turns the frames upright before it.
func (c *Clip) filters(ctx context.Context, ff *ffmpeg.Program, side int, pixelFormat string) (string, error) {
	transfer, err := c.transfer(ctx, ff)
	shrink := fmt.Sprintf("min(1,%d/max(iw*sar,ih))", side)
	graph := fmt.Sprintf("scale='2*max(1,trunc(iw*sar*%s/2+.01))':'2*max(1,trunc(ih*%[1]s/2+.01))',setsar=1", shrink)
	if isHDR(transfer) {
		// 203 nits is the white of paper in HDR (ITU-R BT.2408).
		graph += fmt.Sprintf(",setparams=color_trc=%d:color_primaries=bt2020:colorspace=bt2020nc", transfer) +
			",zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,tonemap=mobius:desat=0:peak=5" +
			",zscale=t=bt709:m=bt709:r=tv,format=yuv420p,sidedata=delete"
	}
	return graph + ",format=" + pixelFormat, err
}

// transfer returns the video's transfer characteristics. Some files state them only within the frames.
func (c *Clip) transfer(ctx context.Context, ff *ffmpeg.Program) (int, error) {
	const unspecified = 2
	video := c.plan.Video
	if !video.Deep || video.Transfer != 0 && video.Transfer != unspecified {
		return video.Transfer, nil
	}
	var log strings.Builder
	err := c.pipe(ctx, ff, ffmpeg.Job{Log: &log, OutputArgs: []string{"-map", "0:v:" + c.videoIndex(), "-frames:v", "1", "-c", "copy", "-f", "null"}})
	switch {
	case strings.Contains(log.String(), "smpte2084"):
		return source.TransferPQ, err
	case strings.Contains(log.String(), "arib-std-b67"):
		return source.TransferHLG, err
	}
	return unspecified, err
}

// Display makes an H.264 and AAC copy of a cleaned clip at the lowest priority,
// and hands it to keep, whose error it returns. The copy lasts until keep
// returns. Both clips lie in dir meanwhile, in files that have no name.
func Display(ctx context.Context, ff *ffmpeg.Program, cleaned io.Reader, dir string, keep func(*Clip) error) error {
	in, err := ffmpeg.NewScratch(dir)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := ffmpeg.NewScratch(dir)
	if err != nil {
		return err
	}
	defer out.Close()

	if _, err := io.Copy(in, cleaned); err != nil {
		return fmt.Errorf("fetching the clip: %w", err)
	}
	c, err := openScratch(ctx, in)
	if err != nil {
		return err
	}
	args, err := c.displayArgs(ctx, ff)
	if err != nil {
		return err
	}
	err = ff.Run(ctx, ffmpeg.Job{
		Format: c.plan.Demuxer, Input: in, OutputArgs: args, Output: out, Memory: c.decodeMemory(), Background: true,
		Timeout: displayPatience + displaySlowness*min(c.Duration, longestDisplay/displaySlowness),
	})
	if err != nil {
		return err
	}
	display, err := openScratch(ctx, out)
	if err != nil {
		return err
	}
	if display.srcSize >= c.largestDisplay() {
		return &ffmpeg.Failure{Cause: "stopped at the limit of a copy's size"}
	}
	return keep(display)
}

// largestDisplay protects the disk from a small file that states hours of silence.
func (c *Clip) largestDisplay() int64 { return 64<<20 + 32*c.Size }

func openScratch(ctx context.Context, file *ffmpeg.Scratch) (*Clip, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return Open(ctx, file, info.Size())
}

// displayArgs copies a track that every browser decodes, and encodes the other.
func (c *Clip) displayArgs(ctx context.Context, ff *ffmpeg.Program) ([]string, error) {
	args := []string{"-f", "mp4", "-fs", fmt.Sprint(c.largestDisplay()), "-max_muxing_queue_size", "4096"}
	if video := c.plan.Video; video != nil {
		args = append(args, "-map", "0:v:"+c.videoIndex())
		if playsEverywhere(video) {
			args = append(args, "-c:v", "copy")
		} else {
			filters, err := c.filters(ctx, ff, displaySide, "yuv420p")
			if err != nil {
				return nil, err
			}
			args = append(args, "-vf", filters, "-fps_mode", "vfr", "-enc_time_base:v", "1/90000",
				"-c:v", "libx264", "-preset", "veryfast", "-crf", "23", "-maxrate", "8M", "-bufsize", "16M", "-g", "60")
		}
	}
	if sound := c.plan.Audio; sound != nil {
		args = append(args, "-map", fmt.Sprintf("0:a:%d", sound.Index))
		if sound.Common && c.plan.Demuxer == "mov" {
			return append(args, "-c:a", "copy"), nil
		}
		// Gaps in a live recording are filled with silence, so that sound and picture stay together.
		args = append(args, "-af", "aresample=async=1,aformat=sample_rates=44100|48000:channel_layouts=mono|stereo", "-c:a", "aac")
	}
	return args, nil
}

func (c *Clip) videoIndex() string { return fmt.Sprint(c.plan.Video.Index) }
