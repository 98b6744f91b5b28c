package backup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/media"
	"github.com/hagaki/hagaki/media/shelf"
)

var errDamaged = errors.New("its bytes are not those that were stored")

// lost tells an object that is gone or damaged from a shelf that did not answer.
func lost(err error) bool { return errors.Is(err, shelf.ErrNotFound) || errors.Is(err, errDamaged) }

func liveObjects(q db.Querier) ([]media.Object, error) {
	objects, err := media.Objects(q)
	return slices.DeleteFunc(objects, func(o media.Object) bool { return !o.Live }), err
}

// checked reads an object, and ends with errDamaged if the bytes are not its own.
type checked struct {
	ctx  context.Context
	from io.Reader
	want media.Object
	hash hash.Hash
	// failure is the reader's own, which a caller may need to tell from a writer's.
	failure error
}

func check(ctx context.Context, from io.Reader, o media.Object) *checked {
	return &checked{ctx: ctx, from: io.LimitReader(from, o.Bytes+1), want: o, hash: sha256.New()}
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	c.hash.Write(p[:n])
	c.want.Bytes -= int64(n)
	ended := errors.Is(err, io.EOF)
	if c.want.Bytes < 0 || (ended || c.want.Bytes == 0) && hex.EncodeToString(c.hash.Sum(nil)) != c.want.SHA256 {
		n, err, ended = 0, errDamaged, false
	}
	if !ended {
		err = cmp.Or(err, c.ctx.Err())
		c.failure = err
	}
	return n, err
}

// copyObject streams an object from the shelf. What it wrote is sound only if it succeeds.
func (s *store) copyObject(ctx context.Context, to io.Writer, o media.Object) error {
	body, err := s.shelf.Get(ctx, o.Key, 0)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(to, check(ctx, body, o))
	return err
}

// parallelObjects hides the latency of a shelf.
const parallelObjects = 4

// eachObject works on a few objects at a time, up to the first failure.
func eachObject[T any](ctx context.Context, objects []T, work func(context.Context, T) error) error {
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(parallelObjects)
	for _, o := range objects {
		if working.Err() != nil {
			break
		}
		group.Go(func() error { return work(working, o) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
