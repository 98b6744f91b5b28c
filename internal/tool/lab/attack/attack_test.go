package attack

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func guesses(share bool, scores ...float64) (g Guesses) {
	for i, score := range scores {
		g = append(g, Guess{Score: score, Share: share, Owners: [2]int32{int32(i), int32(i + 1)}})
	}
	return g
}

func TestTiesCountAsAHalf(t *testing.T) {
	g := slices.Concat(guesses(false, 1, 2), guesses(true, 2, 3))
	assert.InDelta(t, 3.5/4, g.AUC(), 1e-12)
	assert.Equal(t, []float64{0.25, 0.75, 0.75, 1}, g.Standings())
	assert.InDelta(t, 0.5, slices.Concat(guesses(false, 0, 0), guesses(true, 0)).AUC(), 1e-12)
	assert.True(t, math.IsNaN(guesses(true, 1).AUC()))
}

func TestTruePositiveRates(t *testing.T) {
	var strangers []float64
	for i := range 200 {
		strangers = append(strangers, float64(i))
	}
	v, ok := Judge([]Guesses{slices.Concat(guesses(false, strangers...), guesses(true, 500, 197.5, 196.5, -1))})
	require.True(t, ok)
	assert.InDelta(t, 0.5, v.Finds(0.01), 0, "two of four stand above all but two strangers")
	assert.InDelta(t, 0.75, v.Finds(0.5), 0)
	assert.InDelta(t, 1, v.Finds(1), 0)
	assert.True(t, math.IsNaN(v.Finds(0.001)), "200 strangers cannot show one in 1,000")

	blind, _ := Judge([]Guesses{slices.Concat(guesses(false, make([]float64, 200)...), guesses(true, 0, 0))})
	assert.InDelta(t, 0.01, blind.Finds(0.01), 0)
	_, ok = Judge([]Guesses{guesses(true, 1)})
	assert.False(t, ok)
}

func TestInverse(t *testing.T) {
	inverse := matrix{{2, 1}, {1, 3}}.inverse()
	assert.InDeltaSlice(t, []float64{0.6, -0.2, -0.2, 0.4}, slices.Concat(inverse...), 1e-12)
}

func TestAPairsCluesDoNotDependOnWhichOthersAreAsked(t *testing.T) {
	sight := Sight{Watched: time.Hour, Covered: make([]bool, 4)}
	for i, devices := range [][]int{{0, 1, 3}, {2, 3}, {3, 0, 1, 2}, {1}, {1, 2, 3}} {
		for j, d := range devices {
			sight.Arrivals = append(sight.Arrivals, Arrival{time.Duration(i*i)*time.Minute + time.Duration(j*j)*time.Millisecond, d})
		}
	}
	all := NewPairs(4, []Pair{{1, 0}, {2, 0}, {2, 1}, {3, 0}, {3, 1}, {3, 2}}).Gather(sight)
	few := NewPairs(4, []Pair{{2, 0}, {3, 1}}).Gather(sight)
	assert.Less(t, len(few.names), len(all.names))
	for i, name := range few.names {
		whole := all.values[slices.Index(all.names, name)]
		assert.Equal(t, []float64{whole[1], whole[4]}, few.values[i], name)
	}
}
