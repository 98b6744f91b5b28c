// Package notify owns notifications: each device's target and choices, the
// queue of deliveries and the record of what was decided.
//
// A message commits with an outbox row. The expander turns that into one
// delivery for each listening device, and the dispatcher leases deliveries,
// decides afresh, and sends. Any node may do either, and none writes when idle.
package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"golang.org/x/time/rate"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/notify/disclosure"
	"github.com/hagaki/hagaki/notify/webpush"
)

// Config is the notifier's flags.
type Config struct {
	MaxLevel api.Level     `name:"push-max-level" default:"preview" enum:"none,content-free,sender,preview" help:"The most that any notification may show: ${enum}."`
	Grace    time.Duration `name:"push-grace" default:"10s" help:"How long a person with an open socket has to read a message before it rings."`
	Allow    []string      `name:"push-allow" placeholder:"ORIGIN" help:"Private or plain-HTTP origins that pushes and webhooks may reach."`
	Contact  string        `name:"push-contact" placeholder:"URL" help:"A mailto: or https: URL at which push services can reach you. Default: the origin at which each device subscribed."`
	Delay    time.Duration `name:"push-delay" default:"0s" help:"Hold each device's push back by a random time up to this, to blur who shares a room."`
	Slot     time.Duration `name:"push-slot" default:"0s" help:"Send pushes only at multiples of this, with a device's pushes of one slot folded into one."`
	Cover    bool          `name:"push-cover" help:"Have all covered devices ring together, really or silently, to hide who shares a room. It makes --push-slot 30s unless that is given."`
}

// longestWait keeps grace, delay and slot together well short of disclosure.GiveUp.
const longestWait = 6 * time.Hour

func (c Config) check() error {
	if c.MaxLevel.Rank() < 0 {
		return errors.New("--push-max-level must be none, content-free, sender or preview")
	}
	for flag, d := range map[string]time.Duration{"grace": c.Grace, "delay": c.Delay, "slot": c.Slot} {
		if d < 0 || d > longestWait {
			return fmt.Errorf("--push-%s must be from 0s to %s", flag, longestWait)
		}
	}
	u, err := url.Parse(c.Contact)
	if c.Contact == "" || err == nil && (u.Scheme == "mailto" && u.Opaque != "" || u.Scheme == "https" && u.Host != "") {
		return nil
	}
	return errors.New("--push-contact must look like mailto:you@example.org or https://example.org")
}

// Hints between the workers and between nodes.
const (
	topicOutbox   = "push-outbox"
	topicDue      = "push-due"
	topicFeedTest = "push-feed-test"
)

const (
	// pollEvery is how soon a worker finds work that no hint announced, such
	// as that of a node which died.
	pollEvery = time.Second
	// stepTimeout frees a worker from a database connection that has hung.
	stepTimeout = 30 * time.Second
)

// Service is the notifier of one node.
type Service struct {
	db       *db.DB
	env      httpx.Env
	sessions *auth.Service
	chat     Chat

	maxLevel api.Level
	schedule disclosure.Schedule
	baseURL  string
	contact  string
	vapid    *webpush.VAPID
	client   *webpush.Client
	feeds    feeds
	metrics  metrics

	// quiet holds a parsedQuiet for each actor, since loading a zone is slow.
	quiet    sync.Map
	tests    *httpx.Limiter
	changes  *httpx.Limiter
	warnings rate.Sometimes
}

// New returns a notifier, which sends nothing until Run.
func New(ctx context.Context, d *db.DB, env httpx.Env, cfg Config, sessions *auth.Service, chat Chat) (*Service, error) {
	cfg.MaxLevel = cmp.Or(cfg.MaxLevel, api.LevelPreview)
	if cfg.Cover {
		cfg.Slot = cmp.Or(cfg.Slot, defaultCoverSlot)
	}
	if err := cfg.check(); err != nil {
		return nil, err
	}
	s := &Service{
		db: d, env: env, sessions: sessions, chat: chat,
		maxLevel: cfg.MaxLevel,
		schedule: disclosure.Schedule{Grace: cfg.Grace, Delay: cfg.Delay, Slot: cfg.Slot, Cover: cfg.Cover},
		contact:  cfg.Contact,
		baseURL:  env.Link(""),
		feeds:    feeds{streams: map[string][]*stream{}, closing: make(chan struct{})},
		tests:    env.Limiter("test pushes", 6*time.Second, 10),
		changes:  env.Limiter("changes to notification settings", 500*time.Millisecond, 120),
		warnings: rate.Sometimes{Interval: 10 * time.Second},
	}
	if len(s.baseURL) > disclosure.MaxBaseURL {
		return nil, fmt.Errorf("--public-url may have at most %d bytes, so that its links fit in a push", disclosure.MaxBaseURL)
	}
	var err error
	if s.client, err = webpush.NewClient(cfg.Allow, webpush.SystemNetwork()); err != nil {
		return nil, fmt.Errorf("--push-allow: %w", err)
	}
	if s.vapid, err = loadVAPID(ctx, d); err != nil {
		return nil, fmt.Errorf("cannot load the VAPID key: %w", err)
	}
	s.metrics = newMetrics(d, env.Metrics)
	return s, nil
}

// loadVAPID makes the key on first use. Of nodes that start together, one wins.
func loadVAPID(ctx context.Context, d *db.DB) (*webpush.VAPID, error) {
	key, err := webpush.NewVAPIDKey()
	if err != nil {
		return nil, err
	}
	err = d.Write(ctx, func(tx *db.Tx) error {
		tx.Queue(`INSERT INTO push_keys (name, private) VALUES ('vapid', $1) ON CONFLICT DO NOTHING`, key)
		return tx.QueryRow(`SELECT private FROM push_keys WHERE name = 'vapid'`).Scan(&key)
	})
	if err != nil {
		return nil, err
	}
	return webpush.NewVAPID(key)
}

// Routes adds the notifier's calls to a router that requires a session.
func (s *Service) Routes(r chi.Router) {
	r.Get("/device", httpx.Handle(s.getDevice))
	r.Patch("/device", httpx.Handle(s.patchDevice))
	r.Put("/device/push", httpx.Handle(s.putTarget))
	r.Delete("/device/push", httpx.Handle(s.deleteTarget))
	r.Post("/device/push/test", httpx.Handle(s.testPush))
	r.Get("/rooms/{roomId}/notifications", httpx.Handle(s.getRoomChoice))
	r.Put("/rooms/{roomId}/notifications", httpx.Handle(s.putRoomChoice))
	r.Get("/me/notifications", httpx.Handle(s.listRoomChoices))
	r.Get("/me/quiet-hours", httpx.Handle(s.getQuietHours))
	r.Put("/me/quiet-hours", httpx.Handle(s.putQuietHours))
	r.Get("/notifications", httpx.Handle(s.explain))
	r.Post("/notifications/what-if", httpx.Handle(s.whatIf))
	r.Get("/notifications/notice", httpx.Handle(s.notice))
}

// Run delivers until ctx ends. It then ends the feeds, and records the attempts
// that were under way. Call it once.
func (s *Service) Run(ctx context.Context) {
	var workers sync.WaitGroup
	workers.Go(func() { s.expand(ctx) })
	workers.Go(func() { s.dispatch(ctx) })
	workers.Go(func() { s.sweep(ctx) })
	<-ctx.Done()
	close(s.feeds.closing)
	workers.Wait()
	s.client.Close()
}

// report logs a worker's failure, unless the server is stopping.
func (s *Service) report(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil {
		s.env.Log.Error("the notifier could not "+what+"; it will try again", "error", err)
	}
}

// runtimeSource is the runtime's generator: unpredictable, and safe to share.
type runtimeSource struct{}

func (runtimeSource) Uint64() uint64 { return rand.Uint64() }

func chance() *rand.Rand { return rand.New(runtimeSource{}) }
