package notify

import (
	"cmp"
	"context"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/notify/disclosure"
	"github.com/hagaki/hagaki/notify/webpush"
)

// push is one attempt to ring one device.
type push struct {
	device *device
	// deliveries is one, or a slot's, oldest first. A covered device's push also
	// has carriers, and is cover if it has nothing else.
	deliveries, carriers []delivery
	disclosure.Push

	shown   disclosure.Notification
	payload []byte
	fields  disclosure.Fields

	// These are set as it is sent.
	webpush.Result
	startedAt, endedAt time.Time
}

// leased is every row that the push holds.
func (p *push) leased() []delivery { return slices.Concat(p.deliveries, p.carriers) }

// lead is the row that decides the push's place in its lane, and its retries.
func (p *push) lead() delivery {
	if len(p.carriers) > 0 {
		return p.carriers[len(p.carriers)-1]
	}
	return p.deliveries[len(p.deliveries)-1]
}

// decide turns leased deliveries into pushes, by the settings and messages as
// they are now. Those that are not to be sent go into the ledger.
//
// Pushes come in an order that says nothing of who shares a room: by device or,
// under cover, as the round drew them.
func (s *Service) decide(ctx context.Context, leased []delivery, l *ledger) ([]*push, error) {
	slices.SortFunc(leased, func(a, b delivery) int {
		return cmp.Or(strings.Compare(a.deviceID, b.deviceID), cmp.Compare(a.createdAt, b.createdAt), cmp.Compare(a.seq, b.seq))
	})
	devices, f, err := s.lookUp(ctx, leased)
	if err != nil {
		return nil, err
	}
	var pushes []*push
	for _, row := range leased {
		d := devices[row.deviceID]
		decision, sendable := s.vet(row, d, f, l)
		if !sendable {
			continue
		}
		if n := len(pushes); s.schedule.Slot == 0 || n == 0 || pushes[n-1].device != d {
			pushes = append(pushes, &push{device: d})
		}
		p := pushes[len(pushes)-1]
		if row.carrier() {
			p.carriers = append(p.carriers, row)
			continue
		}
		next := disclosure.Push{Decision: decision, Content: f.content(row.messageID)}
		if len(p.deliveries) > 0 {
			next = disclosure.Fold([]disclosure.Push{p.Push, next})
		}
		p.Push, p.deliveries = next, append(p.deliveries, row)
	}
	pushes = slices.DeleteFunc(pushes, func(p *push) bool {
		// Riders do not go without their carrier, which has expired or is misrouted.
		stranded := p.lead().lane == ridingLane
		if stranded {
			l.verdicts.add(verdict{}, p.deliveries...)
			l.misrouted = append(l.misrouted, p.device.id)
		}
		return stranded
	})
	if s.schedule.Cover {
		slices.SortStableFunc(pushes, func(a, b *push) int { return cmp.Compare(a.lead().dueAt, b.lead().dueAt) })
	}
	for _, p := range pushes {
		s.render(p)
	}
	return pushes, nil
}

// vet reports whether a row is to be sent now. If not, it has entered why in the ledger.
func (s *Service) vet(row delivery, d *device, f *facts, l *ledger) (decision disclosure.Decision, sendable bool) {
	var skip disclosure.Skip
	covered, rightLane := d.firstLane(s.schedule) == coverLane, d.lane()
	if !row.carrier() {
		if decision, skip = f.judge(row.messageID, d); covered {
			rightLane = ridingLane
		}
	}
	switch {
	case skip != "":
		l.verdicts.add(verdict{status: statusSkipped, cause: string(skip), Decision: decision}, row)
	case row.expiredAt(f.now):
		l.verdicts.add(verdict{status: statusFailed, cause: causeExpired, Decision: decision}, row)
	case row.lane != rightLane || row.carrier() && !covered:
		l.verdicts.add(verdict{}, row)
		l.misrouted = append(l.misrouted, row.deviceID)
	case d.notBefore > f.now.UnixMilli():
		due := notSoonerThan(s.schedule.InSlot(time.UnixMilli(d.notBefore), f.now))
		l.verdicts.add(verdict{status: statusWaiting, cause: string(webpush.Busy), Decision: decision, dueAt: due}, row)
	default:
		return decision, true
	}
	return decision, false
}

// render words a push. That takes longer for a long text, so it is not left to
// the moment of sending, when the push service could time it.
func (s *Service) render(p *push) {
	if len(p.carriers) > 0 && len(p.deliveries) == 0 {
		p.shown = disclosure.Cover(s.reader(p.device))
	} else {
		p.shown, p.fields = disclosure.Render(p.Level, p.Content, s.reader(p.device))
	}
	p.payload = p.shown.Payload()
}

// lookUp returns a device for every delivery, and the facts to judge them by.
func (s *Service) lookUp(ctx context.Context, leased []delivery) (map[string]*device, *facts, error) {
	devices := make(map[string]*device, len(leased))
	var ids []string
	for _, row := range leased {
		if devices[row.deviceID] == nil {
			devices[row.deviceID], ids = &device{}, append(ids, row.deviceID)
		}
	}
	found, err := db.All(s.db.With(ctx), (*device).columns, selectDevices+`device_id`+s.db.In("$1"), db.List(ids))
	if err != nil {
		return nil, nil, err
	}
	for i := range found {
		devices[found[i].id] = &found[i]
	}
	questions := make([]question, len(leased))
	for i, row := range leased {
		questions[i] = question{row.messageID, devices[row.deviceID].actorID}
	}
	f, err := s.gather(ctx, questions...)
	return devices, f, err
}

// prepare does a push's computing, and returns the part that waits on the
// network. The caller thus chooses how many cores encryption may take.
func (s *Service) prepare(ctx context.Context, p *push) (send func()) {
	d, n := p.device, p.shown
	p.startedAt = time.Now()
	var req *http.Request
	var err error
	switch d.transport() {
	case viaNtfy:
		p.fields &^= disclosure.FieldImage
		req, err = webpush.NtfyRequest(ctx, d.endpoint, d.secret, webpush.NtfyMessage{Title: n.Title, Message: n.Body, Click: n.Navigate})
	case viaWebPush:
		var keys webpush.Keys
		if keys, err = webpush.ParseKeys(d.p256dh, d.secret); err == nil {
			req, err = s.vapid.Request(ctx, s.contactFor(d), d.endpoint, keys, p.payload, time.Now())
		}
	}
	return func() {
		switch {
		case err != nil:
			p.fields, p.Result = 0, webpush.Result{Outcome: webpush.Rejected, Err: err}
		case req != nil:
			p.Result = s.client.Do(req)
			p.Redact(d.endpoint, req.URL.RawQuery, path.Base(d.endpoint), path.Base(req.URL.Path), d.secret)
		default:
			p.Result = s.feeds.send(ctx, d.id, p.payload)
		}
		p.endedAt = time.Now()
		s.metrics.attempts.WithLabelValues(d.transport(), string(p.Outcome)).Inc()
		if p.Outcome != webpush.Accepted && ctx.Err() == nil {
			s.warnings.Do(func() {
				s.env.Log.Warn("a push was not accepted", "transport", d.transport(), "origin", d.origin,
					"outcome", p.Outcome, "status", p.Code, "said", p.Said, "error", p.Err)
			})
		}
	}
}
