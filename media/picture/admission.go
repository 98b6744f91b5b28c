package picture

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/hagaki/hagaki/media/ffmpeg"
	"github.com/hagaki/hagaki/media/picture/container"
)

// A request takes a place, then memory, then a worker, always in that order,
// and holds no bytes of its file while it waits for the first two.
type request struct {
	src    io.ReaderAt
	size   int64
	task   task
	ffmpeg *ffmpeg.Program

	mediaType, name string
}

// inspectMemory bounds the files held while their headers are checked.
func inspectMemory(budget int64) int64 { return min(budget/8, 64<<20) }

func (p *Processor) run(ctx context.Context, r request, keep func(*job, renditions) error) error {
	head, err := r.read(min(r.size, SniffSize))
	if err != nil {
		return err
	}
	if r.mediaType, r.name = container.Sniff(head); r.mediaType == "" {
		return notAPicture(r.name)
	}
	r.ffmpeg = p.ffmpeg
	if err := p.attempt(ctx, r, keep); !errors.Is(err, errNotForFFmpeg) {
		return err
	}
	// The built-in decoders have the last word on a file, and another cost.
	r.ffmpeg = nil
	return p.attempt(ctx, r, keep)
}

func (p *Processor) attempt(ctx context.Context, r request, keep func(*job, renditions) error) error {
	j, err := p.admit(ctx, r)
	if err != nil {
		return err
	}
	defer p.places.Release(1)
	defer p.memory.Release(j.cost)

	made, err := p.work(ctx, j)
	if refusal, ok := errors.AsType[undecodable](err); ok && ctx.Err() == nil {
		return r.refuse(refusal)
	}
	if err != nil {
		return errors.Join(ctx.Err(), err)
	}
	if made.Original.Data == nil {
		made.Original = Rendition{j.MediaType, j.Data}
	}
	return keep(j, made)
}

// admit returns a job that holds a place and its cost in memory.
func (p *Processor) admit(ctx context.Context, r request) (*job, error) {
	j, cost, err := p.inspect(ctx, r)
	if err != nil || j != nil {
		return j, err
	}
	if err := p.places.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := p.memory.Acquire(ctx, cost); err != nil {
		p.places.Release(1)
		return nil, err
	}
	if j, err = r.open(); err != nil {
		p.memory.Release(cost)
		p.places.Release(1)
		return nil, err
	}
	j.cost = cost
	return j, nil
}

// inspect checks the limits without queueing behind any decoder, so that a
// refusal is quick on a busy server too. It admits the job if there is room at
// once. Otherwise it returns only the cost: cleaning again is cheaper than
// keeping the file in memory through the wait.
func (p *Processor) inspect(ctx context.Context, r request) (*job, int64, error) {
	if err := r.checkMemory(fileCopies*r.size, p.budget); err != nil {
		return nil, 0, err
	}
	held := min(fileCopies*r.size, inspectMemory(p.budget))
	if err := p.inspecting.Acquire(ctx, held); err != nil {
		return nil, 0, err
	}
	defer p.inspecting.Release(held)

	j, err := r.open()
	if err == nil {
		err = r.check(j.File)
	}
	if err != nil {
		return nil, 0, err
	}
	j.cost = fileCopies*r.size + j.memory()
	most := j.cost
	if j.task == forUpload && j.displaysLater() {
		display := *j
		display.task = forDisplay
		most = max(most, fileCopies*r.size+display.memory())
	}
	if err := r.checkMemory(most, p.budget); err != nil {
		return nil, 0, err
	}
	if p.places.TryAcquire(1) {
		if p.memory.TryAcquire(j.cost) {
			return j, j.cost, nil
		}
		p.places.Release(1)
	}
	return nil, j.cost, nil
}

func (p *Processor) work(ctx context.Context, j *job) (renditions, error) {
	if err := p.workers.Acquire(ctx, 1); err != nil {
		return renditions{}, err
	}
	defer p.workers.Release(1)
	j.deadline = p.deadline
	if err := j.trim(ctx); err != nil || !j.draws() {
		return renditions{}, err
	}
	if j.needsChild() {
		return j.renderInChild(ctx)
	}
	return j.render(ctx)
}

func (r request) open() (*job, error) {
	data, err := r.read(r.size)
	if err != nil {
		return nil, err
	}
	file, err := container.Clean(r.mediaType, data)
	if err != nil {
		return nil, r.refuse(err)
	}
	j := &job{File: file, task: r.task}
	if suitsFFmpeg(file) {
		j.ffmpeg = r.ffmpeg
	}
	return j, nil
}

func (r request) read(n int64) ([]byte, error) {
	data := make([]byte, n)
	if _, err := io.ReadFull(io.NewSectionReader(r.src, 0, n), data); err != nil {
		return nil, fmt.Errorf("reading a picture: %w", err)
	}
	return data, nil
}
