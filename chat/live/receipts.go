package live

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hagaki/hagaki/chat/roomlog"
)

const (
	// crowd is the most watchers that are sent each receipt by itself. For more,
	// that would be frames by the square of their number.
	crowd = 32
	// A crowd's receipts are gathered for firstGather, and then for twice as long
	// each time while more keep coming, up to longestGather.
	firstGather   = 500 * time.Millisecond
	longestGather = 8 * time.Second
)

type receiptFrame struct {
	Type    string `json:"type"`
	RoomID  string `json:"roomId"`
	ActorID string `json:"actorId"`
	State   string `json:"state"`
	Seq     int64  `json:"seq"`
	// Gathered has every receipt that the frame stands for, its own among them.
	Gathered []roomlog.Marks `json:"gathered,omitempty"`
}

// gathering is the receipts that wait in a fanout, whose lock guards it.
type gathering struct {
	marks map[string]roomlog.Marks
	// wait is 0 while no timer runs.
	wait time.Duration
}

func (h *Hub) heardReceipt(payload string) {
	r := receiptFrame{Type: "receipt"}
	if _, err := fmt.Sscan(payload, &r.RoomID, &r.ActorID, &r.State, &r.Seq); err != nil {
		return
	}
	if f := h.fanout(r.RoomID); f != nil {
		f.receipt(r)
	}
}

func (f *fanout) receipt(r receiptFrame) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.watchers) <= crowd {
		f.offer([]*item{{frame: frame(r)}})
		return
	}
	g := &f.receipts
	if g.wait == 0 {
		*g = gathering{marks: map[string]roomlog.Marks{}, wait: firstGather}
		time.AfterFunc(g.wait, f.sendGathered)
	}
	m := g.marks[r.ActorID]
	m.ActorID, m.Delivered = r.ActorID, max(m.Delivered, r.Seq)
	if r.State == "read" {
		m.Read = max(m.Read, r.Seq)
	}
	g.marks[r.ActorID] = m
}

// sendGathered sends one frame, whose own fields are the furthest receipt.
func (f *fanout) sendGathered() {
	f.mu.Lock()
	defer f.mu.Unlock()
	g := &f.receipts
	if len(g.marks) == 0 {
		*g = gathering{}
		return
	}
	all := slices.Collect(maps.Values(g.marks))
	lead := slices.MaxFunc(all, func(a, b roomlog.Marks) int {
		return cmp.Or(cmp.Compare(a.Read, b.Read), cmp.Compare(a.Delivered, b.Delivered))
	})
	r := receiptFrame{"receipt", f.roomID, lead.ActorID, "read", lead.Read, all}
	if lead.Read == 0 {
		r.State, r.Seq = "delivered", lead.Delivered
	}
	f.offer([]*item{{frame: frame(r)}})
	clear(g.marks)
	g.wait = min(2*g.wait, longestGather)
	time.AfterFunc(g.wait, f.sendGathered)
}
