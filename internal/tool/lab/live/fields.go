package live

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

// rounds let each party in turn be the strictest. Only the first two reach preview.
var rounds = []limits{
	{}, {}, {sensitive: true},
	{room: api.LevelSender}, {room: api.LevelContentFree}, {room: api.LevelNone},
	{member: api.LevelSender}, {member: api.LevelContentFree}, {member: api.LevelNone},
	{server: api.LevelSender}, {server: api.LevelContentFree}, {server: api.LevelNone},
}

// vantage is one row of the table.
type vantage struct {
	control string
	via     scenario.Transport
	level   api.Level
	who     observer
}

func (v vantage) String() string {
	if v.control != "" {
		return fmt.Sprintf("%s: %s", v.control, v.who)
	}
	return fmt.Sprintf("%s, %s: %s", v.via, v.level, v.who)
}

// tally counts one vantage's markers. A trial is one message for one device.
type tally struct {
	trials, decoys int
	planted, found map[Field]int
}

type survey struct {
	*finding.Result
	tallies map[vantage]*tally
	// plain is the first content-free payload of each device.
	plain  map[*device][]byte
	pushes int
}

// Fields plants markers in every field and looks for them in what leaves the
// server, for each transport and level that the scenario's devices have. A planted
// Leak is applied to the ordinary devices, to prove that the run then fails.
func Fields(ctx context.Context, of *scenario.Scenario, planted Leak, step func(steps int)) (*finding.Result, error) {
	s := survey{
		Result:  &finding.Result{Name: "fields", Question: "Which parts of a message reach the push service, and which the lock screen?"},
		tallies: map[vantage]*tally{}, plain: map[*device][]byte{},
	}
	devices := []*device{
		{transport: scenario.WebPush, control: "room and sender IDs in base64", leak: idsInAHeader},
		{transport: scenario.WebPush, control: "hashed room ID as Topic", leak: hashedTopic},
		{transport: scenario.WebPush, control: "preview at content-free", leak: fullPreview},
	}
	transports, levels := map[scenario.Transport]bool{}, map[api.Level]bool{}
	for _, p := range of.People {
		for _, d := range p.Devices {
			transports[d.Transport], levels[d.Level] = true, true
		}
	}
	levels[""] = levels[api.LevelContentFree] // A device that chose nothing must be there too.
	for _, via := range scenario.Transports {
		for _, level := range append([]api.Level{""}, scenario.Levels...) {
			if transports[via] && levels[level] {
				devices = append(devices, &device{transport: via, chosen: level, leak: planted})
			}
		}
	}
	err := perform(ctx, nil, func(st *stage) error {
		for _, d := range devices {
			if err := st.add(ctx, st.readerID, d); err != nil {
				return err
			}
		}
		for _, l := range rounds {
			if err := s.round(ctx, st, l); err != nil {
				return err
			}
			step(len(rounds))
		}
		return nil
	})
	s.describe()
	return s.Result, err
}

// round sends one message at a time, since content-free pushes cannot be told apart.
func (s *survey) round(ctx context.Context, st *stage, l limits) error {
	if l.server != "" {
		if err := st.start(ctx, l.server); err != nil {
			return err
		}
	}
	r, err := st.newRoom(ctx, l)
	if err != nil {
		return err
	}
	for nth := range kinds {
		m, err := st.plant(ctx, st.sender, r, nth)
		if err != nil {
			return err
		}
		pushes, err := st.settle(ctx)
		if err != nil {
			return err
		}
		s.pushes += len(pushes)
		for _, d := range st.devices {
			if err := s.examine(d, m, slices.DeleteFunc(slices.Clone(pushes), func(p push) bool { return p.device != d })); err != nil {
				return err
			}
		}
	}
	return nil
}

// examine takes in what one device was sent for one message.
func (s *survey) examine(d *device, m message, pushes []push) error {
	level := m.level(d)
	if d.control != "" && level == api.LevelNone {
		return nil
	}
	arm := cmp.Or(d.control, fmt.Sprintf("%s, %s", d.transport, level))
	if rang := len(pushes) > 0; rang != (level != api.LevelNone) {
		s.Broken = once(s.Broken, "A device at %s got %d pushes for one message.", arm, len(pushes))
	}
	seen, decoys := map[sighting]bool{}, 0
	for _, p := range pushes {
		j, err := judge(p, []message{m})
		if err != nil {
			return err
		}
		j.file(&s.Views, arm, finding.Row{"level": level, "markers": m.markers})
		decoys += j.decoys
		for _, one := range j.sightings {
			seen[sighting{who: one.who, field: one.field}] = true
		}
		if d.control == "" {
			s.check(j, arm, level)
		}
	}
	for _, who := range []observer{pushService, lockScreen} {
		if who == pushService && d.transport == scenario.Feed {
			continue
		}
		v := vantage{d.control, d.transport, level, who}
		if s.tallies[v] == nil {
			s.tallies[v] = &tally{planted: map[Field]int{}, found: map[Field]int{}}
		}
		t := s.tallies[v]
		t.trials, t.decoys = t.trials+1, t.decoys+min(decoys, 1)
		for field := range m.markers {
			if t.planted[field]++; seen[sighting{who: who, field: field}] {
				t.found[field]++
			}
		}
	}
	return nil
}

func (s *survey) check(j judged, arm string, level api.Level) {
	for _, breach := range j.breaches() {
		s.Broken = once(s.Broken, "Leak at %s: %s.", arm, breach)
	}
	// A count, a time or a kind has no marker, but would make two payloads differ.
	if level == api.LevelContentFree {
		if s.plain[j.device] == nil {
			s.plain[j.device] = j.screen
		} else if !bytes.Equal(s.plain[j.device], j.screen) {
			s.Broken = once(s.Broken, "Leak at %s: the payload is not the same for every message.", arm)
		}
	}
}
