package report

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuantile(t *testing.T) {
	assert.Equal(t, 3.0, Quantile([]float64{9, 1, 3}, 0.5))
	assert.Equal(t, 2.5, Quantile([]float64{4, 1, 3, 2}, 0.5))
	assert.InDelta(t, 99, Quantile([]float64{100, 0}, 0.99), 1e-9)
	assert.Equal(t, 7.0, Quantile([]float64{7}, 0.99))
}

func TestNumbersHaveThreeDigits(t *testing.T) {
	for v, want := range map[float64]string{0.01234: "0.0123", 2: "2", 999.6: "1k", 12345: "12.3k", 999_999: "1M", 1_234_567: "1.23M"} {
		assert.Equal(t, want, number(v))
	}
}

func TestTargetsAreHeldToTheMedians(t *testing.T) {
	subject, baseline := NewSeries("a", []float64{1000, 30, 1}), NewSeries("b", []float64{15, 14, 90})
	for target, holds := range map[Target]bool{
		{Limit: 2, AtLeast: true}:    true,
		{Limit: 1.9, AtLeast: true}:  true,
		{Limit: 2.01, AtLeast: true}: false,
		{Limit: 2}:                   true,
		{Limit: 2.1}:                 true,
		{Limit: 1.99}:                false,
		{Limit: 31, Absolute: true}:  true,
		{Limit: 29, Absolute: true}:  false,
	} {
		f, err := Compare("Rate", "1/s", subject, baseline, target)
		require.NoError(t, err)
		assert.Equal(t, []Verdict{{target, holds}}, f.Verdicts)
	}
}

func TestAnEmptyMeasurementPassesNoTarget(t *testing.T) {
	_, err := Compare("CPU", "ms", NewSeries("a", []float64{0}), NewSeries("b", []float64{1}), Target{Limit: 1})
	require.ErrorContains(t, err, "CPU of a came out as [0]")
}

func TestEveryFormSaysTheSame(t *testing.T) {
	f, err := Compare("Memory", "KiB", NewSeries("a<b", []float64{9, 10, 12}), NewSeries("c", []float64{20}),
		Target{Limit: 0.4}, Target{Limit: 20, Absolute: true})
	require.NoError(t, err)
	r := Report{Rounds: 3, Scale: 0.5, Rows: []Row{{Work: "Idle", Figures: []Figure{f}}, {Work: "Upload", Error: "no photos"}}}

	const verdict = "≤ 0.4× missed; ≤ 20 KiB holds"
	assert.Contains(t, r.Rows[0].Text(), "a<b: 10 (9–12)  c: 20 (20–20)  0.5×  "+verdict)
	assert.Contains(t, r.Rows[1].Text(), "not measured: no photos")
	assert.Contains(t, r.Markdown(), "| Memory, KiB | a<b: 10 (9–12) | c: 20 (20–20) | 0.5× | "+verdict+" |")
	assert.Contains(t, r.Markdown(), "not results")

	var svg struct {
		Text []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(r.SVG()), &svg))
	assert.Subset(t, svg.Text, []string{"a<b: 10", "0.5×: " + verdict, "Not measured"})
}

func TestOverSeveralRunsATargetMustHoldInEach(t *testing.T) {
	run := func(rate float64) Report {
		f, err := Compare("Rate", "sends/s", NewSeries("a", []float64{rate}), NewSeries("b", []float64{10}), Target{Limit: 2, AtLeast: true})
		require.NoError(t, err)
		return Report{Scale: 1, Rows: []Row{{ID: "sends", Figures: []Figure{f}}}}
	}
	all, err := Combine([]Report{run(30), run(15), run(25)})
	require.NoError(t, err)
	assert.Contains(t, all.Markdown(), "| a: 25 (15–30) | b: 10 (10–10) | 1.5–3× | ≥ 2× missed |")
	_, err = Combine([]Report{run(30), {}})
	assert.ErrorContains(t, err, "differ")
}
