package virtual

import (
	"cmp"
	"math"
	"slices"

	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

// maxLessons bounds the pairs that a model is fitted to.
const maxLessons = 4000

// pair is two devices of different people, and the truth about them.
type pair struct {
	a, b  int
	share bool
}

func pairsOf(s *scenario.Scenario, devices []device) (pairs []pair) {
	for a, one := range devices {
		for b, other := range devices[:a] {
			if one.owner != other.owner {
				pairs = append(pairs, pair{a, b, slices.ContainsFunc(s.Rooms, func(r scenario.Room) bool {
					return slices.Contains(r.Members, one.owner) && slices.Contains(r.Members, other.owner)
				})})
			}
		}
	}
	return pairs
}

// attacker says how likely two devices are to share a room. Only the order of its answers counts.
type attacker struct {
	name  string
	guess func(clues []clue, a, b int) float64
}

// bestAttacker fits a model to half of the practice worlds, and lets it compete
// with each single clue on the other half.
func bestAttacker(practice [][]clue, pairs []pair) attacker {
	lessons, trials := practice[:len(practice)/2], practice[len(practice)/2:]
	candidates := []attacker{learn(lessons, pairs)}
	for i, c := range practice[0] {
		candidates = append(candidates, attacker{c.name, func(clues []clue, a, b int) float64 { return clues[i].pairs[a][b] }})
	}
	best, bestTotal := candidates[0], 0.0
	for _, candidate := range candidates {
		total := 0.0
		for _, clues := range trials {
			total += candidate.rank(clues, pairs).auc(nil)
		}
		if total > bestTotal {
			best, bestTotal = candidate, total
		}
	}
	return best
}

// learn is ridge logistic regression on all clues, by Newton's method.
func learn(worlds [][]clue, pairs []pair) attacker {
	const steps, ridge = 8, 0.05
	features := func(clues []clue, a, b int) []float64 {
		x := append(make([]float64, 0, len(clues)+1), 1)
		for _, c := range clues {
			x = append(x, c.pairs[a][b])
		}
		return x
	}
	var xs [][]float64
	var shares []float64
	for i, all := 0, len(worlds)*len(pairs); i < all; i += all/maxLessons + 1 {
		p := pairs[i%len(pairs)]
		xs, shares = append(xs, features(worlds[i/len(pairs)], p.a, p.b)), append(shares, indicator(p.share))
	}
	weights := make([]float64, len(xs[0]))
	for range steps {
		slope, curvature := make([]float64, len(weights)), newMatrix(len(weights))
		for i, x := range xs {
			p := 1 / (1 + math.Exp(-dot(weights, x)))
			for j, xj := range x {
				slope[j] += (shares[i] - p) * xj
				row, scale := curvature[j], p*(1-p)*xj
				for k, xk := range x[:j+1] {
					row[k] += scale * xk
				}
			}
		}
		for j, w := range weights {
			slope[j] -= ridge * w
			curvature[j][j] += ridge
		}
		for j, row := range curvature.fill(func(j, k int) float64 { return curvature[j][k] }).inverse() {
			weights[j] += dot(row, slope)
		}
	}
	return attacker{"a model of all clues", func(clues []clue, a, b int) float64 { return dot(weights, features(clues, a, b)) }}
}

func indicator(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

// ranking is pairs from the least to the most suspected.
type ranking []suspect

type suspect struct {
	pair
	guess float64
}

func (at attacker) rank(clues []clue, pairs []pair) ranking {
	r := make(ranking, len(pairs))
	for i, p := range pairs {
		r[i] = suspect{p, at.guess(clues, p.a, p.b)}
	}
	slices.SortFunc(r, func(x, y suspect) int { return cmp.Compare(x.guess, y.guess) })
	return r
}

// auc is how often a pair that shares a room ranks above one that does not,
// with a tie as a half. It is NaN without both kinds. A nil weight counts each pair once.
func (r ranking) auc(weight func(pair) float64) float64 {
	var wins, sharing, strangers float64
	for i := 0; i < len(r); {
		var tiedSharing, tiedStrangers float64
		for first := i; i < len(r) && cmp.Compare(r[i].guess, r[first].guess) == 0; i++ {
			w := 1.0
			if weight != nil {
				w = weight(r[i].pair)
			}
			tiedSharing += w * indicator(r[i].share)
			tiedStrangers += w * indicator(!r[i].share)
		}
		wins += tiedSharing * (strangers + tiedStrangers/2)
		sharing, strangers = sharing+tiedSharing, strangers+tiedStrangers
	}
	return wins / (sharing * strangers)
}
