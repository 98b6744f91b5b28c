// Package picture turns an uploaded file into what may be stored: the original
// without its metadata, and smaller renditions that any browser shows. It owns
// the limits on pictures and the memory and processor time spent on them.
package picture

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hagaki/hagaki/media/ffmpeg"
	"github.com/hagaki/hagaki/media/picture/container"
)

// Result is an accepted picture.
type Result struct {
	MediaType     string
	Width, Height int      // upright
	Removed       []string // what cleaning took out, such as "location"; never nil

	// Display has no Data if the original serves as it is, or if DisplayLater.
	Original, Display, Thumb, Tiny Rendition
	// DisplayLater means that browsers cannot show the original, and that
	// Processor.Display makes what they can.
	DisplayLater bool
}

// Rendition is one stored form of a picture.
type Rendition struct {
	MediaType string
	Data      []byte
}

// SniffSize is how much of a file's beginning Recognises wants.
const SniffSize = container.SniffSize

// Recognises reports whether a file begins like one of the accepted formats.
func Recognises(head []byte) bool {
	mediaType, _ := container.Sniff(head)
	return mediaType != ""
}

const (
	// maxWorkers caps how many pictures are decoded at once. More would only
	// raise the peak of memory: four keep up with dozens of photos a second.
	maxWorkers = 4
	// placesPerWorker lets a worker go on while earlier results are being stored.
	placesPerWorker = 4
	// decodeDeadline is for a decoder in another process.
	decodeDeadline = 3 * time.Minute
)

// Processor processes pictures within a memory budget. It is safe for concurrent use.
//
// Each of its methods reads a file from src and hands what it made to keep,
// whose error it returns. That counts against the budget until keep returns, and
// must not be used afterwards. An *api.Error is a refusal of the file. Any other
// error, such as a decoder that was killed, is the server's: trying again may succeed.
type Processor struct {
	budget                              int64
	inspecting, places, memory, workers *semaphore.Weighted
	ffmpeg                              *ffmpeg.Program
	deadline                            time.Duration
}

// New returns a Processor that decodes within decodeMemory bytes, its children's
// included. With ff, which may be nil, HEIC and AVIF are decoded faster.
func New(decodeMemory int64, ff *ffmpeg.Program) *Processor {
	workers := int64(min(runtime.GOMAXPROCS(0), maxWorkers))
	return &Processor{
		budget:     decodeMemory,
		inspecting: semaphore.NewWeighted(inspectMemory(decodeMemory)),
		places:     semaphore.NewWeighted(workers * placesPerWorker),
		memory:     semaphore.NewWeighted(decodeMemory),
		workers:    semaphore.NewWeighted(workers),
		ffmpeg:     ff,
		deadline:   decodeDeadline,
	}
}

// Process checks, cleans and resizes an upload.
func (p *Processor) Process(ctx context.Context, src io.ReaderAt, size int64, keep func(*Result) error) error {
	return p.run(ctx, request{src: src, size: size, task: forUpload}, func(j *job, made renditions) error {
		upright := j.Upright()
		return keep(&Result{
			MediaType: made.Original.MediaType, Width: upright.X, Height: upright.Y, Removed: j.Removed.Names(),
			Original: made.Original, Display: made.Display, Thumb: made.Thumb, Tiny: made.Tiny,
			DisplayLater: j.displaysLater(),
		})
	})
}

// Display makes the display of a stored original whose Result had DisplayLater.
// Process has made sure that this fits the budget.
func (p *Processor) Display(ctx context.Context, src io.ReaderAt, size int64, keep func(Rendition) error) error {
	return p.run(ctx, request{src: src, size: size, task: forDisplay}, func(_ *job, made renditions) error {
		return keep(made.Display)
	})
}

// Reclean cleans a stored original again, and calls keep only if that changed it.
// Its size in pixels stays. Its media type changes if a crop was hiding pixels.
func (p *Processor) Reclean(ctx context.Context, src io.ReaderAt, size int64, keep func(Rendition) error) error {
	return p.run(ctx, request{src: src, size: size, task: forRecleaning}, func(_ *job, made renditions) error {
		if int64(len(made.Original.Data)) == size {
			before, after := sha256.New(), sha256.Sum256(made.Original.Data)
			if _, err := io.Copy(before, io.NewSectionReader(src, 0, size)); err != nil || bytes.Equal(before.Sum(nil), after[:]) {
				return err
			}
		}
		return keep(made.Original)
	})
}
