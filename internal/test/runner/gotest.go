package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const module = "github.com/hagaki/hagaki/"

// goSuites runs the tests of both modules.
func goSuites(ctx context.Context, r *report, race bool) {
	for _, dir := range []string{".", "bench"} {
		r.watch("go test in "+dir, func() error {
			if !race {
				return goTest(ctx, r, dir, "./...")
			}
			return goTestRaced(ctx, r, dir)
		})
	}
	r.watch("go test without HEIC", func() error {
		return goTest(ctx, r, ".", "-tags=nodynamic,noheic", "-run=NoHEIC", "./media/picture")
	})
}

// goTestRaced runs a module's tests under the race detector, and then the rest.
// It names the packages with tests, since `go test` compiles the others too.
func goTestRaced(ctx context.Context, r *report, dir string) error {
	raced, err := testFiles(ctx, dir, "-race")
	if err != nil {
		return err
	}
	// SQLite is translated C, all pointer arithmetic: checking that slows its tests by a third.
	args := []string{"-race", "-gcflags=modernc.org/...=-d=checkptr=0"}
	for _, file := range raced {
		args = append(args, filepath.Dir(file))
	}
	return errors.Join(goTest(ctx, r, dir, slices.Compact(args)...), goTestExcluded(ctx, r, dir, raced))
}

// goTestExcluded runs the tests that a `!race` build constraint hides from the
// race detector, and no others.
func goTestExcluded(ctx context.Context, r *report, dir string, raced []string) error {
	all, err := testFiles(ctx, dir)
	if err != nil {
		return err
	}
	var names, packages []string
	for _, file := range all {
		if slices.Contains(raced, file) {
			continue
		}
		tests, err := testNames(file)
		if err != nil {
			return err
		}
		if len(tests) > 0 {
			names, packages = append(names, tests...), append(packages, filepath.Dir(file))
		}
	}
	if len(names) == 0 {
		return nil
	}
	fmt.Fprintln(r.out, "Without the race detector:")
	return goTest(ctx, r, dir, append([]string{"-run", "^(" + strings.Join(names, "|") + ")$"}, slices.Compact(packages)...)...)
}

func testFiles(ctx context.Context, dir string, flags ...string) ([]string, error) {
	const format = `{{range .TestGoFiles}}{{$.Dir}}/{{println .}}{{end}}{{range .XTestGoFiles}}{{$.Dir}}/{{println .}}{{end}}`
	cmd := command(ctx, "go", slices.Concat([]string{"list", "-f", format}, flags, []string{"./..."})...)
	cmd.Dir, cmd.Stdout = dir, nil
	out, err := cmd.Output()
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }), err
}

var testName = regexp.MustCompile(`^(Test|Fuzz|Example)`)

func testNames(path string) ([]string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil && testName.MatchString(f.Name.Name) {
			names = append(names, f.Name.Name)
		}
	}
	return names, nil
}

func goTest(ctx context.Context, r *report, dir string, args ...string) error {
	// No cached results: Go cannot see that the binary or a server has changed.
	// Whole-binary tests mostly wait, so more of them run at once than there are cores.
	// Vet is among the linters.
	cmd := command(ctx, "go", append([]string{"test", "-json", "-vet=off", "-count=1", "-timeout=15m", "-parallel=4"}, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout = dir, nil, nil
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	return errors.Join(readGoEvents(r, events), cmd.Wait())
}

// readGoEvents reads the stream that `go doc cmd/test2json` describes, and
// prints what plain `go test` would.
func readGoEvents(r *report, events io.Reader) error {
	output := map[string]map[string][]string{} // of running tests, by package and name
	for decoder := json.NewDecoder(events); decoder.More(); {
		var e struct{ Action, Package, Test, Output string }
		if err := decoder.Decode(&e); err != nil {
			return err
		}
		if output[e.Package] == nil {
			output[e.Package] = map[string][]string{}
		}
		tests, suite := output[e.Package], strings.TrimPrefix(e.Package, module)
		switch {
		case e.Action == "build-output":
			fmt.Fprint(r.out, e.Output)
		case e.Action == "output":
			if e.Output != "PASS\n" && !strings.HasPrefix(e.Output, "=== ") {
				tests[e.Test] = append(tests[e.Test], e.Output)
			}
		case e.Test == "" && (e.Action == "pass" || e.Action == "fail"):
			// Tests that never ended hold the output of a panic or a time-out.
			for _, name := range slices.Backward(slices.Sorted(maps.Keys(tests))) {
				fmt.Fprint(r.out, strings.Join(tests[name], ""))
			}
			if e.Action == "fail" && !slices.ContainsFunc(r.failures, func(f string) bool { return strings.HasPrefix(f, suite+" ") }) {
				r.fail(suite)
			}
		case e.Test == "":
		case e.Action == "pass":
			r.passed++
			delete(tests, e.Test)
		case e.Action == "fail":
			r.fail(suite + " " + e.Test)
			fmt.Fprint(r.out, strings.Join(tests[e.Test], ""))
			delete(tests, e.Test)
		case e.Action == "skip":
			r.skip(suite, skipReason(tests[e.Test]))
			delete(tests, e.Test)
		}
	}
	return nil
}

var logLine = regexp.MustCompile(`^\s+\S+\.go:\d+: (.*)`)

// skipReason is the last thing that a skipped test logged.
func skipReason(output []string) string {
	for _, line := range slices.Backward(output) {
		if match := logLine.FindStringSubmatch(line); match != nil {
			return match[1]
		}
	}
	return "no reason given"
}
