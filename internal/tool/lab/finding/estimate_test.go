package finding

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIntervalsMatchTheTextbook(t *testing.T) {
	assert.Equal(t, Estimate{0.5, 0.4038, 0.5962}, Share(0.5, 100))
	assert.Equal(t, Estimate{0, 0, 0.2775}, Share(0, 10))
	// The standard error is 0.0707, and t is 2.776 at four degrees of freedom.
	mean := Mean([]float64{0.3, 0.4, 0.5, 0.6, 0.7})
	assert.InDelta(t, 0.5-0.1963, mean.Low, 0.001)
	assert.InDelta(t, 0.5+0.1963, mean.High, 0.001)
}

func TestIntervalsCoverTheTruthAboutAsOftenAsTheyClaim(t *testing.T) {
	const runs, groups, truth = 400, 40, 0.5
	random, covered := rand.New(rand.NewPCG(1, 2)), map[string]float64{}
	for range runs {
		scores := make([]float64, groups)
		for i := range scores {
			scores[i] = random.Float64()
		}
		resampled := Resample(groups, random, func(times []float64) (mean float64) {
			for i, n := range times {
				mean += n * scores[i] / groups
			}
			return mean
		})
		for name, e := range map[string]Estimate{"Mean": Mean(scores), "Resample": resampled} {
			if e.Low <= truth && truth <= e.High {
				covered[name]++
			}
		}
	}
	assert.InDelta(t, 0.95, covered["Mean"]/runs, 0.03)
	assert.InDelta(t, 0.95, covered["Resample"]/runs, 0.03)
}

func TestAControlIsCaughtOnlyIfItsWholeIntervalIsAboveChance(t *testing.T) {
	r := Result{Arms: []Arm{
		{Name: "ordinary", Estimate: Estimate{0.5, 0.4, 0.6}, Chance: 0.5},
		{Name: "caught", Control: true, Estimate: Estimate{0.6, 0.51, 0.7}, Chance: 0.5},
		{Name: "lucky", Control: true, Estimate: Estimate{0.7, 0.5, 0.9}, Chance: 0.5},
	}}
	if failures := r.Failures(); assert.Len(t, failures, 1) {
		assert.Contains(t, failures[0], "“lucky” was not caught")
	}
}
