package scenario

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Source is what a scenario was read from, and can be read from again.
type Source struct {
	// Text is the YAML.
	Text  string `json:"text,omitempty"`
	File  File   `json:"file,omitzero"`
	Trace File   `json:"trace,omitzero"`
}

// File is an input and the digest of its bytes.
type File struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// Load reads a YAML scenario, or a trace alone. The empty path is the built-in scenario.
func Load(path string) (*Scenario, error) {
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case path == "":
		return Source{Text: BuiltIn}.Load()
	case slices.Contains([]string{".xlsx", ".xls", ".ods", ".numbers"}, extension):
		return nil, fmt.Errorf("%q is a workbook: save it as CSV (UTF-8)", path)
	case slices.Contains([]string{".gz", ".bz2", ".zip"}, extension):
		return nil, fmt.Errorf("%q is an archive: unpack it", path)
	case extension == ".csv" || extension == ".tsv" || startsAsEdgeList(path):
		return Source{Trace: File{Path: path}}.Load()
	}
	return Source{File: File{Path: path}}.Load()
}

// Load reads the scenario. Text, if given, stands for File, and a Trace for the
// one that it names. A file that has a digest must still match it.
func (from Source) Load() (*Scenario, error) {
	s := &Scenario{}
	if err := s.readYAML(BuiltIn); err != nil {
		return nil, fmt.Errorf("the built-in scenario: %w", err)
	}
	s.ownSettings = false
	var err error
	switch {
	case from.Text != "":
		err = s.readYAML(from.Text)
	case from.File.Path != "":
		err = from.File.read(maxScenarioBytes, func(text string) error { from.Text = text; return s.readYAML(text) })
	default:
		s.forgetEverybody()
	}
	if err != nil {
		return nil, err
	}
	if trace := s.Traffic.trace; trace != "" && from.Trace.Path == "" {
		if from.Trace.Path = trace; !filepath.IsAbs(trace) {
			from.Trace.Path = filepath.Join(filepath.Dir(from.File.Path), trace)
		}
	}
	if from.Trace.Path != "" {
		if err := from.Trace.read(maxTraceBytes, s.readTrace); err != nil {
			return nil, err
		}
	}
	if err := s.check(); err != nil {
		return nil, fmt.Errorf("%q: %w", cmp.Or(from.File.Path, from.Trace.Path), err)
	}
	s.Source, s.places = from, nil
	return s, nil
}
