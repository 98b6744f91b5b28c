package cli

import (
	"bytes"
	"context"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

// maxPiped bounds an image that must be held in memory to be sent twice.
const maxPiped = 256 << 20

// images is the files of one send.
type images struct {
	readers []io.ReadSeeker
	files   []*os.File
	total   int64
	bar     *progressbar.ProgressBar // nil unless a person is watching
}

// openImages opens every file first, so that a mistyped name sends nothing.
// The caller closes the result even after an error.
func openImages(ctx context.Context, t console, paths []string) (*images, error) {
	all := &images{}
	for _, path := range paths {
		content, size, err := all.open(ctx, t, path)
		if err != nil {
			return all, err
		}
		all.readers = append(all.readers, &image{io.NewSectionReader(content, 0, size), path, all.total, all})
		all.total += size
	}
	if _, watched := descriptor(t.err); watched && all.total > 0 {
		all.bar = progressbar.NewOptions64(all.total,
			progressbar.OptionSetWriter(t.err), progressbar.OptionSetDescription("Uploading"), progressbar.OptionSetWidth(24),
			progressbar.OptionShowBytes(true), progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	return all, nil
}

func (all *images) open(ctx context.Context, t console, path string) (io.ReaderAt, int64, error) {
	stream := t.in
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, 0, usagef("--image: %v", err)
		}
		all.files = append(all.files, file)
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, info.Size(), nil
		}
		stream = file
	}
	data, err := unlessInterrupted(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(stream, maxPiped+1)) })
	switch {
	case ctx.Err() != nil:
		return nil, 0, ctx.Err()
	case err != nil:
		return nil, 0, usagef("--image: %v", err)
	case len(data) > maxPiped:
		return nil, 0, usagef("--image: a piped image may hold at most %d MiB", maxPiped>>20)
	}
	return bytes.NewReader(data), int64(len(data)), nil
}

func (all *images) clearProgress() {
	if all.bar != nil {
		_ = all.bar.Clear() // The bar is a courtesy, and no reason to fail.
	}
}

func (all *images) close() {
	for _, file := range all.files {
		_ = file.Close() // It was only read.
	}
}

// image moves the bar as it is read, and back again when an upload is retried.
type image struct {
	*io.SectionReader
	path  string
	start int64
	of    *images
}

// Name is what the client calls the image in an error.
func (i *image) Name() string { return i.path }

func (i *image) Read(p []byte) (int, error) {
	n, err := i.SectionReader.Read(p)
	if i.of.bar != nil {
		offset, _ := i.Seek(0, io.SeekCurrent) // It cannot fail.
		_ = i.of.bar.Set64(i.start + offset)
	}
	return n, err
}
