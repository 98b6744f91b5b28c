package report

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

func (s Series) String() string {
	return fmt.Sprintf("%s: %s (%s–%s)", s.Name, number(s.Median), number(s.Min), number(s.Max))
}

// cells returns the figure's name, both sides, ratio and verdicts.
func (f Figure) cells() []string {
	var verdicts []string
	for _, v := range f.Verdicts {
		verdicts = append(verdicts, v.describe(f.Unit))
	}
	ratio := number(f.Ratio)
	if len(f.Ratios) > 0 {
		ratio = number(slices.Min(f.Ratios)) + "–" + number(slices.Max(f.Ratios))
	}
	return []string{f.Name + ", " + f.Unit, f.Subject.String(), f.Baseline.String(), ratio + "×", strings.Join(verdicts, "; ")}
}

func (v Verdict) describe(unit string) string {
	sign, suffix, outcome := "≤", "×", "missed"
	if v.AtLeast {
		sign = "≥"
	}
	if v.Absolute {
		suffix = " " + unit
	}
	if v.Holds {
		outcome = "holds"
	}
	return fmt.Sprintf("%s %s%s %s", sign, number(v.Limit), suffix, outcome)
}

// Preamble says what the figures are, and where they were taken.
func (r Report) Preamble() string {
	text := fmt.Sprintf("Medians of %d rounds, with the lowest and highest. %s.\n", r.Rounds, strings.Join(r.Machine, "; "))
	if r.Runs > 0 {
		text = fmt.Sprintf("The median, lowest and highest of %d whole runs (`-rounds %d`). A target holds if it does in every run. %s.\n",
			r.Runs, r.Rounds, strings.Join(r.Machine, "; "))
	}
	if r.Scale < 1 {
		text += fmt.Sprintf("This is a trial at %g of the stated sizes: its figures are not results.\n", r.Scale)
	}
	return text
}

// Text lays the row out for a terminal.
func (r Row) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "\n%s: %s\n", r.ID, r.Work)
	if r.Error != "" {
		fmt.Fprintf(&b, "  not measured: %s\n", r.Error)
	}
	columns := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, f := range r.Figures {
		fmt.Fprintln(columns, "  "+strings.Join(f.cells(), "\t"))
	}
	columns.Flush()
	return b.String()
}

// Markdown returns the whole report as one table.
func (r Report) Markdown() string {
	var b strings.Builder
	line := func(cells ...string) { fmt.Fprintf(&b, "| %s |\n", strings.Join(cells, " | ")) }
	b.WriteString(r.Preamble() + "\n")
	line("Figure", "Measured", "Compared with", "Ratio", "Target")
	line("---", "---", "---", "---:", "---")
	for _, row := range r.Rows {
		line("**"+row.Work+"**", "", "", "", "")
		if row.Error != "" {
			line("Not measured", "", "", "", "")
		}
		for _, f := range row.Figures {
			line(f.cells()...)
		}
	}
	return b.String()
}
