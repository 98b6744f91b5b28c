package notify

import (
	"cmp"
	"context"
	"net/http"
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
	// deliveries is one, or a slot's, oldest first.
	deliveries []delivery
	disclosure.Push

	// These are set as it is sent.
	fields disclosure.Fields
	webpush.Result
	endedAt time.Time
}

// decide turns leased deliveries into pushes, by the settings and messages as
// they are now. Those that are not to be sent go into the ledger.
//
// Pushes come by device, in an order that says nothing of who shares a room.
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
		decision, skip := f.judge(row.messageID, d)
		switch {
		case skip != "":
			l.verdicts.add(verdict{status: statusSkipped, cause: string(skip), Decision: decision}, row)
		case row.expiredAt(f.now):
			l.verdicts.add(verdict{status: statusFailed, cause: causeExpired, Decision: decision}, row)
		case d.lane() != row.lane:
			l.verdicts.add(verdict{}, row)
			l.misrouted = append(l.misrouted, d.id)
		case d.notBefore > f.now.UnixMilli():
			due := notSoonerThan(s.schedule.InSlot(time.UnixMilli(d.notBefore), f.now))
			l.verdicts.add(verdict{status: statusWaiting, cause: string(webpush.Busy), Decision: decision, dueAt: due}, row)
		default:
			next := disclosure.Push{Decision: decision, Content: f.content(row.messageID)}
			if n := len(pushes); s.schedule.Slot > 0 && n > 0 && pushes[n-1].device == d {
				last := pushes[n-1]
				last.Push, last.deliveries = disclosure.Fold([]disclosure.Push{last.Push, next}), append(last.deliveries, row)
			} else {
				pushes = append(pushes, &push{device: d, deliveries: []delivery{row}, Push: next})
			}
		}
	}
	return pushes, nil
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
	found, err := db.All(s.db.With(ctx), (*device).columns, selectDevices+s.db.In("$1"), db.List(ids))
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
	d := p.device
	n, fields := disclosure.Render(p.Level, p.Content, s.reader(d))
	p.fields = fields
	var req *http.Request
	var err error
	switch d.transport() {
	case viaNtfy:
		p.fields &^= disclosure.FieldImage
		req, err = webpush.NtfyRequest(ctx, d.endpoint, d.secret, webpush.NtfyMessage{Title: n.Title, Message: n.Body, Click: n.Navigate})
	case viaWebPush:
		var keys webpush.Keys
		if keys, err = webpush.ParseKeys(d.p256dh, d.secret); err == nil {
			req, err = s.vapid.Request(ctx, d.endpoint, keys, n.Payload(), time.Now())
		}
	}
	return func() {
		switch {
		case err != nil:
			p.fields, p.Result = 0, webpush.Result{Outcome: webpush.Rejected, Err: err}
		case req != nil:
			p.Result = s.client.Do(req)
		default:
			p.Result = s.feeds.send(ctx, d.id, n.Payload())
		}
		p.endedAt = time.Now()
		s.metrics.attempts.WithLabelValues(d.transport(), string(p.Outcome)).Inc()
		if p.Outcome != webpush.Accepted && ctx.Err() == nil {
			s.warnings.Do(func() {
				s.env.Log.Warn("a push was not accepted", "transport", d.transport(), "origin", d.origin,
					"outcome", p.Outcome, "status", p.Code, "error", p.Err)
			})
		}
	}
}
