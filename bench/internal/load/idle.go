package load

import (
	"errors"
	"net/http"
	"regexp"
	"strconv"

	"github.com/hagaki/hagaki/bench/internal/report"
)

// crowdRoomSize is the size of the rooms in the rows with thousands of people.
const crowdRoomSize = 100

var (
	residentMemory = metric{"Resident memory", "KiB"}
	liveMemory     = metric{"Go heap and stacks in use", "KiB"}
	joinCPU        = metric{"Server CPU", "µs a connect and join"}
)

func idleRow() Row {
	return Row{
		ID: "idle", Work: "Memory for each of 8,000 idle, joined sockets",
		prepare: func(s *stage) ([]side, error) {
			people := max(s.count(8000), 1000) // fewer could vanish in a heap's own ups and downs
			st, err := template(s, people, crowdRoomSize)
			tunings := map[string]string{tunedSide: "centrifuge-memory", defaultSide: "centrifuge-default"}
			return relaySides(st, tunings, func(s *stage, r relay) (sample, error) { return holdIdle(s, r, people) }), err
		},
		figures: []figure{
			{residentMemory, hagakiSide, tunedSide, append(atMost(1), report.Target{Limit: 20, Absolute: true})},
			{liveMemory, hagakiSide, tunedSide, nil},
			{joinCPU, hagakiSide, tunedSide, atMost(1.2)},
			{residentMemory, hagakiSide, defaultSide, nil},
			{liveMemory, hagakiSide, defaultSide, nil},
		},
	}
}

func holdIdle(s *stage, r relay, people int) (sample, error) {
	v := r.process()
	before, err := v.memory()
	if err != nil {
		return nil, err
	}
	c, err := s.measure(func() error {
		return s.each(people, setUpAtOnce, func(person int) error {
			c, err := r.dial(person, smallBuffer)
			if err == nil {
				err = r.join(c, person/crowdRoomSize)
			}
			if err == nil {
				// A socket that the server drops fails the round, and so cannot make it look small.
				s.background(func() error { return readEach(c, func([]byte) error { return nil }) })
			}
			return err
		})
	}, v)
	if err != nil {
		return nil, err
	}
	after, err := v.memory()
	if err == nil && v.profile {
		err = v.saveProfile("heap", "heap")
	}
	each := sample{joinCPU: microsecondsEach(c.cpu, people)}
	for m := range after {
		each[m] = (after[m] - before[m]) / float64(people)
	}
	return each, err
}

var inUse = regexp.MustCompile(`(?m)^# (?:HeapInuse|Stack) = (\d+)`)

// memory reads a Go server's size after two collections, since the first leaves sync.Pools half full.
func (v *server) memory() (sample, error) {
	if _, err := v.fetch(http.MethodGet, v.debug+"/debug/pprof/heap?gc=1", "", nil); err != nil {
		return nil, err
	}
	stats, err := v.fetch(http.MethodGet, v.debug+"/debug/pprof/heap?gc=1&debug=1", "", nil)
	if err != nil {
		return nil, err
	}
	found := inUse.FindAllSubmatch(stats, -1)
	if len(found) != 2 {
		return nil, errors.New("the heap profile lacks the runtime's statistics")
	}
	heap, heapErr := strconv.ParseFloat(string(found[0][1]), 64)
	stacks, stacksErr := strconv.ParseFloat(string(found[1][1]), 64)
	_, settleErr := v.stage.settle(v)
	resident, residentErr := v.Resident()
	return sample{residentMemory: float64(resident) / 1024, liveMemory: (heap + stacks) / 1024},
		errors.Join(heapErr, stacksErr, settleErr, residentErr)
}
