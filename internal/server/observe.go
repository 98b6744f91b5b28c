package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"net/http/pprof"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hagaki/hagaki/internal/httpx"
)

func newRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

func (s *Server) metricsHandler() http.Handler {
	r := chi.NewRouter()
	r.Handle("/metrics", promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{}))
	// Not pprof's cmdline, nor expvar: the command line may hold secrets.
	r.HandleFunc("/debug/pprof/profile", pprof.Profile)
	r.HandleFunc("/debug/pprof/trace", pprof.Trace)
	r.HandleFunc("/debug/pprof/*", pprof.Index)
	return r
}

// observe counts and logs each request by its route's pattern, never by its
// path or query, which hold what people typed.
func (s *Server) observe() func(http.Handler) http.Handler {
	durations := promauto.With(s.registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "hagaki_http_request_seconds", Help: "Time to answer a request, by route and status.",
		Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
	}, []string{"route", "status"})
	log := s.env.Log
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			start, recorded := time.Now(), middleware.NewWrapResponseWriter(w, r.ProtoMajor)
			w.Header().Set("X-Content-Type-Options", "nosniff")
			next.ServeHTTP(recorded, r.WithContext(httpx.WithLog(r.Context(), log)))

			route, took := "other", time.Since(start)
			if pattern := chi.RouteContext(r.Context()).RoutePattern(); pattern != "" {
				route = r.Method + " " + pattern
			}
			status := cmp.Or(recorded.Status(), http.StatusOK)
			durations.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
			if log.Enabled(r.Context(), slog.LevelDebug) {
				log.Debug("request", "route", route, "status", status, "took", took.String(), "client", httpx.ClientIP(r))
			}
		})
	}
}
