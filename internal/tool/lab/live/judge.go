package live

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

type observer string

const (
	pushService observer = "push service"
	lockScreen  observer = "lock screen"
)

// allowed is the manual's promise: what an observer may learn at a level.
func allowed(who observer, via scenario.Transport, level api.Level, field Field) bool {
	switch {
	case who == pushService && via != scenario.Ntfy:
		return false
	case field == SenderName || field == RoomName || field == RoomID:
		return level.Rank() >= api.LevelSender.Rank()
	case field == Text || field == FileName || field == Photo && via != scenario.Ntfy:
		return level == api.LevelPreview
	}
	return false
}

// sighting is a marker that an observer found.
type sighting struct {
	who       observer
	field     Field
	form      string
	forbidden bool
}

// judged is a push and what was found in it.
type judged struct {
	push
	sightings []sighting
	// decoys counts the observers that found a marker which was never planted.
	decoys int
}

// judge searches a push for the markers of every message that it could be
// about. A marker is forbidden unless one of the messages that carry it allows it.
func judge(p push, messages []message) (judged, error) {
	if d := p.device; d.leak != nil && p.request != nil {
		r := Request{Header: p.request.Header, Body: p.body, Attempt: p.nth, To: d.receiver.Keys, Transport: d.transport}
		if err := d.leak(&r, messages[len(messages)-1].markers); err != nil {
			return judged{}, err
		}
		p.body = r.Body
	}
	if err := p.open(); err != nil {
		return judged{}, fmt.Errorf("a device could not decrypt its push: %w", err)
	}
	j := judged{push: p}
	for i, data := range [][]byte{p.wire(), p.screen} {
		who, h := []observer{pushService, lockScreen}[i], unpack(data)
		if h.find(newMarker()) != "" {
			j.decoys++
		}
		for _, field := range fields {
			permitted := map[string]bool{}
			for _, m := range messages {
				m.server = p.maxLevel
				permitted[m.markers[field]] = permitted[m.markers[field]] || allowed(who, p.device.transport, m.level(p.device), field)
			}
			delete(permitted, "")
			for marker, ok := range permitted {
				if form := h.find(marker); form != "" {
					j.sightings = append(j.sightings, sighting{who, field, form, !ok})
				}
			}
		}
	}
	return j, nil
}

// breaches describes the forbidden sightings.
func (j judged) breaches() (found []string) {
	for _, s := range j.sightings {
		if s.forbidden {
			found = append(found, fmt.Sprintf("the %s got the %s (%s)", s.who, s.field, s.form))
		}
	}
	return found
}

// file adds a push to the three views.
func (j judged) file(views *finding.Views, arm string, truth finding.Row) {
	truth["device"], truth["transport"], truth["deviceLevel"], truth["serverLevel"] = j.device.topic, j.device.transport, j.device.level(), j.maxLevel
	var service, screen finding.Row
	if j.request != nil {
		service = finding.Row{
			"device": j.device.topic, "time": j.at, "transport": j.device.transport, "headers": j.request.Header,
			"bytes": len(j.body), "bodyBase64": j.body, "answered": j.status != noAnswer, "status": max(j.status, 0),
		}
	}
	if j.shown {
		screen = finding.Row{"device": j.device.topic, "time": j.at, "received": strings.TrimSpace(string(j.screen))}
	}
	views.Add(arm, truth, service, screen)
}

// once appends a sentence unless it is there.
func once(sentences []string, format string, args ...any) []string {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(sentences, sentence) {
		return append(sentences, sentence)
	}
	return sentences
}
