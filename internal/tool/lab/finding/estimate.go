package finding

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	z95       = 1.959964
	resamples = 1000
	// FewestScores is how many Mean needs.
	FewestScores = 5
)

// Estimate is a score from 0 to 1 with its 95% interval.
type Estimate struct {
	Score float64 `json:"score"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

func (e Estimate) String() string { return fmt.Sprintf("%.2f, interval %s", e.Score, e.Interval()) }

// Interval writes the two ends.
func (e Estimate) Interval() string { return fmt.Sprintf("%.2f–%.2f", e.Low, e.High) }

// Percent writes a share, or a dash for one that is undefined.
func Percent(share float64) string {
	if math.IsNaN(share) {
		return "–"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// Round keeps the four decimals that summary.json has.
func Round(x float64) float64 { return math.Round(x*1e4) / 1e4 }

func estimate(score, low, high float64) Estimate {
	return Estimate{Round(score), Round(max(0, min(low, score))), Round(min(1, max(high, score)))}
}

// Cover returns e with an interval that covers other's too.
func (e Estimate) Cover(other Estimate) Estimate {
	return estimate(e.Score, min(e.Low, other.Low), max(e.High, other.High))
}

// Share is Wilson's interval for a share of n independent trials.
func Share(share float64, n int) Estimate {
	if n == 0 {
		return Estimate{High: 1}
	}
	k := z95 * z95 / float64(n)
	centre, reach := share+k/2, math.Sqrt(k*share*(1-share)+k*k/4)
	return estimate(share, (centre-reach)/(1+k), (centre+reach)/(1+k))
}

// Mean is Student's interval for the mean of independent scores.
func Mean(scores []float64) Estimate {
	n := float64(len(scores))
	var mean, squares float64
	for _, x := range scores {
		mean += x / n
	}
	for _, x := range scores {
		squares += (x - mean) * (x - mean)
	}
	// The Cornish-Fisher expansion of t's quantile is within 0.01 from four degrees of freedom.
	df := n - 1
	t := z95 + 2.37227/df + 2.82250/(df*df) + 2.55585/(df*df*df)
	reach := t * math.Sqrt(squares/df/n)
	return estimate(mean, mean-reach, mean+reach)
}

// Resample is the bootstrap interval of a score over n independent groups. The
// score is told how often each group was drawn, and is NaN where undefined.
func Resample(n int, random *rand.Rand, score func(times []float64) float64) Estimate {
	times := slices.Repeat([]float64{1}, n)
	whole := score(times)
	var scores []float64
	for range resamples {
		clear(times)
		for range n {
			times[random.IntN(n)]++
		}
		if x := score(times); !math.IsNaN(x) {
			scores = append(scores, x)
		}
	}
	if len(scores) == 0 || n < 2 {
		return estimate(whole, 0, 1)
	}
	slices.Sort(scores)
	tail := len(scores) / 40
	return estimate(whole, scores[tail], scores[len(scores)-1-tail])
}
