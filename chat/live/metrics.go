package live

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	sockets prometheus.Gauge
	slow    prometheus.Counter
}

func newMetrics(registry prometheus.Registerer) metrics {
	add := promauto.With(registry)
	return metrics{
		sockets: add.NewGauge(prometheus.GaugeOpts{Name: "hagaki_chat_sockets", Help: "Open sockets."}),
		slow: add.NewCounter(prometheus.CounterOpts{
			Name: "hagaki_chat_slow_sockets_total", Help: "Sockets closed because they read too slowly.",
		}),
	}
}
