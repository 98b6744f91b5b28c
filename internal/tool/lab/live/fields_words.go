package live

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/tool/lab/finding"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

func (s *survey) describe() {
	vantages := slices.SortedFunc(maps.Keys(s.tallies), func(a, b vantage) int {
		return cmp.Or(cmp.Compare(a.control, b.control), cmp.Compare(b.who, a.who),
			slices.Index(scenario.Transports, a.via)-slices.Index(scenario.Transports, b.via), a.level.Rank()-b.level.Rank())
	})
	tables := map[observer]*finding.Table{
		pushService: {Caption: "What the push service can read (a feed has none)", Head: []string{"Transport, level"}},
		lockScreen:  {Caption: "What the lock screen is given", Head: []string{"Transport, level"}},
		"":          {Caption: "Deliberate leaks, made by the lab to test the search", Head: []string{"Control"}},
	}
	for _, v := range vantages {
		t := s.tallies[v]
		if v.control != "" && v.who != s.loudest(v) {
			continue
		}
		s.Arms = append(s.Arms, finding.Arm{
			Name: v.String(), Control: v.control != "", Estimate: finding.Share(t.share(), t.trials),
			Chance: finding.Round(float64(t.decoys) / float64(t.trials)),
		})
		table, heading := tables[v.who], finding.Cell{Text: fmt.Sprintf("%s, %s", v.via, v.level)}
		if v.control != "" {
			table, heading = tables[""], finding.Cell{Text: v.control, Note: "to the " + string(v.who)}
		}
		table.Rows = append(table.Rows, append([]finding.Cell{heading}, t.cells(v)...))
	}
	for _, who := range []observer{pushService, lockScreen, ""} {
		for _, field := range fields {
			tables[who].Head = append(tables[who].Head, string(field))
		}
		s.Tables = append(s.Tables, *tables[who])
	}
	s.conclude()
}

// loudest is the observer to whom a control gives the most.
func (s *survey) loudest(v vantage) observer {
	service, screen := v, v
	service.who, screen.who = pushService, lockScreen
	if s.tallies[screen].share() > s.tallies[service].share() {
		return lockScreen
	}
	return pushService
}

func (t *tally) share() float64 {
	var found, planted int
	for field, n := range t.planted {
		found, planted = found+t.found[field], planted+n
	}
	return float64(found) / float64(planted)
}

func (t *tally) cells(v vantage) (cells []finding.Cell) {
	for _, field := range fields {
		cell := finding.Cell{Text: "no", Tone: finding.Quiet}
		if found := t.found[field]; found > 0 {
			cell = finding.Cell{Text: "yes", Tone: finding.Notice}
			if !allowed(v.who, v.via, v.level, field) {
				cell = finding.Cell{Text: "leak", Tone: finding.Alarm}
			}
			if v.control != "" {
				cell = finding.Cell{Text: "caught", Tone: finding.Notice}
			}
			if found < t.planted[field] {
				cell.Note = fmt.Sprintf("%d of %d", found, t.planted[field])
			}
		}
		cells = append(cells, cell)
	}
	return cells
}

// seen lists the fields that turned up at any vantage which matches.
func (s *survey) seen(matches func(vantage) bool) string {
	var names []string
	for _, field := range fields {
		for v, t := range s.tallies {
			if v.control == "" && matches(v) && t.found[field] > 0 {
				names = append(names, string(field))
				break
			}
		}
	}
	if names == nil {
		return "no field"
	}
	return "the " + finding.List(names)
}

func (s *survey) conclude() {
	verdict := "No marker turned up where its level forbids it"
	if len(s.Broken) > 0 {
		verdict = "The levels were not kept"
	}
	s.Conclude("%s, in %d pushes.", verdict, s.pushes)
	// Each is said only of what was tried.
	say := func(format string, matches func(vantage) bool) {
		if slices.ContainsFunc(slices.Collect(maps.Keys(s.tallies)), func(v vantage) bool { return v.control == "" && matches(v) }) {
			s.Conclude(format, s.seen(matches))
		}
	}
	say("At content-free, which is the default, the push service and the lock screen got %s.", func(v vantage) bool { return v.level == api.LevelContentFree })
	s.Conclusions = []string{strings.Join(s.Conclusions, " ")}
	say("Over all levels, a Web Push service read %s.", func(v vantage) bool { return v.who == pushService && v.via == scenario.WebPush })
	say("The server of a plain ntfy topic read %s.", func(v vantage) bool { return v.who == pushService && v.via == scenario.Ntfy })
	say("At sender, the lock screen got %s.", func(v vantage) bool { return v.who == lockScreen && v.level == api.LevelSender })
	say("At preview, the lock screen got %s.", func(v vantage) bool { return v.who == lockScreen && v.level == api.LevelPreview })
	s.Score = "The share of planted markers that the observer found, allowed or not. Chance is how often the search found a marker that was never planted."
	s.Method = []string{
		fmt.Sprintf("A real server sent %d messages, as text, photo, file, video and voice, to a device for each of the scenario's transports at each of its levels. The server, the room, the sender and the reader took turns at being the strictest.",
			len(rounds)*len(kinds)),
		"The push service's view is the whole HTTP request. The lock screen's is the whole payload, of which a system shows only some.",
		"The search undoes up to three layers of base64, base32, hex, percent and JSON escapes, UTF-16, gzip and zlib, and knows each marker's MD5, SHA-1, SHA-256 and SHA-512. It also checks that a device's content-free payloads are all the same bytes.",
		"Intervals are Wilson's, and count one trial for each message and device, not for each marker.",
	}
}
