package disclosure

import (
	"math/rand/v2"
	"time"
)

const (
	// GiveUp is the age at which a message no longer rings.
	GiveUp = 24 * time.Hour

	firstRetry   = 500 * time.Millisecond
	longestRetry = 10 * time.Minute
	// slotMargin is the time that a push is given to reach the queue. One that
	// got there just after its slot began would leave alone, and stand out.
	slotMargin = 250 * time.Millisecond
)

// Schedule says when pushes leave. The zero value sends at once.
type Schedule struct {
	// Grace lets a person with an open socket read the message first.
	Grace time.Duration
	// Delay is the most that each device's push is held back, at random.
	Delay time.Duration
	// Slot makes pushes leave only at its multiples since the Unix epoch. A
	// device's pushes that share such a moment Fold.
	Slot time.Duration
	// Cover, which needs a Slot, gives every covered device exactly one push in
	// each slot in which any of them has one due, whether or not that one rings.
	Cover bool
}

// First returns when to first attempt one device's push for a message that was
// sent at sent. Now is when the push is queued.
func (s Schedule) First(sent, now time.Time, online bool, random *rand.Rand) time.Time {
	due := sent
	if online {
		due = due.Add(s.Grace)
	}
	if s.Delay > 0 {
		if due.Before(now) { // After a restart, the backlog is spread out too.
			due = now
		}
		due = due.Add(time.Duration(random.Int64N(int64(s.Delay))))
	}
	return s.InSlot(due, now)
}

// Retry returns when to try again after failures attempts, the last of which
// ended now. RetryAfter is what the push service asked for, or 0.
func (s Schedule) Retry(now time.Time, failures int, retryAfter time.Duration, random *rand.Rand) time.Time {
	wait := min(firstRetry<<min(max(failures-1, 0), 20), longestRetry)
	wait -= time.Duration(random.Int64N(int64(wait / 4)))
	return s.InSlot(now.Add(max(wait, retryAfter)), now)
}

// InSlot returns the first moment from due on at which a push queued now may leave.
func (s Schedule) InSlot(due, now time.Time) time.Time {
	if s.Slot <= 0 {
		return due
	}
	earliest := max(due.UnixNano(), now.Add(slotMargin).UnixNano())
	slot := int64(s.Slot)
	return time.Unix(0, (earliest+slot-1)/slot*slot)
}

// SlotOf returns the start of the slot that t is in.
func (s Schedule) SlotOf(t time.Time) time.Time {
	return time.Unix(0, t.UnixNano()/int64(s.Slot)*int64(s.Slot))
}

// Push is a message that may ring on a device.
type Push struct {
	Decision
	Content
}

// Fold makes one push of a device's pushes in a slot, given oldest first. It is
// the newest, at the strictest level of them all, so it reveals no more than
// any of them may. It does not say how many there were.
func Fold(pushes []Push) Push {
	folded := pushes[len(pushes)-1]
	for _, p := range pushes {
		folded.Decision = strictest(folded.Decision, p.Decision)
	}
	return folded
}
