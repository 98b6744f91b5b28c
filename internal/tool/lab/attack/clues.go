package attack

import (
	"math"
	"slices"
	"time"

	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/notify/disclosure"
)

// maxSquared is up to how many devices the attacker affords the clues that take cubic time.
const maxSquared = 120

// Arrival is all that the timing attacker sees of a push.
type Arrival struct {
	At     time.Duration
	Device int
}

// Sight is what a push service knows.
type Sight struct {
	// Arrivals are in time order, and all within Watched.
	Arrivals []Arrival
	Watched  time.Duration
	Schedule disclosure.Schedule
	// Covered says which devices get cover pushes, which is plain to see.
	Covered []bool
}

// Clues are measures of how alike two devices are.
type Clues struct {
	pairs   Pairs
	covered []bool
	names   []string
	// values has one for each name and pair.
	values [][]float64
}

// add rounds, since errors of arithmetic follow the devices' numbers, and those the order of a scenario.
func (c *Clues) add(name string, values []float64) {
	for i, x := range values {
		values[i] = math.Round(x*1e6) / 1e6
	}
	c.names, c.values = append(c.names, name), append(c.values, values)
}

// Told is the one clue of an attacker who is told something of each pair.
func (p Pairs) Told(name string, value func(a, b int) float64) Clues {
	c := Clues{pairs: p, covered: make([]bool, p.devices())}
	c.add(name, p.each(func(_, a, b int) float64 { return value(a, b) }))
	return c
}

// Gather takes every measure of what was seen.
func (p Pairs) Gather(s Sight) Clues {
	c, n := Clues{pairs: p, covered: s.Covered}, p.devices()
	counts := make([]float64, n)
	for _, a := range s.Arrivals {
		counts[a.Device]++
	}
	c.add("push counts", p.each(func(_, a, b int) float64 { return math.Log1p(counts[a]) * math.Log1p(counts[b]) }))
	c.addOrder(s, counts)
	for _, width := range windows(s.Schedule) {
		in := ", " + finding.Spell(width) + " windows"
		all, own, rare := p.coincidences(s, width)
		c.add("correlation"+in, all)
		c.add("correlation less the daily rhythm"+in, own)
		c.add("ringing in small company"+in, rare)
		c.add("ever ringing together"+in, p.each(func(i, _, _ int) float64 { return math.Log(rare[i]+0.01) / 4 }))
		if n <= maxSquared && len(p.list) == n*(n-1)/2 {
			c.add("partial correlation"+in, p.partial(all))
			c.add("companions in common"+in, p.companions(own))
		}
	}
	return c
}

// windows returns the time scales worth looking at under a defence: that of
// simultaneous pushes, those of the delay, and those of a conversation.
func windows(s disclosure.Schedule) []time.Duration {
	blur := s.Delay + s.Slot
	widths := []time.Duration{time.Second, blur / 2, blur, 2 * blur, s.Delay + 2*time.Minute, s.Delay + 10*time.Minute}
	for i := range widths {
		if widths[i] = max(widths[i], time.Second); s.Slot > 0 {
			widths[i] = (widths[i] + s.Slot - 1).Truncate(s.Slot)
		}
	}
	slices.Sort(widths)
	return slices.Compact(widths)
}

// cut hands on the arrivals of each window that has any.
func cut(arrivals []Arrival, width, shift time.Duration, use func(window []Arrival)) {
	for len(arrivals) > 0 {
		end, n := (arrivals[0].At+shift).Truncate(width)+width-shift, 1
		for n < len(arrivals) && arrivals[n].At < end {
			n++
		}
		use(arrivals[:n])
		arrivals = arrivals[n:]
	}
}

// coincidences cuts time into windows that overlap by half. It returns the correlation
// of the devices' activity in them; the same without everybody's total activity, since
// strangers are awake at the same hours; and one in which a window counts for more the
// fewer others rang too.
func (p Pairs) coincidences(s Sight, width time.Duration) (all, own, rare []float64) {
	together, alone, activity, weights := p.products(), p.products(), newTally(p), newTally(p)
	sums, withTotal := make([]float64, p.devices()), make([]float64, p.devices())
	var totals, squaredTotals float64
	take := func(window []Arrival) {
		for _, a := range window {
			activity.add(a.Device, 1)
		}
		var total, company float64
		for _, d := range activity.active {
			activity.values[d] = math.Sqrt(activity.values[d]) // One long burst is not many pieces of evidence.
			total, company = total+activity.values[d], company+indicator(!s.Covered[d])
		}
		totals, squaredTotals = totals+total, squaredTotals+total*total
		for _, d := range activity.active {
			sums[d], withTotal[d] = sums[d]+activity.values[d], withTotal[d]+activity.values[d]*total
			weights.add(d, 1/max(1, company))
		}
		activity.flush(together)
		weights.flush(alone)
	}
	cut(s.Arrivals, width, 0, take)
	cut(s.Arrivals, width, width/2, take)
	count := 2 * float64(s.Watched/width+2)
	for d := range withTotal {
		withTotal[d] -= sums[d] * totals / count
	}
	covariance := together.less(sums, count)
	return covariance.correlations(), covariance.less(withTotal, squaredTotals-totals*totals/count+tiny).correlations(), alone.correlations()
}

// traits are what can set a push apart from the others of its burst.
var traits = []struct {
	name string
	of   func(burst []Arrival, i int) float64
}{
	{"order within a slot", func(_ []Arrival, i int) float64 { return float64(i) }},
	{"being among the first of a slot", func(burst []Arrival, i int) float64 { return math.Exp(-6 * float64(i) / float64(len(burst))) }},
	{"spacing before a push", func(burst []Arrival, i int) float64 { return spacing(burst, max(i, 1)) }},
	{"spacing after a push", func(burst []Arrival, i int) float64 { return spacing(burst, min(i+1, len(burst)-1)) }},
}

func spacing(burst []Arrival, i int) float64 {
	return math.Log(float64(burst[i].At - burst[i-1].At + time.Microsecond))
}

// addOrder measures how often two devices stand out from a burst in the same way, or are neighbours in it.
// Two people who write in turn stand out in different bursts, so it also adds up those of a conversation.
func (c *Clues) addOrder(s Sight, counts []float64) {
	p, width, longest := c.pairs, max(s.Schedule.Slot, time.Second), slices.Max(windows(s.Schedule))
	inBurst, inWindow := newTally(p), newTally(p)
	for _, trait := range traits {
		bursts, conversations := p.products(), p.products()
		cut(s.Arrivals, longest, 0, func(window []Arrival) {
			cut(window, width, 0, func(burst []Arrival) {
				if len(burst) < 3 {
					return
				}
				mean := 0.0
				for i, a := range burst {
					x := trait.of(burst, i)
					inBurst.add(a.Device, x)
					mean += x / float64(len(burst))
				}
				for _, a := range burst {
					inBurst.add(a.Device, -mean)
				}
				for _, d := range inBurst.active {
					inWindow.add(d, inBurst.values[d])
				}
				inBurst.flush(bursts)
			})
			inWindow.flush(conversations)
		})
		c.add(trait.name, bursts.correlations())
		c.add(trait.name+", over a conversation", conversations.correlations())
	}
	neighbours := products{p, make([]float64, len(p.list)), counts}
	cut(s.Arrivals, width, 0, func(burst []Arrival) {
		for i, a := range burst[1:] {
			if pair, asked := p.find(a.Device, burst[i].Device); asked {
				neighbours.both[pair]++
			}
		}
	})
	c.add("ringing one after the other", neighbours.correlations())
}

// partial is the correlation that no third device explains.
func (p Pairs) partial(correlations []float64) []float64 {
	const shrinkage = 1.0
	precision := p.square(correlations, 1+shrinkage).inverse()
	return p.each(func(_, a, b int) float64 { return -precision[a][b] / math.Sqrt(precision[a][a]*precision[b][b]) })
}

// companions uses that a room is a clique: its members go with the same others.
func (p Pairs) companions(correlations []float64) []float64 {
	likes := p.square(p.each(func(i, _, _ int) float64 { return max(0, correlations[i]) }), 1)
	lengths := make([]float64, len(likes))
	for a, row := range likes {
		lengths[a] = dot(row, row)
	}
	return products{p, p.each(func(_, a, b int) float64 { return dot(likes[a], likes[b]) }), lengths}.correlations()
}
