// Package finding owns what an experiment hands to the report: scores with
// their intervals, conclusions, tables, charts and the three views of a run.
package finding

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// Result is one experiment's outcome. Its texts may hold names from a scenario.
type Result struct {
	Name string `json:"name"`
	Arms []Arm  `json:"arms"`

	Question string `json:"-"`
	// Score says what an arm's score is, and Method how it was come by.
	Score  string   `json:"-"`
	Method []string `json:"-"`
	// Conclusions are computed from this run's figures. The first is the headline.
	Conclusions []string `json:"-"`
	// Broken lists the server's promises that did not hold.
	Broken []string `json:"-"`
	Tables []Table  `json:"-"`
	Charts []Chart  `json:"-"`
	Sheets []Sheet  `json:"-"`
	Views  Views    `json:"-"`
}

// Failures lists what makes the run fail: broken promises, and controls that got away.
func (r *Result) Failures() []string {
	failures := slices.Clone(r.Broken)
	for _, arm := range r.Arms {
		if arm.Control && !arm.Leaks() {
			failures = append(failures, fmt.Sprintf(
				"The deliberate leak “%s” was not caught (%s, chance %.2f), so this run could miss a real one. A scenario with little traffic can cause that.",
				arm.Name, arm.Estimate, arm.Chance))
		}
	}
	return failures
}

// Conclude adds a conclusion.
func (r *Result) Conclude(format string, args ...any) {
	r.Conclusions = append(r.Conclusions, fmt.Sprintf(format, args...))
}

// Arm is one measured condition. A higher score means more leaked.
type Arm struct {
	Name string `json:"name"`
	// Control marks a deliberate leak, which must be caught.
	Control bool `json:"control"`
	Estimate
	Chance float64 `json:"chance"`
}

// Leaks reports whether the whole interval is above chance.
func (a Arm) Leaks() bool { return a.Low > a.Chance }

// Table has row headings in its first column.
type Table struct {
	Caption string
	Head    []string
	Rows    [][]Cell
}

// Cell is a text, with a Note in small print.
type Cell struct {
	Text, Note string
	Tone       Tone
}

// Tone is how a cell should strike the reader.
type Tone string

// The tones besides the plain one.
const (
	Quiet  Tone = "quiet"
	Notice Tone = "notice"
	Alarm  Tone = "alarm"
)

// Sheet is a CSV file. Its rows are made as it is written, since they may be millions.
type Sheet struct {
	File, Head string
	Rows       func(Adder)
}

// Adder adds a row.
type Adder func(cells ...any)

// Chart plots scores against a logarithmic axis.
type Chart struct {
	// File names the chart's own SVG file.
	File                          string
	Title, XLabel, YLabel, Legend string
	Unit                          Unit
	Series                        []Series
}

// Unit is what a chart's X counts.
type Unit int

// Against a Rate, chance is that rate. Against the others it is a half.
const (
	Seconds Unit = iota
	Count
	Rate
)

// Series is one line, from left to right.
type Series struct {
	Name   string
	Points []Point
}

// Point is one score. Without a Label it gets no dot.
type Point struct {
	X     float64
	Label string
	Estimate
}

// Views are the same pushes as three parties know them. A row of one view
// matches those of the others with the same experiment, arm and push.
type Views struct{ Truth, Service, Device []Row }

// Row is one line of a view.
type Row map[string]any

// Add files one push. A party that learnt nothing of it has a nil Row.
func (v *Views) Add(arm string, truth, service, device Row) {
	push := len(v.Truth) + 1
	for view, row := range map[*[]Row]Row{&v.Truth: truth, &v.Service: service, &v.Device: device} {
		if row != nil {
			row["arm"], row["push"] = arm, push
			*view = append(*view, row)
		}
	}
}

// Spell writes a duration roughly, for prose.
func Spell(d time.Duration) string {
	unit, word := time.Second, "s"
	switch {
	case d == 24*time.Hour:
		return "1 day"
	case d > 24*time.Hour:
		unit, word = 24*time.Hour, "days"
	case d >= time.Hour:
		unit, word = time.Hour, "h"
	case d >= time.Minute:
		unit, word = time.Minute, "min"
	}
	x := float64(d) / float64(unit)
	if x >= 10 {
		x = math.Round(x)
	}
	return fmt.Sprintf("%g %s", math.Round(x*10)/10, word)
}

// List joins words as a sentence does.
func List(words []string) string {
	if n := len(words) - 1; n > 0 {
		return strings.Join(words[:n], ", ") + " and " + words[n]
	}
	return strings.Join(words, "")
}
