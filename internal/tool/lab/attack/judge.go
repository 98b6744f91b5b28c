package attack

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/hagaki/hagaki/internal/tool/lab/finding"
)

// Guess is what an attacker thought of a pair, and the truth. Only the order of scores counts.
type Guess struct {
	Score float64
	// Owners tell which guesses are not independent.
	Owners [2]int32
	Share  bool
}

// Guesses are about one world.
type Guesses []Guess

// ranked returns the guesses from the most to the least suspected.
func (g Guesses) ranked() Guesses {
	g = slices.Clone(g)
	slices.SortFunc(g, func(x, y Guess) int { return cmp.Compare(y.Score, x.Score) })
	return g
}

// sweep lowers a threshold through ranked guesses, and returns the area under
// the ROC curve. Times, unless nil, says how often each owner counts.
func (g Guesses) sweep(times []float64, visit func(strangers, sharing float64)) float64 {
	var area, strangers, sharing float64
	for i := 0; i < len(g); {
		strangersBefore, sharingBefore := strangers, sharing
		for first := i; i < len(g) && cmp.Compare(g[i].Score, g[first].Score) == 0; i++ {
			weight := 1.0
			if times != nil {
				weight = times[g[i].Owners[0]] * times[g[i].Owners[1]]
			}
			sharing, strangers = sharing+weight*indicator(g[i].Share), strangers+weight*indicator(!g[i].Share)
		}
		if area += (strangers - strangersBefore) * (sharing + sharingBefore) / 2; visit != nil {
			visit(strangers, sharing)
		}
	}
	return area / (strangers * sharing)
}

// AUC is how often a pair that shares a room ranks above one that does not,
// with a tie as a half. It is NaN without both kinds.
func (g Guesses) AUC() float64 { return g.ranked().sweep(nil, nil) }

// Standings returns, for each guess, the share of strangers that it ranks above, with a tie as a half.
func (g Guesses) Standings() []float64 {
	var strangers []float64
	for _, guess := range g {
		if !guess.Share {
			strangers = append(strangers, guess.Score)
		}
	}
	slices.Sort(strangers)
	standings := make([]float64, len(g))
	for i, guess := range g {
		below, _ := slices.BinarySearch(strangers, guess.Score)
		upTo := sort.Search(len(strangers), func(j int) bool { return strangers[j] > guess.Score })
		standings[i] = float64(below+upTo) / float64(2*len(strangers))
	}
	return standings
}

// Verdict is how well an attacker did.
type Verdict struct {
	// Estimate is the AUC, as a mean over worlds.
	finding.Estimate
	// strangers and sharing count the pairs above each threshold, over all worlds.
	strangers, sharing []float64
}

// Judge scores guesses, and reports false if no world has pairs of both kinds.
//
// Pairs are never independent, since they share devices and conversations.
// Whole worlds are. Where those are too few, people are resampled.
func Judge(worlds []Guesses) (v Verdict, ok bool) {
	var ranked []Guesses
	var scores []float64
	people := map[int32]int32{} // Numbering them afresh gives the same interval however they were numbered.
	for _, g := range worlds {
		g = slices.Clone(g)
		for i := range g {
			for j, owner := range g[i].Owners {
				if _, known := people[owner]; !known {
					people[owner] = int32(len(people))
				}
				g[i].Owners[j] = people[owner]
			}
		}
		g = g.ranked()
		if score := g.sweep(nil, nil); !math.IsNaN(score) {
			ranked, scores = append(ranked, g), append(scores, score)
		}
	}
	switch {
	case len(scores) == 0:
		return v, false
	case len(scores) >= finding.FewestScores:
		v.Estimate = finding.Mean(scores)
	default:
		v.Estimate = finding.Resample(len(people), rand.New(rand.NewPCG(1, 1)), func(times []float64) (mean float64) {
			for _, g := range ranked {
				mean += g.sweep(times, nil) / float64(len(ranked))
			}
			return mean
		})
	}
	v.strangers, v.sharing = []float64{0}, []float64{0}
	slices.Concat(ranked...).ranked().sweep(nil, func(strangers, sharing float64) {
		if n := len(v.sharing); n > 1 && sharing == v.sharing[n-2] { // A level stretch needs only its ends.
			v.strangers, v.sharing = v.strangers[:n-1], v.sharing[:n-1]
		}
		v.strangers, v.sharing = append(v.strangers, strangers), append(v.sharing, sharing)
	})
	return v, true
}

// Finds is the true-positive rate at a false-positive rate, with ties broken
// at random. It is NaN if that rate allows less than one false positive.
func (v Verdict) Finds(rate float64) float64 {
	last := len(v.strangers) - 1
	allowed := rate * v.strangers[last]
	i := sort.Search(last+1, func(i int) bool { return v.strangers[i] > allowed })
	switch {
	case allowed < 1:
		return math.NaN()
	case i > last:
		return 1
	}
	part := (allowed - v.strangers[i-1]) / (v.strangers[i] - v.strangers[i-1])
	return finding.Round((v.sharing[i-1] + part*(v.sharing[i]-v.sharing[i-1])) / v.sharing[last])
}

// Curve is the ROC curve at ten false-positive rates in each decade, as far down as there are pairs for.
func (v Verdict) Curve() (points []finding.Point) {
	for step := -50.0; step <= 0; step++ {
		rate := math.Round(math.Pow(10, step/10)*1e7) / 1e7
		if found := v.Finds(rate); !math.IsNaN(found) {
			points = append(points, finding.Point{X: rate, Estimate: finding.Estimate{Score: found, Low: found, High: found}})
		}
	}
	return points
}
