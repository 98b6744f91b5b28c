package notify

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/notify/webpush"
)

const (
	// keepAlive is shorter than the usual idle time-out of a proxy.
	keepAlive  = 20 * time.Second
	maxStreams = 16 // for one device on one node

	// No event has an id: it would count the messages.
	eventResync = "event: resync\ndata: {}\n\n"
	comment     = ":\n\n"
)

// feeds is the /events streams that are open on this node, by device.
type feeds struct {
	mu      sync.Mutex
	streams map[string][]*stream
	closing chan struct{}
}

// stream is written only by its request's goroutine.
type stream struct {
	events chan event
	closed chan struct{}
}

type event struct {
	text    string
	written chan error
}

func (f *feeds) open(deviceID string, limited bool) (*stream, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if limited && len(f.streams[deviceID]) >= maxStreams {
		return nil, api.Errorf(api.CodeRateLimited, "A device may have at most %d feeds open.", maxStreams)
	}
	st := &stream{make(chan event), make(chan struct{})}
	f.streams[deviceID] = append(f.streams[deviceID], st)
	return st, nil
}

func (f *feeds) close(deviceID string, st *stream) {
	f.mu.Lock()
	defer f.mu.Unlock()
	close(st.closed)
	f.streams[deviceID] = slices.DeleteFunc(f.streams[deviceID], func(other *stream) bool { return other == st })
	if len(f.streams[deviceID]) == 0 {
		delete(f.streams, deviceID)
	}
}

func (f *feeds) of(deviceID string) []*stream {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.streams[deviceID])
}

func (f *feeds) isOpen(deviceID string) bool { return len(f.of(deviceID)) > 0 }

// send counts a payload as accepted once any of the device's streams has written it.
func (f *feeds) send(ctx context.Context, deviceID string, payload []byte) webpush.Result {
	result := webpush.Result{Outcome: webpush.Unreachable, Err: errors.New("the feed has closed")}
	e := event{notificationEvent(payload), make(chan error, 1)}
	for _, st := range f.of(deviceID) {
		select {
		case st.events <- e:
		case <-st.closed:
			continue
		case <-ctx.Done():
			return result
		}
		select {
		case err := <-e.written:
			if err == nil {
				result = webpush.Result{Outcome: webpush.Accepted}
			}
		case <-ctx.Done():
			return result
		}
	}
	return result
}

func notificationEvent(payload []byte) string {
	return "event: notification\ndata: " + string(payload) + "\n\n"
}

// Feed returns the handler of /events, which needs a session. Its streams end
// with their session, and with Run.
func (s *Service) Feed() http.Handler { return httpx.Handle(s.serveFeed) }

func (s *Service) serveFeed(w http.ResponseWriter, r *http.Request) error {
	me := auth.From(r.Context())
	ctx, end := context.WithCancel(r.Context())
	defer end()
	defer s.sessions.OnEnd(me.ID, end)()
	tested := bell.New()
	defer s.db.Subscribe(topicFeedTest, func(deviceID string) {
		if deviceID == me.DeviceID {
			tested.Ring()
		}
	})()
	st, err := s.feeds.open(me.DeviceID, !s.env.NoRateLimit)
	if err != nil {
		return err
	}
	defer s.feeds.close(me.DeviceID, st)
	greeting, err := s.registerFeed(r.Context())
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no") // Or nginx would hold events back.
	pulse := time.NewTicker(keepAlive)
	defer pulse.Stop()
	for err = writeEvent(w, greeting); err == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-s.feeds.closing:
			return nil
		case e := <-st.events:
			if err = ctx.Err(); err == nil {
				err = writeEvent(w, e.text)
			}
			e.written <- err
		case <-tested:
			err = writeEvent(w, s.testEvent(ctx))
		case <-pulse.C:
			err = writeEvent(w, s.checkFeed(ctx))
		}
	}
	return nil // The reader has gone, and will open another.
}

// writeEvent gives up on a reader that does not read.
func writeEvent(w http.ResponseWriter, text string) error {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(webpush.Timeout)) // A recorder has no deadlines.
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	if _, err := io.WriteString(w, text); err != nil {
		return err
	}
	return control.Flush()
}

// registerFeed makes the calling device listen, and returns what to tell it.
func (s *Service) registerFeed(ctx context.Context) (greeting string, err error) {
	var missed bool
	err = s.changeDevice(ctx, func(tx *db.Tx, d device) error {
		err := tx.QueryRow(`SELECT feed_missed FROM push_devices WHERE device_id = $1`+tx.ForUpdate(), d.id).Scan(&missed)
		tx.Queue(`UPDATE push_devices SET `+startListening+`, feed_at = $1, feed_missed = FALSE WHERE device_id = $2`, time.Now().UnixMilli(), d.id)
		tx.SignalHere(topicDue, "")
		return err
	})
	if missed {
		return eventResync, err
	}
	return comment, err
}

// checkFeed registers an open feed again if the sweeper took it for abandoned,
// as it may after the database was down for long.
func (s *Service) checkFeed(ctx context.Context) string {
	if d, err := s.callingDevice(ctx); err == nil && d.feedAt == 0 {
		if greeting, err := s.registerFeed(ctx); err == nil {
			return greeting
		}
	}
	return comment
}
