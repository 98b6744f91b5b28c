package chat

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hagaki/hagaki/internal/bell"

	"github.com/coder/websocket"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
)

// The hints that chat's nodes send each other, with their payloads.
const (
	topicAppended = "chat.appended" // A room and its last seq.
	topicRoom     = "chat.room"     // A room whose settings or members changed.
	topicClosed   = "chat.closed"   // A room that was deleted.
	topicPerson   = "chat.person"   // People whose room lists changed.
	topicRelay    = "chat.relay"    // See relayPayload.
	topicPresence = "chat.presence" // A bulletin.
)

const (
	maxSockets = 32
	// namesInHint is how many usernames fit db.MaxPayload.
	namesInHint = 64
	// feedPoll is the longest that a lost hint delays an event.
	feedPoll = time.Second
)

// hub knows this node's sockets and what they watch. Its locks nest in the
// order hub, feed, presence, socket.
type hub struct {
	db       *db.DB
	log      *slog.Logger
	presence *presence
	hints    *hints
	// behind rings when a feed needs events from the database.
	behind bell.Bell

	mu      sync.RWMutex
	stopped bool
	sockets map[string]map[*socket]struct{} // By person.
	feeds   map[string]*feed
	stale   map[*feed]struct{}
	open    sync.WaitGroup
}

func newHub(d *db.DB, log *slog.Logger) *hub {
	h := &hub{
		db: d, log: log, behind: bell.New(),
		sockets: map[string]map[*socket]struct{}{}, feeds: map[string]*feed{}, stale: map[*feed]struct{}{},
	}
	h.presence = newPresence(d)
	h.hints = newHints(h)
	return h
}

// run serves the feeds until ctx ends, then closes every socket and waits for them.
func (h *hub) run(ctx context.Context) {
	for topic, hear := range map[string]func(string){
		topicAppended: h.heardAppended,
		topicClosed:   func(roomID string) { h.markStale(h.feed(roomID)) },
		topicRoom:     h.hints.roomChanged,
		topicPerson:   h.hints.people,
		topicRelay:    h.relay,
		topicPresence: h.presence.hear,
	} {
		defer h.db.Subscribe(topic, hear)()
	}
	defer h.db.OnResync(h.hints.everyone)()

	var running sync.WaitGroup
	running.Go(func() { h.hints.run(ctx) })
	running.Go(func() { h.presence.run(ctx) })
	running.Go(func() { h.showPresence(ctx) })
	running.Go(func() {
		for bell.Sleep(ctx, feedPoll) {
			attempt(ctx, h.log, "look for missed events", h.poll)
		}
	})
	for h.behind.Wait(ctx, feedPoll) {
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
func (h *hub) add(s *socket, capped bool) error {
	actorID := s.session.ActorID
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stopped {
		return shuttingDown()
	}
	if capped && len(h.sockets[actorID]) >= maxSockets {
		return api.Errorf(api.CodeRateLimited, "A person may have at most %d sockets open.", maxSockets)
	}
	if h.sockets[actorID] == nil {
		h.sockets[actorID] = map[*socket]struct{}{}
	}
	h.sockets[actorID][s] = struct{}{}
	h.open.Add(1)
	h.presence.enter(anywhere, actorID)
	return nil
}

func (h *hub) remove(s *socket) {
	actorID := s.session.ActorID
	h.mu.Lock()
	defer h.mu.Unlock()
	if delete(h.sockets[actorID], s); len(h.sockets[actorID]) == 0 {
		delete(h.sockets, actorID)
	}
	h.presence.exit(anywhere, actorID)
	h.open.Done()
}

func (h *hub) socketsOf(actorIDs ...string) (sockets []*socket) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, actorID := range actorIDs {
		sockets = slices.AppendSeq(sockets, maps.Keys(h.sockets[actorID]))
	}
	return sockets
}

func (h *hub) people() []string {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.Collect(maps.Keys(h.sockets))
}

func (h *hub) everySocket() []*socket { return h.socketsOf(h.people()...) }

// feed returns a room's feed, or nil if nobody here watches it.
func (h *hub) feed(roomID string) *feed {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.feeds[roomID]
}

// watch adds a paused watcher. A new feed starts from at, a head read earlier.
func (h *hub) watch(s *socket, at head) *watcher {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.feeds[at.roomID]
	if f == nil {
		f = &feed{roomID: at.roomID, seq: at.seq, presence: h.presence, watchers: map[*watcher]struct{}{}}
		h.feeds[at.roomID] = f
	}
	return f.add(s)
}

// unwatch ends a watch, whether or not its feed has already dropped it.
func (h *hub) unwatch(w *watcher) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if w.feed.remove(w) && h.feeds[w.feed.roomID] == w.feed {
		delete(h.feeds, w.feed.roomID)
	}
}

// publish hands out events that this node has just committed.
func (h *hub) publish(roomID string, events []record) {
	if f := h.feed(roomID); f != nil && !f.deliver(events) {
		h.markStale(f)
	}
	h.hints.roomAppended(roomID)
	h.db.PublishOthers(topicAppended, roomID+" "+strconv.FormatInt(events[len(events)-1].Seq, 10))
}

func (h *hub) heardAppended(payload string) {
	roomID, last, _ := strings.Cut(payload, " ")
	seq, _ := strconv.ParseInt(last, 10, 64)
	h.reach(roomID, seq)
	h.hints.roomAppended(roomID)
}

// relayPayload is a frame for a room's watchers, but for one person's.
func relayPayload(roomID, except string, frame any) string {
	return roomID + " " + except + " " + string(encode(frame))
}

func (h *hub) relay(payload string) {
	roomID, rest, _ := strings.Cut(payload, " ")
	except, message, _ := strings.Cut(rest, " ")
	if f := h.feed(roomID); f != nil {
		f.relay(except, frameText([]byte(message)))
	}
}
