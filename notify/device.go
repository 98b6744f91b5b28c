package notify

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/text/language"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/notify/disclosure"
)

// The transports.
const (
	viaWebPush = "webpush"
	viaNtfy    = "ntfy"
	viaFeed    = "feed"
)

// feedLane starts the lane of a device that reads /events.
const feedLane = "feed:"

// listening is the condition of the index push_devices_listening.
const listening = `(kind <> '' OR feed_at > 0)`

// failingLane ends the name of the lane for a push service's failing targets.
const failingLane = " failing"

func originOf(lane string) string { return strings.TrimSuffix(lane, failingLane) }

// device is a row of push_devices.
type device struct {
	id, actorID string
	level       api.Level
	locale      string
	target
	notBefore, feedAt int64
	failing           bool
	lost              string
	cover             *bool
}

// selectDevices is followed by a condition.
const selectDevices = `SELECT device_id, actor_id, level, locale, kind, origin, endpoint, p256dh, secret, base_url,
	not_before, feed_at, failing, lost, cover FROM push_devices WHERE `

func (d *device) columns() []any {
	return []any{
		&d.id, &d.actorID, &d.level, &d.locale, &d.kind, &d.origin, &d.endpoint, &d.p256dh, &d.secret, &d.baseURL,
		&d.notBefore, &d.feedAt, &d.failing, &d.lost, &d.cover,
	}
}

// loadDevice gives a device without a row its defaults.
func loadDevice(q db.Querier, actorID, id string) (device, error) {
	d := device{id: id, actorID: actorID, level: api.LevelContentFree, locale: "en"}
	if err := q.QueryRow(selectDevices+`device_id = $1`, id).Scan(d.columns()...); !errors.Is(err, db.ErrNoRows) {
		return d, err
	}
	return d, nil
}

func (s *Service) callingDevice(ctx context.Context) (device, error) {
	me := auth.From(ctx)
	return loadDevice(s.db.With(ctx), me.ActorID, me.DeviceID)
}

// lane names the queue that the device's pushes leave from, or is "" if it is
// not listening. A push target goes before the feed.
func (d *device) lane() string {
	if d.kind == "" && d.feedAt > 0 {
		return feedLane + d.id
	}
	if d.failing {
		return d.origin + failingLane
	}
	return d.origin
}

// firstLane is where a new delivery for the device waits.
func (d *device) firstLane(schedule disclosure.Schedule) string {
	if schedule.Cover && d.wantsCover() {
		return coverLane
	}
	return d.lane()
}

// firstLane is device.firstLane in SQL, for a row that is listening.
func firstLane(schedule disclosure.Schedule) string {
	return `CASE WHEN ` + strconv.FormatBool(schedule.Cover) + ` AND ` + wantsCover + ` THEN '` + coverLane + `'
		WHEN kind = '' THEN '` + feedLane + `' || device_id WHEN failing THEN origin || '` + failingLane + `' ELSE origin END`
}

func (d *device) transport() string {
	if d.kind == "" && d.feedAt > 0 {
		return viaFeed
	}
	return d.kind
}

// changeDevice runs change on the caller's row, which it makes if need be. It
// holds the session meanwhile, or a request that raced a sign-out could leave
// a target on a device that nobody is signed in to.
func (s *Service) changeDevice(ctx context.Context, change func(tx *db.Tx, before device) error) error {
	me := auth.From(ctx)
	if err := s.changes.Allow(me.ActorID); err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *db.Tx) error {
		err := tx.QueryRow(`SELECT id FROM sessions WHERE id = $1`+tx.ForUpdate(), me.ID).Scan(new(string))
		if errors.Is(err, db.ErrNoRows) {
			return api.Errorf(api.CodeUnauthenticated, "This session has ended. Sign in again.")
		}
		tx.Queue(`INSERT INTO push_devices (device_id, actor_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, me.DeviceID, me.ActorID)
		before, err := loadDevice(tx, me.ActorID, me.DeviceID)
		if err != nil {
			return err
		}
		return change(tx, before)
	})
}

func (s *Service) getDevice(w http.ResponseWriter, r *http.Request) error {
	d, err := s.callingDevice(r.Context())
	if err != nil {
		return err
	}
	var push map[string]string
	if d.transport() != "" {
		_, host, _ := strings.Cut(d.origin, "://")
		push = map[string]string{"type": d.transport(), "host": host}
	}
	answer := map[string]any{
		"deviceId": d.id, "level": d.level, "locale": d.locale,
		"serverLevel": s.maxLevel, "vapidKey": s.vapid.PublicKey(), "push": push,
	}
	if d.lost != "" {
		answer["pushLost"] = d.lost
	}
	if s.schedule.Cover {
		if answer["cover"], err = s.coverOf(r.Context(), &d); err != nil {
			return err
		}
	}
	return httpx.JSON(w, http.StatusOK, answer)
}

func (s *Service) patchDevice(w http.ResponseWriter, r *http.Request) error {
	var patch struct {
		Level  *api.Level `json:"level"`
		Locale *string    `json:"locale"`
		Cover  *bool      `json:"cover"`
	}
	if err := httpx.Decode(w, r, &patch); err != nil {
		return err
	}
	if err := errors.Join(checkLevels(patch.Level), tidyLocale(patch.Locale)); err != nil {
		return err
	}
	err := s.changeDevice(r.Context(), func(tx *db.Tx, d device) error {
		tx.Queue(`UPDATE push_devices SET level = $1, locale = $2 WHERE device_id = $3`,
			string(given(patch.Level, d.level)), given(patch.Locale, d.locale), d.id)
		if patch.Cover == nil {
			return nil
		}
		tx.Queue(`UPDATE push_devices SET cover = $1 WHERE device_id = $2`, *patch.Cover, d.id)
		return reroute(tx, s.schedule, d.id)
	})
	if err != nil {
		return err
	}
	return s.getDevice(w, r)
}

// given returns an optional field's value, or absent.
func given[T any](field *T, absent T) T {
	if field == nil {
		return absent
	}
	return *field
}

func checkLevels(levels ...*api.Level) error {
	for _, level := range levels {
		if level != nil && level.Rank() < 0 {
			return api.Errorf(api.CodeInvalid, "A level is none, content-free, sender or preview, not %.40q.", *level)
		}
	}
	return nil
}

// tidyLocale gives an optional language tag its usual spelling.
func tidyLocale(locale *string) error {
	if locale == nil {
		return nil
	}
	const maxTag = 64
	if len(*locale) <= maxTag {
		if tag, err := language.Parse(*locale); err == nil {
			*locale = tag.String()
			return nil
		}
	}
	return api.Errorf(api.CodeInvalid, "A locale is a language tag such as en, ja or ru-RU, not %.40q.", *locale)
}
