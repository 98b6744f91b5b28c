package notify

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/notify/disclosure"
	"github.com/hagaki/hagaki/notify/webpush"
)

// target is where a device's pushes go. Whoever knows the endpoint can ring the
// device, so only the origin may be shown or logged.
type target struct {
	kind, origin, endpoint string
	p256dh                 string
	// secret is Web Push's auth, or ntfy's token.
	secret string
	// baseURL is where the device reached this server, if that is not the public URL.
	baseURL string
}

// noTarget is the assignments that remove a row's target.
const noTarget = `kind = '', origin = '', endpoint = '', p256dh = '', secret = '', base_url = '', not_before = 0, failing = FALSE`

// Why a device lost its target without asking to, beside webpush.Gone.
const (
	lostSignedOut = "signed-out"
	lostMoved     = "moved"
)

// loseTarget is noTarget that keeps the cause, for the device to be told.
func loseTarget(cause string) string {
	return noTarget + `, lost = CASE WHEN kind = '' THEN lost ELSE '` + cause + `' END`
}

// startListening is the assignment that keeps messages from before $1 from
// ringing on a device that only then got a target or a feed.
const startListening = `since = CASE WHEN ` + listening + ` THEN since ELSE $1 END`

type subscription struct {
	Type     string `json:"type"`
	Endpoint string `json:"endpoint"`
	Token    string `json:"token"`
	Keys     struct {
		P256dh string `json:"p256dh"`
		Auth   string `json:"auth"`
	} `json:"keys"`
}

var ntfyToken = regexp.MustCompile(`^[!-~]{0,512}$`)

func (s *Service) parseTarget(sub subscription) (t target, err error) {
	t.endpoint = strings.TrimSpace(sub.Endpoint)
	if t.origin, err = s.client.Check(t.endpoint); err != nil {
		return t, err
	}
	switch sub.Type {
	case "", viaWebPush:
		keys, err := webpush.ParseKeys(sub.Keys.P256dh, sub.Keys.Auth)
		if err != nil {
			return t, err
		}
		t.kind = viaWebPush
		t.p256dh, t.secret = keys.Strings()
		return t, nil
	case viaNtfy:
		t.kind, t.secret = viaNtfy, strings.TrimSpace(sub.Token)
		if !ntfyToken.MatchString(t.secret) {
			return t, errors.New("an ntfy token is at most 512 ASCII characters, with no spaces")
		}
		_, _, err = webpush.NtfyTopic(t.endpoint)
		return t, err
	}
	return t, errors.New("the type must be webpush or ntfy")
}

func (s *Service) putTarget(w http.ResponseWriter, r *http.Request) error {
	var sub subscription
	if err := httpx.Decode(w, r, &sub); err != nil {
		return err
	}
	t, err := s.parseTarget(sub)
	if err != nil {
		return api.Errorf(api.CodeInvalid, "This push target cannot be used: %s.", err).Because("bad_push_target")
	}
	t.baseURL = s.baseOf(r)
	err = s.changeDevice(r.Context(), func(tx *db.Tx, d device) error {
		if d.target == t { // The app registers again at every start.
			return nil
		}
		// One browser has one subscription, whoever signs in to it. The keys must
		// match too, so that an endpoint alone cannot silence somebody else.
		earlier, err := db.Column[string](tx, `UPDATE push_devices SET `+loseTarget(lostMoved)+`
			WHERE kind = 'webpush' AND endpoint = $1 AND p256dh = $2 AND secret = $3 RETURNING device_id`,
			t.endpoint, t.p256dh, t.secret)
		if err != nil {
			return err
		}
		tx.Queue(`UPDATE push_devices SET `+startListening+`, kind = $2, origin = $3, endpoint = $4, p256dh = $5, secret = $6,
			base_url = $7, not_before = 0, failing = FALSE, lost = '' WHERE device_id = $8`,
			time.Now().UnixMilli(), t.kind, t.origin, t.endpoint, t.p256dh, t.secret, t.baseURL, d.id)
		return reroute(tx, s.schedule, append(earlier, d.id)...)
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// baseOf returns the address at which a request's device reaches the server, or
// "" for the public URL. It shapes only that device's own pushes, so the
// request's word is good enough.
func (s *Service) baseOf(r *http.Request) string {
	origin := r.Header.Get("Origin")
	host := s.env.PublicURL.Hostname()
	// A program sends no Origin. A public URL on loopback is then no help to it either.
	if origin == "" && (host == "localhost" || net.ParseIP(host).IsLoopback()) {
		origin = "http://" + r.Host
		if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
			origin = "https://" + r.Host
		}
	}
	u, err := url.Parse(origin)
	if err != nil || u.Host == "" || (u.Scheme != "https" && u.Scheme != "http") {
		return ""
	}
	if base := webpush.Origin(u) + s.env.PublicURL.EscapedPath(); base != s.baseURL && len(base) <= disclosure.MaxBaseURL {
		return base
	}
	return ""
}

// contactFor is who a device's push service is told that the sender is. Apple
// takes only an https: or mailto: URL.
func (s *Service) contactFor(d *device) string {
	if u, err := url.Parse(d.baseURL); err == nil && u.Scheme == "https" {
		return cmp.Or(s.contact, webpush.Origin(u))
	}
	return cmp.Or(s.contact, webpush.Origin(s.env.PublicURL))
}

func (s *Service) deleteTarget(w http.ResponseWriter, r *http.Request) error {
	err := s.changeDevice(r.Context(), func(tx *db.Tx, d device) error {
		tx.Queue(`UPDATE push_devices SET `+noTarget+`, lost = '' WHERE device_id = $1`, d.id)
		return reroute(tx, s.schedule, d.id)
	})
	if err != nil {
		return err
	}
	return httpx.NoContent(w)
}

// dropTarget removes a target that its service no longer knows, unless the
// device has replaced it since d was read.
func dropTarget(tx *db.Tx, schedule disclosure.Schedule, d *device) (dropped bool, err error) {
	changed, err := tx.Exec(`UPDATE push_devices SET `+loseTarget(string(webpush.Gone))+` WHERE device_id = $1 AND endpoint = $2`, d.id, d.endpoint)
	if err != nil || changed == 0 {
		return false, err
	}
	return true, reroute(tx, schedule, d.id)
}

// reroute moves devices' waiting deliveries to their present lanes, and ends
// those of a device that no longer listens. A new target does not inherit the
// old one's back-off. A device that stays covered keeps its carrier and riders:
// were they to wait for a new round, that round would show that the push was real.
func reroute(tx *db.Tx, schedule disclosure.Schedule, deviceIDs ...string) error {
	for _, id := range deviceIDs {
		d, err := loadDevice(tx, "", id)
		if err != nil {
			return err
		}
		first := d.firstLane(schedule)
		if first != coverLane {
			tx.Queue(`DELETE FROM push_deliveries WHERE device_id = $1 AND `+isCarrier, id)
		}
		if d.lane() == "" {
			tx.Queue(`UPDATE push_deliveries SET lane = NULL, status = 'skipped', cause = 'no-target'
				WHERE device_id = $1 AND lane IS NOT NULL`, id)
			continue
		}
		now := time.Now()
		tx.Queue(`UPDATE push_deliveries SET due_at = CASE WHEN cause = '' THEN due_at ELSE $3 END,
				lane = CASE WHEN `+isCarrier+` THEN $4 WHEN lane = $5 AND `+hasCarrier+` THEN lane ELSE $2 END
			WHERE device_id = $1 AND lane IS NOT NULL`, id, first, schedule.InSlot(now, now).UnixMilli(), d.lane(), ridingLane)
		tx.Signal(topicDue, "")
	}
	return nil
}
