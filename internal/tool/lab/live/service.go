package live

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

// noAnswer is the status of a push that is delivered, but whose answer is lost.
const noAnswer = -1

// push is one request to the push service, or one event of a feed.
type push struct {
	device *device
	at     time.Time
	// maxLevel is the server's --push-max-level at the time.
	maxLevel api.Level
	// request is nil for a feed. Nth counts the device's earlier requests since the last take.
	request *http.Request
	body    []byte
	nth     int
	status  int
	// screen is what the device makes of it, and shown whether it got there.
	screen []byte
	shown  bool
}

// service is a push service for Web Push and ntfy, which keeps all that it is sent.
type service struct {
	url   string
	close func()

	mu       sync.Mutex
	devices  map[string]*device
	maxLevel api.Level
	// answer gives the status for a device's nth request. Without it, all are accepted.
	answer func(nth int) int
	pushes []push
	shown  int
}

func startService() (*service, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &service{url: "http://" + listener.Addr().String(), devices: map[string]*device{}}
	web := &http.Server{Handler: s, ReadHeaderTimeout: patience}
	var serving sync.WaitGroup
	serving.Go(func() { _ = web.Serve(listener) }) // If it fails, the server's queue never empties.
	s.close = func() {
		_ = web.Close()
		serving.Wait()
	}
	return s, nil
}

func (s *service) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // What did arrive is searched all the same.
	target := struct{ Topic string }{strings.TrimPrefix(r.URL.Path, "/")}
	if target.Topic == "" {
		_ = json.Unmarshal(body, &target) // Without a topic, it is for no device.
	}
	p := push{request: r.Clone(r.Context()), body: body, status: http.StatusNotFound}
	s.change(func() {
		if p.device = s.devices[target.Topic]; p.device == nil {
			return
		}
		p.nth, p.status = s.requestsTo(p.device), http.StatusCreated
		if s.answer != nil {
			p.status = s.answer(p.nth)
		}
		p.shown = p.status < http.StatusMultipleChoices
		s.keep(p)
	})
	if p.status == noAnswer {
		panic(http.ErrAbortHandler)
	}
	if p.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(p.status)
}

// requestsTo and keep need the lock.
func (s *service) requestsTo(d *device) (n int) {
	for _, p := range s.pushes {
		if p.device == d {
			n++
		}
	}
	return n
}

func (s *service) keep(p push) {
	p.at, p.maxLevel = time.Now().UTC(), s.maxLevel
	if s.pushes = append(s.pushes, p); p.shown {
		s.shown++
	}
}

func (s *service) shownSoFar() (n int) {
	s.change(func() { n = s.shown })
	return n
}

// take returns the pushes since the last take.
func (s *service) take() (pushes []push) {
	s.change(func() { pushes, s.pushes = s.pushes, nil })
	return pushes
}

// wire is everything that the push service was given.
func (p *push) wire() []byte {
	if p.request == nil {
		return nil
	}
	head, _ := httputil.DumpRequest(p.request, false) // It writes to memory, and reads no body.
	return append(head, p.body...)
}

// open does what the device does with a request.
func (p *push) open() (err error) {
	switch p.device.transport {
	case scenario.WebPush:
		p.screen, err = p.device.receiver.Decrypt(p.body)
	case scenario.Ntfy:
		p.screen = p.body
	}
	return err
}
