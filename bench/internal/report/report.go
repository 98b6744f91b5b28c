// Package report turns measurements into medians, ratios and verdicts, and writes them as text,
// Markdown and SVG. Its types are also the JSON output.
package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Report is one run of the benchmark.
type Report struct {
	Machine []string `json:"machine"`
	Rounds  int      `json:"rounds"`
	// Runs is set by Combine.
	Runs int `json:"runs,omitempty"`
	// Scale below 1 marks a trial of the benchmark itself, whose figures mean nothing.
	Scale float64 `json:"scale"`
	Rows  []Row   `json:"rows"`
}

// Row is one kind of work. It has either figures or an error.
type Row struct {
	ID      string   `json:"id"`
	Work    string   `json:"work"`
	Figures []Figure `json:"figures,omitempty"`
	Error   string   `json:"error,omitempty"`
}

// Figure compares one quantity between a subject and a baseline.
type Figure struct {
	Name     string    `json:"name"`
	Unit     string    `json:"unit"`
	Subject  Series    `json:"subject"`
	Baseline Series    `json:"baseline"`
	Ratio    float64   `json:"ratio"` // of the medians, subject over baseline
	Verdicts []Verdict `json:"targets,omitempty"`
	// Ratios has each run's, in a combined report.
	Ratios []float64 `json:"ratios,omitempty"`
}

// Series is one side's value in each round.
type Series struct {
	Name   string    `json:"name"`
	Rounds []float64 `json:"rounds"`
	Median float64   `json:"median"`
	Min    float64   `json:"min"`
	Max    float64   `json:"max"`
}

// Target bounds a figure's ratio or, if Absolute, its subject's median.
type Target struct {
	Limit    float64 `json:"limit"`
	AtLeast  bool    `json:"atLeast"`
	Absolute bool    `json:"absolute"`
}

// Verdict says whether a target holds.
type Verdict struct {
	Target
	Holds bool `json:"holds"`
}

// NewSeries summarises one or more rounds.
func NewSeries(name string, rounds []float64) Series {
	return Series{name, rounds, Quantile(rounds, 0.5), slices.Min(rounds), slices.Max(rounds)}
}

// Compare makes a figure. It refuses a median that is not positive, which no real cost is, and
// which would pass any upper limit.
func Compare(name, unit string, subject, baseline Series, targets ...Target) (Figure, error) {
	for _, s := range []Series{subject, baseline} {
		if !(s.Median > 0) || math.IsInf(s.Max, 0) {
			return Figure{}, fmt.Errorf("%s of %s came out as %v", name, s.Name, s.Rounds)
		}
	}
	f := Figure{Name: name, Unit: unit, Subject: subject, Baseline: baseline, Ratio: subject.Median / baseline.Median}
	for _, t := range targets {
		value := f.Ratio
		if t.Absolute {
			value = subject.Median
		}
		f.Verdicts = append(f.Verdicts, Verdict{t, value == t.Limit || value > t.Limit == t.AtLeast})
	}
	return f, nil
}

// Combine makes one report of several whole runs. Each run's median takes a round's place, and a
// target holds only if it does in every run.
func Combine(runs []Report) (Report, error) {
	all := Report{Machine: runs[0].Machine, Rounds: runs[0].Rounds, Runs: len(runs), Scale: runs[0].Scale}
	for i, row := range runs[0].Rows {
		for _, run := range runs {
			if len(run.Rows) != len(runs[0].Rows) || run.Rows[i].ID != row.ID || len(run.Rows[i].Figures) != len(row.Figures) {
				return all, fmt.Errorf("the runs differ in their rows, or %s was not measured in each", row.ID)
			}
		}
		row.Figures = slices.Clone(row.Figures)
		for j := range row.Figures {
			f := &row.Figures[j]
			f.Verdicts = slices.Clone(f.Verdicts)
			var subject, baseline []float64
			for _, run := range runs {
				one := run.Rows[i].Figures[j]
				subject, baseline, f.Ratios = append(subject, one.Subject.Median), append(baseline, one.Baseline.Median), append(f.Ratios, one.Ratio)
				for k := range min(len(f.Verdicts), len(one.Verdicts)) {
					f.Verdicts[k].Holds = f.Verdicts[k].Holds && one.Verdicts[k].Holds
				}
			}
			f.Subject, f.Baseline, f.Ratio = NewSeries(f.Subject.Name, subject), NewSeries(f.Baseline.Name, baseline), Quantile(f.Ratios, 0.5)
		}
		all.Rows = append(all.Rows, row)
	}
	return all, nil
}

// Quantile interpolates between the two nearest of one or more values.
func Quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	rank, part := math.Modf(q * float64(len(sorted)-1))
	low, high := sorted[int(rank)], sorted[min(int(rank)+1, len(sorted)-1)]
	return low + part*(high-low)
}

// number writes three significant digits.
func number(v float64) string {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64) // it parses what it wrote
	suffix := ""
	switch {
	case v >= 1e6:
		v, suffix = v/1e6, "M"
	case v >= 1e3:
		v, suffix = v/1e3, "k"
	}
	return strconv.FormatFloat(v, 'g', 3, 64) + suffix
}
