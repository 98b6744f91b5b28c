package live

import (
	"net"
	"time"

	"github.com/coder/websocket"
)

const (
	// maxQueued is how many bytes may wait behind a write before the reader
	// counts as too slow.
	maxQueued = 4 << 20
	// How long a socket has to read up to its close frame: any, and a slow one.
	closeGrace = 5 * time.Second
	slowGrace  = 30 * time.Second

	tooSlow = "too slow: reconnect and resume"
)

// outbound is what waits to be written to a socket, whose lock guards it.
type outbound struct {
	// sending is being written, since the time in since, and queue waits behind it.
	sending, queue []*parcel
	since          time.Time
	// queued is the size of queue.
	queued int
	// history is set while a history frame waits. Such frames can be large, so
	// they are paced by awaitHistoryTaken and not counted in queued.
	history bool
	writing bool
	closing *closing
}

// closing is the close frame to send once the queue is empty.
type closing struct {
	code   websocket.StatusCode
	reason string
	grace  time.Duration
	// cut means that nothing more is queued; otherwise acks in flight still are.
	cut  bool
	sent bool
}

// push queues frames, and never blocks. A reader that is too far behind is
// closed in place of being given a gap.
func (s *socket) push(frames ...*parcel) {
	if len(frames) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.enqueue(frames...)
}

func (s *socket) enqueue(frames ...*parcel) {
	if s.closing != nil && (s.closing.cut || s.closing.sent) {
		return
	}
	if s.queued > maxQueued {
		s.hub.metrics.slow.Inc()
		s.close(closing{code: websocket.StatusTryAgainLater, reason: tooSlow, grace: slowGrace, cut: true})
		return
	}
	for _, f := range frames {
		s.hub.backlog.hold(f)
		s.queue, s.queued = append(s.queue, f), s.queued+f.size()
	}
	s.wake()
}

func (s *socket) pushHistory(frames []*parcel) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.queued
	s.enqueue(frames...)
	s.queued, s.history = before, true
}

// awaitHistoryTaken reports false if the socket is closing.
func (s *socket) awaitHistoryTaken() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.history && s.closing == nil {
		s.changed.Wait()
	}
	return s.closing == nil
}

// finish closes the socket once its commands are answered and its queue written.
func (s *socket) finish(code websocket.StatusCode, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.close(closing{code: code, reason: reason, grace: closeGrace})
}

// cut closes the socket, and drops whatever was waiting.
func (s *socket) cut(code websocket.StatusCode, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.close(closing{code: code, reason: reason, grace: closeGrace, cut: true})
}

// close keeps the first reason given, and the last grace.
func (s *socket) close(c closing) {
	if s.closing == nil {
		s.closing = &c
	}
	if c.cut {
		s.hub.backlog.release(s.queue)
		s.closing.cut, s.queue = true, nil
	}
	if s.wire != nil {
		_ = s.wire.SetWriteDeadline(time.Now().Add(c.grace)) // It fails only if already closed.
	}
	s.changed.Broadcast()
	s.wake()
}

func (s *socket) mustSendClose() bool {
	return s.closing != nil && !s.closing.sent && (s.closing.cut || s.inFlight == 0)
}

func (s *socket) wake() {
	if !s.writing && (len(s.queue) > 0 || s.mustSendClose()) {
		s.writing = true
		go s.write()
	}
}

// write runs until nothing waits. The goroutine that reads waits for it to end.
func (s *socket) write() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queue) > 0 {
		frames := make(net.Buffers, len(s.queue))
		for i, p := range s.queue {
			frames[i] = p.bytes
		}
		s.sending, s.queue, s.since, s.queued = s.queue, nil, time.Now(), 0
		if s.history {
			s.history = false
			s.changed.Broadcast()
		}
		s.mu.Unlock()
		err := s.wire.send(frames)
		s.mu.Lock()
		s.forgetSending()
		if err != nil {
			s.close(closing{code: websocket.StatusInternalError, cut: true})
		}
	}
	if s.mustSendClose() {
		s.closing.sent = true
		code, reason := s.closing.code, s.closing.reason
		s.mu.Unlock()
		_ = s.ws.Close(code, reason) // The connection closes whether or not the peer answers.
		s.mu.Lock()
	}
	s.writing = false
	s.changed.Broadcast()
}

func (s *socket) forgetSending() {
	s.hub.backlog.release(s.sending)
	s.sending = nil
}
