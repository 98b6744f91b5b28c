package load

import (
	"cmp"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/hagaki/hagaki/bench/internal/report"
)

const (
	sustainedRate = 3000
	sustainedFor  = 8 * time.Second
)

var (
	findableAfter = metric{"Longest wait until a message is found", "s"}
	heldRate      = metric{"Rate held", "sends/s"}
)

func indexRow() Row {
	const busy, quiet = "3,000 a second", "30 a second"
	return Row{
		ID: "index", Work: "Searching while messages keep arriving",
		prepare: func(*stage) ([]side, error) {
			return []side{
				{busy, func(s *stage) (sample, error) { return searchUnderLoad(s, sustainedRate) }},
				{quiet, func(s *stage) (sample, error) { return searchUnderLoad(s, sustainedRate/100) }},
			}, nil
		},
		figures: []figure{
			{findableAfter, busy, quiet, []report.Target{{Limit: 5, Absolute: true}}},
			{heldRate, busy, quiet, []report.Target{{Limit: 0.98 * sustainedRate, AtLeast: true, Absolute: true}}},
		},
	}
}

// searchUnderLoad looks for a new message halfway and at the end.
func searchUnderLoad(s *stage, rate int) (sample, error) {
	h, err := populate(s, senderCount+1, senderCount+1)
	if err != nil {
		return nil, err
	}
	length, start := s.duration(sustainedFor), time.Now()
	var sent atomic.Int64
	var done atomic.Bool
	var longest, elapsed time.Duration
	err = s.each(senderCount+1, senderCount+1, func(i int) error {
		send, err := h.sender(i, 0)
		if i < senderCount {
			for key := 0; err == nil && !done.Load(); key++ {
				_, err = send(key, numbered(key*senderCount+i))
				sent.Add(1)
				err = cmp.Or(err, s.sleep(time.Until(start.Add(time.Duration((key+1)*senderCount)*time.Second/time.Duration(rate)))))
			}
			return err
		}
		defer done.Store(true)
		for key, word := range []string{"halfway", "finally"} {
			var waited time.Duration
			if err = cmp.Or(err, s.sleep(time.Until(start.Add(length*time.Duration(key+1)/2)))); err == nil {
				waited, err = h.timeToFind(send, key, word)
			}
			longest, elapsed = max(longest, waited), time.Since(start)
		}
		return err
	})
	return sample{findableAfter: longest.Seconds(), heldRate: float64(sent.Load()) / elapsed.Seconds()}, err
}

func (h *hagaki) timeToFind(send sender, key int, word string) (time.Duration, error) {
	_, err := send(key, word)
	acked := time.Now()
	var found struct{ Messages []struct{} }
	for err == nil && len(found.Messages) == 0 {
		err = h.call(http.MethodGet, "/search?q="+word, h.admin, nil, &found)
	}
	return time.Since(acked), err
}
