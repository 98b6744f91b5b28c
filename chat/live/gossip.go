package live

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

const (
	heartbeat = 2 * time.Second
	// peerSilence is how long a node may be silent before its people count as gone.
	peerSilence = 10 * time.Second
)

// gossip is how nodes share presence. Each numbers its bulletins and sends one
// at least every heartbeat. A node that sees a gap in the numbers asks the
// sender to start afresh, so a lost bulletin is repaired by the next.
type gossip struct {
	peers map[string]*peer
	sent  int64
	// What the next bulletins will say.
	moves  []move
	asking []string
	afresh bool
}

type peer struct {
	number int64
	heard  time.Time
	// lost is set from a gap until the peer starts afresh.
	lost bool
}

// A move says that a person has started, or stopped, watching a room on a node.
type move struct {
	Room  string `json:"r"`
	Actor string `json:"a"`
	In    bool   `json:"i,omitempty"`
}

type bulletin struct {
	Node   string `json:"node"`
	Number int64  `json:"number"`
	// Afresh says to forget what this node has said.
	Afresh bool   `json:"afresh,omitempty"`
	Moves  []move `json:"moves,omitempty"`
	// Ask names nodes that should start afresh.
	Ask []string `json:"ask,omitempty"`
}

// movesInBulletin keeps a bulletin, quoted, within db.MaxPayload.
const movesInBulletin = 40

func (p *presence) report(m move) {
	if p.db.Postgres() {
		p.moves = append(p.moves, m)
		p.moved.Ring()
	}
}

// run sends bulletins until ctx ends, and then one that says nobody is here.
func (p *presence) run(ctx context.Context) {
	if !p.db.Postgres() {
		return
	}
	p.mu.Lock()
	p.afresh = true
	p.mu.Unlock()
	for running := true; running; running = p.moved.Wait(ctx, heartbeat) {
		p.mu.Lock()
		p.dropSilent(time.Now())
		p.publish()
		p.mu.Unlock()
	}
	p.db.PublishOthers(topicPresence, string(encode(bulletin{Node: p.node, Afresh: true})))
}

func (p *presence) publish() {
	if p.afresh {
		p.moves = nil
		for roomID, room := range p.rooms {
			for actorID, s := range room {
				if s.local > 0 {
					p.moves = append(p.moves, move{roomID, actorID, true})
				}
			}
		}
	}
	for first := true; first || len(p.moves) > 0; first = false {
		n := min(len(p.moves), movesInBulletin)
		p.sent++
		p.db.PublishOthers(topicPresence, string(encode(bulletin{p.node, p.sent, p.afresh, p.moves[:n], p.asking})))
		p.moves, p.asking, p.afresh = p.moves[n:], nil, false
	}
}

func (p *presence) hear(payload string) {
	var b bulletin
	if json.Unmarshal([]byte(payload), &b) != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	from, known := p.peers[b.Node]
	if !known {
		from = &peer{lost: true}
		p.peers[b.Node] = from
	}
	if from.lost = !b.Afresh && (from.lost || b.Number != from.number+1); from.lost && !slices.Contains(p.asking, b.Node) {
		p.asking = append(p.asking, b.Node)
		p.moved.Ring()
	}
	from.number, from.heard = b.Number, time.Now()
	// A node that is new here needs everything too.
	if !known || slices.Contains(b.Ask, p.node) {
		p.afresh = true
		p.moved.Ring()
	}
	if b.Afresh {
		p.forget(b.Node)
	}
	for _, m := range b.Moves {
		p.place(b.Node, m)
	}
}

func (p *presence) place(node string, m move) {
	p.update(m.Room, m.Actor, func(s *attendance) {
		if s.nodes = slices.DeleteFunc(s.nodes, func(n string) bool { return n == node }); m.In {
			s.nodes = append(s.nodes, node)
		}
	})
}

func (p *presence) forget(node string) {
	for roomID, room := range p.rooms {
		for actorID, s := range room {
			if slices.Contains(s.nodes, node) {
				p.place(node, move{Room: roomID, Actor: actorID})
			}
		}
	}
}

func (p *presence) dropSilent(now time.Time) {
	for node, from := range p.peers {
		if now.Sub(from.heard) > peerSilence {
			p.forget(node)
			delete(p.peers, node)
		}
	}
}
