package heif

import (
	"bytes"
	"image"

	"github.com/hagaki/hagaki/media/picture/raster"
)

// hevcStream reads a cleaned hvcC.
func hevcStream(config []byte) Stream {
	for _, unit := range parameterSets(config) {
		if len(unit) > nalHeaderSize && nalKind(unit) == nalSPS {
			if s, ok := readSPS(unit[nalHeaderSize:]); ok {
				return s
			}
		}
	}
	return Stream{Depth: 8 + int(config[hevcLumaDepth]&7)}
}

var chromaShares = [4]image.Point{{}, {2, 2}, {2, 1}, {1, 1}}

// parameterSets returns the units of a cleaned hvcC.
func parameterSets(config []byte) (units [][]byte) {
	f := &fields{rest: config[hevcConfigSize:]}
	for range f.int(1) {
		f.int(1) // their kind
		for range f.int(2) {
			units = append(units, f.bytes(f.int(2)))
		}
	}
	return units
}

// readSPS reads an HEVC sequence parameter set as far as its colour (H.265, 7.3.2.2 and E.2.1).
func readSPS(payload []byte) (s Stream, ok bool) {
	r := &bitReader{data: bytes.ReplaceAll(payload, []byte{0, 0, 3}, []byte{0, 0})}
	r.bits(4)
	subLayers := r.bits(3)
	r.bits(1)
	r.skipProfiles(subLayers)
	r.numbers(1)
	format := r.number()
	if format > 3 || format == 3 && r.flag() { // colour planes coded apart
		return s, false
	}
	s.Share = chromaShares[format]
	s.Coded = image.Pt(r.number(), r.number())
	s.decoded = s.Coded
	if r.flag() { // the conformance window
		s.decoded = s.Coded.Sub(image.Pt((r.number()+r.number())*max(s.Share.X, 1), (r.number()+r.number())*max(s.Share.Y, 1)))
	}
	s.Depth = 8 + r.number()
	sameDepths := 8+r.number() == s.Depth || format == 0
	if r.failed || s.Depth > 16 {
		return s, false
	}
	r.skipCodingTools(subLayers)

	const extendedRatio = 255
	s.Coding = raster.Coding{Matrix: unspecifiedMatrix}
	if r.flag() { // usability information
		if r.flag() && r.bits(8) == extendedRatio {
			r.at += 32
		}
		if r.flag() { // overscan
			r.bits(1)
		}
		if r.flag() {
			r.bits(3)
			if s.Coding.FullRange = r.flag(); r.flag() {
				r.bits(16) // primaries and transfer
				s.Coding.Matrix = r.bits(8)
			}
		}
	}
	s.CodingKnown = !r.failed
	if !sameDepths {
		s.decoded = image.Point{}
	}
	return s, true
}

func (r *bitReader) skipProfiles(subLayers int) {
	const profile, level = 88, 8
	r.at += profile + level
	if subLayers == 0 {
		return
	}
	skip := 0
	for range subLayers {
		skip += profile*r.bits(1) + level*r.bits(1)
	}
	r.at += 2*(8-subLayers) + skip
}

// skipCodingTools passes from the bit depths to the usability information.
func (r *bitReader) skipCodingTools(subLayers int) {
	orderBits := 4 + r.number()
	if !r.flag() {
		subLayers = 0
	}
	r.numbers(3*(subLayers+1) + 6) // buffering, then block sizes
	if scaling := r.flag(); scaling && r.flag() {
		r.skipScalingLists()
	}
	r.bits(2)
	if r.flag() { // PCM
		r.bits(8)
		r.numbers(2)
		r.bits(1)
	}
	r.skipReferenceSets()
	if r.flag() { // long-term references
		r.at += min(r.number(), 32) * (min(orderBits, 16) + 1)
	}
	r.bits(2)
}

// skipScalingLists follows 7.3.4.
func (r *bitReader) skipScalingLists() {
	for size, matrices := range []int{6, 6, 6, 2} {
		for range matrices {
			if r.flag() {
				r.numbers(min(64, 16<<(2*size)) + size/2)
			} else {
				r.numbers(1)
			}
		}
	}
}

// skipReferenceSets follows 7.3.7.
func (r *bitReader) skipReferenceSets() {
	const mostSets, mostPictures = 64, 32
	pictures := 0
	for set := range min(r.number(), mostSets) {
		if predicted := set > 0 && r.flag(); predicted {
			r.bits(1)
			r.numbers(1)
			candidates := pictures + 1
			pictures = 0
			for range candidates {
				if used := r.flag(); used || r.flag() {
					pictures++
				}
			}
			continue
		}
		pictures = min(r.number()+r.number(), mostPictures)
		for range pictures {
			r.numbers(1)
			r.bits(1)
		}
	}
}
