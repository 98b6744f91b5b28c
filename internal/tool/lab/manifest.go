package lab

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
	"github.com/hagaki/hagaki/internal/version"
)

const (
	manifestFile     = "manifest.json"
	maxManifestBytes = 8 << 20
	// defaultSeed is that of a command line which names none.
	defaultSeed = 1
)

// manifest is all that it takes to repeat a run. In its file, paths start from the file's folder.
type manifest struct {
	Version    string          `json:"hagakiVersion"`
	Seed       int64           `json:"seed"`
	Pseudonyms bool            `json:"pseudonyms"`
	Scenario   scenario.Source `json:"scenario"`
}

// load reads what o names, which is a scenario, a trace, or the manifest of an earlier run.
func (o Options) load() (s *scenario.Scenario, m manifest, err error) {
	m, repeats := readManifest(o.Scenario)
	switch {
	case !repeats:
		m.Seed = o.Seed
		s, err = scenario.Load(o.Scenario)
	case o.Seed != defaultSeed && o.Seed != m.Seed:
		err = fmt.Errorf("%q repeats a run with the seed %d: leave out --seed, or run its scenario", o.Scenario, m.Seed)
	default:
		if m.Version != version.String() {
			fmt.Fprintf(o.Progress, "That run was made by Hagaki %.100q and this is %q, so the figures may differ.\n", m.Version, version.String())
		}
		s, err = m.Scenario.Load()
	}
	if err != nil {
		return nil, m, err
	}
	m.Version, m.Scenario = version.String(), s.Source
	if m.Pseudonyms = m.Pseudonyms || o.Pseudonyms; m.Pseudonyms {
		s.Pseudonymize()
		if m.Scenario.File.Path != "" {
			m.Scenario.Text = "" // It has the names.
		}
	}
	return s, m, nil
}

func (m *manifest) paths() []*string { return []*string{&m.Scenario.File.Path, &m.Scenario.Trace.Path} }

// readManifest reports false for any other file, since a scenario can be JSON too.
func readManifest(path string) (m manifest, ok bool) {
	if !strings.EqualFold(filepath.Ext(path), ".json") {
		return m, false
	}
	if text, err := scenario.ReadText(path, maxManifestBytes); err != nil || json.Unmarshal([]byte(text), &m) != nil || m.Version == "" {
		return manifest{}, false
	}
	for _, input := range m.paths() {
		if *input != "" && !filepath.IsAbs(*input) {
			*input = filepath.Join(filepath.Dir(path), filepath.FromSlash(*input))
		}
	}
	return m, true
}

func (m manifest) write(dir string) error {
	base, err := filepath.Abs(dir)
	for _, input := range m.paths() {
		if *input == "" || err != nil {
			continue
		}
		*input, err = filepath.Abs(*input)
		if relative, elsewhere := filepath.Rel(base, *input); elsewhere == nil {
			*input = filepath.ToSlash(relative)
		}
	}
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, manifestFile), append(text, '\n'), 0o666)
}
