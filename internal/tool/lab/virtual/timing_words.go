package virtual

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

const (
	coinToss = 0.5
	// exposed is the score from which the report counts the rooms as found.
	exposed = 0.9
)

// describe fills r with the trials' figures, and what follows from them.
func (w *watch) describe(r *finding.Result, trials []*trial, sharing int) {
	last := len(w.horizons) - 1
	var settings []*trial
	var shuffled []float64
	for _, t := range trials {
		for h, score := range t.scores {
			if !t.control || h == last {
				r.Arms = append(r.Arms, finding.Arm{
					Name: t.name + ", watched " + finding.Spell(w.horizons[h]), Control: t.control, Estimate: score, Chance: coinToss,
				})
			}
		}
		if !t.control {
			settings, shuffled = append(settings, t), append(shuffled, t.shuffled...)
		}
	}
	slices.SortStableFunc(settings, func(a, b *trial) int { return cmp.Compare(a.wait, b.wait) })
	w.conclude(r, settings)
	r.Charts, r.Tables = w.charts(settings), w.tables(settings)

	scoredOn := fmt.Sprintf("%d other worlds, each a fresh run of the traffic. Intervals are Student's, over whole worlds.", len(w.scored))
	if w.Trace != nil {
		scoredOn = "the trace, from its first message. That is one world, so intervals come from resampling its people, and say nothing of other traffic."
	}
	r.Score = "Given one pair of devices that share a room and one that do not, how often the attacker says which is which (AUC). 0.5 is a coin toss."
	r.Method = []string{
		fmt.Sprintf("The attacker sees when each of %d devices is rung, and knows the delay and the slot. Of the %d pairs with different owners, %d share a room.",
			len(w.devices), len(w.pairs), sharing),
		fmt.Sprintf("For each setting and length of watch, it fits a model to %[1]d generated worlds, and on %[1]d more keeps that model or the best single clue. It is scored on %s",
			scenario.PracticeWorlds/2, scoredOn),
		fmt.Sprintf("As a check on chance, the same guesses about shuffled devices score %.2f.", finding.Mean(shuffled).Score),
		"People are online for two minutes after they write, and have read a room when they next write in it. A push for a message that was read is not sent, and its wait is not counted.",
	}
}

// conclude takes settings from the shortest wait to the longest.
func (w *watch) conclude(r *finding.Result, settings []*trial) {
	last := len(w.horizons) - 1
	span := finding.Spell(w.horizons[last])
	outcome := func(t *trial) string {
		end := t.scores[last]
		if found := slices.IndexFunc(t.scores, func(e finding.Estimate) bool { return e.Score >= exposed }); found >= 0 {
			return fmt.Sprintf("gives the rooms away within %s (%.2f)", finding.Spell(w.horizons[found]), t.scores[found].Score)
		} else if end.Low <= coinToss {
			return fmt.Sprintf("cannot be told from chance after %s (%s)", span, end)
		} else if last > 0 && end.Low > t.scores[last-1].High {
			return fmt.Sprintf("only slows the attacker, who is at %.2f after %s and still gaining", end.Score, span)
		}
		return fmt.Sprintf("holds the attacker to %.2f after %s, which is above chance", end.Score, span)
	}
	quickest := settings[0]
	best := slices.MinFunc(settings, func(a, b *trial) int { return cmp.Compare(a.scores[last].Score, b.scores[last].Score) })
	answer := "Yes."
	if quickest.scores[last].Low <= coinToss {
		answer = "Not in this run."
	}
	headline := fmt.Sprintf("%s The quickest setting, “%s”, %s.", answer, quickest.name, outcome(quickest))
	if best != quickest {
		headline += fmt.Sprintf(" The best, “%s”, makes people wait %s and %s.", best.name, finding.Spell(best.wait), outcome(best))
	} else if len(settings) > 1 {
		headline += " No slower setting does better in the end."
	}
	r.Conclude("%s", headline)
	for _, t := range settings {
		if t != quickest && t != best {
			r.Conclude("“%s” makes people wait %s and %s.", t.name, finding.Spell(t.wait), outcome(t))
		}
	}
	r.Conclude("Waits are means. “Gives the rooms away” means a score of %.1f or more. A better attacker, or a longer watch, may score higher.", exposed)
}

func (w *watch) charts(settings []*trial) []finding.Chart {
	const success = "Attacker's success (AUC)"
	byWait := finding.Chart{
		File: "timing.svg", Title: "What delay buys", XLabel: "Mean wait for a notification", YLabel: success, Legend: "Watched for", Chance: coinToss,
	}
	byWatch := finding.Chart{
		File: "timing-watch.svg", Title: "What patience buys", XLabel: "Time watched", YLabel: success, Legend: "Setting", Chance: coinToss,
	}
	for _, t := range settings {
		byWatch.Series = append(byWatch.Series, finding.Series{Name: t.name})
	}
	for h, horizon := range w.horizons {
		line := finding.Series{Name: finding.Spell(horizon)}
		for i, t := range settings {
			label := t.name + ", watched " + line.Name
			line.Points = append(line.Points, finding.Point{X: t.wait, Label: label, Estimate: t.scores[h]})
			byWatch.Series[i].Points = append(byWatch.Series[i].Points, finding.Point{X: horizon, Label: label, Estimate: t.scores[h]})
		}
		byWait.Series = append(byWait.Series, line)
	}
	return []finding.Chart{byWait, byWatch}
}

func (w *watch) tables(settings []*trial) []finding.Table {
	table := finding.Table{Caption: "The attacker's score by setting and time watched, with its 95% interval", Head: []string{"Setting", "Mean wait"}}
	for _, horizon := range w.horizons {
		table.Head = append(table.Head, finding.Spell(horizon))
	}
	for _, t := range settings {
		row := []finding.Cell{
			{Text: t.name, Note: "best at the end: " + t.attackers[len(t.attackers)-1]},
			{Text: finding.Spell(t.wait), Note: "95% within " + finding.Spell(t.longWait)},
		}
		for _, score := range t.scores {
			cell := finding.Cell{Text: fmt.Sprintf("%.2f", score.Score), Note: score.Interval()}
			if score.Score >= exposed {
				cell.Tone = finding.Notice
			}
			row = append(row, cell)
		}
		table.Rows = append(table.Rows, row)
	}
	return []finding.Table{table}
}
