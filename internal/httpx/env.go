// Package httpx owns what every handler shares: its surroundings, JSON in and
// out, and the one mapping from errors to answers.
package httpx

import (
	"log/slog"
	"net/url"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
)

// Env is the server that a feature runs in.
type Env struct {
	// PublicURL is where people reach the server. Its path ends with a slash.
	PublicURL *url.URL
	Log       *slog.Logger
	Metrics   prometheus.Registerer
	// NoRateLimit lifts rates and the caps on each person.
	NoRateLimit bool
}

// WithDefaults fills what is unset with surroundings that record nothing.
func (e Env) WithDefaults() Env {
	if e.PublicURL == nil {
		e.PublicURL = &url.URL{Scheme: "http", Host: "localhost", Path: "/"}
	}
	if e.Log == nil {
		e.Log = slog.New(slog.DiscardHandler)
	}
	if e.Metrics == nil {
		e.Metrics = prometheus.NewRegistry()
	}
	return e
}

// Link returns the public address of rest, an already escaped path with any
// query or fragment.
func (e Env) Link(rest string) string {
	return strings.TrimSuffix(e.PublicURL.String(), "/") + "/" + strings.TrimPrefix(rest, "/")
}
