package live

import (
	"sync"
	"time"

	"github.com/hagaki/hagaki/chat/roomlog"
)

// A fanout hands one room's events to this node's watchers, each once and in
// order. It never waits for a watcher.
type fanout struct {
	roomID   string
	presence *presence

	mu sync.Mutex
	// seq is the last event handed out.
	seq      int64
	watchers map[*watcher]struct{}
	// The last presence frame, and when the next may be sent.
	shown     *parcel
	showAfter time.Time
	receipts  gathering
}

// A watcher is one socket's place in a fanout, whose lock guards it.
type watcher struct {
	fanout *fanout
	socket *socket
	state  watchState
	// next is the seq that a following watcher needs next.
	next int64
	held []*item
	// admitted is set once a snapshot has shown its person to be a member.
	admitted bool
	// sawPresence is set once it has been sent the fanout's shown.
	sawPresence bool
}

type watchState uint8

const (
	// A paused watcher ignores items: the snapshot that it reads next has them.
	paused watchState = iota
	// A holding watcher keeps items until it knows where its snapshot ended.
	holding
	// A following watcher is sent each item as it comes.
	following
	ended
)

// An item is an event, or a relayed frame, encoded once for all watchers.
type item struct {
	// seq is 0 for a relayed frame, which skips the person in except.
	seq    int64
	except string
	frame  *parcel
	// own is the frame for the device that sent the command.
	device string
	own    func() *parcel
	// expels is the person whose membership ends with this event.
	expels string
}

func newItem(e *roomlog.Record) *item {
	it := &item{seq: e.Seq, frame: frame(&e.Event), device: e.Device}
	it.own = func() *parcel { return frame(e.SeenBy(e.Device)) }
	if e.Change == roomlog.Removed || e.Change == roomlog.Left {
		it.expels = e.Subject
	}
	return it
}

func (f *fanout) position() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.seq
}

func (f *fanout) add(s *socket) *watcher {
	w := &watcher{fanout: f, socket: s}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.watchers[w] = struct{}{}
	return w
}

// remove drops a watcher without a word, and reports whether none is left.
func (f *fanout) remove(w *watcher) (empty bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.drop(w)
	return len(f.watchers) == 0
}

func (f *fanout) drop(w *watcher) {
	if w.state != ended {
		w.state, w.held = ended, nil
		delete(f.watchers, w)
	}
	if w.admitted {
		w.admitted = false
		f.presence.exit(f.roomID, w.socket.session.ActorID)
	}
}

// dismiss drops a watcher, and tells it why.
func (f *fanout) dismiss(w *watcher, reason string) {
	w.socket.push(leftFrame(f.roomID, reason))
	f.drop(w)
}

// close dismisses the watchers of a deleted room.
func (f *fanout) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for w := range f.watchers {
		f.dismiss(w, "deleted")
	}
}

// deliver hands out a run of events, less those already handed out. It returns
// false, and hands out nothing, if earlier ones are missing.
func (f *fanout) deliver(events []roomlog.Record) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := f.seq + 1 - events[0].Seq
	if known < 0 {
		return false
	}
	var items []*item
	for i := int(known); i < len(events); i++ {
		items = append(items, newItem(&events[i]))
		f.seq = events[i].Seq
	}
	f.offer(items)
	return true
}

func (f *fanout) relay(except string, frame *parcel) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.offer([]*item{{except: except, frame: frame}})
}

// offer joins the items once for all the watchers that get them as they are.
// Going through the items for each watcher took a fifth of a fan-out's CPU.
func (f *fanout) offer(items []*item) {
	if len(items) == 0 {
		return
	}
	all := &parcel{}
	// singled has the people and devices that some item treats differently.
	singled := map[string]bool{}
	for _, it := range items {
		all.bytes = append(all.bytes, it.frame.bytes...)
		singled[it.except], singled[it.device], singled[it.expels] = true, true, true
	}
	for w := range f.watchers {
		switch session := &w.socket.session; {
		case w.state == holding:
			w.held = append(w.held, items...)
		case w.state != following:
		case items[0].seq < w.next || singled[session.ActorID] || singled[session.DeviceID]:
			f.send(w, items)
		default:
			w.socket.push(all)
		}
	}
}

// send gives a following watcher its share of items. A removal takes effect at its
// place in the log, so on every node nothing later reaches that person.
func (f *fanout) send(w *watcher, items []*item) {
	var frames []*parcel
	session := &w.socket.session
	for _, it := range items {
		switch {
		case it.seq == 0:
			if it.except != session.ActorID {
				frames = append(frames, it.frame)
			}
		case it.seq < w.next:
		case it.expels == session.ActorID:
			w.socket.push(frames...)
			f.dismiss(w, roomlog.Removed)
			return
		case it.device == session.DeviceID:
			frames = append(frames, it.own())
		default:
			frames = append(frames, it.frame)
		}
	}
	w.socket.push(frames...)
}

// hold starts keeping items, and must come before the snapshot is read.
func (w *watcher) hold() {
	w.fanout.mu.Lock()
	defer w.fanout.mu.Unlock()
	if w.state != ended {
		w.state = holding
	}
}

// resume sends the frames of a snapshot that ended at through. If that was the
// end of the log, the watcher follows on with what it held; if not, it pauses.
// It reports whether another snapshot is needed.
func (w *watcher) resume(frames []*parcel, through int64, caughtUp bool) (again bool) {
	f := w.fanout
	f.mu.Lock()
	defer f.mu.Unlock()
	if w.state == ended {
		return false
	}
	if !w.admitted {
		w.admitted = true
		f.presence.enter(f.roomID, w.socket.session.ActorID)
	}
	held := w.held
	w.state, w.held = paused, nil
	w.socket.pushHistory(frames)
	if caughtUp {
		w.state, w.next = following, through+1
		f.send(w, held)
		f.presence.touch(f.roomID)
	}
	return !caughtUp
}

func (w *watcher) active() bool {
	w.fanout.mu.Lock()
	defer w.fanout.mu.Unlock()
	return w.state != ended
}

func leftFrame(roomID, reason string) *parcel {
	return frame(struct {
		Type   string `json:"type"`
		RoomID string `json:"roomId"`
		Reason string `json:"reason"`
	}{"left", roomID, reason})
}
