// Package report owns the files that a run of the lab leaves.
package report

import (
	"bufio"
	"embed"
	"encoding/json"
	"errors"
	"html/template"
	"io"
	"os"
	"path/filepath"

	"github.com/hagaki/hagaki/internal/tool/lab/finding"
)

// Page is the name of the report in its folder.
const Page = "report.html"

//go:embed page.html page.css chart.svg
var sources embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"plot":    plot,
	"percent": finding.Percent,
}).ParseFS(sources, "*"))

// Run is everything that a run found. Its JSON is summary.json, whose shape is fixed.
type Run struct {
	Seed        int64             `json:"seed"`
	Experiments []*finding.Result `json:"experiments"`
	// Subject says what was studied.
	Subject string `json:"-"`
	Version string `json:"-"`
}

// Failures lists what makes the run fail.
func (r Run) Failures() (all []string) {
	for _, e := range r.Experiments {
		for _, failure := range e.Failures() {
			all = append(all, e.Name+": "+failure)
		}
	}
	return all
}

// Controls counts the deliberate leaks.
func (r Run) Controls() (n int) {
	for _, e := range r.Experiments {
		for _, arm := range e.Arms {
			if arm.Control {
				n++
			}
		}
	}
	return n
}

// Write puts the run's files in dir, in place of an earlier run's.
func (r Run) Write(dir string) error {
	files := map[string]func(io.Writer) error{
		Page:                 func(w io.Writer) error { return templates.ExecuteTemplate(w, "page.html", r) },
		"summary.json":       r.writeSummary,
		"ground-truth.jsonl": r.view(func(v finding.Views) []finding.Row { return v.Truth }),
		"push-service.jsonl": r.view(func(v finding.Views) []finding.Row { return v.Service }),
		"device.jsonl":       r.view(func(v finding.Views) []finding.Row { return v.Device }),
	}
	for _, e := range r.Experiments {
		for _, sheet := range e.Sheets {
			files[sheet.File] = func(w io.Writer) error { return writeSheet(w, sheet) }
		}
		for _, chart := range e.Charts {
			files[chart.File] = func(w io.Writer) error { return templates.ExecuteTemplate(w, "chart.svg", plot(chart)) }
		}
	}
	for name, write := range files {
		file, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		buffered := bufio.NewWriter(file)
		if err := errors.Join(write(buffered), buffered.Flush(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (r Run) writeSummary(w io.Writer) error {
	for _, e := range r.Experiments {
		if e.Arms == nil {
			e.Arms = []finding.Arm{}
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

func (r Run) view(of func(finding.Views) []finding.Row) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		for _, e := range r.Experiments {
			for _, row := range of(e.Views) {
				row["experiment"] = e.Name
				if err := encoder.Encode(row); err != nil {
					return err
				}
			}
		}
		return nil
	}
}
