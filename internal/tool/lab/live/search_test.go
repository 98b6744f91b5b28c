package live

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAMarkerIsFoundInEveryFormAtEveryOffset(t *testing.T) {
	each := func(format string) func(string) string {
		return func(s string) (out string) {
			for _, b := range []byte(s) {
				out += fmt.Sprintf(format, b)
			}
			return out
		}
	}
	compress := func(open func(io.Writer) io.WriteCloser) func(string) string {
		return func(s string) string {
			var out bytes.Buffer
			w := open(&out)
			_, err := io.WriteString(w, s+strings.Repeat(" ", 500))
			require.NoError(t, err)
			require.NoError(t, w.Close())
			return out.String()
		}
	}
	url64 := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
	gzipped := compress(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
	forms := map[string]func(string) string{
		"upper case": strings.ToUpper, "hex": each("%02X"), "percent": each("%%%02x"), "JSON": each(`\u%04x`), "UTF-16": each("%c\x00"),
		"base64":    func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
		"base32":    func(s string) string { return base32.StdEncoding.EncodeToString([]byte(s)) },
		"base64url": url64, "gzip": gzipped, "zlib": compress(func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }),
		"nested": func(s string) string { return each("%%%02x")(url64(gzipped(s))) },
	}
	for name, encode := range forms {
		for offset := range 8 {
			marker := newMarker()
			h := unpack([]byte("Header: " + "abcdefgh"[:offset] + encode("\xfb\xff>?~~~~"[:offset]+marker) + "\r\n"))
			assert.NotEmpty(t, h.find(marker), "%s at offset %d", name, offset)
			assert.Empty(t, h.find(newMarker()), name)
		}
	}
}

func TestAMarkersHashIsFoundAndNamed(t *testing.T) {
	marker := newMarker()
	sum := sha256.Sum256([]byte(marker))
	assert.Equal(t, "base64 of SHA-256", unpack([]byte("Topic: "+base64.RawURLEncoding.EncodeToString(sum[:8]))).find(marker))
	assert.Equal(t, "hex of MD5", unpack(fmt.Appendf(nil, "tag=%x", md5.Sum([]byte(marker)))).find(marker))
}

func TestAMarkerIsFoundAmidCiphertext(t *testing.T) {
	marker, body := newMarker(), make([]byte, 2048)
	_, _ = rand.Read(body)
	assert.Empty(t, unpack(body).find(marker))
	copy(body[1000:], marker)
	assert.Equal(t, "plain text", unpack(body).find(marker))
}
