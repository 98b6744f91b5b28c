package notify

import (
	"net/http"
	"time"

	"github.com/hagaki/hagaki/notify/webpush"
)

const (
	// An attempt that has had no answer for stalledAfter makes way for another,
	// until a lane has maxOpen. So targets that hang cannot hold up their neighbours.
	stalledAfter = 2 * time.Second
	maxOpen      = 8 * webpush.Concurrency

	// A service that refuses with a bare 429 is left alone for firstPause, and
	// for twice as long each time that it does so again.
	firstPause   = 2 * time.Second
	longestPause = 5 * time.Minute
)

// lane is this node's work for one feed, or for one push service's healthy or
// failing targets.
type lane struct {
	// open has at most one attempt for each device, which keeps its pushes in order.
	open    map[string]*push
	decided []*push
	staleAt time.Time
	// appetite is how much to lease: less for a service that is slow to take it.
	appetite int
}

// room is how many more attempts a lane may start now.
func (d *dispatcher) room(name string, now time.Time) int {
	l := d.lane(name)
	if t := d.throttles[originOf(name)]; t != nil {
		if now.Before(t.until) {
			d.roundWithin(t.until.Sub(now))
			return 0
		}
		return t.allowance() - len(l.open)
	}
	fresh := 0
	for _, p := range l.open {
		if now.Sub(p.startedAt) < stalledAfter {
			fresh++
		}
	}
	return min(webpush.Concurrency-fresh, maxOpen-len(l.open))
}

// throttle holds back everything for a push service that has said "too many
// requests" and not for how long. It lets pushes through one at a time after a
// pause, and more as they are accepted.
type throttle struct {
	since, until time.Time
	pause        time.Duration
	accepted     int
}

func (t *throttle) allowance() int { return 1 + t.accepted/2 }

// heed applies what an attempt's answer says of its whole service.
func (d *dispatcher) heed(p *push) {
	origin := p.device.origin
	t := d.throttles[origin]
	switch {
	case t != nil && p.startedAt.Before(t.since): // It was under way when the pause began.
	case p.Code == http.StatusTooManyRequests && p.RetryAfter == 0:
		pause := firstPause
		if t != nil {
			pause = min(max(2*t.pause, firstPause), longestPause)
		}
		d.throttles[origin] = &throttle{since: p.endedAt, until: d.schedule.InSlot(p.endedAt.Add(pause), p.endedAt), pause: pause}
	case t != nil && p.Outcome == webpush.Accepted:
		t.accepted++
		t.pause /= 2
	}
}

// lifted reports whether the service has recovered, or has long been left alone.
func (t *throttle) lifted(now time.Time) bool {
	return t.allowance() >= webpush.Concurrency || now.Sub(t.until) > longestPause
}
