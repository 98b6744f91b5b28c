package live

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/hagaki/hagaki/internal/tool/lab/finding"
)

func (a *audit) describe(control string) {
	a.Arms = append(a.Arms, finding.Arm{
		Name: control, Control: true, Estimate: finding.Share(float64(a.control.raised)/float64(max(a.control.requests, 1)), min(a.control.requests, a.control.intended)),
	})
	for i := range a.Arms {
		a.Arms[i].Chance = finding.Round(float64(a.decoys) / float64(max(a.judged, 1)))
	}
	table := finding.Table{
		Caption: "What became of the messages, each sent to five devices",
		Head:    []string{"Fault", "Intended", "Sends", "Events", "Deliveries", "Attempts", "Requests", "Rings", "Raised"},
	}
	var all ledger
	var repeats []string
	for i, l := range a.ledgers {
		row := []finding.Cell{{Text: faults[i].name}}
		for _, n := range []int{l.intended, l.sends, l.events, l.deliveries, l.attempts, l.requests, l.rings, l.raised} {
			row = append(row, finding.Cell{Text: strconv.Itoa(n)})
		}
		if l.raised > 0 {
			row[len(row)-1].Tone = finding.Alarm
		}
		if l.rings > l.deliveries {
			row[len(row)-2].Tone = finding.Notice
			repeats = append(repeats, fmt.Sprintf("%d rings for %d deliveries under “%s”", l.rings, l.deliveries, faults[i].name))
		}
		table.Rows = append(table.Rows, row)
		all.intended, all.events, all.raised = all.intended+l.intended, all.events+l.events, all.raised+l.raised
		if faults[i].endsTargets {
			a.Conclude("Under “%s”, the server stopped after %d deliveries and %d refusals.", faults[i].name, l.deliveries, l.requests-l.rings)
		}
	}
	a.Tables = []finding.Table{table}
	verdict := "No fault raised a level"
	if all.raised > 0 {
		verdict = fmt.Sprintf("%d requests showed more than their level allows", all.raised)
	}
	headline := fmt.Sprintf("%s. The sender meant %d messages, and the rooms hold %d.", verdict, all.intended, all.events)
	a.Conclusions = slices.Insert(a.Conclusions, 0, headline)
	if len(repeats) > 0 {
		a.Conclude("A device can ring twice for one message: %s.", finding.List(repeats))
	}
	a.Score = "The share of requests, refused ones included, with a marker that the level forbids. Chance is how often the search found a marker that was never planted."
	a.Method = []string{
		"Under each fault, a real server takes marked messages for an open room, for a room capped at content-free, and as sensitive. The devices are at content-free, sender and preview.",
		"Sends include the sender's retries. Events are the messages in the rooms' histories. Deliveries and attempts are the server's own records of pushes accepted and tried. Requests are what the push service saw, and rings those that it passed on.",
		"A restart is a clean stop. Intervals are Wilson's, and count one trial for each message and device, however often it was retried.",
	}
}
