package virtual

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"sort"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
	"github.com/hagaki/hagaki/notify/disclosure"
)

// maxRecorded is how many of an arm's pushes are encrypted and go into the views.
const maxRecorded = 1000

// watch is what all arms of the timing experiment share, so that they differ only in their settings.
type watch struct {
	*scenario.Scenario
	seed    int64
	devices []device
	pairs   []pair
	// horizons are how long the attacker has watched each time that it is scored.
	horizons []time.Duration
	// The attacker never sees a scored world before it is scored on it.
	practice, scored [][]scenario.Message
}

// trial is one setting, or one control, under attack.
type trial struct {
	name     string
	notifier notifier
	control  bool
	// namesRoom is a control's flaw: the push service can read each push's room.
	namesRoom bool

	// These have one entry for each horizon.
	scores    []finding.Estimate
	attackers []string
	// shuffled is the last score again, with the devices' identities shuffled.
	shuffled []float64
	// wait is the mean, and longWait the 95th percentile, of the time from sending to ringing.
	wait, longWait time.Duration
}

// Timing measures how well arrival times tell who shares a room.
func Timing(ctx context.Context, s *scenario.Scenario, seed int64, step func(steps int)) (*finding.Result, error) {
	r := &finding.Result{Name: "timing", Question: "From arrival times alone, can the push service tell who shares a room?"}
	w := newWatch(s, seed)
	sharing := len(slices.DeleteFunc(slices.Clone(w.pairs), func(p pair) bool { return !p.share }))
	if sharing == 0 || sharing == len(w.pairs) {
		r.Conclude("Not measured: it takes some pairs of devices that share a room and some that do not, and %d of the %d pairs here do.", sharing, len(w.pairs))
		return r, nil
	}
	trials := w.trials()
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, t := range trials {
		group.Go(func() error {
			defer step(len(trials))
			return w.attack(running, t)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, t := range trials {
		if err := w.record(ctx, t, &r.Views); err != nil {
			return nil, err
		}
	}
	w.describe(r, trials, sharing)
	return r, nil
}

func newWatch(s *scenario.Scenario, seed int64) *watch {
	w := &watch{Scenario: s, seed: seed, devices: watchedDevices(s)}
	w.pairs = pairsOf(s, w.devices)
	// A watch of a trace goes on until its last message has rung.
	span := s.Span()
	if s.Trace != nil {
		span = span.Truncate(time.Hour) + time.Hour
	}
	for _, h := range []time.Duration{time.Hour, 6 * time.Hour, scenario.Day, 3 * scenario.Day} {
		if h+h/2 < span {
			w.horizons = append(w.horizons, h)
		}
	}
	w.horizons = append(w.horizons, span)
	for i := range scenario.PracticeWorlds {
		w.practice = append(w.practice, s.Generate(stream(seed, "practice", i)))
	}
	if s.Trace != nil {
		w.scored = [][]scenario.Message{s.Trace}
		return w
	}
	for i := range s.Worlds {
		w.scored = append(w.scored, s.Generate(stream(seed, "scored", i)))
	}
	return w
}

func (w *watch) trials() (trials []*trial) {
	under := func(s disclosure.Schedule) notifier {
		return notifier{Scenario: w.Scenario, devices: w.devices, schedule: s}
	}
	for _, s := range w.Settings {
		trials = append(trials, &trial{name: s.Name, notifier: under(disclosure.Schedule{Grace: s.Grace, Delay: s.Delay, Slot: s.Slot})})
	}
	trials = append(trials, &trial{name: "payload names room and sender", notifier: under(disclosure.Schedule{}), control: true, namesRoom: true})
	// One short trace can be too little to catch this flaw by, through no fault of the attacker.
	if w.Trace == nil {
		flawed := under(disclosure.Schedule{Delay: 5 * time.Minute})
		flawed.oneDraw = true
		trials = append(trials, &trial{name: "one delay for all of a message's devices", notifier: flawed, control: true})
	}
	return trials
}

// delays returns the random numbers for one world under one trial.
func (w *watch) delays(t *trial, kind string, world int) *rand.Rand {
	return stream(w.seed, "delays", t.notifier.schedule, kind, world)
}

// observe returns what the push service can make of a world at each horizon.
func (w *watch) observe(t *trial, messages []scenario.Message, deliveries []delivery) (byHorizon [][]clue) {
	var arrivals []arrival
	for _, p := range t.notifier.fold(deliveries) {
		arrivals = append(arrivals, arrival{p[0].at, p[0].device})
	}
	for _, horizon := range w.horizons {
		seen := arrivals[:sort.Search(len(arrivals), func(i int) bool { return arrivals[i].at > horizon })]
		if t.namesRoom {
			byHorizon = append(byHorizon, []clue{w.namedRooms(messages, deliveries, horizon)})
		} else {
			byHorizon = append(byHorizon, gatherClues(seen, len(w.devices), horizon, windows(t.notifier.schedule)))
		}
	}
	return byHorizon
}

// namedRooms marks the devices that were told the same room's ID.
func (w *watch) namedRooms(messages []scenario.Message, deliveries []delivery, horizon time.Duration) clue {
	told := make([][]float64, len(w.devices))
	for i := range told {
		told[i] = make([]float64, len(w.Rooms))
	}
	for _, d := range deliveries {
		if d.at <= horizon {
			told[d.device][messages[d.message].Room] = 1
		}
	}
	return clue{"the room in the payload", newMatrix(len(told)).fill(func(a, b int) float64 { return min(1, dot(told[a], told[b])) })}
}

// attack prepares an attacker for each horizon, and scores it.
func (w *watch) attack(ctx context.Context, t *trial) error {
	practice := make([][][]clue, len(w.horizons))
	for i, messages := range w.practice {
		if err := ctx.Err(); err != nil {
			return err
		}
		for h, clues := range w.observe(t, messages, t.notifier.deliver(messages, w.delays(t, "practice", i))) {
			practice[h] = append(practice[h], clues)
		}
	}
	var attackers []attacker
	for _, worlds := range practice {
		best := bestAttacker(worlds, w.pairs)
		attackers, t.attackers = append(attackers, best), append(t.attackers, best.name)
	}

	rankings := make([][]ranking, len(w.horizons))
	var waits []time.Duration
	for i, messages := range w.scored {
		if err := ctx.Err(); err != nil {
			return err
		}
		deliveries := t.notifier.deliver(messages, w.delays(t, "scored", i))
		for _, d := range deliveries {
			waits = append(waits, d.at-messages[d.message].At)
		}
		observed := w.observe(t, messages, deliveries)
		for h, clues := range observed {
			rankings[h] = append(rankings[h], attackers[h].rank(clues, w.pairs))
		}
		last := len(observed) - 1
		t.shuffled = append(t.shuffled, w.shuffledScores(attackers[last], observed[last], w.delays(t, "shuffle", i))...)
	}
	for _, worlds := range rankings {
		t.scores = append(t.scores, w.score(worlds))
	}
	t.wait, t.longWait = summarize(waits)
	return nil
}

// shuffledScores is the chance baseline, measured: the same guesses about the wrong devices.
func (w *watch) shuffledScores(at attacker, clues []clue, random *rand.Rand) (scores []float64) {
	for range max(1, 40/len(w.scored)) {
		other := random.Perm(len(w.devices))
		blind := attacker{guess: func(clues []clue, a, b int) float64 { return at.guess(clues, other[a], other[b]) }}
		scores = append(scores, blind.rank(clues, w.pairs).auc(nil))
	}
	return scores
}

// score never treats pairs as independent, since they share devices and
// conversations. Whole worlds are; a trace is one world, so its people are resampled.
func (w *watch) score(worlds []ranking) finding.Estimate {
	if w.Trace != nil {
		return finding.Resample(len(w.People), stream(w.seed, "people"), func(times []float64) float64 {
			return worlds[0].auc(func(p pair) float64 { return times[w.devices[p.a].owner] * times[w.devices[p.b].owner] })
		})
	}
	var scores []float64
	for _, r := range worlds {
		scores = append(scores, r.auc(nil))
	}
	return finding.Mean(scores)
}

func summarize(waits []time.Duration) (mean, p95 time.Duration) {
	if len(waits) == 0 {
		return 0, 0
	}
	for _, wait := range waits {
		mean += wait / time.Duration(len(waits))
	}
	slices.Sort(waits)
	return mean, waits[len(waits)*95/100]
}

// record renders, encrypts and decrypts the first pushes of the first scored world.
func (w *watch) record(ctx context.Context, t *trial, views *finding.Views) error {
	line, err := newWire()
	if err != nil {
		return err
	}
	messages := w.scored[0]
	pushes := t.notifier.fold(t.notifier.deliver(messages, w.delays(t, "scored", 0)))
	for _, p := range pushes[:min(len(pushes), maxRecorded)] {
		newest, d := p[len(p)-1], w.devices[p[0].device]
		m, arrived := messages[newest.message], epoch.Add(newest.at)
		decision, shown := t.notifier.render(p, messages)
		sent, err := line.send(ctx, d.Transport, shown, arrived)
		if err != nil {
			return err
		}
		service, screen, err := line.views(sent)
		if err != nil {
			return err
		}
		if t.namesRoom {
			service["body"] = finding.Row{"room": id("room", m.Room), "sender": id("person", m.Sender)}
		}
		truth := messageRow(w.Scenario, m)
		truth["recipient"], truth["level"], truth["messages"] = w.People[d.owner].Name, decision.Level, len(p)
		for _, row := range []finding.Row{truth, service, screen} {
			row["device"], row["time"] = newest.device, arrived
		}
		views.Add(t.name, truth, service, screen)
	}
	return ctx.Err()
}
