package live

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// depth is how many encodings may wrap a marker.
	depth = 3
	// digestPrefix is how much of a marker's hash gives it away. Fewer bytes would turn up in ciphertext by chance.
	digestPrefix = 8
	maxInflated  = 1 << 20
)

// haystack is some bytes, and everything that they decode to.
type haystack []layer

type layer struct {
	// how names the encodings that were undone, outermost first.
	how          []string
	data, folded []byte
}

var (
	escapes     = regexp.MustCompile(`%[[:xdigit:]]{2}|\\u00[[:xdigit:]]{2}`)
	urlAlphabet = strings.NewReplacer("-", "+", "_", "/")
)

// decoders return every way to read some part of data. One that fails half way returns what it has.
var decoders = []struct {
	name   string
	decode func(data []byte) [][]byte
}{
	{"base64", runs(`[\w+/-]{11,}`, 4, func(run string) ([]byte, error) {
		return base64.RawStdEncoding.DecodeString(urlAlphabet.Replace(run))
	})},
	{"hex", runs(`[[:xdigit:]]{16,}`, 2, hex.DecodeString)},
	{"base32", runs(`[A-Z2-7]{13,}|[a-z2-7]{13,}`, 8, func(run string) ([]byte, error) {
		return base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString(strings.ToUpper(run) + "AAAAAAAA"[len(run)%8:])
	})},
	{"escapes", func(data []byte) [][]byte {
		return [][]byte{escapes.ReplaceAllFunc(data, func(escape []byte) []byte {
			b, _ := strconv.ParseUint(string(escape[len(escape)-2:]), 16, 8) // The pattern matched two digits.
			return []byte{byte(b)}
		})}
	}},
	{"UTF-16", func(data []byte) [][]byte {
		if bytes.Count(data, []byte{0}) < markerLength/2+len(data)/100 { // Ciphertext has a few zeros too.
			return nil
		}
		return [][]byte{bytes.ReplaceAll(data, []byte{0}, nil)}
	}},
	{"gzip", inflate("\x1f\x8b", func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) })},
	{"zlib", inflate("\x78", zlib.NewReader)},
}

// runs decodes each run of an alphabet from every offset in its block, since what precedes the code may be letters too.
func runs(pattern string, block int, decode func(string) ([]byte, error)) func([]byte) [][]byte {
	alphabet := regexp.MustCompile(pattern)
	return func(data []byte) (readings [][]byte) {
		for _, run := range alphabet.FindAll(data, -1) {
			for offset := range block {
				reading, _ := decode(string(run[offset:]))
				readings = append(readings, reading)
			}
		}
		return readings
	}
}

func inflate(magic string, open func(io.Reader) (io.ReadCloser, error)) func([]byte) [][]byte {
	return func(data []byte) (readings [][]byte) {
		for i := range data {
			if !bytes.HasPrefix(data[i:], []byte(magic)) {
				continue
			}
			if r, err := open(bytes.NewReader(data[i:])); err == nil {
				reading, _ := io.ReadAll(io.LimitReader(r, maxInflated))
				readings = append(readings, reading)
			}
		}
		return readings
	}
}

func unpack(data []byte) haystack {
	h := haystack{{data: data}}
	for i := 0; i < len(h); i++ {
		outer := h[i]
		h[i].folded = bytes.ToLower(outer.data)
		if len(outer.how) == depth {
			continue
		}
		for _, d := range decoders {
			for _, reading := range d.decode(outer.data) {
				if len(reading) >= digestPrefix && !bytes.Equal(reading, outer.data) {
					h = append(h, layer{how: append(slices.Clone(outer.how), d.name), data: reading})
				}
			}
		}
	}
	return h
}

// find says in which form a marker is there, or "".
func (h haystack) find(marker string) string {
	plain := []byte(marker)
	a, b, c, d := md5.Sum(plain), sha1.Sum(plain), sha256.Sum256(plain), sha512.Sum512(plain)
	digests, folded := map[string][]byte{"MD5": a[:], "SHA-1": b[:], "SHA-256": c[:], "SHA-512": d[:]}, bytes.ToLower(plain)
	for _, l := range h {
		if bytes.Contains(l.folded, folded) {
			return strings.Join(append(slices.Clone(l.how), "plain text"), " of ")
		}
		for name, digest := range digests {
			if bytes.Contains(l.data, digest[:digestPrefix]) {
				return strings.Join(append(slices.Clone(l.how), name), " of ")
			}
		}
	}
	return ""
}
