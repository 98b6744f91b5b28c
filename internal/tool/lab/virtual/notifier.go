package virtual

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
	"github.com/hagaki/hagaki/notify/disclosure"
)

const (
	// queueing is about how long the server takes to queue a message's pushes.
	queueing = 100 * time.Millisecond
	// lingering is how long a person keeps the app open after writing.
	lingering = 2 * time.Minute
)

// device is one that a push service rings. Its index is all that the service knows of it.
type device struct {
	scenario.Device
	owner int
}

func watchedDevices(s *scenario.Scenario) (devices []device) {
	for owner, p := range s.People {
		for _, d := range p.Devices {
			if d.Transport != scenario.Feed && d.Level != api.LevelNone {
				devices = append(devices, device{d, owner})
			}
		}
	}
	return devices
}

// delivery is one message on its way to one device.
type delivery struct {
	at              time.Duration
	device, message int
}

// notifier stands in for the server's queue. Every choice in it is disclosure's.
type notifier struct {
	*scenario.Scenario
	devices  []device
	schedule disclosure.Schedule
	// oneDraw is a control's flaw: a message's devices all get the same delay.
	oneDraw bool
}

func (n notifier) decide(m scenario.Message, d device) disclosure.Decision {
	return disclosure.Decide(disclosure.Limits{
		Server: api.LevelPreview, Room: n.Rooms[m.Room].MaxLevel, Member: api.LevelPreview, Device: d.Level,
	})
}

// deliver returns the deliveries that ring, in the order that they leave.
// Writing in a room is the only sign of reading that a trace has, so a person
// has read a message once they next write in its room.
func (n notifier) deliver(messages []scenario.Message, random *rand.Rand) (all []delivery) {
	type seat struct{ room, person int }
	writes, audience := map[seat][]time.Duration{}, make([][]int, len(n.Rooms))
	for _, m := range messages {
		writes[seat{m.Room, m.Sender}] = append(writes[seat{m.Room, m.Sender}], m.At)
	}
	for r, room := range n.Rooms {
		for i, d := range n.devices {
			if slices.Contains(room.Members, d.owner) {
				audience[r] = append(audience[r], i)
			}
		}
	}
	onlineUntil := make([]time.Duration, len(n.People))
	for i, m := range messages {
		own := seat{m.Room, m.Sender}
		writes[own], onlineUntil[m.Sender] = writes[own][1:], m.At+lingering
		sent, at := epoch.Add(m.At), time.Duration(math.MinInt64)
		for _, to := range audience[m.Room] {
			d := n.devices[to]
			if !n.oneDraw || at < 0 {
				due := n.schedule.First(sent, sent.Add(queueing), m.At < onlineUntil[d.owner], random)
				at = max(due.Sub(epoch), m.At+queueing)
			}
			next := writes[seat{m.Room, d.owner}]
			now := disclosure.Circumstances{OwnMessage: d.owner == m.Sender, Read: len(next) > 0 && next[0] <= at}
			if now.Skip(n.decide(m, d).Level) == "" {
				all = append(all, delivery{at, to, i})
			}
		}
	}
	slices.SortFunc(all, func(a, b delivery) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Or(a.device-b.device, a.message-b.message)
	})
	return all
}

// push is the deliveries that leave as one request, oldest first.
type push []delivery

func (n notifier) fold(deliveries []delivery) []push {
	pushes := make([]push, 0, len(deliveries))
	for start, end := 0, 0; start < len(deliveries); start = end {
		first := deliveries[start]
		for end++; n.schedule.Slot > 0 && end < len(deliveries) && deliveries[end].at == first.at && deliveries[end].device == first.device; {
			end++
		}
		pushes = append(pushes, deliveries[start:end])
	}
	return pushes
}

// render returns what a push says.
func (n notifier) render(p push, messages []scenario.Message) (disclosure.Decision, disclosure.Notification) {
	d := n.devices[p[0].device]
	var parts []disclosure.Push
	for _, one := range p {
		m := messages[one.message]
		parts = append(parts, disclosure.Push{Decision: n.decide(m, d), Content: content(n.Scenario, m)})
	}
	folded := disclosure.Fold(parts)
	shown, _ := disclosure.Render(folded.Level, folded.Content, disclosure.Reader{BaseURL: baseURL, Locale: n.People[d.owner].Language})
	return folded.Decision, shown
}
