package report

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"github.com/hagaki/hagaki/internal/tool/lab/finding"
)

// The chart's frame, in its own units. The legend goes below, so that a narrow screen can show it all.
const (
	width, left, right, top, bottom = 480, 52, 464, 40, 290
	legendTop, legendLine           = 360, 20
	// letter is a generous width for one column of text.
	letter = 7
	// scant stands in for no wait or no pushes, which a logarithmic axis has no place for.
	scant = 0.1
	// looks is how many colours chart.svg has. Later lines reuse them, dashed.
	looks = 7
)

const hour, day = 3600, 24 * 3600

var ticks = map[finding.Unit][]float64{
	finding.Seconds: {scant, 1, 10, 60, 600, hour, 6 * hour, day, 3 * day, 14 * day, 90 * day},
	finding.Count:   {scant, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000},
	finding.Rate:    {1e-5, 1e-4, 1e-3, 0.01, 0.1, 1},
}

func tickText(unit finding.Unit, x float64) string {
	switch unit {
	case finding.Seconds:
		return finding.Spell(time.Duration(x * float64(time.Second)))
	case finding.Rate:
		return fmt.Sprintf("%.3g%%", 100*x)
	}
	return fmt.Sprint(x)
}

// drawing is a Chart with everything in its place.
type drawing struct {
	finding.Chart
	Height float64
	// Chance is the path of a blind guess.
	Chance         string
	XTicks, YTicks []mark
	Lines          []line
}

type mark struct {
	X, Y float64
	Text string
}

type line struct {
	Look int
	// Path joins the Dots, and Band outlines their intervals.
	Path, Band string
	Dashed     bool
	Dots       []mark
	Key        mark
}

func plot(c finding.Chart) drawing {
	least, most, floor := math.Inf(1), math.Inf(-1), 0.45
	scale, chance := func(x float64) float64 { return math.Log(max(x, scant)) }, func(float64) float64 { return 0.5 }
	if c.Unit == finding.Rate {
		scale, chance, floor = math.Log, func(x float64) float64 { return min(x, 1) }, 0
	}
	for _, s := range c.Series {
		for _, p := range s.Points {
			least, most, floor = min(least, scale(p.X)), max(most, scale(p.X)), min(floor, p.Low)
		}
	}
	margin := max((most-least)*0.03, 0.1)
	least, most = least-margin, most+margin
	x := func(at float64) float64 { return tenth(left + (scale(at)-least)/(most-least)*(right-left)) }
	y := func(score float64) float64 { return tenth(bottom - (score-floor)/(1-floor)*(bottom-top)) }

	d := drawing{Chart: c}
	const pieces = 40
	for i := range pieces + 1 {
		part := float64(i) / pieces
		d.Chance += fmt.Sprint(" ", tenth(left+part*(right-left)), ",", y(chance(math.Exp(least+part*(most-least)))))
	}
	for _, tick := range ticks[c.Unit] {
		if x(tick) >= left && x(tick) <= right {
			d.XTicks = append(d.XTicks, mark{X: x(tick), Text: tickText(c.Unit, tick)})
		}
	}
	for score := math.Ceil(floor * 10); score <= 10; score++ {
		d.YTicks = append(d.YTicks, mark{Y: y(score / 10), Text: fmt.Sprintf("%.1f", score/10)})
	}
	key := mark{X: left, Y: legendTop}
	for i, s := range c.Series {
		l := line{Look: i % looks, Dashed: i >= looks}
		var path, upper, lower []string
		for _, p := range s.Points {
			at := func(score float64) string { return fmt.Sprint(x(p.X), ",", y(score)) }
			path, upper, lower = append(path, at(p.Score)), append(upper, at(p.High)), append([]string{at(p.Low)}, lower...)
			if p.Label != "" {
				l.Dots = append(l.Dots, mark{x(p.X), y(p.Score), p.Label + ": " + p.String()})
			}
		}
		l.Path, l.Band = strings.Join(path, " "), strings.Join(append(upper, lower...), " ")
		needs := float64(34 + letter*uniseg.StringWidth(s.Name))
		if key.X > left && key.X+needs > width {
			key.X, key.Y = left, key.Y+legendLine
		}
		l.Key, key.X = mark{key.X, key.Y, s.Name}, key.X+needs
		d.Lines = append(d.Lines, l)
	}
	d.Height = key.Y + legendLine
	return d
}

func tenth(x float64) float64 { return math.Round(x*10) / 10 }
