//go:build !purego

package raster

import "slices"

// blendRows gives the same samples as blendRowsPortably.
func blendRows(dst, src []byte, offsets []int, weights []int16) {
	const lanes = 16
	whole := len(dst) / lanes * lanes
	if whole > 0 {
		// The assembly checks no bounds.
		_, _, _ = src[slices.Min(offsets)], src[slices.Max(offsets)+whole-1], weights[len(offsets)-1]
		blendRowsSSE2(&dst[0], &src[0], whole, &offsets[0], &weights[0], len(offsets))
	}
	blendRowsPortably(dst[whole:], src[whole:], offsets, weights)
}

// blendColumns gives the same samples as blendColumnsPortably, for taps that filter made for this line.
func blendColumns(dst, line []byte, across []taps) {
	_, _ = dst[len(across)-1], line[:len(line)+overread]
	blendColumnsSSE2(&dst[0], &line[0], &across[0], len(across))
}

//go:noescape
func blendColumnsSSE2(dst, line *byte, across *taps, n int)

//go:noescape
func blendRowsSSE2(dst, src *byte, width int, offsets *int, weights *int16, rows int)
