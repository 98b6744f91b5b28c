package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/hagaki/hagaki/internal/terminal"
)

func inert(s string) string { return terminal.Inert(s) }

func writeJSON(w io.Writer, v any) error { return terminal.WriteJSON(w, v) }

// jsonFlag chooses how results are printed.
type jsonFlag struct {
	JSON bool `name:"json" help:"Print one JSON object for each result."`
}

// result prints a value, or one line about it.
func (f jsonFlag) result(t console, value any, format string, args ...any) error {
	if f.JSON {
		return writeJSON(t.out, value)
	}
	return t.printf("%s\n", inert(fmt.Sprintf(format, args...)))
}

// printList prints values, or a table of them. Put a name last, where its width
// cannot upset the columns.
func printList[T any](t console, f jsonFlag, values []T, heading string, row func(T) []any) error {
	if f.JSON {
		for _, value := range values {
			if err := writeJSON(t.out, value); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.ReplaceAll(heading, " ", "\t"))
	for _, value := range values {
		var cells []string
		for _, cell := range row(value) {
			cells = append(cells, inert(fmt.Sprint(cell)))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// meter is a progress bar, if a person is watching. It is a courtesy, and its
// failures are no reason to fail.
type meter struct {
	console console
	label   string
	bytes   bool
	bar     *progressbar.ProgressBar
}

func (m *meter) set(done, total int64) {
	if m.bar == nil {
		if _, watched := descriptor(m.console.err); !watched || total == 0 {
			return
		}
		m.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(m.console.err), progressbar.OptionSetDescription(m.label), progressbar.OptionSetWidth(24),
			progressbar.OptionShowBytes(m.bytes), progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	_ = m.bar.Set64(done)
}

func (m *meter) clear() {
	if m.bar != nil {
		_ = m.bar.Clear()
	}
}
