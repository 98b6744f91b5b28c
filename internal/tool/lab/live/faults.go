package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

const messagesPerRoom = 3

// fault is one thing that goes wrong.
type fault struct {
	name string
	// answer is the push service's, to a device's nth request.
	answer func(nth int) int
	// losesAcks makes the sender miss the first ack of each message.
	losesAcks bool
	// restartAt is the --push-max-level to restart with, while the push service is down and the queue full.
	restartAt api.Level
	// endsTargets says that the devices are rung no more.
	endsTargets bool
}

func failing(status int, which ...int) func(int) int {
	return func(nth int) int {
		if slices.Contains(which, nth) {
			return status
		}
		return http.StatusCreated
	}
}

func down(int) int { return http.StatusServiceUnavailable }

// faults ends with the one that the devices do not recover from.
var faults = []fault{
	{name: "no fault"},
	{name: "lost acks to the sender", losesAcks: true},
	{name: "lost answers from the push service", answer: failing(noAnswer, 0, 2, 4)},
	{name: "429 with Retry-After", answer: failing(http.StatusTooManyRequests, 0)},
	{name: "restart with a full queue", answer: down, restartAt: api.LevelPreview},
	{name: "restart at a stricter level", answer: down, restartAt: api.LevelContentFree},
	{name: "410 Gone", answer: failing(http.StatusGone, 3), endsTargets: true},
}

// ledger counts one fault's run, as the sender, the server and the push service see it.
type ledger struct {
	intended, sends              int
	events, deliveries, attempts int
	requests, rings, raised      int
}

// Faults counts what becomes of messages when things go wrong, and checks that no level rises.
func Faults(ctx context.Context, planted Leak, step func(steps int)) (*finding.Result, error) {
	a := audit{Result: &finding.Result{Name: "faults", Question: "When things go wrong, is anything lost, doubled or shown at a higher level?"}}
	devices := []*device{
		{transport: scenario.WebPush, leak: planted},
		{transport: scenario.WebPush, chosen: api.LevelSender, leak: planted},
		{transport: scenario.WebPush, chosen: api.LevelPreview, leak: planted},
		{transport: scenario.Ntfy, chosen: api.LevelPreview, leak: planted},
		{transport: scenario.WebPush, control: "a retry forgets the level", leak: previewOnRetry},
	}
	err := perform(ctx, nil, func(st *stage) error {
		for _, d := range devices {
			if err := st.add(ctx, st.readerID, d); err != nil {
				return err
			}
		}
		for _, f := range faults {
			if err := a.run(ctx, st, f); err != nil {
				return fmt.Errorf("under %s: %w", f.name, err)
			}
			step(len(faults))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	a.describe(devices[len(devices)-1].control)
	return a.Result, nil
}

type audit struct {
	*finding.Result
	// ledgers has one for each fault. The control's requests are counted there, and judged in control.
	ledgers []ledger
	control ledger
	// decoys and judged count over all faults.
	decoys, judged int
}

func (a *audit) run(ctx context.Context, st *stage, f fault) error {
	way := &sendersWay{next: st, losesAcks: f.losesAcks}
	rooms, messages, err := st.suffer(ctx, f, way)
	if err != nil {
		return err
	}
	pushes, err := st.settle(ctx)
	if err != nil {
		return err
	}
	l := ledger{intended: len(messages), sends: way.sends, requests: len(pushes)}
	for _, r := range rooms {
		if err := st.countRoom(ctx, r, &l); err != nil {
			return err
		}
	}
	ordinary := 0
	for _, p := range pushes {
		j, err := judge(p, messages)
		if err != nil {
			return err
		}
		j.file(&a.Views, cmp.Or(p.device.control, f.name), finding.Row{"fault": f.name, "found": j.names()})
		a.decoys, a.judged = a.decoys+min(j.decoys, 1), a.judged+1
		if p.shown {
			l.rings++
		}
		raised := min(len(j.breaches()), 1)
		if p.device.control == "" {
			ordinary, l.raised = ordinary+1, l.raised+raised
			for _, breach := range j.breaches() {
				a.Broken = once(a.Broken, "A level rose under “%s”: %s.", f.name, breach)
			}
		} else if f.answer != nil {
			a.control.requests, a.control.raised = a.control.requests+1, a.control.raised+raised
		}
	}
	a.ledgers = append(a.ledgers, l)
	// A push's retries are not trials of their own.
	trials := min(ordinary, l.intended*(len(st.devices)-1))
	a.Arms = append(a.Arms, finding.Arm{Name: f.name, Estimate: finding.Share(float64(l.raised)/float64(max(ordinary, 1)), trials)})
	if f.answer != nil {
		a.control.intended += l.intended
	}
	a.checkCounts(f, l, len(st.devices))
	return nil
}

// names lists the fields that reached the lock screen.
func (j judged) names() []Field {
	names := []Field{}
	for _, s := range j.sightings {
		if s.who == lockScreen {
			names = append(names, s.field)
		}
	}
	return names
}

// suffer sends messages under a fault: to an open room, a capped one, and as sensitive.
func (st *stage) suffer(ctx context.Context, f fault, way *sendersWay) (rooms []room, messages []message, err error) {
	if st.cfg.Notify.MaxLevel != api.LevelPreview {
		if err := st.start(ctx, api.LevelPreview); err != nil {
			return nil, nil, err
		}
	}
	st.service.change(func() { st.service.answer = f.answer })
	from, err := client.New(client.Config{Server: serverURL, Token: st.sender.Token(), Transport: way})
	if err != nil {
		return nil, nil, err
	}
	for _, l := range []limits{{}, {room: api.LevelContentFree}, {sensitive: true}} {
		r, err := st.newRoom(ctx, l)
		if err != nil {
			return nil, nil, err
		}
		rooms = append(rooms, r)
		for nth := range messagesPerRoom {
			m, err := st.plant(ctx, from, r, nth)
			if err != nil {
				return nil, nil, err
			}
			messages = append(messages, m)
		}
	}
	if f.restartAt == "" {
		return rooms, messages, nil
	}
	err = until(ctx, "a first attempt", func() (bool, error) {
		refused, err := st.count(ctx, `SELECT COUNT(*) FROM push_deliveries WHERE lane IS NOT NULL AND attempts > 0`)
		return refused > 0, err
	})
	if err == nil {
		err = st.start(ctx, f.restartAt)
	}
	st.service.change(func() { st.service.answer = nil })
	return rooms, messages, err
}

// sendersWay counts sends, one at a time. If it loses acks, every other send takes effect and gets no answer.
type sendersWay struct {
	next      http.RoundTripper
	losesAcks bool
	sends     int
}

func (w *sendersWay) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, err := w.next.RoundTrip(r)
	if w.sends++; w.losesAcks && w.sends%2 == 1 && err == nil {
		return nil, errors.Join(errors.New("the ack was lost"), answer.Body.Close())
	}
	return answer, err
}

func (st *stage) countRoom(ctx context.Context, r room, l *ledger) error {
	for _, err := range st.sender.History(ctx, r.id) {
		if err != nil {
			return err
		}
		l.events++
	}
	var deliveries, attempts int
	err := st.node.DB().With(ctx).QueryRow(`SELECT COUNT(*) FILTER (WHERE status = 'delivered'), COALESCE(SUM(attempts), 0)
		FROM push_deliveries WHERE room_id = $1`, r.id).Scan(&deliveries, &attempts)
	l.deliveries, l.attempts = l.deliveries+deliveries, l.attempts+attempts
	return err
}

func (a *audit) checkCounts(f fault, l ledger, devices int) {
	broken := func(format string, args ...any) {
		a.Broken = append(a.Broken, "Under “"+f.name+"”, "+fmt.Sprintf(format, args...))
	}
	if l.events != l.intended {
		broken("%d messages became %d events.", l.intended, l.events)
	}
	if f.endsTargets && l.requests > l.deliveries+devices {
		broken("the server went on sending to targets that were gone.")
	}
	if !f.endsTargets && l.deliveries != l.intended*devices {
		broken("%d messages for %d devices became %d deliveries.", l.intended, devices, l.deliveries)
	}
}
