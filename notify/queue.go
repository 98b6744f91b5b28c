package notify

import (
	"context"
	"strings"
	"time"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/notify/disclosure"
)

// A lease is short, so that another node soon takes over from one that died,
// and is renewed while an attempt lasts.
const (
	leaseFor   = 6 * time.Second
	renewEvery = 2 * time.Second
)

// A delivery's statuses.
const (
	statusWaiting   = "waiting"
	statusDelivered = "delivered"
	statusFailed    = "failed"
	statusSkipped   = "skipped"
)

// causeExpired fails a delivery that waited too long. A failure's other causes
// are webpush.Outcome values.
const causeExpired = "expired"

// delivery is a leased row.
type delivery struct {
	deviceID, messageID   string
	lane                  string
	seq, createdAt, dueAt int64
	attempts              int
}

// verdict is what became of a leased delivery. The zero value hands it back untouched.
type verdict struct {
	status, cause string
	disclosure.Decision
	// dueAt is the next attempt of a delivery that goes on waiting.
	dueAt int64
	// attempts is 1 if a request was made, which the rest then describes.
	attempts int
	fields   disclosure.Fields
	code     int
	folded   bool
}

// verdicts groups devices so that a message's like verdicts are one statement.
type verdicts map[messageVerdict][]string

type messageVerdict struct {
	messageID string
	verdict
}

func (all verdicts) add(v verdict, deliveries ...delivery) {
	for _, d := range deliveries {
		key := messageVerdict{d.messageID, v}
		all[key] = append(all[key], d.deviceID)
	}
}

// held selects the rows of one message that this node still holds. A node that
// lost its lease therefore changes nothing.
func held(tx *db.Tx) string {
	return ` WHERE holder = $1 AND message_id = $2 AND device_id` + tx.In("$3")
}

// record stores verdicts and ends their leases. A delivery that a sign-out or
// a lost target ended meanwhile does not go back to waiting.
func (all verdicts) record(tx *db.Tx, holder string) {
	for v, devices := range all {
		if v.verdict == (verdict{}) {
			tx.Queue(`UPDATE push_deliveries SET holder = '', lease_end = 0`+held(tx), holder, v.messageID, db.List(devices))
			continue
		}
		next, arg := `lane = NULL, cause = $4, status = $5`, any(v.status)
		if v.status == statusWaiting {
			next, arg = `cause = CASE WHEN lane IS NULL THEN cause ELSE $4 END, due_at = $5`, v.dueAt
		}
		tx.Queue(`UPDATE push_deliveries SET holder = '', lease_end = 0, `+next+`, level = $6, reason = $7, fields = fields | $8,
			attempts = attempts + $9, code = CASE WHEN $9 > 0 THEN $10 ELSE code END, folded = $11`+held(tx),
			holder, v.messageID, db.List(devices), v.cause, arg,
			string(v.Level), string(v.Reason), int64(v.fields), v.attempts, v.code, v.folded)
		if strings.HasPrefix(v.messageID, carrierPrefix) { // Cover leaves no record.
			tx.Queue(`DELETE FROM push_deliveries WHERE message_id = $1 AND lane IS NULL AND device_id`+tx.In("$2"), v.messageID, db.List(devices))
		}
	}
}

func renew(tx *db.Tx, holder string, deliveries []delivery) {
	end := time.Now().Add(leaseFor).UnixMilli()
	for _, d := range deliveries {
		tx.Queue(`UPDATE push_deliveries SET lease_end = $1 WHERE holder = $2 AND message_id = $3 AND device_id = $4`,
			end, holder, d.messageID, d.deviceID)
	}
}

// laneState is a lane that has deliveries waiting.
type laneState struct {
	name string
	due  bool
	// nextAt is when the next one that is not yet due will be, or 0.
	nextAt int64
}

// waitingLanes skips through the index from lane to lane, so a dead service's
// backlog, however long, costs the others nothing.
func (s *Service) waitingLanes(ctx context.Context, now time.Time) ([]laneState, error) {
	return db.All(s.db.With(ctx), func(l *laneState) []any { return []any{&l.name, &l.due, &l.nextAt} }, `
		WITH RECURSIVE lanes (name) AS (
			SELECT MIN(lane) FROM push_deliveries WHERE lane IS NOT NULL
			UNION ALL
			SELECT (SELECT MIN(lane) FROM push_deliveries WHERE lane > name) FROM lanes WHERE name IS NOT NULL
		)
		SELECT name,
			(SELECT due_at FROM push_deliveries WHERE lane = name AND due_at <= $1 AND lease_end <= $1 ORDER BY due_at LIMIT 1) IS NOT NULL,
			COALESCE((SELECT MIN(due_at) FROM push_deliveries WHERE lane = name AND due_at > $1), 0)
		FROM lanes WHERE name IS NOT NULL`, now.UnixMilli())
}

// demand asks for a lane's oldest due deliveries, but none of the busy devices'.
type demand struct {
	lane  string
	limit int
	busy  []string
}

// lease takes what demands ask for. With fold it takes all that is due for each
// device that it touches, and nodes take turns, so that no slot is split.
func lease(tx *db.Tx, holder string, demands []demand, fold bool) ([]delivery, error) {
	const due = `lane = $3 AND due_at <= $4 AND lease_end <= $4`
	oldest := ` FROM push_deliveries WHERE ` + due + ` AND NOT (device_id` + tx.In("$5") + `) ORDER BY due_at, device_id, seq LIMIT $6`
	which := `(device_id, message_id) IN (SELECT device_id, message_id` + oldest + tx.SkipLocked() + `)`
	if fold && len(demands) > 0 {
		takeTurn(tx)
		which = due + ` AND device_id IN (SELECT device_id` + oldest + `)`
	}
	var leased []delivery
	now := time.Now()
	for _, c := range demands {
		queueLease(tx, holder, now, c.lane, which, []any{db.List(c.busy), c.limit}, &leased)
	}
	if err := tx.Flush(); err != nil {
		return nil, err
	}
	return leaseRiders(tx, holder, now, leased)
}

// takeTurn keeps other nodes from leasing a slot's deliveries until tx ends.
func takeTurn(tx *db.Tx) { tx.Queue(`SELECT name FROM push_keys` + tx.ForUpdate()) }

// queueLease leases what which picks, and adds it to leased. In which, $3 is the
// lane, $4 the time, and args follow.
func queueLease(tx *db.Tx, holder string, now time.Time, lane, which string, args []any, leased *[]delivery) {
	tx.QueueEach(`UPDATE push_deliveries SET holder = $1, lease_end = $2 WHERE `+which+`
		RETURNING device_id, message_id, seq, created_at, due_at, attempts`,
		append([]any{holder, now.Add(leaseFor).UnixMilli(), lane, now.UnixMilli()}, args...),
		func(row db.Row) error {
			d := delivery{lane: lane}
			err := row.Scan(&d.deviceID, &d.messageID, &d.seq, &d.createdAt, &d.dueAt, &d.attempts)
			*leased = append(*leased, d)
			return err
		})
}
