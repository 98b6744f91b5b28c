package lab

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// progress shows how far each experiment is: on one line of a terminal, and
// elsewhere as a new line for each quarter of an experiment.
type progress struct {
	out      io.Writer
	terminal bool
	names    []string

	mu           sync.Mutex
	done, shares []int
}

func newProgress(out io.Writer, names []string) *progress {
	file, isFile := out.(*os.File)
	p := &progress{out: out, terminal: isFile && term.IsTerminal(int(file.Fd())), names: names}
	p.done, p.shares = make([]int, len(names)), make([]int, len(names))
	p.show()
	return p
}

// step notes that an experiment has taken one more of its steps.
func (p *progress) step(experiment, steps int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.shares[experiment]
	p.done[experiment]++
	p.shares[experiment] = 100 * p.done[experiment] / steps
	if p.terminal || p.shares[experiment]/25 > before/25 {
		p.show()
	}
}

func (p *progress) show() {
	var parts []string
	for i, name := range p.names {
		parts = append(parts, fmt.Sprintf("%s %3d%%", name, p.shares[i]))
	}
	if line := strings.Join(parts, "   "); p.terminal {
		fmt.Fprint(p.out, "\r", line)
	} else {
		fmt.Fprintln(p.out, line)
	}
}

func (p *progress) close() {
	if p.terminal {
		fmt.Fprintln(p.out)
	}
}
