package report

import (
	"fmt"
	"html"
	"strings"
)

// The chart's columns and line heights, in pixels.
const (
	chartWidth   = 900
	margin       = 16
	barLeft      = 260
	barWidth     = 320
	barHeight    = 14
	titleHeight  = 30
	figureHeight = 42
)

const chartStyle = `text{font:12px system-ui,sans-serif;fill:#1f2328}.work{font-size:13px;font-weight:600}` +
	`.holds{fill:#1a7f37}.missed{fill:#cf222e}line{stroke:#1f2328}`

// SVG draws a pair of bars for each row's first figure, and each that has a target. A pair has
// its own scale from zero, and a line across a bar's end spans its rounds.
func (r Report) SVG() string {
	var c chart
	for _, row := range r.Rows {
		c.y += titleHeight
		c.text(margin, c.y-6, "work", row.Work)
		if row.Error != "" {
			c.y += barHeight
			c.text(margin, c.y, "missed", "Not measured")
		}
		for i, f := range row.Figures {
			if i == 0 || len(f.Verdicts) > 0 {
				c.figure(f)
			}
		}
	}
	if r.Scale < 1 {
		c.y += titleHeight
		c.text(margin, c.y, "missed", "A trial at reduced size: these are not results.")
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>Hagaki's benchmark: medians, with the range of the rounds</title>
<style>%s</style>
<rect width="100%%" height="100%%" fill="#fff"/>
%s</svg>
`, chartWidth, c.y+margin, chartStyle, c.String())
}

type chart struct {
	strings.Builder
	y int
}

func (c *chart) text(x, y int, class, text string) {
	fmt.Fprintf(c, `<text x="%d" y="%d" class="%s">%s</text>`+"\n", x, y, class, html.EscapeString(text))
}

func (c *chart) figure(f Figure) {
	cells, outcome := f.cells(), "holds"
	for _, v := range f.Verdicts {
		if !v.Holds {
			outcome = "missed"
		}
	}
	if len(f.Verdicts) == 0 {
		outcome, cells[4] = "", "no target"
	}
	c.text(margin, c.y+barHeight, "", cells[0])
	c.text(margin, c.y+2*barHeight+2, outcome, cells[3]+": "+cells[4])
	scale := barWidth / max(f.Subject.Max, f.Baseline.Max)
	c.bar(c.y+3, f.Subject, scale, "#c8472b")
	c.bar(c.y+barHeight+5, f.Baseline, scale, "#afb8c1")
	c.y += figureHeight
}

func (c *chart) bar(y int, s Series, scale float64, colour string) {
	fmt.Fprintf(c, `<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>`+"\n", barLeft, y, s.Median*scale, barHeight, colour)
	fmt.Fprintf(c, `<line x1="%.1f" x2="%.1f" y1="%[3]d" y2="%[3]d"/>`+"\n", barLeft+max(s.Min, 0)*scale, barLeft+s.Max*scale, y+barHeight/2)
	c.text(barLeft+int(s.Max*scale)+6, y+barHeight-3, "", s.Name+": "+number(s.Median))
}
