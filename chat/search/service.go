package search

import (
	"context"
	"log/slog"
	"math"
	"math/rand/v2"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
)

const (
	// indexDelay gathers events into one commit of the index. Each node adds up
	// to half as much again, so that two seldom work out the same step.
	indexDelay = time.Second
	indexPoll  = 15 * time.Second
)

// Chat is what search needs of the service that writes the logs.
type Chat interface {
	Follow(hear func(roomID string, events []roomlog.Record))
	Allow(actorID string) error
}

// Service answers searches, and brings the index up to the logs: after their
// commits, and not in them.
type Service struct {
	db       *db.DB
	log      *slog.Logger
	chat     Chat
	appended bell.Bell
}

// New must be called before chat runs.
func New(d *db.DB, env httpx.Env, chat Chat) *Service {
	env = env.WithDefaults()
	s := &Service{db: d, log: env.Log, chat: chat, appended: bell.New()}
	chat.Follow(func(string, []roomlog.Record) { s.appended.Ring() })
	promauto.With(env.Metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "hagaki_search_unindexed_events", Help: "Events that the search index has yet to reach, in the whole cluster.",
	}, s.lag)
	return s
}

func (s *Service) lag() float64 {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	var events int64
	if s.db.QueryRow(ctx, `SELECT CAST(COALESCE(SUM(r.last_seq - COALESCE(i.seq, 0)), 0) AS BIGINT)`+unindexed).Scan(&events) != nil {
		return math.NaN()
	}
	return float64(events)
}

// Routes adds the search call to a router that has required a session.
func (s *Service) Routes(r chi.Router) { r.Get("/search", httpx.Handle(s.search)) }

// Run keeps the index current until ctx ends.
func (s *Service) Run(ctx context.Context) {
	defer s.db.Subscribe(roomlog.TopicAppended, s.appended.Hear)()
	for {
		if s.round(ctx) {
			continue
		}
		if !s.appended.Wait(ctx, indexPoll) || !bell.Sleep(ctx, indexDelay+rand.N(indexDelay/2)) {
			return
		}
	}
}

// round gives each room that is behind one step, so that a long history cannot
// keep the others waiting. It reports whether events were left.
func (s *Service) round(ctx context.Context) (more bool) {
	var roomIDs []string
	bell.Attempt(ctx, s.log, "find unindexed messages", func(ctx context.Context) (err error) {
		roomIDs, err = behind(s.db.With(ctx))
		return err
	})
	for len(roomIDs) > 0 && ctx.Err() == nil {
		bell.Attempt(ctx, s.log, "index messages", func(ctx context.Context) error {
			done, err := step(ctx, s.db, roomIDs, segmentPostings)
			roomIDs, more = roomIDs[done.rooms:], more || done.more
			if done.erased {
				s.db.Erased()
			}
			return err
		})
	}
	return more && ctx.Err() == nil
}
