// Package live owns the sockets at /chat: their commands, the events that they
// watch, presence and typing. It stores nothing, and a socket that it closes
// loses nothing, since the client resumes from the log.
package live

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/chat"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/memory"
)

// The hints that only sockets care for, with their payloads.
const (
	topicTyping   = "chat.typing"   // A room and a person.
	topicPresence = "chat.presence" // A bulletin.
)

const (
	maxSockets = 32
	// fanoutPoll is the longest that a lost hint delays an event.
	fanoutPoll = time.Second
)

// Hub knows this node's sockets and what they watch. Its locks nest in the
// order hub, fanout, presence, socket.
type Hub struct {
	db       *db.DB
	log      *slog.Logger
	sessions *auth.Service
	chat     *chat.Service
	metrics  metrics
	// capped says that the limits for each person hold.
	capped     bool
	maxWatched int
	// pingEvery is how often a socket is pinged, and how long it has to answer.
	pingEvery time.Duration

	presence *presence
	lists    *lists
	backlog  backlog
	// behind rings when a fanout needs events from the database.
	behind bell.Bell

	mu      sync.RWMutex
	stopped bool
	sockets map[string][]*socket // By person.
	fanouts map[string]*fanout
	stale   map[*fanout]struct{}
	open    sync.WaitGroup
}

// New returns a hub that follows rooms, which must not be running yet.
func New(d *db.DB, env httpx.Env, sessions *auth.Service, rooms *chat.Service) *Hub {
	env = env.WithDefaults()
	h := &Hub{
		db: d, log: env.Log, sessions: sessions, chat: rooms, metrics: newMetrics(env.Metrics),
		capped: !env.NoRateLimit, maxWatched: 5000, pingEvery: 20 * time.Second,
		presence: newPresence(d), backlog: backlog{budget: memory.Sockets.Bytes()}, behind: bell.New(),
		sockets: map[string][]*socket{}, fanouts: map[string]*fanout{}, stale: map[*fanout]struct{}{},
	}
	h.lists = newLists(h)
	rooms.Follow(h.publish)
	return h
}

// Online reports whether a person has a socket open on any node.
func (h *Hub) Online(actorID string) bool { return h.presence.has(anywhere, actorID) }

// Run serves the fanouts until ctx ends. It then closes every socket, once its
// commands are answered, and waits for them.
func (h *Hub) Run(ctx context.Context) {
	for topic, hear := range map[string]func(string){
		roomlog.TopicAppended: h.heardAppended,
		roomlog.TopicClosed:   func(roomID string) { h.markStale(h.fanout(roomID)) },
		roomlog.TopicChanged:  h.lists.roomChanged,
		roomlog.TopicListed:   h.lists.heardListed,
		roomlog.TopicReceipt:  h.heardReceipt,
		auth.TopicChanged:     h.heardPerson,
		topicTyping:           h.heardTyping,
		topicPresence:         h.presence.hear,
	} {
		defer h.db.Subscribe(topic, hear)()
	}
	defer h.db.OnResync(h.lists.everything)()

	var running sync.WaitGroup
	running.Go(func() { h.lists.run(ctx) })
	running.Go(func() { h.presence.run(ctx) })
	running.Go(func() { h.showPresence(ctx) })
	running.Go(func() {
		for bell.Sleep(ctx, fanoutPoll) {
			bell.Attempt(ctx, h.log, "look for missed events", h.poll)
		}
	})
	for h.behind.Wait(ctx, fanoutPoll) {
		h.catchUp(ctx)
	}

	h.mu.Lock()
	h.stopped = true
	h.mu.Unlock()
	for _, s := range h.everySocket() {
		s.finish(websocket.StatusGoingAway, "the server is shutting down")
	}
	h.open.Wait()
	running.Wait()
}

// add registers a socket, which must later be removed.
func (h *Hub) add(s *socket) error {
	actorID := s.session.ActorID
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stopped {
		return chat.ShuttingDown()
	}
	if h.capped && len(h.sockets[actorID]) >= maxSockets {
		return api.Errorf(api.CodeRateLimited, "A person may have at most %d sockets open.", maxSockets).
			Because("too_many_sockets").WithLimit(maxSockets)
	}
	h.sockets[actorID] = append(h.sockets[actorID], s)
	h.open.Add(1)
	h.presence.enter(anywhere, actorID)
	return nil
}

func (h *Hub) remove(s *socket) {
	actorID := s.session.ActorID
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sockets[actorID] = slices.DeleteFunc(h.sockets[actorID], func(other *socket) bool { return other == s })
	if len(h.sockets[actorID]) == 0 {
		delete(h.sockets, actorID)
	}
	h.presence.exit(anywhere, actorID)
	h.open.Done()
}

func (h *Hub) socketsOf(actorIDs ...string) (sockets []*socket) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, actorID := range actorIDs {
		sockets = append(sockets, h.sockets[actorID]...)
	}
	return sockets
}

func (h *Hub) people() []string {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.Collect(maps.Keys(h.sockets))
}

func (h *Hub) everySocket() []*socket { return h.socketsOf(h.people()...) }

// fanout returns a room's fanout, or nil if nobody here watches it.
func (h *Hub) fanout(roomID string) *fanout {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.fanouts[roomID]
}

// watch adds a paused watcher. A new fanout starts after seq, which was read earlier.
func (h *Hub) watch(s *socket, roomID string, seq int64) *watcher {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.fanouts[roomID]
	if f == nil {
		f = &fanout{roomID: roomID, seq: seq, presence: h.presence, watchers: map[*watcher]struct{}{}}
		h.fanouts[roomID] = f
	}
	return f.add(s)
}

// unwatch ends a watch, whether or not its fanout has already dropped it.
func (h *Hub) unwatch(w *watcher) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if w.fanout.remove(w) && h.fanouts[w.fanout.roomID] == w.fanout {
		delete(h.fanouts, w.fanout.roomID)
	}
}

// publish hands out events that this node has just committed.
func (h *Hub) publish(roomID string, events []roomlog.Record) {
	if f := h.fanout(roomID); f != nil && !f.deliver(events) {
		h.markStale(f)
	}
	h.lists.roomAppended(roomID)
	h.shed()
}

func (h *Hub) heardAppended(payload string) {
	roomID, last, _ := strings.Cut(payload, " ")
	seq, _ := strconv.ParseInt(last, 10, 64)
	h.reach(roomID, seq)
	h.lists.roomAppended(roomID)
}

func (h *Hub) heardTyping(payload string) {
	roomID, actorID, _ := strings.Cut(payload, " ")
	if f := h.fanout(roomID); f != nil {
		f.relay(actorID, frame(map[string]string{"type": "typing", "roomId": roomID, "actorId": actorID}))
	}
}

// heardPerson tells every socket, since everyone may list the people here.
func (h *Hub) heardPerson(actorID string) {
	changed := frame(map[string]string{"type": "person", "actorId": actorID})
	for _, s := range h.everySocket() {
		s.push(changed)
	}
}
