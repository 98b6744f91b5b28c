package faults

import (
	"context"
	"math/rand/v2"
	"sync"

	"github.com/coder/websocket"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// watcher watches every room. It writes down events as they come, and repairs
// nothing, so that the checker sees any fault of the server's.
type watcher struct {
	*world
	name string

	mu      sync.Mutex
	views   map[string]*View
	cursors map[string]api.Command // the join or resume for each room
}

func (w *world) newWatcher(name string) *watcher {
	v := &watcher{world: w, name: name, views: map[string]*View{}, cursors: map[string]api.Command{}}
	for _, room := range w.rooms {
		v.views[room] = &View{Watcher: name, Room: room, Runs: [][]Event{nil}}
		v.cursors[room] = api.Command{Version: api.Version, Type: "join", RoomID: room}
	}
	w.watchers = append(w.watchers, v)
	return v
}

func (v *watcher) run(random *rand.Rand) {
	for v.ctx.Err() == nil {
		ctx, cancel := context.WithTimeout(v.ctx, attemptLimit)
		socket, err := v.reader.On(v.anyNode(random)).Connect(ctx)
		cancel()
		if err == nil {
			v.subscribe(socket)
			v.follow(socket, func() bool { return false })
			socket.Close()
			v.reconnections.Add(1)
		}
		v.backOff(random)
	}
}

func (v *watcher) subscribe(socket *rig.Socket) {
	for _, room := range v.rooms {
		_ = socket.Write(v.ctx, v.cursor(room)) // A failure shows in the next read.
	}
}

func (v *watcher) cursor(room string) api.Command {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.cursors[room]
}

// follow reads until done says so, which it reports, or until the socket fails.
func (v *watcher) follow(socket *rig.Socket, done func() bool) bool {
	for !done() {
		frame, err := socket.Read(v.ctx)
		if websocket.CloseStatus(err) == websocket.StatusPolicyViolation || frame.Type == "left" || frame.Type == "error" && !frame.Retryable {
			v.t.Errorf("%s was sent away: %s %v", v.name, frame, err)
		}
		if err != nil || frame.Type == "error" {
			return false
		}
		v.note(frame)
	}
	return true
}

func (v *watcher) note(frame rig.Frame) {
	events, through := []api.Event{frame.Event}, Event{frame.Seq, frame.MessageID}
	if frame.Type == "history" {
		events, through = frame.Messages, Event{frame.Through, frame.ThroughID}
	} else if frame.Type != "message" {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	view := v.views[frame.RoomID]
	if frame.Reset && v.cursors[frame.RoomID].Type == "resume" {
		view.Runs = append(view.Runs, nil)
	}
	run := &view.Runs[len(view.Runs)-1]
	for _, e := range events {
		*run = append(*run, Event{e.Seq, e.MessageID})
	}
	v.cursors[frame.RoomID] = api.Command{
		Version: api.Version, Type: "resume", RoomID: frame.RoomID, Epoch: frame.Epoch, After: through.Seq, AfterID: through.ID,
	}
}

// reached reports whether the watcher has seen each room up to its last seq.
func (v *watcher) reached(rooms []api.Room) bool {
	for _, room := range rooms {
		if v.cursor(room.RoomID).After < room.LastSeq {
			return false
		}
	}
	return true
}
