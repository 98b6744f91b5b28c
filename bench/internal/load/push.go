package load

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hagaki/hagaki/bench/internal/report"
)

const (
	pushMessages = 3 // for each measurement
	pushBodySize = 2048
)

var (
	pushCPU     = metric{"CPU", "µs a device"}
	pushTime    = metric{"Until the last push", "ms"}
	otherAckP50 = metric{"Ack p50 in another room", "ms"}
	otherAckP99 = metric{"Ack p99 in another room", "ms"}
)

func pushRow() Row {
	const bare, resting = "bare encryption and HTTP", "Hagaki, not pushing"
	return Row{
		ID: "push", Work: "One message to 1,000 push devices",
		prepare: func(s *stage) ([]side, error) {
			p, err := newPushService(s, s.count(1000))
			if err == nil {
				err = p.subscribeAll(s)
			}
			return []side{{hagakiSide, p.fromHagaki}, {bare, p.fromBare}, {resting, p.atRest}}, err
		},
		figures: []figure{
			{pushCPU, hagakiSide, bare, atMost(2)},
			{otherAckP50, hagakiSide, resting, atMost(2)},
			{otherAckP99, hagakiSide, resting, nil},
			{pushTime, hagakiSide, bare, nil},
		},
	}
}

// pushService stands in for a browser vendor's. Device i is person i+1's; person 0 sends. Two more
// people share the other room.
type pushService struct {
	origin        string
	subscriptions []object
	store         store

	mu      sync.Mutex
	waiting map[string]bool // the paths that have yet to get the present message
	done    chan struct{}   // gets a token when none is left
}

func newPushService(s *stage, devices int) (*pushService, error) {
	p := &pushService{done: make(chan struct{}, 1)}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := p.accept(r); err != nil {
			s.fail(err)
		}
		w.WriteHeader(http.StatusCreated)
	}))
	s.cleanups = append(s.cleanups, service.Close)
	p.origin = service.URL
	for i := range devices {
		key, err := ecdh.P256().GenerateKey(rand.Reader)
		if err != nil {
			return nil, err
		}
		auth := make([]byte, 16)
		rand.Read(auth)
		encode := base64.RawURLEncoding.EncodeToString
		keys := object{"p256dh": encode(key.PublicKey().Bytes()), "auth": encode(auth)}
		p.subscriptions = append(p.subscriptions, object{"endpoint": p.origin + devicePath(i), "keys": keys})
	}
	return p, nil
}

func devicePath(i int) string { return fmt.Sprintf("/device/%d", i) }

func (p *pushService) accept(r *http.Request) error {
	size, err := io.Copy(io.Discard, r.Body)
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case err != nil:
		return err
	case size != pushBodySize:
		return fmt.Errorf("a push of %d bytes", size)
	case !p.waiting[r.URL.Path]:
		return fmt.Errorf("one push too many for %s", r.URL.Path)
	}
	if delete(p.waiting, r.URL.Path); len(p.waiting) == 0 {
		p.done <- struct{}{}
	}
	return nil
}

// deliver calls send for each of some messages, and each time waits until every device has one push.
func (p *pushService) deliver(s *stage, messages int, send func() error) error {
	for range messages {
		p.mu.Lock()
		p.waiting = map[string]bool{}
		for i := range p.subscriptions {
			p.waiting[devicePath(i)] = true
		}
		p.mu.Unlock()
		if err := send(); err != nil {
			return err
		}
		if _, err := receive(s, p.done); err != nil {
			return err
		}
	}
	return nil
}

func (p *pushService) subscribeAll(s *stage) error {
	members := 1 + len(p.subscriptions)
	st, err := template(s, members+2, members)
	if err != nil {
		return err
	}
	h, err := st.serve(s, "--push-allow", p.origin)
	if err != nil {
		return err
	}
	defer h.Stop()
	p.store = st
	return s.each(len(p.subscriptions), setUpAtOnce, func(i int) error {
		return h.call(http.MethodPut, "/device/push", h.tokens[i+1], p.subscriptions[i], nil)
	})
}

// cost measures a sender after one message has opened its connections.
func (p *pushService) cost(s *stage, v *server, send func() error) (sample, error) {
	if err := p.deliver(s, 1, send); err != nil {
		return nil, err
	}
	c, err := s.measure(func() error { return p.deliver(s, pushMessages, send) }, v)
	return sample{
		pushCPU:  microsecondsEach(c.cpu, pushMessages*len(p.subscriptions)),
		pushTime: milliseconds(c.elapsed) / pushMessages,
	}, err
}

func (p *pushService) fromBare(s *stage) (sample, error) {
	v, err := s.startPeer("bare-push")
	if err == nil {
		_, err = v.fetch(http.MethodPut, "http://"+v.address, "", p.subscriptions)
	}
	if err != nil {
		return nil, err
	}
	return p.cost(s, v, func() error {
		_, err := v.fetch(http.MethodPost, "http://"+v.address, "", nil)
		return err
	})
}

// fromHagaki measures CPU and the other room's acks apart, since those sends cost CPU too.
func (p *pushService) fromHagaki(s *stage) (sample, error) {
	h, err := p.store.serveCopy(s, "--push-allow", p.origin)
	if err != nil {
		return nil, err
	}
	sent := 0
	send := func() error {
		sent++
		_, err := h.post(0, 0, sent)
		return err
	}
	taken, err := p.cost(s, h.server, send)
	if err != nil {
		return nil, err
	}
	return taken, p.timeOtherRoom(h, taken, func() error { return p.deliver(s, pushMessages, send) })
}

func (p *pushService) atRest(s *stage) (sample, error) {
	h, err := p.store.serveCopy(s)
	if err != nil {
		return nil, err
	}
	taken := sample{}
	return taken, p.timeOtherRoom(h, taken, func() error { return s.sleep(s.duration(time.Second)) })
}

// timeOtherRoom adds to taken how long a sender in the other room waits for acks during meanwhile.
func (p *pushService) timeOtherRoom(h *hagaki, taken sample, meanwhile func() error) error {
	s := h.stage
	send, err := h.sender(1+len(p.subscriptions), 1)
	if err == nil {
		_, err = send(0, filler) // the first prepares statements
	}
	if err == nil {
		_, err = s.settle(h.server)
	}
	if err != nil {
		return err
	}
	var (
		over  atomic.Bool
		waits []float64
	)
	return s.each(2, 2, func(i int) error {
		if i == 0 {
			defer over.Store(true)
			return meanwhile()
		}
		for len(waits) == 0 || !over.Load() {
			start := time.Now()
			if _, err := send(1+len(waits), filler); err != nil {
				return err
			}
			waits = append(waits, milliseconds(time.Since(start)))
			time.Sleep(5 * time.Millisecond)
		}
		taken[otherAckP50], taken[otherAckP99] = report.Quantile(waits, 0.5), report.Quantile(waits, 0.99)
		return nil
	})
}
