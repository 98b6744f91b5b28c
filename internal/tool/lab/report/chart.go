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
	// shortest stands in for a wait of nothing, which a logarithmic axis has no place for.
	shortest = 100 * time.Millisecond
	// looks is how many colours chart.svg has. Later lines reuse them, dashed.
	looks = 7
)

var ticks = []time.Duration{
	shortest, time.Second, 10 * time.Second, time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour,
	24 * time.Hour, 72 * time.Hour, 14 * 24 * time.Hour, 90 * 24 * time.Hour,
}

// drawing is a Chart with everything in its place.
type drawing struct {
	finding.Chart
	Height, ChanceY float64
	XTicks, YTicks  []mark
	Lines           []line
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
	least, most, floor := math.Inf(1), math.Inf(-1), c.Chance-0.05
	scale := func(d time.Duration) float64 { return math.Log(max(d, shortest).Seconds()) }
	for _, s := range c.Series {
		for _, p := range s.Points {
			least, most, floor = min(least, scale(p.X)), max(most, scale(p.X)), min(floor, p.Low)
		}
	}
	margin := max((most-least)*0.03, 0.1)
	least, most = least-margin, most+margin
	x := func(d time.Duration) float64 { return tenth(left + (scale(d)-least)/(most-least)*(right-left)) }
	y := func(score float64) float64 { return tenth(bottom - (score-floor)/(1-floor)*(bottom-top)) }

	d := drawing{Chart: c, ChanceY: y(c.Chance)}
	for _, tick := range ticks {
		if x(tick) >= left && x(tick) <= right {
			d.XTicks = append(d.XTicks, mark{X: x(tick), Text: finding.Spell(tick)})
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
			l.Dots = append(l.Dots, mark{x(p.X), y(p.Score), p.Label + ": " + p.String()})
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
