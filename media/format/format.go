// Package format puts pictures, clips and plain files behind one interface, so
// that the store knows none of them. Bytes go in and bytes come out: there is no
// HTTP and no SQL here.
package format

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/media/clip"
	"github.com/hagaki/hagaki/media/ffmpeg"
	"github.com/hagaki/hagaki/media/picture"
	"github.com/hagaki/hagaki/media/picture/container"
)

// Format turns one kind of content into what may be stored. A refusal of the
// content is an *api.Error; any other error is the server's, and may pass.
// What keep is given is valid, and counts against the memory budget, until it returns.
type Format interface {
	// Admit refuses a size that is past this format's limit.
	Admit(size int64) error
	// Clean checks, cleans and measures src.
	Clean(ctx context.Context, src *io.SectionReader, keep func(*Result) error) error
	// Rework does a task on a stored original. It calls keep unless there is nothing to change.
	Rework(ctx context.Context, task Task, original *io.SectionReader, keep func(Form) error) error
}

// Result is accepted content.
type Result struct {
	Width, Height int // upright
	Duration      time.Duration
	// Removed names the kinds of metadata that went.
	Removed []string
	// Forms starts with the original.
	Forms []Form
	// Later is what is left to do once the upload has been answered, if anything.
	Later Task
}

// Form is one size of some content.
type Form struct {
	Size, MediaType string
	Bytes           int64
	// Open may be called again once its last result is closed.
	Open func(context.Context) (io.ReadCloser, error)
}

// The sizes that a Form may have.
const (
	Original = "original"
	Display  = "display"
	Thumb    = "thumb"
	Tiny     = "tiny"
)

// FormOf returns the Form whose bytes are those of content.
func FormOf(size, mediaType string, content *io.SectionReader) Form {
	return Form{size, mediaType, content.Size(), func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(content, 0, content.Size())), nil
	}}
}

// InMemory returns data as a source.
func InMemory(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// Task is work on a stored original.
type Task string

const (
	// MakeDisplay makes the size Display of a picture, in about a second.
	MakeDisplay Task = "display"
	// Convert makes the size Display of a clip. It needs ffmpeg, and may take an hour.
	Convert Task = "convert"
	// Reclean replaces a picture's original that an earlier release cleaned less well.
	Reclean Task = "reclean"
)

// Config is what the formats may use.
type Config struct {
	MaxPicture, MaxFile, DecodeMemory int64
	// FFmpeg is nil if there is none. It works in the folder Scratch.
	FFmpeg  *ffmpeg.Program
	Scratch string
	Log     *slog.Logger
}

// Set is all the formats.
type Set struct {
	pictures pictures
	clips    clips
	files    files
}

// New returns the formats.
func New(cfg Config) *Set {
	s := &Set{pictures: pictures{picture.New(cfg.DecodeMemory, cfg.FFmpeg), cfg.MaxPicture}, files: files{cfg.MaxFile}}
	s.clips = newClips(cfg, s)
	return s
}

// HeadSize is how much of the content's beginning Identify wants.
const HeadSize = max(container.SniffSize, clip.SniffSize)

// Identify returns the format of content that begins with head. With asFile,
// content that can be cleaned still is, and the rest is kept as it came.
func (s *Set) Identify(head []byte, asFile bool) (Format, error) {
	mediaType, what := container.Sniff(head)
	var found Format
	switch {
	case clip.Sniff(head):
		found = s.clips
	case mediaType != "":
		found = s.pictures
	case asFile:
		return s.files, nil
	default:
		return nil, api.Errorf(api.CodeUnsupportedMedia,
			"This file is %s. Hagaki cleans JPEG, PNG, GIF, WebP, HEIC and AVIF pictures, and MP4, MOV, 3GP, WebM, M4A, MP3, Ogg and WAV clips. "+
				"Anything else can be sent unchanged, as a file.", what).Because("unsupported_format")
	}
	if asFile {
		return orFile{found, s.files}, nil
	}
	return found, nil
}

// Admit refuses a size that is too large whatever the content turns out to be.
func (s *Set) Admit(size int64, asFile bool) error {
	if size <= s.pictures.limit && !asFile {
		return nil
	}
	return s.files.Admit(size)
}

// Largest returns the greatest size that any format takes.
func (s *Set) Largest() int64 { return max(s.pictures.limit, s.files.limit) }

// Of returns the format of a stored original.
func (s *Set) Of(mediaType string) Format {
	switch api.KindOf(mediaType) {
	case api.KindImage:
		return s.pictures
	case api.KindFile:
		return s.files
	default:
		return s.clips
	}
}

// Extension returns the end of a file name for a picture or a clip, such as ".jpg".
func Extension(mediaType string) string {
	_, subtype, _ := strings.Cut(mediaType, "/")
	return cmp.Or(clip.Extension(mediaType), "."+strings.Replace(subtype, "jpeg", "jpg", 1))
}

func admit(size, limit int64, what, flag, reason string) error {
	if size <= limit {
		return nil
	}
	return api.Errorf(api.CodeTooLarge, "%s may be at most %s on this server (%s).", what, humanize.IBytes(uint64(limit)), flag).
		Because(reason).WithLimit(limit)
}
