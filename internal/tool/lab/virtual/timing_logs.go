package virtual

import (
	"context"
	"time"

	"github.com/hagaki/hagaki/internal/tool/lab/attack"
	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

// maxSampled is how many of a trial's pushes are encrypted and go into the views.
const maxSampled = 1000

// SheetFiles names the CSV files that a run can write.
func SheetFiles() (names []string) {
	for _, sheet := range (&watch{Scenario: new(scenario.Scenario)}).sheets(nil) {
		names = append(names, sheet.File)
	}
	return append(names, replayFile)
}

// sheets returns the CSV files. Worlds, devices, messages and pushes count from 1.
func (w *watch) sheets(trials []*trial) []finding.Sheet {
	logged := min(w.Logged, w.worlds)
	owner := func(device int) string { return w.People[w.devices[device].Owner].Name }
	eachTrial := func(rows func(t *trial, add finding.Adder)) func(finding.Adder) {
		return func(add finding.Adder) {
			for _, t := range trials {
				rows(t, func(cells ...any) { add(append([]any{t.name}, cells...)...) })
			}
		}
	}
	return []finding.Sheet{
		{File: "timing.csv", Head: "setting,role,watched_hours,auc,low,high,tpr_at_1pct,tpr_at_01pct,wait_seconds,wait_p95_seconds,pushes_per_day", Rows: eachTrial(func(t *trial, add finding.Adder) {
			for h, v := range t.verdicts {
				add(t.role, w.horizons[h].Hours(), v.Score, v.Low, v.High, v.Finds(0.01), v.Finds(0.001), t.wait, t.longWait, finding.Round(t.daily))
			}
		})},
		{File: "roc.csv", Head: "setting,watched_hours,false_positive_rate,true_positive_rate", Rows: eachTrial(func(t *trial, add finding.Adder) {
			for h, v := range t.verdicts {
				for _, p := range v.Curve() {
					add(w.horizons[h].Hours(), p.X, p.Score)
				}
			}
		})},
		{File: "rooms.csv", Head: "setting,room,members,pairs,auc,tpr_at_1pct", Rows: eachTrial(func(t *trial, add finding.Adder) {
			for i, r := range w.byRoom(t) {
				add(w.Rooms[i].Name, len(w.Rooms[i].Members), r.pairs, r.auc, r.found)
			}
		})},
		{File: "pairs.csv", Head: "setting,world,a,b,person_a,person_b,covered,share,score,standing", Rows: eachTrial(func(t *trial, add finding.Adder) {
			for world, guesses := range t.guesses {
				for i, standing := range guesses.Standings() {
					p, g := w.scored[i].Pair, guesses[i]
					add(world+1, p.A+1, p.B+1, owner(p.A), owner(p.B), attack.Kind(p, t.covered[world]), indicator(g.Share), g.Score, finding.Round(standing))
				}
			}
		})},
		{File: "devices.csv", Head: "device,person,transport,level", Rows: func(add finding.Adder) {
			for i, d := range w.devices {
				add(i+1, owner(i), d.Transport, d.Level)
			}
		}},
		{File: "messages.csv", Head: "world,message,seconds,room,sender,photo,text", Rows: func(add finding.Adder) {
			for world := range logged {
				for i, m := range w.world("scored", world).Messages {
					add(world+1, i+1, m.At, w.Rooms[m.Room].Name, w.People[m.Sender].Name, indicator(m.Photo), m.Text)
				}
			}
		}},
		{File: "pushes.csv", Head: "setting,world,push,seconds,device", Rows: eachTrial(func(t *trial, add finding.Adder) {
			for world := range logged {
				for i, a := range w.play(t.notifier, "scored", world).arrivals {
					add(world+1, i+1, a.At, a.Device+1)
				}
			}
		})},
		{File: "deliveries.csv", Head: "setting,world,push,device,message,wait_seconds", Rows: eachTrial(func(t *trial, add finding.Adder) {
			for world := range logged {
				l := w.play(t.notifier, "scored", world)
				for _, d := range l.rung {
					add(world+1, d.push+1, d.device+1, d.message+1, l.arrivals[d.push].At-l.Messages[d.message].At)
				}
			}
		})},
	}
}

// sample renders, encrypts and decrypts the first pushes of the first scored world.
func (w *watch) sample(ctx context.Context, t *trial, views *finding.Views) error {
	line, err := newWire()
	if err != nil {
		return err
	}
	l := w.play(t.notifier, "scored", 0)
	for push, a := range l.arrivals[:min(len(l.arrivals), maxSampled)] {
		d, carried, arrived := w.devices[a.Device], l.carried(push), epoch.Add(a.At).Round(time.Microsecond)
		decision, shown := t.render(l, push)
		sent, err := line.send(ctx, d.Transport, shown, arrived)
		if err != nil {
			return err
		}
		service, screen, err := line.views(sent)
		if err != nil {
			return err
		}
		truth := finding.Row{"cover": true}
		if len(carried) > 0 {
			m := l.Messages[carried[len(carried)-1].message]
			if truth = messageRow(w.Scenario, m); t.namesRoom {
				service["body"] = finding.Row{"room": id("room", m.Room), "sender": id("person", m.Sender)}
			}
		}
		truth["recipient"], truth["level"], truth["messages"] = w.People[d.Owner].Name, decision.Level, len(carried)
		for _, row := range []finding.Row{truth, service, screen} {
			row["device"], row["time"] = a.Device+1, arrived
		}
		views.Add(t.name, truth, service, screen)
	}
	return ctx.Err()
}
