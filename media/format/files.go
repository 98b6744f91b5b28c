package format

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/hagaki/hagaki/api"
)

// files keeps any content as it came.
type files struct{ limit int64 }

func (f files) Admit(size int64) error {
	return admit(size, f.limit, "A clip or a file", "--max-file", "file_too_large")
}

func (files) Clean(_ context.Context, src *io.SectionReader, keep func(*Result) error) error {
	return keep(&Result{Forms: []Form{FormOf(Original, "application/octet-stream", src)}})
}

func (files) Rework(context.Context, Task, *io.SectionReader, func(Form) error) error { return nil }

// orFile keeps as a file what its Format can never clean. A limit or a fault of
// the server's is no such cause: a sound photo would go out with its location.
type orFile struct {
	Format
	files files
}

func (o orFile) Admit(size int64) error { return cmp.Or(o.Format.Admit(size), o.files.Admit(size)) }

func (o orFile) Clean(ctx context.Context, src *io.SectionReader, keep func(*Result) error) error {
	err := o.Format.Clean(ctx, src, keep)
	if !errors.Is(err, &api.Error{Code: api.CodeUnsupportedMedia}) {
		return err
	}
	return o.files.Clean(ctx, src, keep)
}
