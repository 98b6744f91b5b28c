package notify

import (
	"slices"
	"time"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/notify/disclosure"
	"github.com/hagaki/hagaki/notify/webpush"
)

// ledger is what the dispatcher has learnt and not yet stored. It outlives a
// failed commit, so a database that was down causes no repeats from this node.
type ledger struct {
	verdicts verdicts
	// attempts are those that have ended.
	attempts []*push
	// misrouted are devices whose deliveries were found in the wrong lane.
	misrouted []string
}

func (l *ledger) empty() bool {
	return len(l.verdicts) == 0 && len(l.attempts) == 0 && len(l.misrouted) == 0
}

func (l *ledger) clear() { *l = ledger{verdicts: verdicts{}} }

// store writes devices before deliveries, the order in which a sign-out locks them.
func (l *ledger) store(tx *db.Tx, holder string, schedule disclosure.Schedule) error {
	attempted := verdicts{}
	for _, p := range l.attempts {
		v, err := conclude(tx, p, schedule)
		if err != nil {
			return err
		}
		// Only the newest message of a fold showed anything.
		for _, row := range slices.Backward(p.deliveries) {
			attempted.add(v, row)
			v.fields = 0
		}
		attempted.add(v, p.carriers...)
	}
	attempted.record(tx, holder)
	l.verdicts.record(tx, holder)
	return reroute(tx, schedule, distinct(append([]string{}, l.misrouted...))...)
}

// conclude says what an attempt means for its deliveries, and applies what it
// means for the device's target.
func conclude(tx *db.Tx, p *push, schedule disclosure.Schedule) (verdict, error) {
	v := verdict{
		status: statusFailed, cause: string(p.Outcome), Decision: p.Decision,
		attempts: 1, fields: p.fields, code: p.Code, folded: len(p.deliveries) > 1,
	}
	noteHealth(tx, p)
	switch p.Outcome {
	case webpush.Accepted:
		v.status, v.cause = statusDelivered, ""
		return v, nil
	case webpush.NotAllowed:
		v.fields = 0
		return v, nil
	case webpush.Rejected:
		return v, nil
	case webpush.Gone:
		// If the device has a new target by now, that one gets the push.
		if dropped, err := dropTarget(tx, schedule, p.device); dropped || err != nil {
			return v, err
		}
	}
	if p.RetryAfter > 0 {
		tx.Queue(`UPDATE push_devices SET not_before = $1 WHERE device_id = $2 AND endpoint = $3`,
			notSoonerThan(p.endedAt.Add(min(p.RetryAfter, disclosure.GiveUp))), p.device.id, p.device.endpoint)
	}
	due := schedule.Retry(p.endedAt, p.lead().attempts+1, p.RetryAfter, chance())
	if p.lead().expiredAt(due) {
		v.cause = causeExpired
		return v, nil
	}
	v.status, v.dueAt = statusWaiting, notSoonerThan(due)
	return v, nil
}

// noteHealth moves a target that fails to a lane of its service's where it waits
// only with its like, and one that works back again.
func noteHealth(tx *db.Tx, p *push) {
	now := *p.device
	if now.failing = p.Outcome == webpush.Unreachable || p.Code >= 500; now.failing == p.device.failing || now.kind == "" {
		return
	}
	const same = `device_id = $2 AND endpoint = $3`
	tx.Queue(`UPDATE push_devices SET failing = $1 WHERE `+same, now.failing, now.id, now.endpoint)
	tx.Queue(`UPDATE push_deliveries SET lane = $1 WHERE device_id = $2 AND lane = $4 AND EXISTS (SELECT 1 FROM push_devices WHERE `+same+`)`,
		now.lane(), now.id, now.endpoint, p.device.lane())
}

func (d delivery) expiredAt(t time.Time) bool {
	return t.Sub(time.UnixMilli(d.createdAt)) > disclosure.GiveUp
}

// notSoonerThan rounds up to Unix milliseconds.
func notSoonerThan(t time.Time) int64 { return t.Add(time.Millisecond - 1).UnixMilli() }
