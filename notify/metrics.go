package notify

import (
	"context"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hagaki/hagaki/internal/db"
)

// metrics has no label that a user chooses, not even a push service's host.
type metrics struct {
	queued   prometheus.Counter
	attempts *prometheus.CounterVec
}

func newMetrics(d *db.DB, registry prometheus.Registerer) metrics {
	with := promauto.With(registry)
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "hagaki_push_waiting", Help: "Deliveries that wait, and messages not yet expanded, on all nodes.",
	}, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		var waiting int64
		err := d.QueryRow(ctx, `SELECT (SELECT COUNT(*) FROM push_outbox) +
			(SELECT COUNT(*) FROM push_deliveries WHERE lane IS NOT NULL)`).Scan(&waiting)
		if err != nil {
			return math.NaN()
		}
		return float64(waiting)
	})
	return metrics{
		queued: with.NewCounter(prometheus.CounterOpts{
			Name: "hagaki_push_queued_total", Help: "Deliveries that this node queued.",
		}),
		attempts: with.NewCounterVec(prometheus.CounterOpts{
			Name: "hagaki_push_attempts_total", Help: "Attempts that this node made.",
		}, []string{"transport", "outcome"}),
	}
}
