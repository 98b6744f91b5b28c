// Package load is the load generator and the rows of the benchmark: what each side is asked to
// do, how its answers are checked, and which targets the figures are held to.
package load

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hagaki/hagaki/bench/internal/report"
)

// Config is what a run is given.
type Config struct {
	Hagaki   string  // the binary under test
	Self     string  // this program, which also runs the peers
	Disk     string  // a folder on the disk to measure
	Dir      string  // inside Disk, for stores and logs
	Photos   string  // a pattern that matches 12 MP JPEGs
	HEICs    string  // and one that matches 12 MP HEICs
	Profiles string  // a folder for the profiles of Hagaki, or ""
	Rounds   int     // for each side
	Scale    float64 // multiplies every count and duration
	Progress func(format string, args ...any)
}

// Row is one kind of work.
type Row struct {
	ID, Work string
	// prepare makes what the rounds share, and returns who takes part in them.
	prepare func(*stage) ([]side, error)
	figures []figure
}

// side is one contestant. Each of its rounds has a stage, and so a server process, of its own.
type side struct {
	name  string
	round func(*stage) (sample, error)
}

type metric struct{ name, unit string }

// sample is what one round measured.
type sample map[metric]float64

// figure names a comparison. One without targets is there to explain the others.
type figure struct {
	metric
	subject, baseline string
	targets           []report.Target
}

const hagakiSide = "Hagaki"

func atLeast(ratio float64) []report.Target { return []report.Target{{Limit: ratio, AtLeast: true}} }
func atMost(ratio float64) []report.Target  { return []report.Target{{Limit: ratio}} }

// Rows returns every row, in the order in which they run.
func Rows() []Row {
	return []Row{
		sendsRow(), fanOutRow(), pacedRow(), idleRow(), uploadRow(), heicRow(), clipRow(), downloadRow(), screenRow(),
		indexRow(), growthRow(), resumeRow(), pushRow(), postgresRow(), roomsRow(),
	}
}

const (
	rowLimit   = 20 * time.Minute
	roundLimit = 2 * time.Minute
)

// Run measures the row. A failed check in any round leaves it with an error and no figures.
func (r Row) Run(ctx context.Context, cfg Config) report.Row {
	result := report.Row{ID: r.ID, Work: r.Work}
	err := perform(ctx, cfg, r.ID, rowLimit, func(s *stage) error {
		sides, err := r.prepare(s)
		if err != nil {
			return err
		}
		samples, err := takeTurns(s, sides)
		if err != nil {
			return err
		}
		result.Figures, err = r.compare(samples)
		return err
	})
	if err != nil {
		result.Error = err.Error()
	}
	return result
}

// takeTurns reverses the order in every other round, so that a machine that drifts favours nobody.
func takeTurns(row *stage, sides []side) (map[string][]sample, error) {
	samples := map[string][]sample{}
	for round := 1; round <= row.Rounds; round++ {
		row.Progress("%s: round %d of %d", row.name, round, row.Rounds)
		for _, side := range sides {
			err := perform(row.ctx, row.Config, row.name+"-"+side.name, roundLimit, func(s *stage) error {
				taken, err := side.round(s)
				samples[side.name] = append(samples[side.name], taken)
				return err
			})
			if err != nil {
				return nil, fmt.Errorf("%s, round %d: %w", side.name, round, err)
			}
		}
		slices.Reverse(sides)
	}
	return samples, nil
}

func (r Row) compare(samples map[string][]sample) ([]report.Figure, error) {
	var figures []report.Figure
	for _, f := range r.figures {
		series := func(side string) report.Series {
			var rounds []float64
			for _, taken := range samples[side] {
				rounds = append(rounds, taken[f.metric])
			}
			return report.NewSeries(side, rounds)
		}
		compared, err := report.Compare(f.name, f.unit, series(f.subject), series(f.baseline), f.targets...)
		if err != nil {
			return nil, err
		}
		figures = append(figures, compared)
	}
	return figures, nil
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }

func microsecondsEach(d time.Duration, operations int) float64 {
	return d.Seconds() * 1e6 / float64(operations)
}
