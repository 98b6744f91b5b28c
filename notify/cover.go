package notify

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/hagaki/hagaki/internal/db"
)

// With --push-cover, covered devices ring together or not at all.
//
// Their deliveries wait in coverLane. When one is due, the slot gets a round:
// every covered device is given a carrier, which is a delivery of no message,
// and what was due moves to ridingLane. Only carriers stand in the push
// services' lanes, so only they decide order, batches, retries and what happens
// after a crash. A carrier takes its device's riders along, and if none of them
// may ring it is sent as cover.
const (
	coverLane  = "cover"
	ridingLane = "cover riding"
	// carrierPrefix, with the slot, is a carrier's message ID.
	carrierPrefix = "cover "
	// isCarrier is delivery.carrier in SQL.
	isCarrier = `room_id = ''`
	// hasCarrier says that a carrier waits for the device $1.
	hasCarrier = `EXISTS (SELECT 1 FROM push_deliveries WHERE device_id = $1 AND lane IS NOT NULL AND ` + isCarrier + `)`

	defaultCoverSlot = 30 * time.Second
	// coverBeat hides how long a batch took to decide, which depends on how many
	// of its pushes are real: it starts a whole number of beats after it began.
	coverBeat = 50 * time.Millisecond
)

// wantsCover is device.wantsCover in SQL.
const wantsCover = `(kind = 'webpush' AND COALESCE(cover, origin NOT LIKE '%` + appleOrigin + `'))`

const appleOrigin = ".push.apple.com"

// wantsCover is off by default for Apple's devices, on which every push stays on screen.
func (d *device) wantsCover() bool {
	return d.kind == viaWebPush && given(d.cover, !strings.HasSuffix(d.origin, appleOrigin))
}

func (d delivery) carrier() bool { return strings.HasPrefix(d.messageID, carrierPrefix) }

// openRound gives the present slot its round, unless it has had one.
func (s *Service) openRound(ctx context.Context, now time.Time) error {
	slot := s.schedule.SlotOf(now).UnixMilli()
	var had bool
	if err := s.db.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM push_rounds WHERE slot >= $1)`, slot).Scan(&had); err != nil || had {
		return err
	}
	return s.db.Write(ctx, func(tx *db.Tx) error {
		takeTurn(tx)
		if mine, err := tx.Exec(`INSERT INTO push_rounds (slot) VALUES ($1) ON CONFLICT DO NOTHING`, slot); err != nil || mine == 0 {
			return err
		}
		tx.Queue(`DELETE FROM push_rounds WHERE slot < $1`, now.Add(-keepRecords).UnixMilli())
		// A carrier that waits for a retry gives way, so that its device too gets one push, and now.
		tx.Queue(`DELETE FROM push_deliveries WHERE lane IS NOT NULL AND `+isCarrier+` AND lease_end <= $1`, now.UnixMilli())
		tx.Queue(`UPDATE push_deliveries SET lane = $1 WHERE lane = $2 AND due_at <= $3`, ridingLane, coverLane, now.UnixMilli())
		covered, err := db.All(tx, (*device).columns, selectDevices+wantsCover)
		for place, i := range chance().Perm(len(covered)) {
			// Lanes go by due time, so a millisecond for each place keeps the order drawn here.
			tx.Queue(`INSERT INTO push_deliveries (device_id, lane, message_id, room_id, seq, created_at, due_at) VALUES ($1, $2, $3, '', 0, $4, $5)`,
				covered[i].id, covered[i].lane(), carrierPrefix+strconv.FormatInt(slot, 10), slot, slot-int64(place))
		}
		tx.Signal(topicDue, "")
		return err
	})
}

// leaseRiders adds to leased the riders of the carriers in it. Now is when those
// were leased: a carrier whose lease ended first could leave its riders behind.
func leaseRiders(tx *db.Tx, holder string, now time.Time, leased []delivery) ([]delivery, error) {
	var devices []string
	for _, d := range leased {
		if d.carrier() {
			devices = append(devices, d.deviceID)
		}
	}
	if len(devices) == 0 {
		return leased, nil
	}
	queueLease(tx, holder, now, ridingLane, `lane = $3 AND lease_end <= $4 AND device_id`+tx.In("$5"), []any{db.List(devices)}, &leased)
	err := tx.Flush()
	return leased, err
}

// coverStatus is what a device is told about cover pushes.
type coverStatus struct {
	Covered bool `json:"covered"`
	// Among counts the covered devices.
	Among int `json:"among"`
	// PushesPerDay is what each of them got in the last 24 hours.
	PushesPerDay int     `json:"pushesPerDay"`
	SlotSeconds  float64 `json:"slotSeconds"`
}

func (s *Service) coverOf(ctx context.Context, d *device) (*coverStatus, error) {
	c := &coverStatus{Covered: d.wantsCover(), SlotSeconds: s.schedule.Slot.Seconds()}
	return c, s.db.QueryRow(ctx, `SELECT (SELECT COUNT(*) FROM push_devices WHERE `+wantsCover+`), (SELECT COUNT(*) FROM push_rounds WHERE slot > $1)`,
		time.Now().Add(-24*time.Hour).UnixMilli()).Scan(&c.Among, &c.PushesPerDay)
}
