package faults

import (
	"cmp"
	"fmt"
	"slices"
)

// Kind is a way in which a history can be wrong.
type Kind string

// The kinds of violation.
const (
	Lost      Kind = "lost"      // an acked message is not stored as it was acked, or a watcher missed an event
	Doubled   Kind = "doubled"   // a command took effect twice, or a watcher saw an event twice
	Reordered Kind = "reordered" // the stored order contradicts a sender's or a watcher's
	Gap       Kind = "gap"       // a room's seqs are not 1, 2, 3 and so on
	Phantom   Kind = "phantom"   // an event that no proper command made was stored or shown
	Misjudged Kind = "misjudged" // a proper command was refused for good, or an improper one acked
	Image     Kind = "image"     // a referenced image does not download
	Ringing   Kind = "ringing"   // an eligible device has no delivery or several, or another device has one
)

// Violations holds a description of each violation, by kind.
type Violations map[Kind][]string

func (v Violations) add(kind Kind, format string, args ...any) {
	v[kind] = append(v[kind], fmt.Sprintf(format, args...))
}

// Check returns all that is wrong with a history.
func Check(h History) Violations {
	v := Violations{}
	byRoom := map[string][]*Command{}
	for _, c := range h.Commands {
		byRoom[c.Room] = append(byRoom[c.Room], c)
		v.checkAnswers(c)
	}
	for id, room := range h.Rooms {
		v.checkSeqs(id, room)
		v.checkStored(room, byRoom[id], h.Images)
		v.checkOrder(byRoom[id])
		delete(byRoom, id)
	}
	for id := range byRoom {
		v.add(Lost, "room %s is gone", id)
	}
	for _, view := range h.Views {
		v.checkView(view, h.Rooms[view.Room])
	}
	v.checkDeliveries(h)
	return v
}

func (v Violations) checkAnswers(c *Command) {
	switch {
	case c.Improper && len(c.Acks) > 0:
		v.add(Misjudged, "%q was acked", c.Text)
	case !c.Improper && (c.Refusal != "" || len(c.Acks) == 0):
		v.add(Misjudged, "%q was refused as %q", c.Text, c.Refusal)
	}
	for _, ack := range c.Acks[min(1, len(c.Acks)):] {
		if ack.Event != c.Acks[0].Event || !ack.Duplicate {
			v.add(Doubled, "%q was acked as %v, then as %v", c.Text, c.Acks[0], ack)
		}
	}
}

func (v Violations) checkSeqs(id string, room Room) {
	var last int64
	for _, m := range room.Log {
		if m.Seq != last+1 {
			v.add(Gap, "in room %s, seq %d follows %d", id, m.Seq, last)
		}
		last = m.Seq
	}
	if last != room.LastSeq {
		v.add(Gap, "room %s ends at seq %d, and claims %d", id, last, room.LastSeq)
	}
}

// checkStored matches a room's log and its commands one to one.
func (v Violations) checkStored(room Room, commands []*Command, images map[string]bool) {
	stored := map[string][]Message{}
	for _, m := range room.Log {
		stored[m.Text] = append(stored[m.Text], m)
		for _, ref := range m.Refs {
			if !images[ref] {
				v.add(Image, "%s of %q", ref, m.Text)
			}
		}
	}
	for _, c := range commands {
		if len(c.Acks) == 0 || c.Improper {
			continue
		}
		copies := stored[c.Text]
		delete(stored, c.Text)
		if len(copies) > 1 {
			v.add(Doubled, "%q is stored as %v", c.Text, copies)
		}
		if !slices.ContainsFunc(copies, func(m Message) bool {
			return m.Event == c.Acks[0].Event && m.Actor == c.Actor && slices.Equal(m.Refs, c.Refs)
		}) {
			v.add(Lost, "%q was acked as %v, and is stored as %v", c.Text, c.Acks[0].Event, copies)
		}
	}
	for _, copies := range stored {
		v.add(Phantom, "%v is stored", copies)
	}
}

// checkOrder holds a room's order to two rules. A command that was acked before
// another was first sent comes before it, whoever sent them. And the commands
// that one burst got accepted apply in the order written.
func (v Violations) checkOrder(commands []*Command) {
	acked := slices.DeleteFunc(slices.Clone(commands), func(c *Command) bool { return len(c.Acks) == 0 })
	slices.SortFunc(acked, func(a, b *Command) int { return cmp.Compare(a.Acks[0].Seq, b.Acks[0].Seq) })
	var latest *Command // of the commands so far, the one that was sent last
	bursts := map[int64]*Command{}
	for _, c := range acked {
		if latest != nil && c.Answered < latest.Sent {
			v.add(Reordered, "%q was acked before %q was sent, and comes after it", c.Text, latest.Text)
		}
		if latest == nil || c.Sent > latest.Sent {
			latest = c
		}
		if ack := c.Acks[0]; ack.Burst != 0 && !ack.Duplicate {
			if before := bursts[ack.Burst]; before != nil && before.Sent > c.Sent {
				v.add(Reordered, "%q was written before %q, and comes after it", c.Text, before.Text)
			}
			bursts[ack.Burst] = c
		}
	}
}

// checkView requires each run to be an unbroken stretch of the log, and the
// last to reach its end.
func (v Violations) checkView(view *View, room Room) {
	place := make(map[string]int64, len(room.Log))
	for _, m := range room.Log {
		place[m.ID] = m.Seq
	}
	var newest int64
	for _, run := range view.Runs {
		seen := map[int64]bool{}
		var oldest int64
		for i, e := range run {
			switch seq, stored := place[e.ID]; {
			case !stored:
				v.add(Phantom, "%s saw %v, which is not stored", view.Watcher, e)
			case seen[e.Seq]:
				v.add(Doubled, "%s saw seq %d twice", view.Watcher, e.Seq)
			case seq != e.Seq:
				v.add(Reordered, "%s saw %v, which is stored at seq %d", view.Watcher, e, seq)
			case i > 0 && e.Seq < newest:
				v.add(Reordered, "%s saw seq %d after %d", view.Watcher, e.Seq, newest)
			}
			if i == 0 {
				oldest, newest = e.Seq, e.Seq
			}
			seen[e.Seq], oldest, newest = true, min(oldest, e.Seq), max(newest, e.Seq)
		}
		if missed := int(newest-oldest+1) - len(seen); len(run) > 0 && missed > 0 {
			v.add(Lost, "%s missed %d events between seq %d and %d", view.Watcher, missed, oldest, newest)
		}
	}
	if !view.Partial && newest < room.LastSeq {
		v.add(Lost, "%s saw nothing past seq %d of %d", view.Watcher, newest, room.LastSeq)
	}
}

func (v Violations) checkDeliveries(h History) {
	due := map[Delivery]bool{}
	for _, room := range h.Rooms {
		for _, m := range room.Log {
			for _, device := range room.Ringing {
				d := Delivery{m.Text, device}
				due[d] = true
				if h.Deliveries[d] != 1 || h.Pushes[d] == 0 {
					v.add(Ringing, "%v has %d deliveries and %d pushes", d, h.Deliveries[d], h.Pushes[d])
				}
			}
		}
	}
	for _, happened := range []map[Delivery]int{h.Deliveries, h.Pushes} {
		for d := range happened {
			if !due[d] {
				v.add(Ringing, "%v was not due", d)
			}
		}
	}
}
