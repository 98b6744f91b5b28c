package notify

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/notify/webpush"
)

const (
	// maxLease and maxRound keep a round's transaction short.
	maxLease = 128
	maxRound = 256 // lanes
	// freshFor is how long a decision stands. A push that has not started by
	// then is handed back, to be decided again.
	freshFor = 100 * time.Millisecond
	// linger gathers the results of many attempts into one commit.
	linger = 25 * time.Millisecond
	// lastChance is how long attempts, and then their commit, may delay a shutdown.
	lastChance = 2 * time.Second
)

// dispatcher is one goroutine's state. It never waits for a push service: each
// attempt has a goroutine, and each service a lane with its own allowance.
type dispatcher struct {
	*Service
	holder string
	lanes  map[string]*lane
	// throttles is by origin.
	throttles map[string]*throttle
	ledger    ledger

	// sending outlasts the dispatcher's context by lastChance.
	sending context.Context
	senders sync.WaitGroup
	ended   chan *push

	nextRound, nextRenewal time.Time
}

// dispatch sends what is due until ctx ends.
func (s *Service) dispatch(ctx context.Context) {
	woken := bell.New()
	defer s.db.Subscribe(topicDue, woken.Hear)()
	sending, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	d := &dispatcher{
		Service: s, holder: db.NewID(), lanes: map[string]*lane{}, throttles: map[string]*throttle{},
		sending: sending, ended: make(chan *push, maxLease),
	}
	d.ledger.clear()
	if !s.db.Postgres() { // SQLite has one node, so any lease is from before a crash.
		_, err := s.db.Exec(ctx, `UPDATE push_deliveries SET lease_end = 0 WHERE lane IS NOT NULL AND lease_end > 0`)
		s.report(ctx, "free old leases", err)
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			d.finish(abandon)
			return
		case p := <-d.ended:
			d.collect(p)
		case <-woken:
			d.roundWithin(0)
		case <-timer.C:
			if err := d.round(ctx); err != nil {
				s.report(ctx, "use its queue", err)
				d.nextRound = time.Now().Add(pollEvery)
			}
		}
		timer.Reset(time.Until(d.nextRound))
	}
}

func (d *dispatcher) roundWithin(wait time.Duration) {
	if at := time.Now().Add(wait); at.Before(d.nextRound) {
		d.nextRound = at
	}
}

// round stores the ledger and leases more, in one commit, and starts on it.
func (d *dispatcher) round(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	now := time.Now()
	d.nextRound = now.Add(pollEvery)
	d.tidy(now)
	waiting, err := d.lanesToServe(ctx, now)
	if err != nil {
		return err
	}
	leased, err := d.commit(ctx, d.demands(waiting))
	if err != nil || len(leased) == 0 {
		return err
	}
	pushes, err := d.decide(ctx, leased, &d.ledger)
	if err != nil {
		d.ledger.verdicts.add(verdict{}, leased...)
		return err
	}
	if d.schedule.Cover {
		time.Sleep(coverBeat - time.Since(now)%coverBeat)
	}
	staleAt := time.Now().Add(freshFor)
	for _, p := range pushes {
		l := d.lane(p.device.lane())
		l.decided, l.staleAt = append(l.decided, p), staleAt
	}
	for name := range d.lanes {
		d.start(name)
	}
	d.roundWithin(linger)
	return nil
}

// lanesToServe lists the lanes in which something waits, after opening the
// slot's round of cover if that is due.
func (d *dispatcher) lanesToServe(ctx context.Context, now time.Time) ([]laneState, error) {
	waiting, err := d.waitingLanes(ctx, now)
	if err != nil || !d.schedule.Cover { // Without cover, what is left in its lanes is leased and rerouted.
		return waiting, err
	}
	if slices.ContainsFunc(waiting, func(w laneState) bool { return w.name == coverLane && w.due }) {
		if err := d.openRound(ctx, now); err != nil {
			return nil, err
		}
		d.roundWithin(time.Until(d.schedule.SlotOf(now).Add(d.schedule.Slot)))
		waiting, err = d.waitingLanes(ctx, now)
	}
	for i := range waiting {
		waiting[i].due = waiting[i].due && waiting[i].name != coverLane && waiting[i].name != ridingLane
	}
	return waiting, err
}

func (d *dispatcher) lane(name string) *lane {
	if d.lanes[name] == nil {
		d.lanes[name] = &lane{open: map[string]*push{}, appetite: maxLease}
	}
	return d.lanes[name]
}

// tidy hands back stale decisions, and forgets idle lanes.
func (d *dispatcher) tidy(now time.Time) {
	maps.DeleteFunc(d.throttles, func(_ string, t *throttle) bool { return t.lifted(now) })
	for name, l := range d.lanes {
		switch {
		case len(l.decided) > 0 && now.Before(l.staleAt):
			d.roundWithin(l.staleAt.Sub(now))
		case len(l.decided) > 0:
			l.appetite = max(webpush.Concurrency, l.appetite-len(l.decided))
			d.handBack(l, func(*push) bool { return true })
		case len(l.open) == 0:
			delete(d.lanes, name)
		default:
			l.appetite = min(maxLease, l.appetite+1)
		}
	}
}

func (d *dispatcher) handBack(l *lane, which func(*push) bool) {
	l.decided = slices.DeleteFunc(l.decided, func(p *push) bool {
		if !which(p) {
			return false
		}
		d.ledger.verdicts.add(verdict{}, p.leased()...)
		return true
	})
}

// demands picks the lanes that have work which this node can start now. A feed's
// deliveries are left to a node where it is open.
func (d *dispatcher) demands(waiting []laneState) []demand {
	var demands []demand
	for _, w := range waiting {
		if deviceID, feed := strings.CutPrefix(w.name, feedLane); feed && !d.feeds.isOpen(deviceID) {
			continue
		}
		if w.nextAt > 0 {
			d.roundWithin(time.Until(time.UnixMilli(w.nextAt)))
		}
		if !w.due {
			continue
		}
		if l := d.lane(w.name); len(l.decided) == 0 && d.room(w.name, time.Now()) > 0 {
			demands = append(demands, demand{w.name, l.appetite, slices.Collect(maps.Keys(l.open))})
		}
	}
	if len(demands) > maxRound {
		chance().Shuffle(len(demands), func(i, j int) { demands[i], demands[j] = demands[j], demands[i] })
		demands = demands[:maxRound]
		d.roundWithin(linger)
	}
	return demands
}

// commit writes only if there is something to store, renew or lease.
func (d *dispatcher) commit(ctx context.Context, demands []demand) (leased []delivery, err error) {
	var lasting []delivery
	renewing := time.Now().After(d.nextRenewal)
	if renewing {
		for _, l := range d.lanes {
			for _, p := range l.open {
				lasting = append(lasting, p.leased()...)
			}
		}
	}
	if !d.ledger.empty() || len(lasting) > 0 || len(demands) > 0 {
		err = d.db.Write(ctx, func(tx *db.Tx) (err error) {
			if err := d.ledger.store(tx, d.holder, d.schedule); err != nil {
				return err
			}
			renew(tx, d.holder, lasting)
			leased, err = lease(tx, d.holder, demands, d.schedule.Slot > 0)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	if !d.ledger.empty() { // It may have made something due, or set a retry's time.
		d.roundWithin(linger)
	}
	d.ledger.clear()
	if renewing {
		d.nextRenewal = time.Now().Add(renewEvery)
	}
	return leased, nil
}

// start begins what the lane has room for. Encrypting here, one push after
// another, leaves the other cores to chat however large the burst.
func (d *dispatcher) start(name string) {
	l, room := d.lane(name), d.room(name, time.Now())
	l.decided = slices.DeleteFunc(l.decided, func(p *push) bool {
		if room <= 0 || l.open[p.device.id] != nil {
			return false
		}
		l.open[p.device.id] = p
		room--
		send := d.prepare(d.sending, p)
		d.senders.Go(func() {
			send()
			d.ended <- p
		})
		return true
	})
}

// collect takes in an attempt that has ended.
func (d *dispatcher) collect(p *push) {
	l := d.lanes[p.device.lane()]
	delete(l.open, p.device.id)
	d.ledger.attempts = append(d.ledger.attempts, p)
	d.heed(p)
	if p.Outcome != webpush.Accepted { // The answer may bind the device's next push.
		d.handBack(l, func(next *push) bool { return next.device.id == p.device.id })
	}
	if time.Now().Before(l.staleAt) {
		d.start(p.device.lane())
	}
	d.roundWithin(linger)
}

// finish lets open attempts end, and stores the ledger, so that a clean stop
// repeats no push and leaves no lease behind.
func (d *dispatcher) finish(abandon func()) {
	defer time.AfterFunc(lastChance, abandon).Stop()
	for _, l := range d.lanes {
		d.handBack(l, func(*push) bool { return true })
	}
	for _, l := range d.lanes {
		for len(l.open) > 0 {
			d.collect(<-d.ended)
		}
	}
	d.senders.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(d.sending), lastChance)
	defer cancel()
	if _, err := d.commit(ctx, nil); err != nil {
		d.env.Log.Warn("the last pushes were not recorded, and may be sent again", "error", err)
	}
}
