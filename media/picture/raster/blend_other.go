//go:build !amd64 || purego

package raster

func blendRows(dst, src []byte, offsets []int, weights []int16) {
	blendRowsPortably(dst, src, offsets, weights)
}

func blendColumns(dst, line []byte, across []taps) { blendColumnsPortably(dst, line, across) }
