package chat

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	commands *prometheus.CounterVec
	batch    prometheus.Histogram
	commit   prometheus.Histogram
}

func newMetrics(registry prometheus.Registerer) metrics {
	add := promauto.With(registry)
	return metrics{
		commands: add.NewCounterVec(prometheus.CounterOpts{
			Name: "hagaki_chat_commands_total",
			Help: "Sends, edits, deletions and reactions that reached the writer, by outcome: accepted, duplicate, refused or failed.",
		}, []string{"outcome"}),
		batch: add.NewHistogram(prometheus.HistogramOpts{
			Name: "hagaki_chat_batch_commands", Help: "Commands in one commit.",
			Buckets: prometheus.ExponentialBuckets(1, 2, 9),
		}),
		commit: add.NewHistogram(prometheus.HistogramOpts{
			Name: "hagaki_chat_commit_seconds", Help: "Time to write and commit one batch.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 3, 10),
		}),
	}
}
