package raster

import (
	"image"
	"math"
)

// Weights are fixed-point numbers that add up to one, so a flat area stays exactly flat.
const (
	weightBits = 14
	one        = 1 << weightBits
	half       = one / 2
)

// overread is how far vector instructions may read past the end of a row, or of
// a sample's weights. After the weights, that many zeros follow.
const overread = 7

// Scaler resizes one plane as its rows arrive, with a Catmull-Rom filter. It
// holds only the few rows that the next row of the result is made from.
type Scaler struct {
	Result Plane

	across, down []taps
	left, width  int    // the source's columns that are used
	recent       []byte // source row y is at y modulo kept
	kept         int
	pushed, made int // rows of the source and of the result

	offsets []int
	line    []byte
}

// taps are the weights of consecutive source samples in one sample of the result.
type taps struct {
	first   int
	weights []int16
}

// NewScaler returns a Scaler from a window to a size. No sample that lies
// wholly outside the window has any effect on the result.
func NewScaler(from Window, to image.Point) *Scaler {
	left := math.Floor(from.Left)
	s := &Scaler{
		Result: NewPlane(to),
		across: filter(from.Left-left, from.Right-left, to.X),
		down:   filter(from.Top, from.Bottom, to.Y),
		left:   int(left), width: from.Size().X - int(left),
	}
	// A row waits for those before it, one of which may reach further down.
	last := 0
	for _, t := range s.down {
		last = max(last, t.first+len(t.weights))
		s.kept = max(s.kept, last-t.first)
	}
	s.recent, s.line = make([]byte, s.kept*s.width+overread), make([]byte, s.width, s.width+overread)
	if s.width == to.X && from.Right-left == float64(to.X) && from.Left == left {
		s.across = nil
	}
	return s
}

// Push takes the source's next row, counting from its top and not the window's.
func (s *Scaler) Push(row []byte) {
	copy(s.recent[s.pushed%s.kept*s.width:], row[s.left:][:s.width])
	s.pushed++
	for ; s.made < len(s.down); s.made++ {
		t := s.down[s.made]
		if t.first+len(t.weights) > s.pushed {
			return
		}
		// Down comes first, since whole rows suit vector instructions.
		line := s.recent[t.first%s.kept*s.width:][:s.width]
		if len(t.weights) > 1 {
			s.offsets = s.offsets[:0]
			for i := range t.weights {
				s.offsets = append(s.offsets, (t.first+i)%s.kept*s.width)
			}
			line = s.line
			blendRows(line, s.recent, s.offsets, t.weights)
		}
		if s.across == nil {
			copy(s.Result.Row(s.made), line)
		} else {
			blendColumns(s.Result.Row(s.made), line, s.across)
		}
	}
}

// filter returns the taps for n samples that span the source from start to end.
func filter(start, end float64, n int) []taps {
	step := (end - start) / float64(n)
	reach := max(step, 1)
	all := make([]taps, n)
	store := make([]int16, 0, n*(int(4*reach)+2+overread))
	var exact []float64
	for i := range all {
		centre := start + (float64(i)+0.5)*step - 0.5
		first := max(int(start), int(math.Ceil(centre-2*reach)))
		last := min(int(math.Ceil(end))-1, int(math.Floor(centre+2*reach)))
		// Rounding the running total spreads the error, and makes the sum exact.
		total := 0.0
		exact = exact[:0]
		for x := first; x <= last; x++ {
			total += catmullRom(math.Abs(float64(x)-centre) / reach)
			exact = append(exact, total)
		}
		from, given := len(store), 0
		for _, sum := range exact {
			weight := int(math.Round(sum/total*one)) - given
			store, given = append(store, int16(weight)), given+weight
		}
		to := len(store)
		store = append(store, make([]int16, overread)...)
		weights := store[from:to]
		for weights[0] == 0 {
			weights, first = weights[1:], first+1
		}
		for weights[len(weights)-1] == 0 {
			weights = weights[:len(weights)-1]
		}
		all[i] = taps{first, weights}
	}
	return all
}

func catmullRom(x float64) float64 {
	if x < 1 {
		return (1.5*x-2.5)*x*x + 1
	}
	return ((-0.5*x+2.5)*x-4)*x + 2
}

// blendColumnsPortably makes each sample of dst from its taps of line.
func blendColumnsPortably(dst, line []byte, across []taps) {
	for x, t := range across {
		sum, samples := int32(half), line[t.first:][:len(t.weights)]
		for i, weight := range t.weights {
			sum += int32(samples[i]) * int32(weight)
		}
		dst[x] = clamp(sum >> weightBits)
	}
}

// blendRowsPortably makes dst the weighted sum of the rows that start at offsets in src.
func blendRowsPortably(dst, src []byte, offsets []int, weights []int16) {
	var sums [256]int32
	for start := 0; start < len(dst); start += len(sums) {
		part := sums[:min(len(sums), len(dst)-start)]
		clear(part)
		for i, offset := range offsets {
			weight := int32(weights[i])
			for x, sample := range src[offset+start:][:len(part)] {
				part[x] += int32(sample) * weight
			}
		}
		for x, sum := range part {
			dst[start+x] = clamp((sum + half) >> weightBits)
		}
	}
}

func clamp(v int32) byte { return byte(min(max(v, 0), 255)) }
