package live

import (
	"context"
	"errors"
	"slices"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
)

// maxReplay is how far behind a cursor may be and still resume.
const maxReplay = 10000

type joinedFrame struct {
	Type     string          `json:"type"`
	RoomID   string          `json:"roomId"`
	Receipts []roomlog.Marks `json:"receipts"`
}

// watch answers join and resume: history up to the end of the log, joined, and
// from then on the fanout.
func (s *socket) watch(c *api.Command) error {
	hub := s.hub
	s.unwatch(c.RoomID)
	if hub.capped && len(s.watchers) >= hub.maxWatched && s.watched() >= hub.maxWatched {
		return api.Errorf(api.CodeTooLarge, "A socket may watch at most %d rooms.", hub.maxWatched)
	}
	start, err := s.fanoutStart(c.RoomID)
	if err != nil {
		return err
	}
	w := hub.watch(s, c.RoomID, start)
	s.setWatcher(c.RoomID, w)

	replay := replay{socket: s, asked: c, after: c.After, first: true}
	for again := true; again && s.awaitHistoryTaken(); {
		w.hold()
		err := s.read(func(ctx context.Context) error { return s.hub.db.Read(ctx, replay.next) })
		if err != nil {
			s.unwatch(c.RoomID)
			return err
		}
		again = w.resume(replay.frames, replay.after, replay.caughtUp)
		hub.shed()
	}
	// Whatever was committed between the first read and the fanout's start made no hint here.
	hub.reach(c.RoomID, replay.after)
	return nil
}

// fanoutStart returns a seq that the room has reached. A watched room spares the
// database, since the snapshot checks permission before anything is sent.
func (s *socket) fanoutStart(roomID string) (seq int64, err error) {
	if f := s.hub.fanout(roomID); f != nil {
		return f.position(), nil
	}
	err = s.read(func(ctx context.Context) error {
		at, err := roomlog.MemberHead(s.hub.db.With(ctx), roomID, s.session.ActorID)
		seq = at.Seq
		return err
	})
	return seq, err
}

func (s *socket) read(work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), bell.StepTimeout)
	defer cancel()
	return work(ctx)
}

// replay brings a client to the end of the log, one snapshot at a time.
type replay struct {
	socket *socket
	asked  *api.Command
	first  bool

	// What the last snapshot made, and the seq that it reached.
	frames   []*parcel
	after    int64
	caughtUp bool
}

func (r *replay) next(tx *db.Tx) error {
	session := r.socket.session
	at, err := roomlog.MemberHead(tx, r.asked.RoomID, session.ActorID)
	if err != nil {
		return err
	}
	history := api.History{Type: "history", RoomID: at.RoomID, Epoch: at.Epoch, Through: at.Seq, ThroughID: at.ID}
	if r.first {
		r.first = false
		if history.Reset, err = mustReset(tx, at, r.asked); err != nil {
			return err
		}
	}
	if history.Reset {
		page, err := at.Page(tx, roomlog.Latest, session.DeviceID)
		if err != nil {
			return err
		}
		history.Messages, history.More = page.Messages, page.More
	} else {
		events, err := at.Replay(tx, r.after, roomlog.MaxPage)
		if err != nil {
			return err
		}
		if history.Messages = roomlog.SeenBy(session.DeviceID, events); len(events) > 0 {
			history.Through, history.ThroughID = events[len(events)-1].Seq, events[len(events)-1].MessageID
		}
		history.More = history.Through < at.Seq
	}
	r.frames, r.after, r.caughtUp = []*parcel{frame(history)}, history.Through, history.Through == at.Seq
	if !r.caughtUp {
		return nil
	}
	receipts, err := roomlog.MarksIn(tx, at.RoomID, session.ActorID)
	r.frames = append(r.frames, frame(joinedFrame{"joined", at.RoomID, receipts}))
	return err
}

// mustReset reports whether the command's cursor cannot be continued from.
func mustReset(tx *db.Tx, at roomlog.Head, c *api.Command) (bool, error) {
	if c.Type == "join" || c.Epoch != at.Epoch || c.After < 0 || c.After > at.Seq || at.Seq-c.After > maxReplay {
		return true, nil
	}
	if c.AfterID == "" {
		return false, nil
	}
	var id string
	err := tx.QueryRow(`SELECT id FROM events WHERE room_id = $1 AND seq = $2`, at.RoomID, c.After).Scan(&id)
	if errors.Is(err, db.ErrNoRows) {
		return true, nil
	}
	return id != c.AfterID, err
}

func (s *socket) watcher(roomID string) *watcher {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.watchers {
		if w.fanout.roomID == roomID {
			return w
		}
	}
	return nil
}

func (s *socket) watches(roomID string) bool {
	w := s.watcher(roomID)
	return w != nil && w.active()
}

// Only the goroutine that reads the socket changes its watchers, so it alone
// may read them without the lock.

func (s *socket) setWatcher(roomID string, w *watcher) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers = slices.DeleteFunc(s.watchers, func(old *watcher) bool { return old.fanout.roomID == roomID })
	if w != nil {
		s.watchers = append(s.watchers, w)
	}
}

func (s *socket) unwatch(roomID string) {
	if w := s.watcher(roomID); w != nil {
		s.hub.unwatch(w)
		s.setWatcher(roomID, nil)
	}
}

// watched counts the rooms watched, after forgetting those it was dismissed from.
func (s *socket) watched() int {
	for _, w := range slices.Clone(s.watchers) {
		if !w.active() {
			s.unwatch(w.fanout.roomID)
		}
	}
	return len(s.watchers)
}
