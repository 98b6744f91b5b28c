// Package picture turns an uploaded file into what may be stored: the original
// without its metadata, and smaller renditions that any browser shows. It owns
// the limits on pictures and the memory and processor time spent on them.
package picture

import (
	"context"
	"errors"
	"fmt"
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

	Original, Display, Thumb, Tiny Rendition
	// DisplayLater means that browsers cannot show the original, and that
	// Processor.Display makes what they can.
	DisplayLater bool
}

// SniffSize is how much of a file's beginning Recognises wants.
const SniffSize = container.SniffSize

// Recognises reports whether a file begins like one of the accepted formats.
func Recognises(head []byte) bool {
	mediaType, _ := container.Sniff(head)
	return mediaType != ""
}

// Rendition is one stored form of a picture. Nil Data means that the cleaned
// original serves as it is.
type Rendition struct {
	MediaType string
	Data      []byte
}

const (
	// maxWorkers caps how many pictures are decoded at once. More would only
	// raise the peak of memory: four keep up with dozens of photos a second.
	maxWorkers = 4
	// placesPerWorker lets a worker go on while earlier results are being stored.
	placesPerWorker = 4
	// inspectMemory bounds the files held while their headers are checked.
	inspectMemory = 64 << 20
)

// Processor processes pictures within a memory budget. It is safe for concurrent use.
//
// An upload takes a place, then memory, then a worker, always in that order,
// and holds no bytes of its file while it waits for the first two.
type Processor struct {
	budget                              int64
	inspecting, places, memory, workers *semaphore.Weighted
	childDeadline                       time.Duration
}

// New returns a Processor that decodes within decodeMemory bytes.
func New(decodeMemory int64, _ ...*ffmpeg.Program) *Processor {
	workers := int64(min(runtime.GOMAXPROCS(0), maxWorkers))
	return &Processor{
		budget:        decodeMemory,
		inspecting:    semaphore.NewWeighted(inspectMemory),
		places:        semaphore.NewWeighted(workers * placesPerWorker),
		memory:        semaphore.NewWeighted(decodeMemory),
		workers:       semaphore.NewWeighted(workers),
		childDeadline: childDeadline,
	}
}

// Process checks, cleans and resizes the file in src, and hands the result to
// keep, whose error it returns. The result counts against the budget until keep
// returns, and must not be used afterwards. A refusal is an *api.Error.
func (p *Processor) Process(ctx context.Context, src io.ReaderAt, size int64, keep func(*Result) error) error {
	u := upload{src: src, size: size}
	if err := u.identify(); err != nil {
		return err
	}
	file, cost, err := p.admit(ctx, u)
	if err != nil {
		return err
	}
	defer p.places.Release(1)
	defer p.memory.Release(cost)

	made, err := p.work(ctx, file, cost)
	if refusal := (undecodable{}); errors.As(err, &refusal) && ctx.Err() == nil {
		return u.refuse(refusal)
	}
	if err != nil {
		return errors.Join(ctx.Err(), err)
	}
	upright := file.Upright()
	return keep(&Result{
		MediaType: file.MediaType, Width: upright.X, Height: upright.Y, Removed: file.Removed.Names(),
		Original: Rendition{MediaType: file.MediaType, Data: file.Data},
		Display:  made.Display, Thumb: made.Thumb, Tiny: made.Tiny,
	})
}

// Display makes the display of a stored original, and hands it to keep.
func (p *Processor) Display(ctx context.Context, src io.ReaderAt, size int64, keep func(Rendition) error) error {
	return p.Process(ctx, src, size, func(r *Result) error { return keep(r.Display) })
}

// Reclean cleans a stored original again, and hands it to keep if that changed it.
func (p *Processor) Reclean(ctx context.Context, src io.ReaderAt, size int64, keep func(Rendition) error) error {
	return p.Process(ctx, src, size, func(r *Result) error {
		if int64(len(r.Original.Data)) == size {
			return nil
		}
		return keep(r.Original)
	})
}

// admit returns the cleaned file, holding a place and its cost in memory.
func (p *Processor) admit(ctx context.Context, u upload) (*container.File, int64, error) {
	file, cost, err := p.inspect(ctx, u)
	if err != nil || file != nil {
		return file, cost, err
	}
	if err := p.places.Acquire(ctx, 1); err != nil {
		return nil, 0, err
	}
	if err := p.memory.Acquire(ctx, cost); err != nil {
		p.places.Release(1)
		return nil, 0, err
	}
	if file, err = u.clean(); err != nil {
		p.memory.Release(cost)
		p.places.Release(1)
	}
	return file, cost, err
}

// inspect checks the limits without queueing behind any decoder, so that a
// refusal is quick on a busy server too. It admits the file if there is room at
// once. Otherwise it returns only the cost: cleaning again is cheaper than
// keeping the file in memory through the wait.
func (p *Processor) inspect(ctx context.Context, u upload) (*container.File, int64, error) {
	held := min(fileCopies*u.size, inspectMemory)
	if err := p.inspecting.Acquire(ctx, held); err != nil {
		return nil, 0, err
	}
	defer p.inspecting.Release(held)

	file, err := u.clean()
	if err != nil {
		return nil, 0, err
	}
	cost := fileCopies*u.size + renderMemory(file)
	if err := u.check(file, cost, p.budget); err != nil {
		return nil, 0, err
	}
	if p.places.TryAcquire(1) {
		if p.memory.TryAcquire(cost) {
			return file, cost, nil
		}
		p.places.Release(1)
	}
	return nil, cost, nil
}

func (p *Processor) work(ctx context.Context, file *container.File, cost int64) (renditions, error) {
	if err := p.workers.Acquire(ctx, 1); err != nil {
		return renditions{}, err
	}
	defer p.workers.Release(1)
	if needsChild(file) {
		return renderInChild(ctx, file, cost, p.childDeadline)
	}
	return render(ctx, file)
}

// upload is a file that has not been accepted yet.
type upload struct {
	src             io.ReaderAt
	size            int64
	mediaType, name string
}

func (u *upload) identify() error {
	head, err := u.read(min(u.size, container.SniffSize))
	if err != nil {
		return err
	}
	if u.mediaType, u.name = container.Sniff(head); u.mediaType == "" {
		return unsupported(u.name)
	}
	return nil
}

func (u *upload) clean() (*container.File, error) {
	data, err := u.read(u.size)
	if err != nil {
		return nil, err
	}
	file, err := container.Clean(u.mediaType, data)
	if err != nil {
		return nil, u.refuse(err)
	}
	return file, nil
}

func (u *upload) read(n int64) ([]byte, error) {
	data := make([]byte, n)
	if _, err := io.ReadFull(io.NewSectionReader(u.src, 0, n), data); err != nil {
		return nil, fmt.Errorf("reading the upload: %w", err)
	}
	return data, nil
}
