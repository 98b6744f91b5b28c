package virtual

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/tool/lab/attack"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
	"github.com/hagaki/hagaki/notify/disclosure"
)

const (
	// queueing is about how long the server takes to queue a message's pushes, and sending to send one.
	queueing, sending = 100 * time.Millisecond, 300 * time.Microsecond
	// lingering is how long a person keeps the app open after writing.
	lingering = 2 * time.Minute
)

// flaws are the controls' deliberate leaks.
type flaws struct {
	// namesRoom lets the push service read each push's room and sender, and know who owns each device.
	namesRoom bool
	// oneDraw gives a message's devices the same delay.
	oneDraw bool
	// skipsSender sends no cover to those who wrote a round's messages.
	skipsSender bool
	// realFirst is the share of rounds in which cover follows the real pushes.
	realFirst float64
	// slowReal is how much longer a real push takes to send.
	slowReal time.Duration
}

// notifier stands in for the server's queue. Whether and when a message rings is for disclosure to say.
type notifier struct {
	*scenario.Scenario
	devices  []scenario.Target
	schedule disclosure.Schedule
	// cover is the share of the willing devices that are covered.
	cover float64
	flaws
}

// delivery is one message on its way to one device.
type delivery struct {
	at              time.Duration
	device, message int32
	// push is the arrival that carried it, unless it was skipped.
	push    int32
	skipped bool
}

// log is what became of one world's messages.
type log struct {
	scenario.World
	covered  []bool
	arrivals []attack.Arrival
	// rung is the deliveries that were not skipped, in the order of their pushes. Any other push is cover.
	rung []delivery
}

func (n notifier) decide(m scenario.Message, d scenario.Target, muted bool) disclosure.Decision {
	limits := disclosure.Limits{Server: api.LevelPreview, Room: n.Rooms[m.Room].MaxLevel, Member: api.LevelPreview, Device: d.Level}
	if muted {
		limits.Member = api.LevelNone
	}
	return disclosure.Decide(limits)
}

// queue returns every delivery that falls due. As on the server, only the
// sender's devices get none: why another does not ring is decided when it is due.
//
// Writing in a room is the only sign of reading that a trace has, so a person
// has read a message once they next write in its room.
func (n notifier) queue(w scenario.World, random *rand.Rand) (all []delivery) {
	type seat struct{ room, person int }
	writes, owned := map[seat][]time.Duration{}, make([][]int32, len(n.People))
	for _, m := range w.Messages {
		writes[seat{m.Room, m.Sender}] = append(writes[seat{m.Room, m.Sender}], m.At)
	}
	for i, d := range n.devices {
		owned[d.Owner] = append(owned[d.Owner], int32(i))
	}
	onlineUntil := make([]time.Duration, len(n.People))
	for i, m := range w.Messages {
		own := seat{m.Room, m.Sender}
		writes[own], onlineUntil[m.Sender] = writes[own][1:], m.At+lingering
		sent, at := epoch.Add(m.At), time.Duration(-1)
		for _, member := range n.Rooms[m.Room].Members {
			if member.Person == m.Sender || !member.Has(m.At) {
				continue
			}
			person, next := &n.People[member.Person], writes[seat{m.Room, member.Person}]
			for _, to := range owned[member.Person] {
				if !n.oneDraw || at < 0 {
					due := n.schedule.First(sent, sent.Add(queueing), m.At < onlineUntil[member.Person], random)
					at = max(due.Sub(epoch), m.At+queueing)
				}
				now := disclosure.Circumstances{
					NotMember: !member.Has(at), Quiet: person.Quiet.Covers(epoch.Add(w.Clock + at)), Read: len(next) > 0 && next[0] <= at,
				}
				if person.Has(at) {
					all = append(all, delivery{at: at, device: to, message: int32(i), skipped: now.Skip(n.decide(m, n.devices[to], member.Muted).Level) != ""})
				}
			}
		}
	}
	return all
}

// run sends a world's pushes, one after another.
func (n notifier) run(w scenario.World, random *rand.Rand) log {
	l := log{World: w, covered: make([]bool, len(n.devices))}
	// The server goes by its devices' IDs, which are random.
	ids := random.Perm(len(n.devices))
	covered := slices.DeleteFunc(random.Perm(len(n.devices)), func(d int) bool { return !n.devices[d].Cover })
	covered = covered[:int(math.Round(n.cover*float64(len(covered))))]
	for _, d := range covered {
		l.covered[d] = true
	}
	due := n.queue(w, random)
	slices.SortFunc(due, func(a, b delivery) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Or(ids[a.device]-ids[b.device], int(a.message-b.message))
	})
	var clock time.Duration
	var order []int
	rings, pushOf := make([]bool, len(n.devices)), make([]int32, len(n.devices))
	for start, end := 0, 1; start < len(due); start, end = end, end+1 {
		for n.schedule.Slot > 0 && end < len(due) && due[end].at == due[start].at {
			end++
		}
		slot := due[start:end]
		for _, d := range slot {
			rings[d.device] = rings[d.device] || !d.skipped
		}
		if order = order[:0]; slices.ContainsFunc(slot, func(d delivery) bool { return l.covered[d.device] }) {
			order = n.round(append(order, covered...), slot, w, rings, random)
		}
		for i, d := range slot {
			if rings[d.device] && !l.covered[d.device] && (i == 0 || slot[i-1].device != d.device) {
				order = append(order, int(d.device))
			}
		}
		clock = max(clock, slot[0].at)
		for _, d := range order {
			if clock += time.Duration(float64(sending) * (1 + random.ExpFloat64()) / 2); rings[d] {
				clock += n.slowReal
			}
			pushOf[d], rings[d] = int32(len(l.arrivals)), false
			l.arrivals = append(l.arrivals, attack.Arrival{At: clock, Device: d})
		}
		for i, d := range slot {
			slot[i].push = pushOf[d.device]
		}
		slices.SortStableFunc(slot, func(a, b delivery) int { return int(a.push - b.push) })
	}
	l.rung = slices.DeleteFunc(due, func(d delivery) bool { return d.skipped })
	return l
}

// round puts the covered devices in the order in which they are rung.
func (n notifier) round(devices []int, slot []delivery, w scenario.World, rings []bool, random *rand.Rand) []int {
	wrote := func(person int) bool {
		return slices.ContainsFunc(slot, func(d delivery) bool { return w.Messages[d.message].Sender == person })
	}
	devices = slices.DeleteFunc(devices, func(d int) bool {
		owner := n.devices[d].Owner
		return !n.People[owner].Has(slot[0].at) || n.skipsSender && !rings[d] && wrote(owner)
	})
	random.Shuffle(len(devices), func(i, j int) { devices[i], devices[j] = devices[j], devices[i] })
	if random.Float64() < n.realFirst {
		front := 0
		for i, d := range devices {
			if rings[d] {
				devices[front], devices[i] = d, devices[front]
				front++
			}
		}
	}
	return devices
}

// carried returns the deliveries that left as one push, oldest first. Cover has none.
func (l log) carried(push int) []delivery {
	byPush := func(d delivery, push int) int { return int(d.push) - push }
	first, _ := slices.BinarySearchFunc(l.rung, push, byPush)
	end, _ := slices.BinarySearchFunc(l.rung, push+1, byPush)
	return l.rung[first:end]
}

// render returns what a push says.
func (n notifier) render(l log, push int) (disclosure.Decision, disclosure.Notification) {
	d := n.devices[l.arrivals[push].Device]
	reader := disclosure.Reader{BaseURL: baseURL, Locale: n.People[d.Owner].Language}
	var parts []disclosure.Push
	for _, one := range l.carried(push) {
		m := l.Messages[one.message]
		parts = append(parts, disclosure.Push{Decision: n.decide(m, d, false), Content: content(n.Scenario, m)})
	}
	if parts == nil {
		return disclosure.Decision{Level: api.LevelNone}, disclosure.Cover(reader)
	}
	folded := disclosure.Fold(parts)
	shown, _ := disclosure.Render(folded.Level, folded.Content, reader)
	return folded.Decision, shown
}
