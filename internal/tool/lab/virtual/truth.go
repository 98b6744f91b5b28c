package virtual

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hagaki/hagaki/internal/tool/lab/attack"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
)

// pair is two devices, and the truth about them.
type pair struct {
	attack.Pair
	// asked is its place among those that the attacker is asked about.
	asked int
	// since is when their owners are first in a room together, and rooms all those in which they ever are.
	since time.Duration
	rooms []int
}

// truth is who shares a room.
type truth struct {
	// asked also has the pairs of one owner's devices, which are not scored.
	asked  attack.Pairs
	scored []pair
	// sharing and strangers count the pairs of different owners, of which scored may be a sample.
	sharing, strangers int
}

func newTruth(s *scenario.Scenario, devices []scenario.Target, span time.Duration, random *rand.Rand) (t truth) {
	stays := make([]map[int]scenario.Stay, len(s.People))
	for i := range stays {
		stays[i] = map[int]scenario.Stay{}
	}
	for r, room := range s.Rooms {
		for _, m := range room.Members {
			stays[m.Person][r] = m.Stay
		}
	}
	meet := func(a, b int) pair {
		p, one, other := pair{Pair: attack.Pair{A: a, B: b}, since: scenario.Never}, stays[devices[a].Owner], stays[devices[b].Owner]
		if len(other) < len(one) {
			one, other = other, one
		}
		for r, stay := range one {
			theirs, member := other[r]
			if both := stay.Within(theirs); member && both.Has(both.Joins) && both.Joins < span {
				p.since, p.rooms = min(p.since, both.Joins), append(p.rooms, r)
			}
		}
		return p
	}
	var own, sharing, strangers reservoir
	for a := range devices {
		for b := range a {
			switch p := meet(a, b); {
			case devices[a].Owner == devices[b].Owner:
				own.offer(p, random)
			case p.rooms != nil:
				sharing.offer(p, random)
			default:
				strangers.offer(p, random)
			}
		}
	}
	all := slices.Concat(own.kept, sharing.kept, strangers.kept)
	slices.SortFunc(all, func(p, q pair) int { return p.Compare(q.Pair) })
	var asked []attack.Pair
	for i, p := range all {
		if asked, p.asked = append(asked, p.Pair), i; devices[p.A].Owner != devices[p.B].Owner {
			t.scored = append(t.scored, p)
		}
	}
	t.asked, t.sharing, t.strangers = attack.NewPairs(len(devices), asked), sharing.seen, strangers.seen
	return t
}

// reservoir keeps a fair sample of the pairs that it is offered, which is all of them while there is room.
type reservoir struct {
	kept []pair
	seen int
}

func (r *reservoir) offer(p pair, random *rand.Rand) {
	if r.seen++; r.seen <= scenario.MaxPairs {
		r.kept = append(r.kept, p)
	} else if i := random.IntN(r.seen); i < scenario.MaxPairs {
		r.kept[i] = p
	}
}

// after tells the attacker, in practice, what is true after a watch.
func (t truth) after(watch time.Duration) func(asked int) (share, counts bool) {
	return func(asked int) (bool, bool) {
		i, counts := slices.BinarySearchFunc(t.scored, asked, func(p pair, asked int) int { return p.asked - asked })
		return counts && t.scored[i].since < watch, counts
	}
}
