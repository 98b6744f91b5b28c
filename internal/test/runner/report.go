package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
)

// report adds up the results of every suite.
type report struct {
	out      io.Writer
	passed   int
	failures []string
	skips    map[string]map[string]int // by reason, then by suite
}

func newReport(out io.Writer) *report {
	return &report{out: out, skips: map[string]map[string]int{}}
}

func (r *report) fail(name string) { r.failures = append(r.failures, name) }

func (r *report) skip(suite, reason string) {
	if r.skips[reason] == nil {
		r.skips[reason] = map[string]int{}
	}
	r.skips[reason][suite]++
}

// watch runs a suite. An error that no failed test explains, such as a crash
// or a build error, is a failure of its own.
func (r *report) watch(name string, suite func() error) {
	before := len(r.failures)
	if err := suite(); err != nil && len(r.failures) == before {
		r.fail(fmt.Sprintf("%s: %v", name, err))
	}
}

// close prints the summary and reports whether the run passed.
func (r *report) close(strict bool) bool {
	skipped := 0
	for _, reason := range slices.Sorted(maps.Keys(r.skips)) {
		fmt.Fprintf(r.out, "\nSkipped: %s\n", reason)
		for _, suite := range slices.Sorted(maps.Keys(r.skips[reason])) {
			fmt.Fprintf(r.out, "  %s (%d)\n", suite, r.skips[reason][suite])
			skipped += r.skips[reason][suite]
		}
	}
	failed := len(r.failures)
	if failed > 0 {
		fmt.Fprintln(r.out, "\nFailed:")
		for _, name := range r.failures {
			fmt.Fprintf(r.out, "  %s\n", name)
		}
	}
	if strict && skipped > 0 {
		fmt.Fprintln(r.out, "\nIn this run a skip counts as a failure.")
		failed, skipped = failed+skipped, 0
	}
	fmt.Fprintf(r.out, "\n%d passed, %d failed, %d skipped\n", r.passed, failed, skipped)
	return failed == 0 && r.passed > 0
}
