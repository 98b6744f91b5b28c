package notify

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/notify/disclosure"
)

const recentDecisions = 50

// explanation tells a person what became of one message on one of their devices.
type explanation struct {
	MessageID  string   `json:"messageId"`
	RoomID     string   `json:"roomId"`
	DeviceID   string   `json:"deviceId"`
	DeviceName string   `json:"deviceName"`
	Time       api.Time `json:"time"`
	disclosure.Decision
	Status string `json:"status"`
	// Skip says why nothing more is sent, and Failure why an attempt did not succeed.
	Skip     string   `json:"skip,omitempty"`
	Failure  string   `json:"failure,omitempty"`
	Fields   []string `json:"fields"`
	Code     int      `json:"code,omitempty"`
	Attempts int      `json:"attempts"`
	Folded   bool     `json:"folded,omitempty"`
}

func (s *Service) explain(w http.ResponseWriter, r *http.Request) error {
	messageID, err := httpx.Query(r, "messageId")
	if err != nil {
		return err
	}
	var all []explanation
	if me := auth.From(r.Context()).ActorID; messageID == "" {
		all, err = s.records(r.Context(), me, `ORDER BY p.message_id DESC LIMIT $3`, recentDecisions)
	} else {
		all, err = s.explainMessage(r.Context(), question{messageID, me})
	}
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, map[string]any{"decisions": all})
}

// records returns a person's stored deliveries. One that has not been decided
// yet gets the level that it would have now.
func (s *Service) records(ctx context.Context, actorID, which string, arg any) ([]explanation, error) {
	all := []explanation{}
	var undecided []question
	err := s.db.With(ctx).Each(`SELECT p.message_id, p.room_id, p.device_id, d.name, p.created_at,
			p.level, p.reason, p.status, p.cause, p.fields, p.code, p.attempts, p.folded
		FROM devices d JOIN push_deliveries p ON p.device_id = d.id WHERE d.actor_id = $1 AND p.created_at >= $2
		AND NOT `+isCarrier+` `+which,
		[]any{actorID, time.Now().Add(-keepRecords).UnixMilli(), arg}, func(row db.Row) error {
			var e explanation
			var createdAt int64
			var fields disclosure.Fields
			err := row.Scan(&e.MessageID, &e.RoomID, &e.DeviceID, &e.DeviceName, &createdAt,
				&e.Level, &e.Reason, &e.Status, &e.Failure, &fields, &e.Code, &e.Attempts, &e.Folded)
			e.Time, e.Fields = api.UnixMilli(createdAt), fields.Names()
			if e.Status == statusSkipped {
				e.Skip, e.Failure = e.Failure, ""
			}
			if e.Level == "" {
				undecided = append(undecided, question{e.MessageID, actorID})
			}
			all = append(all, e)
			return err
		})
	if err != nil || len(undecided) == 0 {
		return all, err
	}
	f, err := s.gather(ctx, undecided...)
	for i := 0; i < len(all) && err == nil; i++ {
		if all[i].Level == "" {
			var d device
			d, err = loadDevice(s.db.With(ctx), actorID, all[i].DeviceID)
			all[i].Decision, _ = f.judge(all[i].MessageID, &d)
		}
	}
	return all, err
}

// explainMessage answers for every device that has a record or is signed in.
func (s *Service) explainMessage(ctx context.Context, q question) ([]explanation, error) {
	// A message moves from the outbox to the records, so look in that order.
	var pending bool
	if err := s.db.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM push_outbox WHERE message_id = $1)`, q.messageID).Scan(&pending); err != nil {
		return nil, err
	}
	all, err := s.records(ctx, q.actorID, `AND p.message_id = $3 ORDER BY p.device_id`, q.messageID)
	if err != nil {
		return nil, err
	}
	f, err := s.gather(ctx, q)
	if err != nil {
		return nil, err
	}
	if !f.visible(q) && len(all) == 0 {
		return nil, errNoMessage()
	}
	m := f.messages[q.messageID]
	if !f.visible(q) || f.now.Sub(m.Time) > keepRecords {
		return all, nil
	}
	signedIn, err := db.All(s.db.With(ctx), func(e *explanation) []any { return []any{&e.DeviceID, &e.DeviceName} },
		`SELECT d.id, d.name FROM devices d JOIN sessions s ON s.device_id = d.id WHERE d.actor_id = $1 ORDER BY d.id`, q.actorID)
	if err != nil {
		return nil, err
	}
	for _, e := range signedIn {
		if slices.ContainsFunc(all, func(stored explanation) bool { return stored.DeviceID == e.DeviceID }) {
			continue
		}
		d, err := loadDevice(s.db.With(ctx), q.actorID, e.DeviceID)
		if err != nil {
			return nil, err
		}
		all = append(all, f.derive(e, m, &d, pending))
	}
	return all, nil
}

// derive explains a device that has no row: either the message is still in the
// outbox, or the expander left the device out.
func (f *facts) derive(e explanation, m Message, d *device, pending bool) explanation {
	limits, now := f.weigh(m.ID, d)
	then := disclosure.Circumstances{NotMember: now.NotMember, OwnMessage: now.OwnMessage, NoTarget: now.NoTarget || !pending}
	e.MessageID, e.RoomID, e.Time = m.ID, m.RoomID, api.UnixMilli(m.Time.UnixMilli())
	e.Decision, e.Fields = disclosure.Decide(limits), []string{}
	e.Status, e.Skip = statusSkipped, string(then.Skip(api.LevelPreview))
	if e.Skip == "" {
		e.Status = statusWaiting
	}
	return e
}

func errNoMessage() error { return api.Errorf(api.CodeNotFound, "There is no such message.") }
