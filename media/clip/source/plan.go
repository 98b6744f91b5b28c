package source

import (
	"bufio"
	"fmt"
	"math"
	"time"

	"github.com/hagaki/hagaki/media/picture/meta"
)

// The limits that more than one format has.
const (
	MaxFrames     = 2_000_000 // of all tracks together, where a format needs a table of them
	MaxFrameBytes = 32 << 20
	MaxTracks     = 32
	MaxConfig     = 256 << 10 // bytes that describe one track's codec
)

// Plan is the outcome of the first pass over a file: what the cleaned file
// will be, and how to write it.
type Plan struct {
	MediaType string
	Demuxer   string // ffmpeg's name for the container
	Duration  time.Duration
	Size      int64
	Removed   meta.Kinds
	Video     *Track // the track that players show, or nil
	Audio     *Track // the track that players sound, or nil

	// Write makes the second pass. Its caller flushes w, which reports any
	// error again, so Write checks only one write for each frame.
	Write func(f *File, w *bufio.Writer) error
}

// Track is what someone who plays a track must know.
type Track struct {
	Index         int  // among the cleaned file's tracks of its kind
	Common        bool // every browser decodes it
	Width, Height int  // upright
	Deep          bool // may have more than 8 bits a sample
	Transfer      int  // the code point of H.273 that the container states, or 0
}

// The transfer characteristics of HDR.
const (
	TransferPQ  = 16
	TransferHLG = 18
)

// Seconds converts a count of ticks, of which rate make a second.
func Seconds(ticks, rate int64) time.Duration {
	const longest = math.MaxInt64 / 2
	return time.Duration(min(math.Round(float64(ticks)*float64(time.Second)/float64(rate)), longest))
}

// Refusal says why a file cannot be rebuilt.
type Refusal struct {
	Reason string // stable, for programs
	Cause  string // completes "This file …"
}

func (r *Refusal) Error() string { return r.Cause }

// The refusals that need no detail.
var (
	ErrCutShort = CutShort("a part of it is missing")
	ErrEmpty    = &Refusal{"clip_empty", "holds neither video nor sound"}
)

// CutShort refuses a file that ends too early.
func CutShort(detail string) error { return &Refusal{"clip_cut_short", "is cut short: " + detail} }

// Damaged refuses a file that breaks its format's rules.
func Damaged(detail string) error { return &Refusal{"clip_damaged", "is damaged: " + detail} }

// Unsupported refuses a file for something valid, in which metadata could not be told from the rest.
func Unsupported(format string, args ...any) error {
	return &Refusal{"clip_codec", fmt.Sprintf("has "+format+", which Hagaki cannot clean", args...)}
}

// LimitError refuses a file that has more than Limit of something.
type LimitError struct {
	What  string
	Limit int64
}

func (e *LimitError) Error() string { return fmt.Sprintf("has more than %d %s", e.Limit, e.What) }

// ErrTooManyFrames refuses a file whose tables would pass MaxFrames.
var ErrTooManyFrames = &LimitError{"frames of video and sound", MaxFrames}
