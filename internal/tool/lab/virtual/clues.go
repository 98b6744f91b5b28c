package virtual

import (
	"math"
	"slices"
	"time"

	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/notify/disclosure"
)

// arrival is all that the timing attacker sees of a push.
type arrival struct {
	at     time.Duration
	device int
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

// clue is a measure of how alike two devices' arrivals are.
type clue struct {
	name  string
	pairs matrix
}

// gatherClues takes every measure at every width, of arrivals in time order.
func gatherClues(arrivals []arrival, devices int, watched time.Duration, widths []time.Duration) []clue {
	counts := make([]float64, devices)
	for _, a := range arrivals {
		counts[a.device]++
	}
	clues := []clue{{"push counts", newMatrix(devices).fill(func(a, b int) float64 { return math.Log1p(counts[a]) * math.Log1p(counts[b]) })}}
	for _, width := range widths {
		covariance, rare := coincidences(arrivals, devices, watched, width)
		own := withoutCommonRhythm(covariance).normalized()
		in := ", " + finding.Spell(width) + " windows"
		clues = append(clues,
			clue{"correlation" + in, covariance.normalized()},
			clue{"correlation less the daily rhythm" + in, own},
			clue{"partial correlation" + in, partial(covariance.normalized())},
			clue{"ringing in small company" + in, rare.normalized()},
			clue{"ever ringing together" + in, rare.normalized().each(func(x float64) float64 { return math.Log(x+0.01) / 4 })},
			clue{"companions in common" + in, companions(own)})
	}
	return clues
}

// coincidences cuts time into windows that overlap by half. It returns the
// covariance of the devices' activity in them, and a count of shared windows in
// which one counts for more the fewer others rang too.
func coincidences(arrivals []arrival, devices int, watched, width time.Duration) (covariance, rare matrix) {
	covariance, rare = newMatrix(devices), newMatrix(devices)
	sums, activity := make([]float64, devices), make([]float64, devices)
	var active []int
	for _, shift := range []time.Duration{0, width / 2} {
		for i := 0; i < len(arrivals); {
			end := (arrivals[i].at + shift).Truncate(width) + width - shift
			for active = active[:0]; i < len(arrivals) && arrivals[i].at < end; i++ {
				d := arrivals[i].device
				if activity[d]++; activity[d] == 1 {
					active = append(active, d)
				}
			}
			for _, d := range active {
				activity[d] = math.Sqrt(activity[d]) // One long burst is not many pieces of evidence.
				sums[d] += activity[d]
			}
			weight := 1 / float64(len(active)*len(active))
			for _, a := range active {
				for _, b := range active {
					covariance[a][b] += activity[a] * activity[b]
					rare[a][b] += weight
				}
			}
			for _, d := range active {
				activity[d] = 0
			}
		}
	}
	total := 2 * float64(watched/width+2)
	return covariance.fill(func(a, b int) float64 { return covariance[a][b] - sums[a]*sums[b]/total }), rare
}

// withoutCommonRhythm regresses out everybody's total activity, since strangers are awake at the same hours.
func withoutCommonRhythm(covariance matrix) matrix {
	withTotal, total := make([]float64, len(covariance)), tiny
	for a, row := range covariance {
		for _, x := range row {
			withTotal[a] += x
			total += x
		}
	}
	return newMatrix(len(covariance)).fill(func(a, b int) float64 { return covariance[a][b] - withTotal[a]*withTotal[b]/total })
}

// partial is the correlation that no third device explains.
func partial(correlation matrix) matrix {
	const shrinkage = 1.0
	for a := range correlation {
		correlation[a][a] = 1 + shrinkage
	}
	precision := correlation.inverse().normalized()
	return precision.fill(func(a, b int) float64 { return -precision[a][b] })
}

// companions uses that a room is a clique: its members go with the same others.
func companions(correlation matrix) matrix {
	likes := newMatrix(len(correlation)).fill(func(a, b int) float64 { return max(0, correlation[a][b]) })
	return newMatrix(len(likes)).fill(func(a, b int) float64 { return dot(likes[a], likes[b]) }).normalized()
}
