package attack

import (
	"math"
	"net/http"
	"slices"
	"strings"
)

// Sample is one request as the size attacker sees it, and the answer that it should give.
type Sample struct {
	bytes int
	// headers has "Name: value" and "Name has N bytes" for each header.
	headers []string
	Class   int
	// Message and Conversation say which samples are not independent.
	Message, Conversation int
}

// NewSample takes from a request what the attacker may see.
func NewSample(header http.Header, body []byte) Sample {
	s := Sample{bytes: len(body)}
	for name, values := range header {
		value := strings.Join(values, ", ")
		s.headers = append(s.headers, name+": "+value, name+" has "+strings.Repeat(".", len(value)))
	}
	slices.Sort(s.headers)
	return s
}

// Classifier is naive Bayes over the headers and a smoothed histogram of
// lengths. The classes that it is fitted to are of equal size.
type Classifier struct {
	// bandwidth is how many bytes apart two lengths still count as alike.
	bandwidth float64
	// lengths and headers count the samples of each class. Lengths is indexed by bytes.
	lengths [][]float64
	headers []map[string]float64
}

func fit(samples []Sample, classes int, bandwidth float64) Classifier {
	c := Classifier{bandwidth: bandwidth, lengths: make([][]float64, classes)}
	for range classes {
		c.headers = append(c.headers, map[string]float64{})
	}
	for _, s := range samples {
		if short := s.bytes + 1 - len(c.lengths[s.Class]); short > 0 {
			c.lengths[s.Class] = append(c.lengths[s.Class], make([]float64, short)...)
		}
		c.lengths[s.Class][s.bytes]++
		for _, header := range s.headers {
			c.headers[s.Class][header]++
		}
	}
	return c
}

// BestClassifier chooses the bandwidth on every other message, then fits to them all.
func BestClassifier(samples []Sample, classes int) Classifier {
	var halves [2][]Sample
	for _, s := range samples {
		halves[s.Message%2] = append(halves[s.Message%2], s)
	}
	best, mostRight := 0.0, -1.0
	for _, bandwidth := range []float64{0.1, 1, 4, 16} {
		c, right := fit(halves[0], classes, bandwidth), 0.0
		for _, s := range halves[1] {
			right += indicator(c.Guess(s) == s.Class)
		}
		if right > mostRight {
			best, mostRight = bandwidth, right
		}
	}
	return fit(samples, classes, best)
}

// Guess returns the likeliest class.
func (c Classifier) Guess(s Sample) int {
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
