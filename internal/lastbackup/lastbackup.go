// Package lastbackup owns the record of the last backup that succeeded. The
// backup command writes it, and a server shows it to administrators and as a metric.
package lastbackup

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

// Backup is one that succeeded.
type Backup struct {
	Time api.Time `json:"time"`
	// Kind is "folder" or "zip".
	Kind      string `json:"kind"`
	Encrypted bool   `json:"encrypted"`
}

// Tables lists the tables that this package owns.
func Tables() []db.Table {
	// Nothing has backed up a restored server yet.
	return []db.Table{{Name: "last_backup", Kept: db.NoRow}}
}

// Record notes that a backup has just succeeded.
func Record(ctx context.Context, d *db.DB, b Backup) error {
	_, err := d.Exec(ctx, `INSERT INTO last_backup (id, finished_at, kind, encrypted) VALUES (1, $1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET finished_at = excluded.finished_at, kind = excluded.kind, encrypted = excluded.encrypted`,
		time.Now().UnixMilli(), b.Kind, b.Encrypted)
	return err
}

// Service shows the record.
type Service struct{ db *db.DB }

var succeededAt = prometheus.NewDesc("hagaki_backup_last_success_timestamp_seconds", "When the last backup succeeded, or 0 if none has.", nil, nil)

// New registers the metric.
func New(d *db.DB, env httpx.Env) *Service {
	s := &Service{d}
	env.Metrics.MustRegister(s)
	return s
}

// last returns nil if no backup has succeeded.
func (s *Service) last(ctx context.Context) (*Backup, error) {
	var b Backup
	var at int64
	err := s.db.QueryRow(ctx, `SELECT finished_at, kind, encrypted FROM last_backup`).Scan(&at, &b.Kind, &b.Encrypted)
	if errors.Is(err, db.ErrNoRows) {
		return nil, nil
	}
	b.Time = api.UnixMilli(at)
	return &b, err
}

// Routes adds the administrators' route to a router that requires a session.
func (s *Service) Routes(r chi.Router) {
	r.Get("/admin/backup", httpx.Handle(func(w http.ResponseWriter, r *http.Request) error {
		if !auth.From(r.Context()).Admin {
			return api.Errorf(api.CodeForbidden, "Only an administrator may do this.").Because("admins_only")
		}
		last, err := s.last(r.Context())
		if err != nil {
			return err
		}
		return httpx.JSON(w, http.StatusOK, map[string]*Backup{"last": last})
	}))
}

// Describe implements prometheus.Collector.
func (s *Service) Describe(to chan<- *prometheus.Desc) { to <- succeededAt }

// Collect implements prometheus.Collector. It gives no value while the database is away.
func (s *Service) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	last, err := s.last(ctx)
	if err != nil {
		return
	}
	var seconds int64
	if last != nil {
		seconds = last.Time.Unix()
	}
	to <- prometheus.MustNewConstMetric(succeededAt, prometheus.GaugeValue, float64(seconds))
}
