// Package attack owns the lab's attackers, and the judging of their guesses.
// It knows nothing of scenarios: what an attacker may see is what it is handed.
package attack

import (
	"cmp"
	"math"
	"slices"
)

// Pair is two devices, of which A has the higher number.
type Pair struct{ A, B int }

// Compare orders pairs as Pairs needs them.
func (p Pair) Compare(other Pair) int { return cmp.Or(p.A-other.A, p.B-other.B) }

// Pairs are those that an attacker is asked about. Work grows with their number, and not with the square of the devices.
type Pairs struct {
	list []Pair
	// starts has, for each device and one more, its first place as A in list.
	starts []int
}

// NewPairs takes a sorted list.
func NewPairs(devices int, list []Pair) Pairs {
	p := Pairs{list: list}
	for a := range devices + 1 {
		start, _ := slices.BinarySearchFunc(list, Pair{A: a}, Pair.Compare)
		p.starts = append(p.starts, start)
	}
	return p
}

func (p Pairs) devices() int { return len(p.starts) - 1 }

func (p Pairs) find(a, b int) (int, bool) {
	a, b = max(a, b), min(a, b)
	i, found := slices.BinarySearchFunc(p.list[p.starts[a]:p.starts[a+1]], b, func(p Pair, b int) int { return p.B - b })
	return p.starts[a] + i, found
}

func (p Pairs) each(value func(i, a, b int) float64) []float64 {
	values := make([]float64, len(p.list))
	for i, pair := range p.list {
		values[i] = value(i, pair.A, pair.B)
	}
	return values
}

// products sums a value of one device times that of another, for each pair and for each device with itself.
type products struct {
	Pairs
	both, self []float64
}

func (p Pairs) products() products {
	return products{p, make([]float64, len(p.list)), make([]float64, p.devices())}
}

// tally has a value for each device, which is 0 for all but the active ones.
type tally struct {
	values []float64
	listed []bool
	active []int
}

func newTally(p Pairs) *tally {
	return &tally{values: make([]float64, p.devices()), listed: make([]bool, p.devices())}
}

func (t *tally) add(device int, x float64) {
	if t.values[device] += x; !t.listed[device] {
		t.listed[device], t.active = true, append(t.active, device)
	}
}

// flush adds the values' products to p, and starts afresh.
func (t *tally) flush(p products) {
	values := t.values
	for _, a := range t.active {
		x, both := values[a], p.both[p.starts[a]:p.starts[a+1]]
		p.self[a] += x * x
		for i, pair := range p.list[p.starts[a]:p.starts[a+1]] {
			both[i] += x * values[pair.B]
		}
	}
	for _, a := range t.active {
		values[a], t.listed[a] = 0, false
	}
	t.active = t.active[:0]
}

// less takes out a part that all devices have in common, in the given amounts.
func (p products) less(amounts []float64, scale float64) products {
	rest := products{p.Pairs, p.each(func(i, a, b int) float64 { return p.both[i] - amounts[a]*amounts[b]/scale }), slices.Clone(p.self)}
	for a, x := range amounts {
		rest.self[a] -= x * x / scale
	}
	return rest
}

func (p products) correlations() []float64 {
	return p.each(func(i, a, b int) float64 {
		return max(-1, min(1, p.both[i]/math.Sqrt(max(p.self[a], tiny)*max(p.self[b], tiny))))
	})
}

// square needs every pair to be there. It lays correlations out as a matrix.
func (p Pairs) square(correlations []float64, diagonal float64) matrix {
	return newMatrix(p.devices()).fill(func(a, b int) float64 {
		if a == b {
			return diagonal
		}
		return correlations[p.starts[a]+b]
	})
}
