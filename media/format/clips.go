package format

import (
	"context"
	"errors"
	"io"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/media/clip"
	"github.com/hagaki/hagaki/media/ffmpeg"
)

// clipsAtOnce bounds the clips whose tables are in memory.
const clipsAtOnce = 4

type clips struct {
	Config
	set *Set
	// posters lets one ffmpeg run for uploads, since each holds whole frames.
	places, posters *semaphore.Weighted
}

func newClips(cfg Config, set *Set) clips {
	return clips{cfg, set, semaphore.NewWeighted(clipsAtOnce), semaphore.NewWeighted(1)}
}

func (c clips) Admit(size int64) error { return c.set.files.Admit(size) }

func (c clips) Clean(ctx context.Context, src *io.SectionReader, keep func(*Result) error) error {
	if err := c.places.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.places.Release(1)
	opened, err := clip.Open(ctx, src, src.Size())
	if err != nil {
		return err
	}
	result := &Result{
		Width: opened.Width, Height: opened.Height, Duration: opened.Duration,
		Removed: opened.Removed, Forms: []Form{formOfClip(Original, opened)},
	}
	if opened.NeedsDisplay {
		result.Later = Convert
	}
	if opened.Video && c.FFmpeg != nil {
		poster, err := c.poster(ctx, opened)
		if err != nil && ctx.Err() == nil {
			c.Log.Warn("a video is stored without a poster", "error", err)
		}
		result.Forms = append(result.Forms, poster...)
	}
	return keep(result)
}

func (c clips) poster(ctx context.Context, video *clip.Clip) ([]Form, error) {
	if err := c.posters.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.posters.Release(1)
	still, err := video.Poster(ctx, c.FFmpeg)
	if err != nil {
		return nil, err
	}
	return c.set.Poster(ctx, InMemory(still))
}

// ErrKilled means that a conversion ran out of time or memory, as it may again.
var ErrKilled = errors.New("the conversion was killed")

// ScratchToConvert returns the most disk that converting a clip takes, for its input and its output.
func ScratchToConvert(a api.Attachment, bytes int64) int64 {
	perMs := int64(20) // AAC
	if api.KindOf(a.MediaType) == api.KindVideo {
		perMs += 1000 // H.264 at its highest rate
	}
	return 2*bytes + min(perMs*a.DurationMs, 64<<20+32*bytes)
}

func (c clips) Rework(ctx context.Context, _ Task, original *io.SectionReader, keep func(Form) error) error {
	err := clip.Display(ctx, c.FFmpeg, original, c.Scratch, func(made *clip.Clip) error { return keep(formOfClip(Display, made)) })
	if failure, ok := errors.AsType[*ffmpeg.Failure](err); ok {
		if failure.Killed {
			return errors.Join(ErrKilled, err)
		}
		return api.Errorf(api.CodeUnsupportedMedia, "This clip cannot be converted: %v.", failure)
	}
	return err
}

func formOfClip(size string, c *clip.Clip) Form {
	return Form{size, c.MediaType, c.Size, func(ctx context.Context) (io.ReadCloser, error) {
		out, in := io.Pipe()
		p := &pipe{PipeReader: out}
		p.writing.Go(func() { in.CloseWithError(c.Write(ctx, in)) })
		return p, nil
	}}
}

// pipe waits for its writer when it is closed.
type pipe struct {
	*io.PipeReader
	writing sync.WaitGroup
}

func (p *pipe) Close() error {
	defer p.writing.Wait()
	return p.PipeReader.Close()
}
