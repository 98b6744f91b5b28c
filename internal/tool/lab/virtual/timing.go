package virtual

import (
	"context"
	"runtime"
	"slices"
	"sort"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hagaki/hagaki/internal/tool/lab/attack"
	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
	"github.com/hagaki/hagaki/notify/disclosure"
)

// maxAtOnce bounds the worlds that are in memory.
const maxAtOnce = 4

// watch is what all trials share, so that they differ only in their settings.
type watch struct {
	*scenario.Scenario
	truth
	seed    int64
	devices []scenario.Target
	// horizons are the watches after which some pairs share a room and some do not.
	horizons []time.Duration
	// worlds is how many are scored. The attacker never sees one before that.
	worlds int
}

// role is what a trial is for.
type role string

const (
	setting role = "setting"
	// A control must be caught. A weak one shows how small a leak the run can see, and may get away.
	control     role = "control"
	weakControl role = "weak control"
)

// trial is one setting, or one control, under attack.
type trial struct {
	name string
	role role
	notifier

	// verdicts has one for each horizon. The rest is about the last.
	verdicts []attack.Verdict
	attacker attack.Attacker
	// guesses and covered have one entry for each world.
	guesses []attack.Guesses
	covered [][]bool
	// wait is the mean, and longWait the 95th percentile, of the time from sending to ringing.
	wait, longWait time.Duration
	// daily is how many pushes a device gets in a day, on average.
	daily float64
}

func (t *trial) end() attack.Verdict { return t.verdicts[len(t.verdicts)-1] }

// Timing measures how well arrival times tell who shares a room.
func Timing(ctx context.Context, s *scenario.Scenario, seed int64, step func(steps int)) (*finding.Result, error) {
	r := &finding.Result{Name: "timing", Question: "From arrival times alone, can the push service tell who shares a room?"}
	w := newWatch(s, seed)
	if !w.measurable(r) {
		return r, nil
	}
	trials := w.trials()
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxAtOnce))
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
		if err := w.sample(ctx, t, &r.Views); err != nil {
			return nil, err
		}
	}
	w.describe(r, trials)
	r.Sheets = w.sheets(trials)
	return r, nil
}

func newWatch(s *scenario.Scenario, seed int64) *watch {
	w := &watch{Scenario: s, seed: seed, devices: s.Targets(), worlds: s.Worlds}
	if s.Trace != nil {
		w.worlds = 1
	}
	w.truth = newTruth(s, w.devices, slices.Max(s.Watch), stream(seed, "pairs"))
	w.horizons = slices.DeleteFunc(slices.Clone(s.Watch), func(h time.Duration) bool {
		return !slices.ContainsFunc(w.scored, func(p pair) bool { return p.since < h })
	})
	return w
}

func (w *watch) measurable(r *finding.Result) bool {
	if w.sharing == 0 || w.strangers == 0 {
		r.Conclude("Not measured: it takes some pairs of devices that share a room and some that do not, and %d of the %d pairs here do.", w.sharing, w.sharing+w.strangers)
	}
	return r.Conclusions == nil
}

func (w *watch) under(s scenario.Setting, f flaws) notifier {
	return notifier{w.Scenario, w.devices, disclosure.Schedule{Grace: s.Grace, Delay: s.Delay, Slot: s.Slot, Cover: s.Cover > 0}, s.Cover, f}
}

var fullCover = scenario.Setting{Slot: scenario.CoverSlot, Cover: 1}

// flawedCovers are the ways to get cover wrong that the attacker must be able to see.
var flawedCovers = []struct {
	name string
	role role
	flaws
}{
	{"cover skips the sender", control, flaws{skipsSender: true}},
	{"cover follows the real pushes", control, flaws{realFirst: 1}},
	{"real pushes take 0.3 ms longer", control, flaws{slowReal: sending}},
	{"weak leak: cover follows the real pushes in 1 slot of 50", weakControl, flaws{realFirst: 0.02}},
	{"weak leak: cover follows the real pushes in 1 slot of 100", weakControl, flaws{realFirst: 0.01}},
}

func (w *watch) trials() (trials []*trial) {
	add := func(name string, r role, n notifier) {
		// One short trace can be too little to catch a flaw of timing by, through no fault of the attacker.
		if w.Trace != nil && r == control && !n.namesRoom {
			r, name = weakControl, "weak leak: "+name
		}
		trials = append(trials, &trial{name: name, role: r, notifier: n})
	}
	for _, s := range w.Settings {
		add(s.Name, setting, w.under(s, flaws{}))
	}
	add("payload names room and sender", control, w.under(scenario.Setting{}, flaws{namesRoom: true}))
	if w.Trace == nil {
		add("one delay for all of a message's devices", control, w.under(scenario.Setting{Delay: 5 * time.Minute}, flaws{oneDraw: true}))
	}
	if !w.Covers() {
		return trials
	}
	// A device without cover would give the rooms away by itself, and the flaw would seem caught.
	everybody := slices.Clone(w.devices)
	for i := range everybody {
		everybody[i].Cover = true
	}
	for _, flawed := range flawedCovers {
		n := w.under(fullCover, flawed.flaws)
		n.devices = everybody
		add(flawed.name, flawed.role, n)
	}
	return trials
}

// world is made again whenever it is needed, since all of them would not fit in memory.
func (w *watch) world(use string, i int) scenario.World {
	if w.Trace != nil && use == "scored" {
		return *w.Trace
	}
	return w.Generate(stream(w.seed, use, i))
}

func (w *watch) play(n notifier, use string, i int) log {
	return n.run(w.world(use, i), stream(w.seed, "pushes", n.schedule, n.cover, n.flaws, use, i))
}

// until returns what has arrived by the end of a watch.
func (l log) until(horizon time.Duration) []attack.Arrival {
	return l.arrivals[:sort.Search(len(l.arrivals), func(i int) bool { return l.arrivals[i].At > horizon })]
}

// observe returns what the push service can make of a world after a watch.
func (w *watch) observe(n notifier, l log, horizon time.Duration) attack.Clues {
	if !n.namesRoom {
		return w.asked.Gather(attack.Sight{Arrivals: l.until(horizon), Watched: horizon, Schedule: n.schedule, Covered: l.covered})
	}
	told, rooms := map[[2]int]bool{}, make([][]int, len(w.People))
	for _, d := range l.rung {
		m := l.Messages[d.message]
		for _, person := range []int{m.Sender, w.devices[d.device].Owner} {
			if key := [2]int{person, m.Room}; d.at <= horizon && !told[key] {
				told[key], rooms[person] = true, append(rooms[person], m.Room)
			}
		}
	}
	return w.asked.Told("the room in the payload", func(a, b int) float64 {
		return indicator(slices.ContainsFunc(rooms[w.devices[a].Owner], func(room int) bool { return told[[2]int{w.devices[b].Owner, room}] }))
	})
}

// train prepares an attacker for each of horizons.
func (w *watch) train(ctx context.Context, n notifier, horizons ...time.Duration) (attackers []attack.Attacker, err error) {
	practice := make([]attack.Practice, len(horizons))
	for i := 0; i < scenario.PracticeWorlds && ctx.Err() == nil; i++ {
		l := w.play(n, "practice", i)
		for h, horizon := range horizons {
			practice[h].Add(w.observe(n, l, horizon), w.after(horizon))
		}
	}
	for _, p := range practice {
		attackers = append(attackers, p.Best())
	}
	return attackers, ctx.Err()
}

// guess sets the truth beside what an attacker makes of a world.
func (w *watch) guess(at attack.Attacker, n notifier, l log, horizon time.Duration) attack.Guesses {
	scores, guesses := at.Guess(w.observe(n, l, horizon)), make(attack.Guesses, len(w.scored))
	for i, p := range w.scored {
		owners := [2]int32{int32(w.devices[p.A].Owner), int32(w.devices[p.B].Owner)}
		guesses[i] = attack.Guess{Score: scores[p.asked], Owners: owners, Share: p.since < horizon}
	}
	return guesses
}

// attack trains the attackers of a trial, and scores them.
func (w *watch) attack(ctx context.Context, t *trial) error {
	attackers, err := w.train(ctx, t.notifier, w.horizons...)
	if err != nil {
		return err
	}
	last := len(w.horizons) - 1
	guesses := make([][]attack.Guesses, len(w.horizons))
	for i := range w.worlds {
		if err := ctx.Err(); err != nil {
			return err
		}
		l := w.play(t.notifier, "scored", i)
		for h, horizon := range w.horizons {
			guesses[h] = append(guesses[h], w.guess(attackers[h], t.notifier, l, horizon))
		}
		mean, long := l.waits()
		t.wait, t.longWait = t.wait+mean/time.Duration(w.worlds), t.longWait+long/time.Duration(w.worlds)
		t.daily += float64(len(l.until(w.horizons[last]))) / float64(len(w.devices)*w.worlds) / (w.horizons[last].Hours() / 24)
		t.covered = append(t.covered, l.covered)
	}
	for _, worlds := range guesses {
		verdict, _ := attack.Judge(worlds) // Every horizon has pairs of both kinds.
		t.verdicts = append(t.verdicts, verdict)
	}
	t.attacker, t.guesses = attackers[last], guesses[last]
	return nil
}

func (l log) waits() (mean, p95 time.Duration) {
	if len(l.rung) == 0 {
		return 0, 0
	}
	waits := make([]time.Duration, len(l.rung))
	for i, d := range l.rung {
		waits[i] = l.arrivals[d.push].At - l.Messages[d.message].At
		mean += waits[i] / time.Duration(len(waits))
	}
	slices.Sort(waits)
	return mean, waits[len(waits)*95/100]
}

// byKind judges only the pairs that have so many covered devices.
func (w *watch) byKind(t *trial, kind int) (attack.Verdict, bool) {
	worlds := make([]attack.Guesses, len(t.guesses))
	for i, guesses := range t.guesses {
		for j, g := range guesses {
			if attack.Kind(w.scored[j].Pair, t.covered[i]) == kind {
				worlds[i] = append(worlds[i], g)
			}
		}
	}
	return attack.Judge(worlds)
}

// exposure is how a room's pairs rank against strangers, over all worlds.
type exposure struct {
	pairs int
	// auc is their mean standing, and found the share that stand above 99% of strangers.
	auc, found float64
}

func (w *watch) byRoom(t *trial) []exposure {
	rooms := make([]exposure, len(w.Rooms))
	for _, guesses := range t.guesses {
		for i, standing := range guesses.Standings() {
			for _, r := range w.scored[i].rooms {
				rooms[r] = exposure{rooms[r].pairs + 1, rooms[r].auc + standing, rooms[r].found + indicator(standing >= 0.99)}
			}
		}
	}
	for i, r := range rooms {
		n := float64(r.pairs)
		rooms[i] = exposure{r.pairs / w.worlds, finding.Round(r.auc / n), finding.Round(r.found / n)}
	}
	return rooms
}
