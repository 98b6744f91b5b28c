package virtual

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hagaki/hagaki/internal/tool/lab/attack"
	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

const (
	coinToss = 0.5
	// exposed is the score from which the report counts the rooms as found.
	exposed = 0.9
	// hidden is how near chance a whole interval must be for the report to count them as hidden.
	hidden = 0.05
	// maxListed is how many rooms the report's table has.
	maxListed = 30

	aucMeaning = "Given one pair of devices that share a room and one that do not, how often the attacker says which is which (AUC). 0.5 is a coin toss."
)

// describe fills r with the trials' figures, and what follows from them.
func (w *watch) describe(r *finding.Result, trials []*trial) {
	var settings []*trial
	for _, t := range trials {
		for h, v := range t.verdicts {
			if t.role == setting || h == len(w.horizons)-1 {
				r.Arms = append(r.Arms, finding.Arm{
					Name: t.name + ", watched " + finding.Spell(w.horizons[h]), Control: t.role == control, Estimate: v.Estimate, Chance: coinToss,
				})
			}
		}
		if t.role == setting {
			settings = append(settings, t)
		}
	}
	slices.SortStableFunc(settings, func(a, b *trial) int { return cmp.Compare(a.wait, b.wait) })
	w.conclude(r, settings)
	for _, t := range trials {
		if t.role == weakControl {
			outcome := "was caught, so a score at chance speaks against a leak of that size"
			if t.end().Low <= coinToss {
				outcome = "got away, so a leak of that size could hide in a score at chance"
			}
			r.Conclude("“%s” (%s) %s.", t.name, t.end().Estimate, outcome)
		}
	}
	r.Conclude("Waits are means. “Gives the rooms away” means a score of %.1f or more. A better attacker, or a longer watch, may score higher.", exposed)
	r.Charts, r.Tables = w.charts(settings), []finding.Table{w.watchTable(settings), w.endTable(settings), w.roomTable(settings)}

	scoredOn := fmt.Sprintf("%d other worlds, each a fresh run of the traffic. Intervals are Student's, over whole worlds.", w.worlds)
	if w.Trace != nil {
		scoredOn = "the trace, from its first message. That is one world, so intervals come from resampling its people, and say nothing of other traffic."
	}
	r.Score = aucMeaning
	r.Method = []string{
		fmt.Sprintf("The attacker sees when each of %d devices is rung, with the order and spacing of the pushes. It knows the delay, the slot and which devices are covered.", len(w.devices)),
		fmt.Sprintf("Of the pairs with different owners, %d share a room and %d do not. Of each kind it is scored on at most %d, drawn at random.", w.sharing, w.strangers, scenario.MaxPairs),
		fmt.Sprintf("For each setting and length of watch, it fits models to %[1]d generated worlds, and on %[1]d more keeps that of all clues or of the best single one. It is scored on %s",
			scenario.PracticeWorlds/2, scoredOn),
		"True-positive rates take one threshold for all worlds. A dash means too few pairs.",
		"People are online for two minutes after they write, and have read a room when they next write in it. A message that was read does not ring, and its wait is not counted. With cover it still makes all covered devices ring.",
	}
}

// conclude takes settings from the shortest wait to the longest.
func (w *watch) conclude(r *finding.Result, settings []*trial) {
	last := len(w.horizons) - 1
	span := finding.Spell(w.horizons[last])
	hides := func(t *trial) bool { return t.end().Low >= coinToss-hidden && t.end().High <= coinToss+hidden }
	outcome := func(t *trial) string {
		end := t.end().Estimate
		switch found := slices.IndexFunc(t.verdicts, func(v attack.Verdict) bool { return v.Score >= exposed }); {
		case found >= 0:
			return fmt.Sprintf("gives the rooms away within %s (%.2f)", finding.Spell(w.horizons[found]), t.verdicts[found].Score)
		case hides(t):
			return fmt.Sprintf("holds the attacker within %.2f of chance after %s (%s)", hidden, span, end)
		case end.Low <= coinToss:
			return fmt.Sprintf("cannot be told from chance after %s (%s)", span, end)
		case last > 0 && end.Low > t.verdicts[last-1].High:
			return fmt.Sprintf("only slows the attacker, who is at %.2f after %s and still gaining", end.Score, span)
		}
		return fmt.Sprintf("holds the attacker to %.2f after %s, which is above chance", end.Score, span)
	}
	cost := func(t *trial) string {
		return fmt.Sprintf("costs a wait of %s and %.0f pushes a day, and %s", finding.Spell(t.wait), t.daily, outcome(t))
	}
	quickest := settings[0]
	best := slices.MinFunc(settings, func(a, b *trial) int { return cmp.Compare(a.end().Score, b.end().Score) })
	if i := slices.IndexFunc(settings, hides); i >= 0 { // Among those at chance, the lowest score is luck.
		best = settings[i]
	}
	answer := "Yes."
	if quickest.end().Low <= coinToss || hides(quickest) {
		answer = "Not in this run."
	}
	headline := fmt.Sprintf("%s The quickest setting, “%s”, %s.", answer, quickest.name, outcome(quickest))
	if best != quickest {
		headline += fmt.Sprintf(" The best, “%s”, %s.", best.name, cost(best))
	} else if len(settings) > 1 {
		headline += " No slower setting does better in the end."
	}
	r.Conclude("%s", headline)
	for _, t := range settings {
		if t != quickest && t != best {
			r.Conclude("“%s” %s.", t.name, cost(t))
		}
	}
}

func (w *watch) charts(settings []*trial) []finding.Chart {
	const success = "Attacker's success (AUC)"
	after := "Setting, watched for " + finding.Spell(w.horizons[len(w.horizons)-1])
	byWatch := finding.Chart{File: "timing-watch.svg", Title: "What patience buys", XLabel: "Time watched", YLabel: success, Legend: "Setting"}
	roc := finding.Chart{File: "timing-roc.svg", Title: "Pairs found (ROC)", XLabel: "False-positive rate", YLabel: "True-positive rate", Legend: after, Unit: finding.Rate}
	for _, t := range settings {
		line := finding.Series{Name: t.name}
		for h, horizon := range w.horizons {
			line.Points = append(line.Points, finding.Point{X: horizon.Seconds(), Label: t.name + ", watched " + finding.Spell(horizon), Estimate: t.verdicts[h].Estimate})
		}
		byWatch.Series, roc.Series = append(byWatch.Series, line), append(roc.Series, finding.Series{Name: t.name, Points: t.end().Curve()})
	}
	// Settings with the same share of cover are one line.
	against := func(cost func(*trial) float64) (lines []finding.Series) {
		sorted := slices.SortedStableFunc(slices.Values(settings), func(a, b *trial) int {
			return cmp.Or(cmp.Compare(a.cover, b.cover), cmp.Compare(cost(a), cost(b)))
		})
		for i, t := range sorted {
			if i == 0 || t.cover != sorted[i-1].cover {
				name := map[float64]string{0: "no cover", 1: "cover"}[t.cover]
				lines = append(lines, finding.Series{Name: cmp.Or(name, fmt.Sprintf("cover %.4g%%", 100*t.cover))})
			}
			line := &lines[len(lines)-1]
			line.Points = append(line.Points, finding.Point{X: cost(t), Label: t.name, Estimate: t.end().Estimate})
		}
		return lines
	}
	return []finding.Chart{
		{
			File: "timing.svg", Title: "Leak against wait", XLabel: "Mean wait for a notification", YLabel: success, Legend: after,
			Series: against(func(t *trial) float64 { return t.wait.Seconds() }),
		},
		{
			File: "timing-pushes.svg", Title: "Leak against pushes", XLabel: "Pushes a day for each device", YLabel: success, Legend: after,
			Unit: finding.Count, Series: against(func(t *trial) float64 { return t.daily }),
		},
		byWatch, roc,
	}
}

func scoreCell(e finding.Estimate) finding.Cell {
	cell := finding.Cell{Text: fmt.Sprintf("%.2f", e.Score), Note: e.Interval()}
	if e.Score >= exposed {
		cell.Tone = finding.Notice
	}
	return cell
}

func (w *watch) watchTable(settings []*trial) finding.Table {
	table := finding.Table{Caption: "The attacker's score by setting and time watched, with its 95% interval", Head: []string{"Setting", "Mean wait", "Pushes a day"}}
	for _, horizon := range w.horizons {
		table.Head = append(table.Head, finding.Spell(horizon))
	}
	for _, t := range settings {
		row := []finding.Cell{{Text: t.name}, {Text: finding.Spell(t.wait), Note: "95% within " + finding.Spell(t.longWait)}, {Text: fmt.Sprintf("%.0f", t.daily)}}
		for _, v := range t.verdicts {
			row = append(row, scoreCell(v.Estimate))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func (w *watch) endTable(settings []*trial) finding.Table {
	table := finding.Table{
		Caption: "At the end: the share of room-mates found at a false-positive rate, and the score among each kind of pair",
		Head:    append([]string{"Setting", "Found at 1%", "Found at 0.1%"}, attack.Kinds[:]...),
	}
	for _, t := range settings {
		row := []finding.Cell{{Text: t.name}, {Text: finding.Percent(t.end().Finds(0.01))}, {Text: finding.Percent(t.end().Finds(0.001))}}
		for kind := range attack.Kinds {
			cell := finding.Cell{Text: "–", Tone: finding.Quiet}
			if v, ok := w.byKind(t, kind); ok {
				if cell = scoreCell(v.Estimate); v.Low > coinToss && row[0].Note == "" {
					row[0].Note = "best clue: " + t.attacker.Uses(kind)
				}
			}
			row = append(row, cell)
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func (w *watch) roomTable(settings []*trial) finding.Table {
	table := finding.Table{Caption: "At the end: the score of each room's pairs against strangers", Head: []string{"Room"}}
	if len(w.Rooms) > maxListed {
		table.Caption += fmt.Sprintf(" (the first %d rooms; rooms.csv has all)", maxListed)
	}
	for _, room := range w.Rooms[:min(len(w.Rooms), maxListed)] {
		table.Rows = append(table.Rows, []finding.Cell{{Text: room.Name}})
	}
	for _, t := range settings {
		table.Head = append(table.Head, t.name)
		for i, room := range w.byRoom(t)[:len(table.Rows)] {
			cell := scoreCell(finding.Estimate{Score: room.auc})
			if cell.Note = ""; math.IsNaN(room.auc) {
				cell.Text = "–"
			}
			table.Rows[i] = append(table.Rows[i], cell)
		}
	}
	return table
}
