// Package source holds what the formats share: reading an upload in bounded
// memory, the reasons to refuse one, and the plan of its cleaned form.
package source

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
)

const (
	blockSize = 128 << 10
	blocks    = 2 * MaxTracks
	// rereads is how many times over one pass may read a file. Frames in a
	// random order would otherwise cost a block each.
	rereads = 32
)

// File reads an upload for one pass. It asks its reader only for whole blocks,
// since each call may cost a decryption or a request.
type File struct {
	Size int64

	ctx     context.Context
	reader  io.ReaderAt
	budget  int64    // bytes that may still be read
	cache   []*block // the latest read first
	frame   []byte
	reports int // calls of Dropped, which a file of many small blocks would make costly
}

type block struct {
	start int64
	data  []byte
}

// New starts a pass, which fails once ctx has ended.
func New(ctx context.Context, reader io.ReaderAt, size int64) *File {
	return &File{Size: size, ctx: ctx, reader: reader, budget: rereads * size}
}

// Bytes returns a copy of the n bytes at an offset. The caller bounds n.
func (f *File) Bytes(at, n int64) ([]byte, error) { return f.appendTo(nil, at, n) }

// Frame is Bytes into a buffer that the next Frame reuses.
func (f *File) Frame(at, n int64) (_ []byte, err error) {
	if n > MaxFrameBytes {
		return nil, &LimitError{"bytes in one frame", MaxFrameBytes}
	}
	f.frame, err = f.appendTo(f.frame[:0], at, n)
	return f.frame, err
}

// Peek returns up to n bytes, fewer at the file's end, for reading until the next call on f.
func (f *File) Peek(at, n int64) ([]byte, error) {
	if n = min(n, f.Size-at); n <= 0 || at < 0 {
		return nil, nil
	}
	rest, err := f.from(at)
	if err != nil || n <= int64(len(rest)) {
		return rest[:min(n, int64(len(rest)))], err
	}
	return f.Bytes(at, n)
}

// Copy writes the n bytes at an offset, which lie within the file, to w.
func (f *File) Copy(w io.Writer, at, n int64) error {
	for end := at + n; at < end; {
		rest, err := f.from(at)
		if err != nil {
			return err
		}
		written, err := w.Write(rest[:min(end-at, int64(len(rest)))])
		if err != nil {
			return err
		}
		at += int64(written)
	}
	return nil
}

// Contains reports whether a word occurs from an offset on.
func (f *File) Contains(at int64, word []byte) (bool, error) {
	for ; at < f.Size; at += blockSize {
		if part, err := f.Frame(at, min(blockSize+int64(len(word)), f.Size-at)); err != nil || bytes.Contains(part, word) {
			return err == nil, err
		}
	}
	return false, nil
}

func (f *File) appendTo(out []byte, at, n int64) ([]byte, error) {
	if at < 0 || n < 0 || n > f.Size-at {
		return nil, ErrCutShort
	}
	out = slices.Grow(out, int(n))
	for end := at + n; at < end; {
		rest, err := f.from(at)
		if err != nil {
			return nil, err
		}
		rest = rest[:min(end-at, int64(len(rest)))]
		out = append(out, rest...)
		at += int64(len(rest))
	}
	return out, nil
}

// from returns the bytes from an offset within the file to the end of its block.
func (f *File) from(at int64) ([]byte, error) {
	start := at - at%blockSize
	if i := f.find(start); i >= 0 {
		return f.cache[i].data[at-start:], nil
	}
	if err := f.ctx.Err(); err != nil {
		return nil, err
	}
	n := min(blockSize, f.Size-start)
	if f.budget -= n; f.budget < 0 {
		return nil, Damaged("its frames are scattered out of order")
	}
	b := f.evict(start)
	b.start, b.data = start, slices.Grow(b.data[:0], int(n))[:n]
	if got, err := f.reader.ReadAt(b.data, start); got < len(b.data) {
		return nil, fmt.Errorf("reading the upload: %w", err)
	}
	f.cache = slices.Insert(f.cache, 0, b)
	return b.data[at-start:], nil
}

func (f *File) find(start int64) int {
	return slices.IndexFunc(f.cache, func(b *block) bool { return b.start == start })
}

// evict returns a block to read into. Reading straight on alternates between two, which stay in the processor's cache.
func (f *File) evict(start int64) *block {
	i := f.find(start - 2*blockSize)
	if i < 0 && len(f.cache) < blocks {
		return &block{}
	}
	if i < 0 {
		i = blocks - 1
	}
	b := f.cache[i]
	f.cache = slices.Delete(f.cache, i, i+1)
	return b
}
