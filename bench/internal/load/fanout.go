package load

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/hagaki/hagaki/bench/internal/report"
)

const (
	watcherCount = 1000
	// stride is how many messages a watcher takes between two reports of its progress.
	stride = 16
	// window is how many strides the sender may be ahead of the slowest watcher. Without a limit,
	// a saturated server would drop watchers as too slow.
	window = 512 / stride
)

var (
	deliveryRate = metric{"Rate", "deliveries/s"}
	deliveryCPU  = metric{"Server CPU", "µs a delivery"}
	generatorCPU = metric{"Generator CPU", "µs a delivery"}
	latencyP50   = metric{"Latency p50", "ms"}
	latencyP99   = metric{"Latency p99", "ms"}
)

func fanOutRow() Row {
	return Row{
		ID: "fanout", Work: "Saturated fan-out of 200-byte messages to 1,000 watchers",
		prepare: withWatchers(map[string]string{tunedSide: "centrifuge-throughput", defaultSide: "centrifuge-default"}, saturate),
		figures: []figure{
			{deliveryRate, hagakiSide, tunedSide, atLeast(2)},
			{deliveryCPU, hagakiSide, tunedSide, atMost(0.5)},
			{generatorCPU, hagakiSide, tunedSide, nil},
			{deliveryRate, hagakiSide, defaultSide, nil},
			{deliveryCPU, hagakiSide, defaultSide, nil},
		},
	}
}

func pacedRow() Row {
	return Row{
		ID: "paced", Work: "Fan-out to 1,000 watchers at 50 messages a second",
		prepare: withWatchers(map[string]string{tunedSide: "centrifuge-latency"}, pace),
		figures: []figure{
			{latencyP99, hagakiSide, tunedSide, atMost(1.2)},
			{latencyP50, hagakiSide, tunedSide, nil},
			{deliveryCPU, hagakiSide, tunedSide, nil},
		},
	}
}

func withWatchers(tunings map[string]string, work func(*stage, relay) (sample, error)) func(*stage) ([]side, error) {
	return func(s *stage) ([]side, error) {
		people := s.count(watcherCount)
		st, err := template(s, people, people)
		return relaySides(st, tunings, work), err
	}
}

// audience is the watchers of one room, and a sender who is one of those people on another socket.
type audience struct {
	*pipeline
	size       int
	sent, seen int           // messages; seen counts those known to have reached every watcher
	arrived    chan struct{} // a token for each stride that has reached every watcher
}

// gather joins the watchers. Each calls got, unless it is nil, on its own goroutine for each message.
func gather(s *stage, r relay, got func(watcher, n int)) (*audience, error) {
	a := &audience{size: s.count(watcherCount), arrived: make(chan struct{}, window)}
	var reports [window]atomic.Int64
	err := s.each(a.size, setUpAtOnce, func(watcher int) error {
		c, err := r.dial(watcher, largeBuffer)
		if err != nil {
			return err
		}
		if err := r.join(c, 0); err != nil {
			return err
		}
		if watcher == a.size-1 {
			// News of the crowd's arrival can trail it by seconds, and is not the work to measure.
			if err := r.awaitPresence(c, a.size); err != nil {
				return err
			}
		}
		var next cursor
		s.background(func() error {
			return readEach(c, func(frame []byte) error {
				n := int(next)
				for err = next.advance(frame); n < int(next); n++ {
					if got != nil {
						got(watcher, n)
					}
					if (n+1)%stride == 0 && reports[n/stride%window].Add(1)%int64(a.size) == 0 {
						a.arrived <- struct{}{}
					}
				}
				return err
			})
		})
		return nil
	})
	if err == nil {
		a.pipeline, err = newPipeline(s, r, 0)
	}
	return a, err
}

// awaitWithin waits until at most this many messages have yet to reach a watcher.
func (a *audience) awaitWithin(messages int) error {
	for ; a.sent-a.seen > messages; a.seen += stride {
		if _, err := receive(a.stage, a.arrived); err != nil {
			return err
		}
	}
	return nil
}

// broadcast sends whole strides for as long as more says, then waits until every watcher has
// them all. It calls before, unless that is nil, ahead of each message.
func (a *audience) broadcast(more func() bool, before func(n int) error) error {
	for again := true; again; again = a.sent%stride != 0 || more() {
		err := a.awaitWithin(window*stride - 1)
		if err == nil && before != nil {
			err = before(a.sent)
		}
		if err == nil {
			err = a.send(0, a.sent, numbered(a.sent))
		}
		if err != nil {
			return err
		}
		a.sent++
	}
	if err := a.awaitWithin(0); err != nil {
		return err
	}
	return a.flush()
}

func saturate(s *stage, r relay) (sample, error) {
	a, err := gather(s, r, nil)
	if err != nil {
		return nil, err
	}
	flood := func(d time.Duration) error {
		end := time.Now().Add(s.duration(d))
		return a.broadcast(func() bool { return time.Now().Before(end) }, nil)
	}
	if err := flood(300 * time.Millisecond); err != nil {
		return nil, err
	}
	warm := a.sent
	c, err := s.measure(func() error { return flood(2 * time.Second) }, r.process())
	deliveries := (a.sent - warm) * a.size
	return sample{
		deliveryRate: float64(deliveries) / c.elapsed.Seconds(),
		deliveryCPU:  microsecondsEach(c.cpu, deliveries),
		generatorCPU: microsecondsEach(c.generator, deliveries),
	}, err
}

// pace times each delivery from when its message was due to be sent, so that a server that holds
// the sender up is charged for that too.
func pace(s *stage, r relay) (sample, error) {
	const interval, warm = time.Second / 50, stride
	messages := s.count(10) * stride
	var start atomic.Pointer[time.Time]
	late := func(n int) time.Duration { return time.Since(*start.Load()) - time.Duration(n-warm)*interval }

	latencies := make([][]float64, s.count(watcherCount))
	a, err := gather(s, r, func(watcher, n int) {
		if n >= warm {
			latencies[watcher] = append(latencies[watcher], milliseconds(late(n)))
		}
	})
	if err != nil {
		return nil, err
	}
	if err := a.broadcast(func() bool { return a.sent < warm }, nil); err != nil {
		return nil, err
	}
	c, err := s.measure(func() error {
		start.Store(new(time.Now()))
		return a.broadcast(func() bool { return a.sent < warm+messages }, func(n int) error { return s.sleep(-late(n)) })
	}, r.process())
	if err != nil {
		return nil, err
	}
	all := slices.Concat(latencies...)
	return sample{
		latencyP50:  report.Quantile(all, 0.5),
		latencyP99:  report.Quantile(all, 0.99),
		deliveryCPU: microsecondsEach(c.cpu, len(all)),
	}, nil
}
