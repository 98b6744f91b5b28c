package attack

import "math"

// lessonsEach bounds the pairs of one world that a model is fitted to.
const lessonsEach = 1000

// Kinds names pairs by how many of their devices are covered. Each kind has its
// own model: devices that always ring together are the likeliest to share a
// room without cover, and no likelier than any others with it.
var Kinds = [...]string{"neither covered", "one covered", "both covered"}

// Kind is a pair's place in Kinds.
func Kind(p Pair, covered []bool) int { return int(indicator(covered[p.A]) + indicator(covered[p.B])) }

type lesson struct {
	clues []float64
	share bool
}

// Practice is worlds whose truth the attacker is told.
type Practice struct {
	names  []string
	worlds int
	// Of each kind, the worlds go in turn to fitting models and to choosing among them.
	lessons [len(Kinds)][2][]lesson
}

// Add takes in a world. Truth says of a pair whether it shares a room, and whether it counts.
func (p *Practice) Add(c Clues, truth func(pair int) (share, counts bool)) {
	p.names, p.worlds = c.names, p.worlds+1
	stride := len(c.pairs.list)/lessonsEach + 1
	for i := p.worlds % stride; i < len(c.pairs.list); i += stride {
		if share, counts := truth(i); counts {
			into := &p.lessons[Kind(c.pairs.list[i], c.covered)][p.worlds%2]
			*into = append(*into, lesson{c.of(i, nil), share})
		}
	}
}

func (c Clues) of(pair int, into []float64) []float64 {
	for _, values := range c.values {
		into = append(into, values[pair])
	}
	return into
}

// Attacker gives the log-odds that two devices share a room.
type Attacker [len(Kinds)]model

// Best lets a model of all clues compete with one of each single clue.
func (p *Practice) Best() (best Attacker) {
	for kind, halves := range p.lessons {
		best[kind] = learn("a model of all clues", halves[0], 0, len(p.names))
		most := best[kind].auc(halves[1])
		for i, name := range p.names {
			single := learn(name, halves[0], i, i+1)
			if score := single.auc(halves[1]); score > most {
				best[kind], most = single, score
			}
		}
	}
	return best
}

// Uses names the clue by which a kind of pair is judged.
func (at Attacker) Uses(kind int) string { return at[kind].name }

// Guess scores every pair.
func (at Attacker) Guess(c Clues) []float64 {
	var clues []float64
	return c.pairs.each(func(i, a, b int) float64 {
		clues = c.of(i, clues[:0])
		return at[Kind(Pair{a, b}, c.covered)].odds(clues)
	})
}

// model has a weight for each clue from the first on, and then a constant.
type model struct {
	name    string
	first   int
	weights []float64
}

func (m model) odds(clues []float64) float64 {
	n := len(m.weights) - 1
	return dot(m.weights[:n], clues[m.first:]) + m.weights[n]
}

func (m model) auc(lessons []lesson) float64 {
	guesses := make(Guesses, len(lessons))
	for i, l := range lessons {
		guesses[i] = Guess{Share: l.share, Score: m.odds(l.clues)}
	}
	return guesses.AUC()
}

// learn is ridge logistic regression on the clues from first up to end, by Newton's method.
func learn(name string, lessons []lesson, first, end int) model {
	const steps, ridge = 8, 0.05
	m := model{name, first, make([]float64, end-first+1)}
	var x []float64
	for range steps {
		slope, curvature := make([]float64, len(m.weights)), newMatrix(len(m.weights))
		for _, l := range lessons {
			x = append(append(x[:0], l.clues[first:end]...), 1)
			p := 1 / (1 + math.Exp(-m.odds(l.clues)))
			for j, xj := range x {
				slope[j] += (indicator(l.share) - p) * xj
				row, scale := curvature[j], p*(1-p)*xj
				for k, xk := range x[:j+1] {
					row[k] += scale * xk
				}
			}
		}
		for j, w := range m.weights {
			slope[j] -= ridge * w
			curvature[j][j] += ridge
		}
		for j, row := range curvature.fill(func(j, k int) float64 { return curvature[j][k] }).inverse() {
			m.weights[j] += dot(row, slope)
		}
	}
	return m
}

func indicator(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
