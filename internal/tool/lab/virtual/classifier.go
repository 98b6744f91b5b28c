package virtual

import (
	"math"
	"slices"
	"strings"
)

// sample is one request as the size attacker sees it, and the answer that it should give.
type sample struct {
	bytes int
	// headers has "Name: value" and "Name has N bytes" for each header.
	headers []string
	class   int
	// message and conversation say which samples are not independent.
	message, conversation int
}

func newSample(r request) sample {
	s := sample{bytes: len(r.body)}
	for name, values := range r.header {
		value := strings.Join(values, ", ")
		s.headers = append(s.headers, name+": "+value, name+" has "+strings.Repeat(".", len(value)))
	}
	slices.Sort(s.headers)
	return s
}

// classifier is naive Bayes over the headers and a smoothed histogram of
// lengths. The classes that it is fitted to are of equal size.
type classifier struct {
	// bandwidth is how many bytes apart two lengths still count as alike.
	bandwidth float64
	// lengths and headers count the samples of each class. Lengths is indexed by bytes.
	lengths [][]float64
	headers []map[string]float64
}

func fit(samples []sample, classes int, bandwidth float64) classifier {
	c := classifier{bandwidth: bandwidth, lengths: make([][]float64, classes)}
	for range classes {
		c.headers = append(c.headers, map[string]float64{})
	}
	for _, s := range samples {
		if short := s.bytes + 1 - len(c.lengths[s.class]); short > 0 {
			c.lengths[s.class] = append(c.lengths[s.class], make([]float64, short)...)
		}
		c.lengths[s.class][s.bytes]++
		for _, header := range s.headers {
			c.headers[s.class][header]++
		}
	}
	return c
}

// bestClassifier chooses the bandwidth on every other message, then fits to them all.
func bestClassifier(samples []sample, classes int) classifier {
	var halves [2][]sample
	for _, s := range samples {
		halves[s.message%2] = append(halves[s.message%2], s)
	}
	best, mostRight := 0.0, -1.0
	for _, bandwidth := range []float64{0.1, 1, 4, 16} {
		c, right := fit(halves[0], classes, bandwidth), 0.0
		for _, s := range halves[1] {
			right += indicator(c.guess(s) == s.class)
		}
		if right > mostRight {
			best, mostRight = bandwidth, right
		}
	}
	return fit(samples, classes, best)
}

func (c classifier) guess(s sample) int {
	likelihoods := make([]float64, len(c.lengths))
	for class, lengths := range c.lengths {
		density := tiny
		for bytes, count := range lengths {
			if count > 0 {
				distance := float64(bytes-s.bytes) / c.bandwidth
				density += count / (1 + distance*distance)
			}
		}
		likelihoods[class] = math.Log(density)
		for _, header := range s.headers {
			likelihoods[class] += math.Log1p(c.headers[class][header])
		}
	}
	return slices.Index(likelihoods, slices.Max(likelihoods))
}
