// Bench runs the hagaki binary and its peers in turn, under the same load, and holds the ratios to
// their targets. README.md gives the method.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/hagaki/hagaki/bench/internal/load"
	"github.com/hagaki/hagaki/bench/internal/peer"
	"github.com/hagaki/hagaki/bench/internal/report"
)

func main() {
	var err error
	if len(os.Args) > 1 && os.Args[1] == "peer" {
		err = peer.Run(os.Args[2:])
	} else {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		err = run(ctx, os.Args[1:], os.Stdout, os.Stderr)
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

type options struct {
	load.Config
	rows                []load.Row
	json                bool
	from, markdown, svg string
}

func parse(args []string) (options, error) {
	var ids []string
	all := load.Rows()
	for _, row := range all {
		ids = append(ids, row.ID)
	}
	var o options
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	rows := flags.String("rows", strings.Join(ids, ","), "the `rows` to run")
	flags.IntVar(&o.Rounds, "rounds", 5, "rounds for each side")
	flags.BoolVar(&o.json, "json", false, "print the report as JSON")
	flags.StringVar(&o.markdown, "markdown", "", "also write a Markdown table to this `file`")
	flags.StringVar(&o.svg, "svg", "", "also write a chart to this `file`")
	flags.StringVar(&o.from, "from", "", "measure nothing, and take the report from these `files` of -json output, joined by commas")
	flags.StringVar(&o.Profiles, "profile", "", "save Hagaki's profiles in this `folder`; profiling slows it")
	flags.StringVar(&o.Hagaki, "binary", "", "the hagaki `program` (default: built from ..)")
	flags.StringVar(&o.Disk, "disk", "/var/tmp", "a `folder` on the disk to measure")
	flags.StringVar(&o.Photos, "photos", "../../shared/photos/jpeg_12mp_*.jpg", "a `pattern` that matches 12 MP JPEGs")
	flags.StringVar(&o.HEICs, "heics", "../../shared/photos/heic_12mp_*.heic", "a `pattern` that matches 12 MP HEICs")
	flags.Float64Var(&o.Scale, "scale", 1, "multiply counts and durations by 0.01 to 1, to try the benchmark itself")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("%q is not a flag; -rows picks rows", flags.Arg(0))
	case o.Rounds < 1:
		return o, errors.New("-rounds must be 1 or more")
	case !(o.Scale >= 0.01 && o.Scale <= 1):
		return o, errors.New("-scale must be from 0.01 to 1")
	}
	for id := range strings.SplitSeq(*rows, ",") {
		i := slices.Index(ids, strings.TrimSpace(id))
		if i < 0 {
			return o, fmt.Errorf("no row is named %q: choose from %s", id, strings.Join(ids, ", "))
		}
		o.rows = append(o.rows, all[i])
	}
	return o, nil
}

// run fails if a row could not be measured. A missed target is a result, not a failure.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	o, err := parse(args)
	if err != nil {
		return err
	}
	o.Progress = func(format string, args ...any) { fmt.Fprintf(stderr, format+"\n", args...) }
	text := stdout
	if o.json {
		text = stderr
	}
	var r report.Report
	if o.from != "" {
		r, err = reread(o.from, text)
	} else {
		r, err = measure(ctx, o, text)
	}
	if err != nil {
		return err
	}

	var faults []error
	if o.json {
		encoder := json.NewEncoder(stdout)
		encoder.SetIndent("", "  ")
		faults = append(faults, encoder.Encode(r))
	}
	if o.markdown != "" {
		faults = append(faults, os.WriteFile(o.markdown, []byte(r.Markdown()), 0o644))
	}
	if o.svg != "" {
		faults = append(faults, os.WriteFile(o.svg, []byte(r.SVG()), 0o644))
	}
	for _, row := range r.Rows {
		if row.Error != "" {
			faults = append(faults, fmt.Errorf("%s was not measured: %s", row.ID, row.Error))
		}
	}
	return errors.Join(faults...)
}

func reread(paths string, text io.Writer) (r report.Report, err error) {
	var runs []report.Report
	for path := range strings.SplitSeq(paths, ",") {
		data, err := os.ReadFile(path)
		if err != nil {
			return r, err
		}
		runs = append(runs, report.Report{})
		if err := json.Unmarshal(data, &runs[len(runs)-1]); err != nil {
			return r, fmt.Errorf("%s is not the output of -json: %w", path, err)
		}
	}
	if r = runs[0]; len(runs) > 1 {
		if r, err = report.Combine(runs); err != nil {
			return r, err
		}
	}
	fmt.Fprint(text, r.Preamble())
	for _, row := range r.Rows {
		fmt.Fprint(text, row.Text())
	}
	return r, nil
}

// measure prints each row as it finishes.
func measure(ctx context.Context, o options, text io.Writer) (r report.Report, err error) {
	if o.Self, err = os.Executable(); err != nil {
		return r, err
	}
	if o.Disk, err = filepath.Abs(o.Disk); err != nil {
		return r, err
	}
	if o.Dir, err = os.MkdirTemp(o.Disk, "hagaki-bench"); err != nil {
		return r, err
	}
	defer os.RemoveAll(o.Dir)
	if o.Profiles != "" {
		if err := os.MkdirAll(o.Profiles, 0o755); err != nil {
			return r, err
		}
	}
	if o.Hagaki == "" {
		o.Hagaki = filepath.Join(o.Dir, "hagaki")
		o.Progress("building hagaki")
		build := exec.CommandContext(ctx, "go", "build", "-C", "..", "-o", o.Hagaki, "./cmd/hagaki")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			return r, fmt.Errorf("building hagaki (run from the bench folder, or give -binary): %w: %s", err, out)
		}
	}
	r = report.Report{Rounds: o.Rounds, Scale: o.Scale}
	if r.Machine, err = describeMachine(o.Dir); err != nil {
		return r, err
	}
	fmt.Fprint(text, r.Preamble())
	for _, row := range o.rows {
		result := row.Run(ctx, o.Config)
		if ctx.Err() != nil {
			return r, context.Cause(ctx)
		}
		r.Rows = append(r.Rows, result)
		fmt.Fprint(text, result.Text())
	}
	return r, nil
}
