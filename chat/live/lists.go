package live

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
)

const (
	// listSpacing is the least time between two of a socket's rooms frames: a
	// second, and a little more so that it still is one on arrival.
	listSpacing = 1050 * time.Millisecond
	// listRest bounds how often a busy room's members are looked up.
	listRest = 500 * time.Millisecond
	// maxNamed is the most rooms that one frame names.
	maxNamed = 100
)

// lists tells sockets which entries of their person's room list to fetch again.
type lists struct {
	hub  *Hub
	wake bell.Bell

	mu sync.Mutex
	// rooms maps a room to whether its watchers need telling too.
	rooms map[string]bool
}

func newLists(h *Hub) *lists { return &lists{hub: h, wake: bell.New(), rooms: map[string]bool{}} }

func (l *lists) roomAppended(roomID string) { l.note(roomID, false) }

func (l *lists) roomChanged(roomID string) { l.note(roomID, true) }

func (l *lists) note(roomID string, watchersToo bool) {
	l.mu.Lock()
	l.rooms[roomID] = l.rooms[roomID] || watchersToo
	l.mu.Unlock()
	l.wake.Ring()
}

func (l *lists) heardListed(payload string) {
	roomID, actorIDs, _ := strings.Cut(payload, " ")
	for _, s := range l.hub.socketsOf(strings.Fields(actorIDs)...) {
		s.relist(roomID)
	}
}

func (l *lists) everything() {
	for _, s := range l.hub.everySocket() {
		s.relist(anywhere)
	}
}

func (l *lists) run(ctx context.Context) {
	for l.wake.Wait(ctx, time.Hour) {
		l.mu.Lock()
		rooms := l.rooms
		l.rooms = map[string]bool{}
		l.mu.Unlock()
		if !bell.Attempt(ctx, l.hub.log, "tell members of a change", func(ctx context.Context) error { return l.tell(ctx, rooms) }) {
			for roomID, watchersToo := range rooms {
				l.note(roomID, watchersToo)
			}
		}
		bell.Sleep(ctx, listRest)
	}
}

func (l *lists) tell(ctx context.Context, rooms map[string]bool) error {
	d := l.hub.db
	return d.With(ctx).Each(`SELECT room_id, actor_id FROM members WHERE room_id`+d.In("$1"), []any{db.List(slices.Collect(maps.Keys(rooms)))},
		func(row db.Row) error {
			var roomID, actorID string
			err := row.Scan(&roomID, &actorID)
			for _, s := range l.hub.socketsOf(actorID) {
				if rooms[roomID] || !s.watches(roomID) {
					s.relist(roomID)
				}
			}
			return err
		})
}

// listNews is a socket's next rooms frame. The socket's lock guards it.
type listNews struct {
	// roomIDs stops growing one past maxNamed.
	roomIDs []string
	timer   *time.Timer
	sent    time.Time
}

// relist sends a rooms frame now or, if one went lately, as soon as it may.
func (s *socket) relist(roomID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	news := &s.list
	if len(news.roomIDs) <= maxNamed && !slices.Contains(news.roomIDs, roomID) {
		news.roomIDs = append(news.roomIDs, roomID)
	}
	if news.timer != nil || s.closing != nil {
		return
	}
	news.timer = time.AfterFunc(time.Until(news.sent.Add(listSpacing)), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(news.roomIDs) > maxNamed || slices.Contains(news.roomIDs, anywhere) {
			news.roomIDs = nil // A frame that names none stands for all.
		}
		s.enqueue(frame(struct {
			Type    string   `json:"type"`
			RoomIDs []string `json:"roomIds,omitempty"`
		}{"rooms", news.roomIDs}))
		*news = listNews{sent: time.Now()}
	})
}
