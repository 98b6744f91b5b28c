package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/notify/disclosure"
	"github.com/hagaki/hagaki/notify/webpush"
)

// sampleID stands where a made-up message needs an ID. It is as long as a real one.
var sampleID = strings.Repeat("0", len(db.NewID()))

// supposition is a made-up message and settings. What is absent is the caller's own.
type supposition struct {
	Levels struct {
		Server, Room, Member, Device *api.Level
	}
	RoomID, Sender, Room, Text *string
	Locale                     *string
	Sensitive, Image           bool
}

// whatIf answers with the payload that such a message would have, and why it
// would not ring now, if it would not. It sends nothing.
func (s *Service) whatIf(w http.ResponseWriter, r *http.Request) error {
	var in supposition
	if err := httpx.Decode(w, r, &in); err != nil {
		return err
	}
	if err := errors.Join(checkLevels(in.Levels.Server, in.Levels.Room, in.Levels.Member, in.Levels.Device), tidyLocale(in.Locale)); err != nil {
		return err
	}
	d, err := s.callingDevice(r.Context())
	if err != nil {
		return err
	}
	c := disclosure.Sample(given(in.Locale, d.locale))
	c.RoomID = given(in.RoomID, sampleID)
	roomLevel, choice := api.LevelPreview, roomChoice{Level: api.LevelPreview}
	if in.RoomID != nil {
		mine, err := s.callerIn(r.Context(), c.RoomID)
		if err != nil {
			return err
		}
		choice = mine.roomChoice
		if c.Room, roomLevel, err = s.chat.Room(r.Context(), c.RoomID); err != nil {
			return err
		}
	}
	c.Sender, c.Room, c.Text = given(in.Sender, c.Sender), given(in.Room, c.Room), given(in.Text, c.Text)
	if in.Image {
		c.Attachments = []disclosure.Attachment{{Ref: sampleID, Kind: api.KindImage}}
	}
	decision := disclosure.Decide(disclosure.Limits{
		Server: given(in.Levels.Server, s.maxLevel), Room: given(in.Levels.Room, roomLevel), Sensitive: in.Sensitive,
		Member: given(in.Levels.Member, choice.Level), Device: given(in.Levels.Device, d.level),
	})
	d.locale = given(in.Locale, d.locale)
	n, fields := disclosure.Render(decision.Level, c, s.reader(&d))
	var payload json.RawMessage
	if decision.Level != api.LevelNone {
		payload = n.Payload()
	}
	quiet, err := s.quietHours(r.Context(), []string{d.actorID})
	if err != nil {
		return err
	}
	answer := map[string]any{"level": decision.Level, "reason": decision.Reason, "fields": fields.Names(), "payload": payload}
	circumstances := disclosure.Circumstances{
		Unaddressed: choice.MentionsOnly && !disclosure.Mentioned(c.Text)[d.actorID],
		Quiet:       quiet[d.actorID].Covers(time.Now()),
	}
	if skip := circumstances.Skip(decision.Level); skip != "" {
		answer["skip"] = skip
	}
	return httpx.JSON(w, http.StatusOK, answer)
}

// testFor returns a sample push at the device's level. It leads to no room.
func (s *Service) testFor(d *device) *push {
	limits := disclosure.Limits{Server: s.maxLevel, Room: api.LevelPreview, Member: api.LevelPreview, Device: d.level}
	p := &push{device: d, Push: disclosure.Push{Decision: disclosure.Decide(limits), Content: disclosure.Sample(d.locale)}}
	s.render(p)
	return p
}

// testPush makes one attempt, at once, and answers with how it went.
func (s *Service) testPush(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	d, err := s.callingDevice(ctx)
	if err != nil {
		return err
	}
	if err := s.tests.Allow(d.actorID); err != nil {
		return err
	}
	p := s.testFor(&d)
	answer := struct {
		disclosure.Decision
		Status  string          `json:"status"`
		Skip    disclosure.Skip `json:"skip,omitempty"`
		Failure webpush.Outcome `json:"failure,omitempty"`
		Code    int             `json:"code,omitempty"`
		// Said is the push service's own word on a refusal.
		Said string `json:"said,omitempty"`
	}{Decision: p.Decision, Skip: disclosure.Circumstances{NoTarget: d.lane() == ""}.Skip(p.Level)}
	switch {
	case answer.Skip != "":
		answer.Status = statusSkipped
	case d.transport() == viaFeed && !s.feeds.isOpen(d.id):
		s.db.PublishOthers(topicFeedTest, d.id)
		answer.Status = statusWaiting
	default:
		s.prepare(ctx, p)()
		answer.Status, answer.Code = statusDelivered, p.Code
		if p.Outcome != webpush.Accepted {
			answer.Status, answer.Failure, answer.Said = statusFailed, p.Outcome, p.Said
		}
	}
	if p.Outcome == webpush.Gone {
		err = s.db.Write(ctx, func(tx *db.Tx) error {
			_, err := dropTarget(tx, s.schedule, &d)
			return err
		})
	}
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, answer)
}

// testEvent is the test push of a feed whose device asked another node for it.
func (s *Service) testEvent(ctx context.Context) string {
	d, err := s.callingDevice(ctx)
	p := s.testFor(&d)
	if err != nil || p.Level == api.LevelNone {
		return comment
	}
	return notificationEvent(p.payload)
}

func (s *Service) reader(d *device) disclosure.Reader {
	return disclosure.Reader{BaseURL: cmp.Or(d.baseURL, s.baseURL), Locale: d.locale}
}
