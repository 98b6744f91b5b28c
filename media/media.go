// Package media owns attachments from upload to removal: who may read one, which
// message holds it, and that the shelf has nothing the database has forgotten.
// What the bytes mean is left to package format.
//
// An attachment is ready until its uploader sends it, claimed by that one
// message, and at last deleting. A reference is no permission: a ready attachment
// is for its uploader alone, and a claimed one for the present members of its room.
package media

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/singleflight"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/media/ffmpeg"
	"github.com/hagaki/hagaki/media/format"
	"github.com/hagaki/hagaki/media/shelf"
)

// Service takes uploads, serves downloads and sweeps the shelf.
type Service struct {
	cfg     Config
	db      *db.DB
	log     *slog.Logger
	shelf   shelf.Shelf
	formats *format.Set
	// converts is whether this node has ffmpeg.
	converts bool
	// apiPath is where the routes are, from the host's root.
	apiPath string

	limits *limits
	space  space
	// sweepEvery is the pause between sweeps that no deletion asked for, and so
	// also between attempts on a shelf that is down.
	sweepEvery time.Duration
	// partSize is the most of a resumable upload that a killed node loses.
	partSize int64
	// stalls counts the writes that the shelf left unanswered.
	stalls atomic.Int64

	shared singleflight.Group
	// running ends when Run does.
	running context.Context
	stop    context.CancelFunc

	metrics
}

// New opens the shelf.
func New(ctx context.Context, d *db.DB, env httpx.Env, cfg Config, dataDir string) (*Service, error) {
	cfg, err := cfg.withDefaults()
	if err != nil {
		return nil, err
	}
	helper, err := ffmpeg.Find(cfg.FFmpeg)
	if err != nil {
		return nil, err
	}
	spoolDir := filepath.Join(dataDir, "spool")
	if err := os.MkdirAll(spoolDir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the folder for arriving uploads: %w; give --data a folder that this user may write to", err)
	}
	if err := resume(ctx, d); err != nil { // A node must start on a full disk too.
		env.Log.Warn("what the last run left half done waits until its time is up", "error", err)
	}
	s := &Service{
		cfg: cfg, db: d, log: env.Log, converts: helper != nil, apiPath: env.PublicURL.EscapedPath() + "api/v1",
		formats: format.New(format.Config{
			MaxPicture: int64(cfg.MaxUpload), MaxFile: int64(cfg.MaxFile), DecodeMemory: int64(cfg.DecodeMemory),
			FFmpeg: helper, Scratch: spoolDir, Log: env.Log,
		}),
		limits:     newLimits(env, cfg.Quota),
		sweepEvery: 3 * time.Second, partSize: 8 << 20,
	}
	if s.shelf, err = shelf.Open(ctx, cfg.Config, dataDir); err != nil {
		return nil, err
	}
	s.space = newSpace(spoolDir, shelf.Folder(dataDir), cfg.S3Endpoint != "")
	s.running, s.stop = context.WithCancel(context.Background())
	s.registerMetrics(env.Metrics)
	return s, nil
}

// Routes adds the routes to a router that requires a session.
func (s *Service) Routes(r chi.Router) {
	r.Post("/media", httpx.Handle(s.post))
	r.Get("/media/limits", httpx.Handle(s.showLimits))
	r.Get("/media/{ref}", httpx.Handle(s.download))
	r.Head("/media/{ref}", httpx.Handle(s.download))
	r.Delete("/media/{ref}", httpx.Handle(s.discard))
	r.Get("/media/{ref}/info", httpx.Handle(s.showInfo))
	r.Put("/media/{ref}/poster", httpx.Handle(s.putPoster))
	r.Post("/media/{ref}/copy", httpx.Handle(s.copy))
	r.Post("/archives", httpx.Handle(s.prepareArchive))
	r.Get("/archives/{archiveId}", httpx.Handle(s.downloadArchive))
	r.Get("/admin/storage", httpx.Handle(s.storage))
	s.tusRoutes(r)
	s.portraitRoutes(r)
}

// Run sweeps the shelf and does the jobs until ctx ends.
func (s *Service) Run(ctx context.Context) {
	defer s.shelf.Close()
	context.AfterFunc(ctx, s.stop)
	var workers sync.WaitGroup
	workers.Go(func() { s.keepSweeping(ctx) })
	workers.Go(func() { s.keepWorking(ctx, format.MakeDisplay, format.Reclean) })
	if s.converts {
		workers.Go(func() { s.keepWorking(ctx, format.Convert) })
	}
	workers.Wait()
}

// Ready reports whether the shelf answers.
func (s *Service) Ready(ctx context.Context) error {
	if err := s.shelf.Ping(ctx); err != nil {
		return fmt.Errorf("%s: %w", s.shelf, err)
	}
	return nil
}

// share runs work once for all on this node who ask for key at the same time.
// It goes on if they leave, so that a client which a proxy cuts off gets further
// with each attempt.
func share[T any](s *Service, key string, work func(context.Context) (T, error)) (T, error) {
	result, err, _ := s.shared.Do(key, func() (any, error) { return work(s.running) })
	return result.(T), err
}
