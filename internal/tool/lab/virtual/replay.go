package virtual

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hagaki/hagaki/internal/tool/lab/attack"
	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
	"github.com/hagaki/hagaki/notify/disclosure"
)

const (
	// Without cover, maxUncovered messages are enough to give the rooms away.
	maxUncovered = 400
	// fewestSlots is how many it takes to hold a difference between real and cover against the server.
	fewestSlots = 100
	replayFile  = "replay.csv"
)

// Ring is a push that a real server sent for one message.
type Ring struct {
	// Device is a place in the scenario's Targets.
	Device int
	// After is the time since the message's first push.
	After time.Duration
	Real  bool
}

// Player sends messages through a real server, one at a time, and returns the pushes for each.
type Player func(ctx context.Context, s *scenario.Scenario, cover bool, messages []scenario.Message, step func()) ([][]Ring, error)

// replay is one run of the replay experiment.
type replay struct {
	*watch
	result *finding.Result
	table  finding.Table
	// best is the highest score on the server, with cover and without.
	best map[bool]finding.Estimate
}

// Replay checks the timing experiment's model against a real server.
func Replay(ctx context.Context, s *scenario.Scenario, seed int64, play Player, step func(steps int)) (*finding.Result, error) {
	r := replay{
		best:   map[bool]finding.Estimate{},
		watch:  newWatch(timeless(s), seed),
		result: &finding.Result{Name: "replay", Question: "Does a real server leak no more by its timing than the model says?"},
		table:  finding.Table{Caption: "The same messages and attackers, on a real server and in the model", Head: []string{"Setting", "Real server", "Model"}},
	}
	if !r.measurable(r.result) {
		return r.result, nil
	}
	messages := oneToASlot(r.world("scored", 0).Messages)
	if len(messages) < finding.FewestScores {
		r.result.Conclude("Not measured: there are only %d messages.", len(messages))
		return r.result, nil
	}
	few := messages[:min(len(messages), maxUncovered)]
	sent := func() { step(len(few) + len(messages)) }
	plain, err := play(ctx, r.Scenario, false, few, sent)
	if err != nil {
		return nil, err
	}
	covered, err := play(ctx, r.Scenario, true, messages, sent)
	if err != nil {
		return nil, err
	}
	if err := r.compare(ctx, "no cover", scenario.Setting{}, few, plain); err != nil {
		return nil, err
	}
	if err := r.compare(ctx, "cover", fullCover, messages, covered); err != nil {
		return nil, err
	}
	r.describe(messages, len(slices.Concat(covered...)))
	r.tellApart(covered)
	r.result.Sheets = []finding.Sheet{{File: replayFile, Head: "cover,message,slot_seconds,after_seconds,device,real", Rows: func(add finding.Adder) {
		for cover, recorded := range [][][]Ring{plain, covered} {
			for i, rings := range recorded {
				for _, ring := range rings {
					add(cover, i+1, messages[i].At+scenario.CoverSlot/2, ring.After, ring.Device+1, indicator(ring.Real))
				}
			}
		}
	}}}
	return r.result, nil
}

// timeless returns s without what depends on the clock, which a replay runs faster than.
func timeless(s *scenario.Scenario) *scenario.Scenario {
	still := *s
	still.People, still.Rooms = slices.Clone(s.People), slices.Clone(s.Rooms)
	for i := range still.People {
		still.People[i].Stay, still.People[i].Quiet = scenario.Stay{}, disclosure.Quiet{}
	}
	for i, room := range still.Rooms {
		still.Rooms[i].Members = slices.Clone(room.Members)
		for j := range room.Members {
			still.Rooms[i].Members[j].Stay = scenario.Stay{}
		}
	}
	return &still
}

// oneToASlot puts each message in the middle of its slot, or of the next free one.
func oneToASlot(messages []scenario.Message) []scenario.Message {
	const slot = scenario.CoverSlot
	messages, free := slices.Clone(messages), slot/2
	for i, m := range messages {
		messages[i].At = max(free, m.At.Truncate(slot)+slot/2)
		free = messages[i].At + slot
	}
	return messages
}

// compare checks that the server rang the devices that the model rings, and attacks both.
func (r *replay) compare(ctx context.Context, name string, s scenario.Setting, messages []scenario.Message, rings [][]Ring) error {
	n := r.under(s, flaws{})
	model := n.run(scenario.World{Messages: messages}, stream(r.seed, "replay"))
	server, next, differ := log{covered: model.covered}, 0, 0
	for i, m := range messages {
		due, balance := m.At+s.Slot/2, map[Ring]int{}
		for ; next < len(model.arrivals) && model.arrivals[next].At < m.At+scenario.CoverSlot; next++ {
			balance[Ring{Device: model.arrivals[next].Device, Real: len(model.carried(next)) > 0}]++
		}
		for _, ring := range rings[i] {
			server.arrivals = append(server.arrivals, attack.Arrival{At: due + min(ring.After, scenario.CoverSlot/2), Device: ring.Device})
			balance[Ring{Device: ring.Device, Real: ring.Real}]--
		}
		for _, surplus := range balance {
			differ += max(surplus, -surplus)
		}
	}
	if differ > 0 {
		r.result.Broken = append(r.result.Broken, fmt.Sprintf("With %s, the server and the model differ in %d pushes.", name, differ))
	}
	// An attacker that practised on sound cover has learnt nothing, and would miss a flaw of the real server.
	teachers, names := []notifier{n}, []string{name}
	for _, flawed := range flawedCovers {
		if s.Cover > 0 && flawed.role == control {
			teachers, names = append(teachers, r.under(s, flawed.flaws)), append(names, name+", against one who expects that "+flawed.name)
		}
	}
	horizon := messages[len(messages)-1].At + scenario.CoverSlot
	for i, teacher := range teachers {
		attackers, err := r.train(ctx, teacher, horizon)
		if err != nil {
			return err
		}
		row := []finding.Cell{{Text: names[i], Note: fmt.Sprintf("%d messages, %s", len(messages), finding.Spell(horizon))}}
		for j, l := range []log{server, model} {
			v, _ := attack.Judge([]attack.Guesses{r.guess(attackers[0], n, l, horizon)}) // The watch is measurable.
			if row = append(row, scoreCell(v.Estimate)); j == 0 && v.Score >= r.best[s.Cover > 0].Score {
				r.best[s.Cover > 0] = v.Estimate
			}
			arm := finding.Arm{Name: []string{"server: ", "model: "}[j] + names[i], Control: s.Cover == 0 && r.Trace == nil, Estimate: v.Estimate, Chance: coinToss}
			r.result.Arms = append(r.result.Arms, arm)
		}
		r.table.Rows = append(r.table.Rows, row)
	}
	return nil
}

// tellApart asks of single pushes what the attacker must add up over weeks, so it sees a far smaller flaw.
func (r *replay) tellApart(rounds [][]Ring) {
	traits := []string{"comes earlier", "follows a longer pause", "is followed by a longer pause"}
	scores := make([][]float64, len(traits))
	for _, round := range rounds {
		round = slices.DeleteFunc(slices.Clone(round), func(ring Ring) bool { return !r.devices[ring.Device].Cover })
		guesses := make([]attack.Guesses, len(traits))
		for i, ring := range round {
			guesses[0] = append(guesses[0], attack.Guess{Score: -float64(i), Share: ring.Real})
			if i > 0 {
				pause := float64(ring.After - round[i-1].After)
				guesses[1] = append(guesses[1], attack.Guess{Score: pause, Share: ring.Real})
				guesses[2] = append(guesses[2], attack.Guess{Score: pause, Share: round[i-1].Real})
			}
		}
		for i, g := range guesses {
			if score := g.AUC(); !math.IsNaN(score) {
				scores[i] = append(scores[i], score)
			}
		}
	}
	var figures []string
	for i, trait := range traits {
		if len(scores[i]) >= finding.FewestScores {
			e := finding.Mean(scores[i])
			r.result.Arms = append(r.result.Arms, finding.Arm{Name: "server: a real push " + trait, Estimate: e, Chance: coinToss})
			figures = append(figures, fmt.Sprintf("%s in %.1f%% of cases (%.1f–%.1f%%)", trait, 100*e.Score, 100*e.Low, 100*e.High))
			if len(scores[i]) >= fewestSlots && math.Abs(e.Score-coinToss) > e.High-e.Low { // Four standard errors are no accident.
				r.result.Broken = append(r.result.Broken, fmt.Sprintf("A real push can be told from cover: it %s in %.1f%% of cases.", trait, 100*e.Score))
			}
		}
	}
	if figures != nil {
		r.result.Conclude("Beside a cover push of the same slot, a real one %s. Chance is 50%%.", finding.List(figures))
	}
}

func (r *replay) describe(messages []scenario.Message, pushes int) {
	agreement := "The server rang just the devices that the model rings"
	if r.result.Broken != nil {
		agreement = "The server and the model do not ring the same devices"
	}
	r.result.Conclude("%s, in %d pushes for %d messages. On its pushes, the best of %d attackers scores %.2f with cover (%s), and %.2f without.",
		agreement, pushes, len(messages), len(r.table.Rows)-1, r.best[true].Score, r.best[true].Interval(), r.best[false].Score)
	r.result.Tables, r.result.Score = []finding.Table{r.table}, aucMeaning
	r.result.Method = []string{
		"The first scored world goes through real servers, with the scenario's people, rooms, devices and mutes, to a push service that records each arrival. Quiet hours, joining and leaving are left out, and nobody reads.",
		"Each message has a slot to itself, and idle time is skipped: its pushes keep their real order and spacing, and are set at the time of its slot. Long traffic is shared among several servers.",
		"The attackers practise on the model, with sound cover and with each flaw. There is one world, so their intervals come from resampling its people. Those for single pushes are Student's, over slots.",
	}
}
