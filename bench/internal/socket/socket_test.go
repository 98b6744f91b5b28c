package socket

import (
	"bufio"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// recorder is a connection that keeps what is written to it.
type recorder struct {
	net.Conn
	written []byte
}

func (r *recorder) Write(b []byte) (int, error) {
	r.written = append(r.written, b...)
	return len(b), nil
}

func receiving(wire string) (*Conn, *recorder) {
	r := new(recorder)
	return &Conn{conn: r, r: bufio.NewReaderSize(strings.NewReader(wire), 512)}, r
}

func TestReadTakesEveryLengthFragmentsAndPings(t *testing.T) {
	medium, long := strings.Repeat("m", 256), strings.Repeat("l", 65536)
	c, r := receiving("\x81\x05Hello" + "\x01\x03Hel" + "\x89\x01p" + "\x80\x02lo" + "\x81\x7e\x01\x00" + medium +
		"\x81\x7f\x00\x00\x00\x00\x00\x01\x00\x00" + long + "\x88\x06\x03\xf5slow")
	for _, want := range []string{"Hello", "Hello", medium, long} {
		got, err := c.Read()
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
	_, err := c.Read()
	require.ErrorContains(t, err, "1013 slow")

	require.Len(t, r.written, 7)
	assert.Equal(t, []byte{final | opPong, masked | 1}, r.written[:2])
	assert.Equal(t, byte('p'), r.written[6]^r.written[2])
}

func TestACutMessageIsAnError(t *testing.T) {
	c, _ := receiving("\x81\x05Hel")
	_, err := c.Read()
	require.ErrorIs(t, err, io.EOF)
}
