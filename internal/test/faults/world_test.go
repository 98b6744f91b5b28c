package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

const (
	roomCount    = 4
	senderCount  = 16
	watcherCount = 3
	// attemptLimit is how long a client waits before it tries again elsewhere.
	attemptLimit = 3 * time.Second
)

// world is a deployment, its clients and what they have seen.
type world struct {
	t      *testing.T
	seed   uint64
	random *rand.Rand // the test goroutine's own

	nodes    []*rig.Node
	proxies  []*rig.Proxy // one before each node
	push     *rig.PushService
	postgres *testenv.PostgresServer
	minio    *testenv.S3Server
	disk     *smallDisk

	rooms         []string
	ringing       map[string][]string // the devices to be notified, by room
	inboxes       map[string]*rig.Subscription
	reader, eve   *rig.Client // a member of every room, and of none
	senders       []*sender
	watchers      []*watcher
	ctx           context.Context
	clients       sync.WaitGroup
	stopClients   func()
	tickets       chan struct{} // each lets a sender make one proper command
	issued        int64
	settled       atomic.Int64
	clock         atomic.Int64
	bulky, photos atomic.Bool // make every message long, or carry an image

	// What the faults did to the clients.
	failedAttempts, retryableErrors, failedUploads, reconnections atomic.Int64
}

// populate adds the people and rooms, and sets the clients going.
func (w *world) populate() {
	first := w.nodes[0]
	for _, n := range w.nodes {
		w.proxies = append(w.proxies, rig.StartProxy(w.t, n.Addr))
	}
	pooled := &http.Transport{MaxIdleConnsPerHost: senderCount}
	w.t.Cleanup(pooled.CloseIdleConnections)

	people := []*rig.Client{first.Person("ana"), first.Person("ben")}
	w.reader, w.eve = first.Person("reader"), first.Person("eve")
	w.ringing, w.inboxes = map[string][]string{}, map[string]*rig.Subscription{}
	w.subscribe(w.eve, "preview")
	w.subscribe(w.reader, "none")
	for i := range roomCount {
		devices := []*rig.Client{first.Person(fmt.Sprint("listener", i))}
		if i == 0 {
			devices = append(devices, first.SignIn(devices[0].ActorID))
		}
		room := people[0].CreateRoom(fmt.Sprint("room ", i), people[1], w.reader, devices[0])
		w.rooms = append(w.rooms, room)
		for _, device := range devices {
			w.subscribe(device, "preview")
			w.ringing[room] = append(w.ringing[room], device.DeviceID)
		}
	}

	var cancel context.CancelFunc
	w.ctx, cancel = context.WithCancel(w.t.Context())
	w.stopClients = func() { cancel(); w.clients.Wait() }
	w.t.Cleanup(w.stopClients)
	w.tickets = make(chan struct{}, 1<<20)
	for i := range senderCount {
		device := people[i%len(people)].On("")
		device.HTTP = &http.Client{Transport: pooled}
		s := &sender{world: w, name: fmt.Sprint("s", i), device: device, random: w.stream(i), images: map[string]uint64{}}
		w.senders = append(w.senders, s)
		w.clients.Go(s.run)
	}
	for i := range watcherCount {
		watcher := w.newWatcher(fmt.Sprint("watcher ", i))
		random := w.stream(senderCount + i)
		w.clients.Go(func() { watcher.run(random) })
	}
}

func (w *world) subscribe(device *rig.Client, level string) {
	w.inboxes[device.DeviceID] = w.push.Subscribe(device)
	device.Call("PATCH", "/device", map[string]string{"level": level}, nil)
}

// stream is one client's share of the seed.
func (w *world) stream(client int) *rand.Rand {
	return rand.New(rand.NewPCG(w.seed, uint64(client)+1))
}

// anyNode is the way to a node, chosen afresh for each attempt: nothing is sticky.
func (w *world) anyNode(random *rand.Rand) string {
	return w.proxies[random.IntN(len(w.proxies))].URL
}

// backOff is a client's pause after a failure.
func (w *world) backOff(random *rand.Rand) {
	select {
	case <-w.ctx.Done():
	case <-time.After(time.Duration(5+random.IntN(40)) * time.Millisecond):
	}
}

// issue lets the senders make count more messages.
func (w *world) issue(count int) {
	for range count {
		w.tickets <- struct{}{}
	}
	w.issued += int64(count)
}

func (w *world) outstanding() int64 { return w.issued - w.settled.Load() }

// await is rig.Until with a fine grain, so that a fault strikes when it is meant to.
func (w *world) await(what string, condition func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(2 * rig.Patience); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting until %s, with %d messages outstanding", what, w.outstanding())
		}
	}
}

// loadUntil keeps the senders busy until a condition holds.
func (w *world) loadUntil(what string, condition func() bool) {
	w.t.Helper()
	w.await(what, func() bool {
		if w.outstanding() < senderCount {
			w.issue(senderCount)
		}
		return condition()
	})
}

// feel keeps the senders busy until a counter has risen by count. A fault that
// no client feels fails the test.
func (w *world) feel(what string, counter *atomic.Int64, count int64) {
	w.t.Helper()
	target := counter.Load() + count
	w.loadUntil(what, func() bool { return counter.Load() >= target })
}

// carryOn shows that messages are acked while a fault lasts.
func (w *world) carryOn(despite string) {
	w.t.Helper()
	w.feel("messages are acked despite "+despite, &w.settled, 20)
}

func (w *world) quiesce() {
	w.t.Helper()
	w.await("every message is acked", func() bool { return w.outstanding() == 0 })
}
