package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hagaki/hagaki/internal/tool/lab/live"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// options returns a run of a scenario, whose file has the given name.
func options(t *testing.T, name, text string) Options {
	dir := t.TempDir()
	o := Options{Scenario: filepath.Join(dir, name), Out: filepath.Join(dir, "out"), Seed: 1, Results: io.Discard, Progress: io.Discard}
	require.NoError(t, os.WriteFile(o.Scenario, []byte(text), 0o600))
	return o
}

func output(t *testing.T, o Options, name string) string {
	text, err := os.ReadFile(filepath.Join(o.Out, name))
	require.NoError(t, err)
	return string(text)
}

type arm struct {
	Name                     string
	Control                  bool
	Score, Low, High, Chance float64
}

// summary reads summary.json, which may have no field but the promised ones.
func summary(t *testing.T, o Options) map[string][]arm {
	var all struct {
		Seed        int64
		Experiments []struct {
			Name string
			Arms []arm
		}
	}
	decoder := json.NewDecoder(strings.NewReader(output(t, o, "summary.json")))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&all))
	assert.Equal(t, o.Seed, all.Seed)
	arms := map[string][]arm{}
	for _, e := range all.Experiments {
		arms[e.Name] = e.Arms
	}
	return arms
}

func TestTheShippedSettingsKeepTheirPromisesAndEveryControlIsCaught(t *testing.T) {
	t.Parallel()
	o := options(t, "s.yaml", "{traffic: {days: 1}, worlds: 5, settings: [{name: shipped}]}")
	require.NoError(t, Run(t.Context(), o))

	usual := []string{"fields", "size", "timing", "faults"}
	experiments, scores := summary(t, o), map[string]float64{}
	for _, name := range usual {
		controls := 0
		for _, a := range experiments[name] {
			scores[a.Name] = a.Score
			assert.True(t, 0 <= a.Low && a.Low <= a.Score && a.Score <= a.High && a.High <= 1, a)
			switch {
			case a.Control:
				controls++
				assert.Greater(t, a.Low, a.Chance, a.Name)
			case name == "size" || name == "faults" || strings.Contains(a.Name, "content-free"):
				assert.InDelta(t, a.Chance, a.Score, 1e-9, a.Name)
			}
		}
		assert.Positive(t, controls, name)
	}
	// Of 42 markers in five messages, preview shows 5 names, rooms and room IDs, 2 texts, a file's name, a photo and a poster.
	assert.InDelta(t, 20.0/42, scores["webpush, preview: lock screen"], 1e-4)
	assert.InDelta(t, 20.0/42, scores["feed, preview: lock screen"], 1e-4)
	assert.InDelta(t, 18.0/42, scores["ntfy, preview: push service"], 1e-4)
	assert.Contains(t, scores, "webpush: text, photo, video, voice or file")
	assert.Contains(t, scores, "ntfy: a file's name")
	assert.Contains(t, scores, "webpush, content-free: push service")
	assert.Contains(t, scores, "webpush: text or photo")

	page := output(t, o, "report.html")
	assert.Contains(t, page, "The run passed")
	assert.Regexp(t, `lost acks to the sender\D+9\D+18\D+9\D+45\D`, page, "every message is sent twice, and stored once")
	assert.NotRegexp(t, `(src|href)="[^#]|url\(|@import|<script|ZgotmplZ|NaN`, page)

	type key struct {
		Experiment, Arm string
		Push            int
	}
	known := map[key]bool{}
	for i, view := range []string{"ground-truth.jsonl", "push-service.jsonl", "device.jsonl"} {
		seen := map[string]bool{}
		for line := range strings.Lines(output(t, o, view)) {
			var k key
			require.NoError(t, json.Unmarshal([]byte(line), &k))
			require.Equal(t, i > 0, known[k], "%s: %v", view, k)
			known[k], seen[k.Experiment] = true, true
		}
		assert.Len(t, seen, len(usual), view)
	}
	assert.NotContains(t, output(t, o, "push-service.jsonl"), `"recipient"`)
}

func TestAPlantedLeakFailsTheRun(t *testing.T) {
	t.Parallel()
	o := options(t, "s.yaml", "{experiments: [fields, faults], rooms: [{name: r, members: [a, b]}]}")
	o.leak = func(r *live.Request, m live.Markers) error {
		r.Header.Set("X-Trace", fmt.Sprintf("%x", m[live.RoomName]))
		return nil
	}
	err := Run(t.Context(), o)
	require.ErrorContains(t, err, "fields: Leak at webpush, content-free: the push service got the room's name (hex of plain text).")
	require.ErrorContains(t, err, "faults: A level rose under “429 with Retry-After”")
	page := output(t, o, "report.html")
	assert.Contains(t, page, "The run failed")
	assert.NotContains(t, page, "ntfy, ", "fields tries only what the scenario has")
	assert.NotContains(t, page, "No marker turned up")
	assert.NotContains(t, page, "No fault raised")
}

func TestAnUncaughtControlFailsTheRun(t *testing.T) {
	t.Parallel()
	o := options(t, "s.yaml", `
experiments: timing
rooms: [{name: one, members: [a, b], max-level: none}, {name: two, members: [c, d], max-level: none}]
traffic: {days: 1}
settings: [{name: shipped}]`)
	require.ErrorContains(t, Run(t.Context(), o), "“payload names room and sender, watched 1 day” was not caught")
	assert.NotEmpty(t, summary(t, o)["timing"])
}

func TestTheSeedDecidesTheFigures(t *testing.T) {
	t.Parallel()
	const text = "{experiments: [size, timing], traffic: {days: 1}, worlds: 5, settings: [{delay: 10m}]}"
	var runs []map[string][]arm
	for _, seed := range []int64{7, 7, 8} {
		o := options(t, "s.yaml", text)
		o.Seed = seed
		require.NoError(t, Run(t.Context(), o))
		runs = append(runs, summary(t, o))
	}
	assert.Equal(t, runs[0], runs[1])
	assert.NotEqual(t, runs[0]["size"], runs[2]["size"])
	assert.NotEqual(t, runs[0]["timing"], runs[2]["timing"])
}

func TestATraceStandsInAndNamesStayText(t *testing.T) {
	t.Parallel()
	const markup = "</title></svg><img src=x>"
	o := options(t, "s.yaml", fmt.Sprintf("{experiments: [size, timing], traffic: {trace: t.csv}, settings: [{name: %q}]}", markup))
	trace := "time,room,sender,text\n"
	for i := range 18 {
		trace += fmt.Sprintf("2026-01-31 %02d:00,room %d,person %d,=\x1b[2Jhello\n", i, i%2, i%6)
	}
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(o.Scenario), "t.csv"), []byte(trace), 0o600))
	var terminal bytes.Buffer
	o.Results, o.Progress = &terminal, &terminal
	require.NoError(t, Run(t.Context(), o))

	timing := summary(t, o)["timing"]
	assert.Equal(t, arm{markup + ", watched 18 h", false, 1, 1, 1, 0.5}, timing[len(timing)-2])
	assert.Contains(t, terminal.String(), "a trace of 18 messages")
	assert.Contains(t, terminal.String(), "timing 100%")
	assert.Contains(t, output(t, o, "report.html"), "The built-in traffic stood in for")
	for _, name := range []string{"report.html", "timing.svg", "timing-watch.svg", "timing-roc.svg", "ground-truth.jsonl"} {
		assert.NotRegexp(t, "<img|\x1b", output(t, o, name), name)
	}
	assert.Equal(t, "'=\x1b[2Jhello", sheet(t, o, "messages.csv")[0]["text"])
}

func TestARealServerRingsWhomTheModelRings(t *testing.T) {
	t.Parallel()
	o := options(t, "s.yaml", `
experiments: replay
traffic: {trace: t.csv}
people: [a, b, {name: c, devices: [webpush, {level: none}]}, {name: d, devices: [{cover: no}]}, {name: e, devices: [ntfy]}, {name: f, devices: [feed]}]
rooms: [{name: one, members: [a, b, {name: c, muted: yes}]}, {name: two, members: [c, d, e, f]}]`)
	trace := "time,room,sender\n"
	for i, row := range []string{"one,a", "two,c", "one,b", "two,d", "one,c", "two,f", "one,a", "two,e"} {
		trace += fmt.Sprintf("2026-01-31 09:%02d,%s\n", i, row)
	}
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(o.Scenario), "t.csv"), []byte(trace), 0o600))
	var said bytes.Buffer
	o.Results = &said
	require.NoError(t, Run(t.Context(), o))
	// Seven messages make a round of four, since only c's to the second room is for no covered device. Three ring d, and three e.
	assert.Contains(t, said.String(), "The server rang just the devices that the model rings, in 34 pushes for 8 messages.")
}

func TestAnInterruptedRunWritesNothing(t *testing.T) {
	t.Parallel()
	o := options(t, "s.yaml", "experiments: faults")
	ctx, interrupt := context.WithCancel(t.Context())
	o.Progress = writer(func(line []byte) {
		if bytes.Contains(line, []byte("faults  28%")) {
			interrupt()
		}
	})
	require.ErrorContains(t, Run(ctx, o), "interrupted")
	files, err := os.ReadDir(o.Out)
	require.NoError(t, err)
	assert.Empty(t, files)
}

type writer func([]byte)

func (w writer) Write(p []byte) (int, error) { w(p); return len(p), nil }

func TestInitWritesAScenarioAndOverwritesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	require.NoError(t, Init(path, io.Discard))
	_, err := scenario.Load(path)
	require.NoError(t, err)

	require.NoError(t, os.WriteFile(path, []byte("mine"), 0o600))
	require.ErrorContains(t, Init(path, io.Discard), "exists and was left alone")
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(kept))
}
