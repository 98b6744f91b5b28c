// Package media owns images from upload to removal: who may read one, which
// message holds it, and that the shelf has nothing the database has forgotten.
//
// An image is uploading while its objects are written, ready until its uploader
// sends it, claimed by that one message, and at last deleting. A reference is
// no permission: a ready image is for its uploader alone, and a claimed one for
// the present members of its room.
package media

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/media/picture"
	"github.com/hagaki/hagaki/media/shelf"
)

// Service takes uploads, serves downloads and sweeps the shelf.
type Service struct {
	db       *db.DB
	log      *slog.Logger
	shelf    shelf.Shelf
	pictures *picture.Processor
	mayRead  func(ctx context.Context, actorID, roomID string) (bool, error)

	spoolDir  string
	maxUpload ByteSize
	// patience is how long a client may be silent in an upload or a download.
	patience time.Duration
	// sweepEvery is the pause between sweeps that no deletion asked for, and so
	// also between attempts on a shelf that is down.
	sweepEvery time.Duration
	limits     *limits
	// stalls counts the writes that the shelf left unanswered.
	stalls atomic.Int64

	uploads *prometheus.CounterVec
	swept   prometheus.Counter
}

// New opens the shelf. MayRead says whether a person is a member of a room now.
func New(ctx context.Context, d *db.DB, env httpx.Env, cfg Config, dataDir string,
	mayRead func(ctx context.Context, actorID, roomID string) (bool, error),
) (*Service, error) {
	spoolDir := filepath.Join(dataDir, "spool")
	if err := os.MkdirAll(spoolDir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the folder for arriving uploads: %w; give --data a folder that this user may write to", err)
	}
	if err := resume(ctx, d); err != nil {
		return nil, err
	}
	store, err := shelf.Open(ctx, cfg.Config, dataDir)
	if err != nil {
		return nil, err
	}
	metrics := promauto.With(env.Metrics)
	return &Service{
		db:         d,
		log:        env.Log,
		shelf:      store,
		pictures:   picture.New(int64(cmp.Or(cfg.DecodeMemory, defaultDecodeMemory))),
		mayRead:    mayRead,
		spoolDir:   spoolDir,
		maxUpload:  cmp.Or(cfg.MaxUpload, defaultMaxUpload),
		patience:   30 * time.Second,
		sweepEvery: 3 * time.Second,
		limits:     newLimits(env, cfg.Quota),
		uploads: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "hagaki_uploads_total", Help: "Uploads, by result: stored, or the code of the refusal.",
		}, []string{"result"}),
		swept: metrics.NewCounter(prometheus.CounterOpts{
			Name: "hagaki_images_swept_total", Help: "Images whose objects this node removed from the shelf.",
		}),
	}, nil
}

// Routes adds the image routes to a router that requires a session.
func (s *Service) Routes(r chi.Router) {
	r.Post("/media", httpx.Handle(s.post))
	r.Get("/media/{ref}", httpx.Handle(s.download))
	r.Head("/media/{ref}", httpx.Handle(s.download))
	r.Delete("/media/{ref}", httpx.Handle(s.discard))
	r.Get("/admin/storage", httpx.Handle(s.storage))
}

// Ready reports whether the shelf answers.
func (s *Service) Ready(ctx context.Context) error {
	if err := s.shelf.Ping(ctx); err != nil {
		return fmt.Errorf("%s: %w", s.shelf, err)
	}
	return nil
}
