package media

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/hagaki/hagaki/media/format"
)

// skipLimit is the widest gap that is cheaper to read through than to ask the shelf again.
const skipLimit = 1 << 20

// shelfReader gives random access to bytes on the shelf, with one request for
// each run that is read in order.
type shelfReader struct {
	// open returns a stream from an offset, which may end before the content does.
	open func(offset int64) (io.ReadCloser, error)

	mu     sync.Mutex
	stream io.ReadCloser
	offset int64
	// failure stays, so that a format cannot take a failing shelf for damaged content.
	failure error
}

// readShelf lets work read size bytes. A failure of the shelf outranks work's own.
func readShelf(size int64, open func(offset int64) (io.ReadCloser, error), work func(*io.SectionReader) error) error {
	r := &shelfReader{open: open}
	err := work(io.NewSectionReader(r, 0, size))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closeStream()
	if err != nil && r.failure != nil {
		return r.failure
	}
	return err
}

func (r *shelfReader) ReadAt(p []byte, offset int64) (n int, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if gap := offset - r.offset; r.stream != nil && gap != 0 {
		if gap < 0 || gap > skipLimit {
			r.closeStream()
		} else if _, err := io.CopyN(io.Discard, r.stream, gap); err != nil {
			r.closeStream()
		}
	}
	for n < len(p) && r.failure == nil {
		fresh := r.stream == nil
		if fresh {
			stream, err := r.open(offset + int64(n))
			if err != nil {
				r.failure = shelfFailed(err)
				break
			}
			r.stream = stream
		}
		got, err := io.ReadFull(r.stream, p[n:])
		if n += got; err == nil {
			break
		}
		// The end of a part, or a connection that was dropped while it lay idle.
		if r.closeStream(); fresh && got == 0 {
			if errors.Is(err, io.EOF) {
				err = errors.New("an object is shorter than it was stored")
			}
			r.failure = shelfFailed(err)
		}
	}
	r.offset = offset + int64(n)
	return n, r.failure
}

func (r *shelfReader) closeStream() {
	if r.stream != nil {
		_ = r.stream.Close() // It was only read.
		r.stream = nil
	}
}

func (s *Service) formOf(o object) format.Form {
	return format.Form{Size: o.size, MediaType: o.mediaType, Bytes: o.bytes, Open: func(ctx context.Context) (io.ReadCloser, error) {
		return s.shelf.Get(ctx, o.key, 0)
	}}
}
