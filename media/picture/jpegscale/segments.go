package jpegscale

import (
	"bytes"
	"encoding/binary"
)

// Markers, from table B.1.
const (
	markerSOF0  = 0xc0 // baseline
	markerSOF1  = 0xc1 // extended sequential
	markerSOF2  = 0xc2 // progressive
	markerDHT   = 0xc4
	markerSOF15 = 0xcf
	markerRST0  = 0xd0
	markerRST7  = 0xd7
	markerSOI   = 0xd8
	markerEOI   = 0xd9
	markerSOS   = 0xda
	markerDQT   = 0xdb
	markerDRI   = 0xdd
	markerAPP0  = 0xe0
	markerAPP14 = 0xee
)

// nextMarker returns the first marker in data and what follows it. It passes over coded data,
// fill bytes, and the stray bytes that some writers leave between segments.
func nextMarker(data []byte) (marker byte, rest []byte, err error) {
	for {
		i := bytes.IndexByte(data, 0xff)
		if i < 0 || i+1 == len(data) {
			return 0, nil, ErrTruncated
		}
		data = data[i+1:]
		if data[0] >= markerSOF0 && data[0] != 0xff {
			return data[0], data[1:], nil
		}
	}
}

func isRestart(marker byte) bool { return markerRST0 <= marker && marker <= markerRST7 }

// nextSegment returns the first marker in data that has a body, or else the end marker.
func nextSegment(data []byte) (marker byte, body, rest []byte, err error) {
	for {
		marker, data, err = nextMarker(data)
		if err != nil || marker == markerEOI {
			return marker, nil, data, err
		}
		if isRestart(marker) || marker == markerSOI {
			continue
		}
		if len(data) < 2 {
			return 0, nil, nil, ErrTruncated
		}
		length := int(binary.BigEndian.Uint16(data))
		if length < 2 {
			return 0, nil, nil, corrupt("bad segment length")
		}
		if length > len(data) {
			return 0, nil, nil, ErrTruncated
		}
		return marker, data[2:length], data[length:], nil
	}
}

// nextScan takes in the segments before the next scan and returns that scan's header, or nil at
// the end marker.
func (d *decoder) nextScan() ([]byte, error) {
	for {
		marker, body, rest, err := nextSegment(d.rest)
		if err != nil {
			return nil, err
		}
		d.rest = rest
		if marker == markerEOI {
			return nil, nil
		}
		d.out.bytes = append(binary.BigEndian.AppendUint16(append(d.out.bytes, 0xff, marker), uint16(2+len(body))), body...)
		if marker == markerSOS {
			return body, nil
		}
		if err := d.define(marker, body); err != nil {
			return nil, err
		}
	}
}

func (d *decoder) define(marker byte, body []byte) error {
	switch {
	case marker == markerSOF0 || marker == markerSOF1 || marker == markerSOF2:
		return d.defineFrame(body, marker == markerSOF2)
	case marker == markerDHT:
		return d.defineHuffman(body)
	case markerSOF2 < marker && marker <= markerSOF15:
		return corrupt("lossless, hierarchical or arithmetic coding")
	case marker == markerDQT:
		return d.defineQuantization(body)
	case marker == markerDRI:
		if len(body) != 2 {
			return corrupt("bad restart interval")
		}
		d.restartInterval = int(binary.BigEndian.Uint16(body))
	case marker == markerAPP0 && bytes.HasPrefix(body, []byte("JFIF\x00")):
		d.jfif = true
	case marker == markerAPP14 && len(body) >= 12 && bytes.HasPrefix(body, []byte("Adobe")):
		d.adobe = body[11:12]
	}
	return nil
}

// defineQuantization reads a DQT segment (B.2.4.1).
func (d *decoder) defineQuantization(body []byte) error {
	for len(body) > 0 {
		width, id := 1+int(body[0]>>4), body[0]&15
		body = body[1:]
		if width > 2 || id > 3 || len(body) < 64*width {
			return corrupt("bad quantization table")
		}
		if d.quant[id] == nil {
			d.quant[id] = new([64]uint16)
		}
		for k := range d.quant[id] {
			if width == 1 {
				d.quant[id][k] = uint16(body[k])
			} else {
				d.quant[id][k] = binary.BigEndian.Uint16(body[2*k:])
			}
		}
		body = body[64*width:]
	}
	return nil
}

// defineHuffman reads a DHT segment (B.2.4.2).
func (d *decoder) defineHuffman(body []byte) error {
	for len(body) > 0 {
		class, id := body[0]>>4, body[0]&15
		if class > 1 || id > 3 || len(body) < 17 {
			return corrupt("bad Huffman table")
		}
		symbols := 0
		for _, n := range body[1:17] {
			symbols += int(n)
		}
		if symbols > 256 || len(body) < 17+symbols {
			return corrupt("bad Huffman table")
		}
		slot := &d.huffman[class][id]
		slot.definition, slot.built = body[1:17+symbols], false
		body = body[17+symbols:]
	}
	return nil
}
