package media

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/media/format"
)

// scrapePatience keeps a hung shelf or database from failing the whole scrape.
const scrapePatience = 2 * time.Second

type metrics struct {
	uploads, jobs *prometheus.CounterVec
	swept         prometheus.Counter
}

func (s *Service) registerMetrics(registry prometheus.Registerer) {
	with := promauto.With(registry)
	s.uploads = with.NewCounterVec(prometheus.CounterOpts{
		Name: "hagaki_uploads_total", Help: "Uploads, by result: stored, or the code of the refusal.",
	}, []string{"result"})
	s.jobs = with.NewCounterVec(prometheus.CounterOpts{
		Name: "hagaki_media_jobs_total", Help: "Attempts at work on stored attachments, by task and result: done, dropped or failed.",
	}, []string{"task", "result"})
	s.jobs.WithLabelValues(string(format.Convert), "failed") // An alert on it needs a 0 to rise from.
	s.swept = with.NewCounter(prometheus.CounterOpts{
		Name: "hagaki_images_swept_total", Help: "Attachments and unfinished uploads whose objects this node removed from the shelf.",
	})
	gauge := func(name, help string, read func(context.Context) (int64, error)) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			ctx, cancel := context.WithTimeout(s.running, scrapePatience)
			defer cancel()
			if value, err := read(ctx); err == nil {
				return float64(value)
			}
			return 0
		})
	}
	gauge("hagaki_shelf_up", "1 if the shelf answers, and else 0.", func(ctx context.Context) (int64, error) {
		return 1, s.shelf.Ping(ctx)
	})
	gauge("hagaki_disk_room_bytes", "What uploads may still take of the data disk. At 0 they are refused.", func(ctx context.Context) (int64, error) {
		report, err := s.space.report(s.db.With(ctx))
		return report.Room, err
	})
}

// countUpload counts the end of an upload.
func (s *Service) countUpload(err error) {
	result := "stored"
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		result = string(refusal.Code)
	} else if err != nil {
		result = string(api.CodeUnavailable)
	}
	s.uploads.WithLabelValues(result).Inc()
}
