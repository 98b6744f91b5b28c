package faults

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hagaki/hagaki/api"
)

// soundHistory has one room with the messages "1" to "4", sent one after
// another, and one command that was rightly refused.
func soundHistory() History {
	h := History{Images: map[string]bool{"photo": true}, Deliveries: map[Delivery]int{}, Pushes: map[Delivery]int{}}
	room := Room{LastSeq: 4, Ringing: []string{"phone"}}
	var seen []Event
	for seq := int64(1); seq <= 4; seq++ {
		text := fmt.Sprint(seq)
		event := Event{seq, "id" + text}
		c := &Command{Room: "r", Actor: "ana", Text: text, Sent: 10 * seq, Answered: 10*seq + 5, Acks: []Ack{{Event: event}}}
		if seq == 1 {
			c.Refs = []string{"photo"}
		}
		h.Commands = append(h.Commands, c)
		room.Log = append(room.Log, Message{event, c.Actor, text, c.Refs})
		seen = append(seen, event)
		h.Deliveries[Delivery{text, "phone"}], h.Pushes[Delivery{text, "phone"}] = 1, 1
	}
	h.Commands = append(h.Commands, &Command{Room: "r", Actor: "eve", Text: "no", Improper: true, Refusal: api.CodeNotFound})
	h.Rooms = map[string]Room{"r": room}
	h.Views = []*View{{Watcher: "ben", Room: "r", Runs: [][]Event{seen}}}
	return h
}

// store makes the room hold these texts in this order, and makes its watcher
// and its deliveries agree, so that only the senders' acks can expose it.
func store(texts ...string) func(*History) {
	return func(h *History) {
		room := Room{LastSeq: int64(len(texts))}
		for i, text := range texts {
			room.Log = append(room.Log, Message{Event{int64(i + 1), "id" + text}, "ana", text, nil})
		}
		room.Log[0].Refs = []string{"photo"}
		h.Rooms["r"], h.Views, h.Deliveries, h.Pushes = room, nil, nil, nil
	}
}

// swapped has "2" and "3" stored, and acked, in each other's place.
func swapped(h *History) {
	store("1", "3", "2", "4")(h)
	h.Commands[1].Acks[0].Seq, h.Commands[2].Acks[0].Seq = 3, 2
}

func swappedWhileBothInFlight(h *History) {
	swapped(h)
	h.Commands[1].Answered = 36
}

// see gives the watcher these runs of seqs.
func see(runs ...[]int64) func(*History) {
	return func(h *History) {
		h.Views[0].Runs = make([][]Event, len(runs))
		for i, run := range runs {
			for _, seq := range run {
				h.Views[0].Runs[i] = append(h.Views[0].Runs[i], Event{seq, fmt.Sprint("id", seq)})
			}
		}
	}
}

func TestTheCheckerNamesEachViolationAndNoOther(t *testing.T) {
	reack := func(ack Ack) func(*History) {
		return func(h *History) { h.Commands[0].Acks = append(h.Commands[0].Acks, ack) }
	}
	for _, c := range []struct {
		name   string
		change func(*History)
		want   Kind
	}{
		{"nothing is wrong", func(*History) {}, ""},
		{"a retry is answered as a duplicate", reack(Ack{Event: Event{1, "id1"}, Duplicate: true}), ""},
		{"concurrent sends land in either order", swappedWhileBothInFlight, ""},
		{"a watcher is reset", see([]int64{1}, []int64{3, 4}), ""},
		{"a push is repeated on the wire", func(h *History) { h.Pushes[Delivery{"1", "phone"}]++ }, ""},

		{"an acked message is lost", store("1", "2", "3"), Lost},
		{"a message loses its image", func(h *History) { h.Rooms["r"].Log[0].Refs = nil }, Lost},
		{"a message changes its sender", func(h *History) { h.Rooms["r"].Log[0].Actor = "eve" }, Lost},
		{"a watcher skips an event", see([]int64{1, 2, 4}), Lost},
		{"a watcher never sees the end", see([]int64{1, 2, 3}), Lost},

		{"a message is stored twice", store("1", "2", "3", "4", "4"), Doubled},
		{"a retry gets another ID", reack(Ack{Event: Event{1, "other"}, Duplicate: true}), Doubled},
		{"a retry is answered as new", reack(Ack{Event: Event{1, "id1"}}), Doubled},
		{"a watcher sees an event twice", see([]int64{1, 2, 2, 3, 4}), Doubled},

		{"a later send comes first", swapped, Reordered},
		{"a burst applies out of order", func(h *History) {
			swappedWhileBothInFlight(h)
			h.Commands[1].Acks[0].Burst, h.Commands[2].Acks[0].Burst = 7, 7
		}, Reordered},
		{"a watcher sees another order", see([]int64{1, 3, 2, 4}), Reordered},
		{"a watcher sees other seqs", func(h *History) {
			run := h.Views[0].Runs[0]
			run[1].ID, run[2].ID = run[2].ID, run[1].ID
		}, Reordered},

		{"a seq is skipped", func(h *History) {
			store("1", "2", "3", "4")(h)
			h.Rooms["r"].Log[3].Seq, h.Commands[3].Acks[0].Seq = 5, 5
		}, Gap},
		{"a refused command is stored", store("1", "2", "3", "4", "no"), Phantom},
		{"a watcher sees an event that never committed", see([]int64{1, 2, 3, 4, 5}), Phantom},
		{"a proper command is refused", func(h *History) { h.Commands[0].Refusal = api.CodeUnauthenticated }, Misjudged},
		{"an improper command is acked", func(h *History) { h.Commands[4].Acks = []Ack{{}} }, Misjudged},
		{"an image is missing", func(h *History) { clear(h.Images) }, Image},
		{"a delivery is missing", func(h *History) { delete(h.Deliveries, Delivery{"2", "phone"}) }, Ringing},
		{"a delivery is made twice", func(h *History) { h.Deliveries[Delivery{"2", "phone"}]++ }, Ringing},
		{"a delivery never reached the wire", func(h *History) { delete(h.Pushes, Delivery{"2", "phone"}) }, Ringing},
		{"a stranger's device rings", func(h *History) { h.Pushes[Delivery{"2", "eve's"}]++ }, Ringing},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := soundHistory()
			c.change(&h)
			if violations := Check(h); c.want == "" {
				assert.Empty(t, violations)
			} else {
				assert.Equal(t, []Kind{c.want}, slices.Collect(maps.Keys(violations)), violations)
			}
		})
	}
}
