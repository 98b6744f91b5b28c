package media

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/media/picture"
	"github.com/hagaki/hagaki/media/shelf"
)

const (
	// storeLimit is how long an image may be uploading. After that its node is
	// taken for dead, and a node that is not has given up.
	storeLimit = 5 * time.Minute
	// unsentLife is how long an image may be ready.
	unsentLife = 24 * time.Hour
)

// object is one size of an image, on its way to the shelf.
type object struct {
	picture.Rendition
	size, key, sha256 string
}

func objectsOf(ref string, result *picture.Result) (objects []object) {
	for size, rendition := range map[string]picture.Rendition{
		"original": result.Original, "display": result.Display, "thumb": result.Thumb, "tiny": result.Tiny,
	} {
		if rendition.Data != nil {
			// The prefix keeps a folder shelf's directories small.
			key := ref[:2] + "/" + ref + "." + size
			objects = append(objects, object{rendition, size, key, fmt.Sprintf("%x", sha256.Sum256(rendition.Data))})
		}
	}
	return objects
}

// store writes the row, then the objects, and then marks the row ready.
func (s *Service) store(ctx context.Context, actorID string, result *picture.Result) (api.Upload, error) {
	ctx, cancel := context.WithTimeout(ctx, storeLimit)
	defer cancel()
	// In one case, because some file systems ignore it.
	ref := strings.ToLower(rand.Text())
	image := api.Attachment{Ref: ref, MediaType: result.MediaType, Width: result.Width, Height: result.Height}
	objects := objectsOf(ref, result)
	if err := s.reserve(ctx, actorID, image, objects); err != nil {
		return api.Upload{}, err
	}
	err := s.put(ctx, objects)
	if err == nil {
		err = s.markReady(ctx, ref)
	}
	if err != nil {
		s.abandon(ctx, ref)
		return api.Upload{}, err
	}
	return api.Upload{Attachment: image, Bytes: int64(len(result.Original.Data)), Removed: result.Removed, Kind: api.KindImage, Cleaned: true}, nil
}

// reserve records an image as uploading, if its uploader has room for it.
func (s *Service) reserve(ctx context.Context, actorID string, image api.Attachment, objects []object) error {
	var bytes int64
	for _, o := range objects {
		bytes += int64(len(o.Data))
	}
	return s.db.Write(ctx, func(tx *db.Tx) error {
		tx.Queue(`INSERT INTO media_uploaders (actor_id) VALUES ($1) ON CONFLICT (actor_id) DO UPDATE SET actor_id = excluded.actor_id`, actorID)
		if err := s.limits.fits(tx, actorID, bytes); err != nil {
			return err
		}
		tx.Queue(`INSERT INTO media_images (ref, actor_id, state, media_type, width, height, bytes, unfinished, due_at)
			VALUES ($1, $2, 'uploading', $3, $4, $5, $6, TRUE, $7)`,
			image.Ref, actorID, image.MediaType, image.Width, image.Height, bytes, after(storeLimit))
		for _, o := range objects {
			tx.Queue(`INSERT INTO media_objects (ref, size, shelf_key, media_type, bytes, sha256) VALUES ($1, $2, $3, $4, $5, $6)`,
				image.Ref, o.size, o.key, o.MediaType, len(o.Data), o.sha256)
		}
		return nil
	})
}

func (s *Service) put(ctx context.Context, objects []object) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, o := range objects {
		group.Go(func() error { return s.shelf.Put(ctx, o.key, bytes.NewReader(o.Data), int64(len(o.Data))) })
	}
	err := group.Wait()
	if errors.Is(err, shelf.ErrStalled) {
		s.stalls.Add(1)
	}
	if err != nil {
		return shelfFailed(err)
	}
	return nil
}

// shelfFailed is logged, and reaches the caller as a retryable "unavailable".
func shelfFailed(err error) error { return fmt.Errorf("shelf: %w", err) }

func (s *Service) markReady(ctx context.Context, ref string) error {
	changed, err := s.db.Exec(ctx, `UPDATE media_images SET state = 'ready', unfinished = FALSE, due_at = $2
		WHERE ref = $1 AND state = 'uploading'`, ref, after(unsentLife))
	if err == nil && changed == 0 {
		return errors.New("the sweeper took an upload before it was finished")
	}
	return err
}

// abandon hands a failed upload to the sweeper now, which frees its share of
// the quota. Should that fail too, the row expires.
func (s *Service) abandon(ctx context.Context, ref string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	err := s.db.Write(ctx, func(tx *db.Tx) error {
		_, err := condemn(tx, `ref = $1`, ref)
		return err
	})
	if err != nil {
		s.log.Warn("a failed upload stays until it expires", "error", err)
	}
}

// after returns the stored form of the time d from now.
func after(d time.Duration) int64 { return time.Now().Add(d).UnixMilli() }

// newRef is in one case, because some file systems ignore it.
func newRef() string { return strings.ToLower(rand.Text()) }

func insertScrap(tx *db.Tx, ref, state string, dueAt int64) {
	tx.Queue(`INSERT INTO media_images (ref, actor_id, state, media_type, width, height, bytes, unfinished, due_at)
		VALUES ($1, '', $2, '', 0, 0, 0, $3, $4)`, ref, state, state == "uploading", dueAt)
}
