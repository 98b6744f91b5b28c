// Package lab owns `hagaki lab`: experiments that measure what notifications
// give away. Every deliberate leak lives below this package, out of a server's reach.
package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/live"
	"github.com/hagaki/hagaki/internal/tool/lab/report"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
	"github.com/hagaki/hagaki/internal/tool/lab/virtual"
)

// Options is one run.
type Options struct {
	// Scenario is a file's path, or "" for the built-in one.
	Scenario string
	Out      string
	Seed     int64
	// Pseudonyms keeps the scenario's names, and a trace's text, out of the output.
	Pseudonyms bool
	// Results gets the conclusions, and Progress what is going on.
	Results, Progress io.Writer

	// leak is planted in the server's own pushes, by the test that a leak fails the run.
	leak live.Leak
}

// Run runs a scenario's experiments and writes their files. A leak, or a
// control that got away, is an error once the files are written.
func Run(ctx context.Context, o Options) error {
	s, m, err := o.load()
	if err != nil {
		return err
	}
	if err := prepare(o.Out, m); err != nil {
		return fmt.Errorf("cannot write to the folder %q: %w", o.Out, err)
	}
	o.Seed = m.Seed
	run := report.Run{Seed: o.Seed, Subject: subject(s), Version: m.Version}
	fmt.Fprintln(o.Progress, run.Subject)
	if run.Experiments, err = o.experiments(ctx, s); ctx.Err() != nil {
		return errors.New("interrupted, so nothing was written")
	} else if err != nil {
		return err
	}
	if err := errors.Join(run.Write(o.Out), m.write(o.Out)); err != nil {
		return err
	}
	for _, e := range run.Experiments {
		fmt.Fprintf(o.Results, "%-7s %s\n", e.Name, e.Conclusions[0])
	}
	fmt.Fprintln(o.Results, "The report is", filepath.Join(o.Out, report.Page))
	if failures := run.Failures(); len(failures) > 0 {
		return errors.New("the run failed:\n  " + strings.Join(failures, "\n  "))
	}
	return nil
}

// prepare finds out before the run whether its files can be written.
func prepare(dir string, m manifest) error {
	if trace, err := os.Stat(m.Scenario.Trace.Path); err == nil { // It may well be called messages.csv.
		for _, name := range virtual.SheetFiles() {
			if output, err := os.Stat(filepath.Join(dir, name)); err == nil && os.SameFile(trace, output) {
				return fmt.Errorf("the run's %s would replace the trace: name another folder", name)
			}
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, "")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func subject(s *scenario.Scenario) string {
	traffic := "generated traffic"
	if s.Trace != nil {
		traffic = fmt.Sprintf("a trace of %d messages", len(s.Trace.Messages))
	}
	return strings.TrimSpace(fmt.Sprintf("People: %d. Devices: %d. Rooms: %d. Watched: %s of %s. %s",
		len(s.People), s.Devices(), len(s.Rooms), finding.Spell(s.Span()), traffic, s.Note))
}

// experiments runs side by side, since those with a real server mostly wait.
func (o Options) experiments(ctx context.Context, s *scenario.Scenario) ([]*finding.Result, error) {
	names := slices.DeleteFunc(slices.Clone(scenario.Experiments), func(name string) bool { return !slices.Contains(s.Experiments, name) })
	results, meter := make([]*finding.Result, len(names)), newProgress(o.Progress, names)
	defer meter.close()
	group, ctx := errgroup.WithContext(ctx)
	for i, name := range names {
		group.Go(func() (err error) {
			step := func(steps int) { meter.step(i, steps) }
			switch name {
			case "fields":
				results[i], err = live.Fields(ctx, s, o.leak, step)
			case "size":
				results[i], err = virtual.Size(ctx, s, o.Seed, step)
			case "timing":
				results[i], err = virtual.Timing(ctx, s, o.Seed, step)
			case "faults":
				results[i], err = live.Faults(ctx, o.leak, step)
			case "replay":
				results[i], err = virtual.Replay(ctx, s, o.Seed, live.Play, step)
			}
			if err != nil {
				return fmt.Errorf("the %s experiment could not run: %w", name, err)
			}
			return nil
		})
	}
	return results, group.Wait()
}

// Init writes the built-in scenario to a new file, or to out if path is "-".
func Init(path string, out io.Writer) error {
	if path == "-" {
		_, err := io.WriteString(out, scenario.BuiltIn)
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%q exists and was left alone: name another file", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(scenario.BuiltIn)
	if err = errors.Join(err, file.Close()); err == nil {
		fmt.Fprintf(out, "Wrote %q. Edit it, then run: hagaki lab run %[1]q --out results\n", path)
	}
	return err
}
