package lab

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/hagaki/hagaki/internal/tool/lab/attack"
	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/report"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

const maxSheetBytes = 512 << 20

// place is one world under one setting, as the run's CSV files name them.
type place struct {
	setting string
	world   int
}

// answers is an outside attacker's scores. A pair has its higher device first.
type answers map[place]map[[2]int]float64

// Score judges an outside attacker's scores against the run in dir, beside the
// lab's own on the same worlds. Setting is for rows that name none.
func Score(dir, path, setting string, out io.Writer) error {
	given, err := readAnswers(path, report.Inert(setting))
	if err != nil {
		return err
	}
	var settings []string
	var places []place
	theirs, ours := map[place]attack.Guesses{}, map[place]attack.Guesses{}
	people, unanswered := map[string]int32{}, 0
	columns := []string{"setting", "world", "a", "b", "person-a", "person-b", "share", "score"}
	err = scenario.ReadSheet(filepath.Join(dir, "pairs.csv"), maxSheetBytes, columns, func(row scenario.Row) error {
		at, pair, score, err := readScore(row, "")
		if !slices.Contains(settings, at.setting) {
			settings = append(settings, at.setting)
		}
		if err != nil || given[at] == nil {
			return err
		}
		if ours[at] == nil {
			places = append(places, at)
		}
		guess := attack.Guess{Score: score, Share: row.Cell("share") == "1"}
		for i, name := range []string{row.Cell("person-a"), row.Cell("person-b")} {
			people[name] = cmp.Or(people[name], int32(len(people)+1))
			guess.Owners[i] = people[name]
		}
		ours[at] = append(ours[at], guess)
		var answered bool
		if guess.Score, answered = given[at][pair]; !answered {
			guess.Score, unanswered = math.Inf(-1), unanswered+1
		}
		theirs[at] = append(theirs[at], guess)
		delete(given[at], pair)
		return nil
	})
	if err != nil {
		return err
	}
	ignored, err := given.leftOver(dir, ours, settings)
	if err != nil {
		return fmt.Errorf("%q: %w", path, err)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ATTACKER\tWORLDS\tAUC\t95% INTERVAL\tTPR AT 1%\tTPR AT 0.1%\tSETTING")
	for _, setting := range settings {
		for i, guesses := range []map[place]attack.Guesses{theirs, ours} {
			var worlds []attack.Guesses
			for _, at := range places {
				if at.setting == setting {
					worlds = append(worlds, guesses[at])
				}
			}
			if v, ok := attack.Judge(worlds); ok {
				fmt.Fprintf(table, "%s\t%d\t%.4f\t%.4f–%.4f\t%s\t%s\t%q\n", []string{"yours", "the lab's"}[i], len(worlds),
					v.Score, v.Low, v.High, finding.Percent(v.Finds(0.01)), finding.Percent(v.Finds(0.001)), setting)
			}
		}
	}
	if unanswered+ignored > 0 {
		fmt.Fprintf(table, "Pairs with no score, which rank last: %d. Scores for pairs that are not judged, such as one person's devices: %d.\n", unanswered, ignored)
	}
	return table.Flush()
}

func readAnswers(path, setting string) (answers, error) {
	given := answers{}
	err := scenario.ReadSheet(path, maxSheetBytes, []string{"a", "b", "score"}, func(row scenario.Row) error {
		at, pair, score, err := readScore(row, setting)
		if err != nil {
			return err
		}
		if given[at] == nil {
			given[at] = map[[2]int]float64{}
		}
		if before, twice := given[at][pair]; twice && before != score {
			return fmt.Errorf("devices %d and %d already have the score %v", pair[1], pair[0], before)
		}
		given[at][pair] = score
		return nil
	})
	if err == nil && len(given) == 0 {
		err = fmt.Errorf("%q has no scores", path)
	}
	return given, err
}

func readScore(row scenario.Row, setting string) (at place, pair [2]int, score float64, err error) {
	score, err = row.Number("score")
	whole := func(column string) int {
		x, unread := row.Number(column)
		if err == nil && (unread != nil || x != math.Trunc(x) || x < 1 || x > math.MaxInt32) {
			err = fmt.Errorf("%s must be a whole number from 1 up, as in pushes.csv, not %.40q", column, row.Cell(column))
		}
		return int(x)
	}
	at = place{cmp.Or(report.Inert(row.Cell("setting")), setting), 1}
	if row.Has("world") {
		at.world = whole("world")
	}
	a, b := whole("a"), whole("b")
	if err == nil && at.setting == "" {
		err = errors.New("the row names no setting: add the column setting, or give --setting")
	}
	return at, [2]int{max(a, b), min(a, b)}, score, err
}

// leftOver counts the scores that were not used, and refuses those for something that the run does not have.
func (given answers) leftOver(dir string, judged map[place]attack.Guesses, settings []string) (n int, err error) {
	devices := 0
	if err := scenario.ReadSheet(filepath.Join(dir, "devices.csv"), maxSheetBytes, []string{"device"}, func(scenario.Row) error { devices++; return nil }); err != nil {
		return 0, err
	}
	for at, pairs := range given {
		if !slices.Contains(settings, at.setting) {
			return 0, fmt.Errorf("the run has no setting %.100q; it has %s", at.setting, strings.Trim(fmt.Sprintf("%q", settings), "[]"))
		} else if judged[at] == nil {
			return 0, fmt.Errorf("the run has no world %d", at.world)
		}
		for pair := range pairs {
			if n++; pair[0] > devices {
				return 0, fmt.Errorf("the run has no device %d, since it has %d", pair[0], devices)
			}
		}
	}
	return n, nil
}
