// Package clip turns an uploaded video or sound file into what may be stored:
// the same frames in a new container, which holds nothing else. Cleaning needs
// no other program. With ffmpeg it also makes posters, and copies that every
// browser plays.
package clip

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/media/clip/audio"
	"github.com/hagaki/hagaki/media/clip/mp4"
	"github.com/hagaki/hagaki/media/clip/source"
	"github.com/hagaki/hagaki/media/clip/webm"
)

// Clip is an accepted file. Its fields describe the cleaned form, which Write produces.
type Clip struct {
	Video         bool // else it is sound alone
	MediaType     string
	Width, Height int // upright; 0 for sound
	Duration      time.Duration
	Size          int64
	Removed       []string // what cleaning takes out, such as "location"; never nil
	NeedsDisplay  bool     // some browsers cannot play it

	src     io.ReaderAt
	srcSize int64
	plan    *source.Plan
}

// mediaTypes holds the type of every cleaned file.
var mediaTypes = map[string]struct {
	extension string
	common    bool // every browser reads the container
}{
	"video/mp4": {".mp4", true}, "audio/mp4": {".m4a", true}, "video/quicktime": {".mov", true},
	"audio/mpeg": {".mp3", true}, "audio/wav": {".wav", true},
	"video/3gpp": {".3gp", false}, "audio/3gpp": {".3gp", false}, "audio/ogg": {".ogg", false},
	"video/webm": {".webm", false}, "audio/webm": {".webm", false},
	"video/x-matroska": {".mkv", false}, "audio/x-matroska": {".mka", false},
}

// Extension returns the usual end of a file's name, or "" if the type is not a clip's.
func Extension(mediaType string) string { return mediaTypes[mediaType].extension }

// SniffSize is how much of a file's beginning Sniff wants.
const SniffSize = 1024

// Sniff reports whether a file begins as a clip does.
func Sniff(head []byte) bool { return planner(head) != nil }

func planner(head []byte) func(*source.File) (*source.Plan, error) {
	has := func(at int, words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.HasPrefix(head[min(at, len(head)):], []byte(word)) })
	}
	switch {
	case has(4, "ftyp") && len(head) >= 12:
		// Still pictures share the container.
		for at := 8; at < int(min(source.Read(head).Int64(32), SniffSize)); at += 4 {
			if has(at, "mif1", "msf1", "heic", "heix", "heim", "heis", "hevc", "hevx", "avif", "avis", "crx ") {
				return nil
			}
		}
		return mp4.Plan
	case has(4, "moov", "mdat", "wide", "free", "skip", "pnot") && head[0] < '\t': // QuickTime before it had brands
		return mp4.Plan
	case has(0, "\x1a\x45\xdf\xa3"):
		return webm.Plan
	case has(0, "OggS\x00"):
		return audio.Ogg
	case has(0, "RIFF", "RF64") && has(8, "WAVE"):
		return audio.WAV
	case has(0, "ID3\x02", "ID3\x03", "ID3\x04"), audio.StartsMP3(bytes.TrimLeft(head, "\x00"), 3):
		return audio.MP3
	}
	return nil
}

// Open reads the whole file in src, checks it and measures it. A refusal is an *api.Error.
func Open(ctx context.Context, src io.ReaderAt, size int64) (*Clip, error) {
	f := source.New(ctx, src, size)
	head, err := f.Peek(0, SniffSize)
	if err != nil {
		return nil, err
	}
	makePlan := planner(head)
	if makePlan == nil {
		return nil, api.Errorf(api.CodeUnsupportedMedia, "This file is not MP4, MOV, 3GP, M4A, WebM, Matroska, MP3, Ogg Opus or WAV.")
	}
	plan, err := makePlan(f)
	if err != nil {
		return nil, refuse(err)
	}
	c := &Clip{
		MediaType: plan.MediaType, Duration: plan.Duration, Size: plan.Size, Removed: plan.Removed.Names(),
		NeedsDisplay: !mediaTypes[plan.MediaType].common || !playsEverywhere(plan.Video) || !playsEverywhere(plan.Audio),
		src:          src, srcSize: size, plan: plan,
	}
	if video := plan.Video; video != nil {
		if c.Video, c.Width, c.Height = true, video.Width, video.Height; min(c.Width, c.Height) == 0 {
			return nil, refuse(source.Damaged("its video has no size"))
		}
	}
	return c, nil
}

func playsEverywhere(t *source.Track) bool { return t == nil || t.Common && !isHDR(t.Transfer) }

func isHDR(transfer int) bool { return transfer == source.TransferPQ || transfer == source.TransferHLG }

// refuse turns a fault of the file into the sender's error.
func refuse(err error) error {
	if r, ok := errors.AsType[*source.Refusal](err); ok {
		return api.Errorf(api.CodeUnsupportedMedia, "This clip %s.", r.Cause).Because(r.Reason)
	}
	if e, ok := errors.AsType[*source.LimitError](err); ok {
		return api.Errorf(api.CodeTooLarge, "This clip is past the limit of %s %s.", humanize.Comma(e.Limit), e.What).
			Because("clip_too_complex").WithLimit(e.Limit)
	}
	return err
}

// Write reads the file again, and writes the Size bytes of its cleaned form.
// It may be called again, but not by two goroutines at once.
func (c *Clip) Write(ctx context.Context, dst io.Writer) error {
	counted := &countingWriter{Writer: dst}
	w := bufio.NewWriterSize(counted, 128<<10)
	if err := c.plan.Write(source.New(ctx, c.src, c.srcSize), w); err != nil {
		return err
	}
	if err := w.Flush(); err != nil {
		return err
	}
	if counted.bytes != c.Size {
		return fmt.Errorf("a clip planned as %d bytes came to %d", c.Size, counted.bytes)
	}
	return nil
}

type countingWriter struct {
	io.Writer
	bytes int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.bytes += int64(n)
	return n, err
}
