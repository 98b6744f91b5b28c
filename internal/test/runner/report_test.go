package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const passAndSkip = `
{"Action":"pass","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Test":"TestB","Output":"    b_test.go:9: needs MinIO\n"}
{"Action":"output","Package":"p","Test":"TestB","Output":"--- SKIP: TestB (0.00s)\n"}
{"Action":"skip","Package":"p","Test":"TestB"}
{"Action":"pass","Package":"p"}
{"Action":"skip","Package":"untested"}
`

func TestASkipIsListedAndFailsOnlyAStrictRun(t *testing.T) {
	for _, strict := range []bool{false, true} {
		var out strings.Builder
		r := newReport(&out)
		require.NoError(t, readGoEvents(r, strings.NewReader(passAndSkip)))
		readTAP(r, "browser", "ok 1 - opens\n    ok 1 - rings # SKIP needs chromium\n")

		assert.Equal(t, !strict, r.close(strict))
		assert.Contains(t, out.String(), "Skipped: needs MinIO\n  p (1)\n")
		assert.Contains(t, out.String(), "Skipped: needs chromium\n  browser (1)\n")
	}
}

func TestEveryKindOfFailureFailsTheRun(t *testing.T) {
	goEvents := func(events string) func(*report) error {
		return func(r *report) error { return readGoEvents(r, strings.NewReader(events)) }
	}
	for name, suite := range map[string]func(*report) error{
		"a Go test":    goEvents(`{"Action":"fail","Package":"q","Test":"TestC"} {"Action":"fail","Package":"q"}`),
		"a Go package": goEvents(`{"Action":"fail","Package":"q"}`),
		"a Node test":  func(r *report) error { readTAP(r, "web", "not ok 1 - opens\n"); return nil },
		"a crash":      func(*report) error { return errors.New("exit status 2") },
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			r := newReport(&out)
			r.passed = 1
			r.watch("suite", func() error { return suite(r) })
			assert.False(t, r.close(false))
			assert.Contains(t, out.String(), "1 passed, 1 failed, 0 skipped")
		})
	}
}
