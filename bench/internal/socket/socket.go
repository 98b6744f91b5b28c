// Package socket is the load generator's WebSocket client (RFC 6455). The generator shares its
// cores with the server and reads millions of messages a second, so unlike a general library this
// one takes no lock, sets no timer and makes no copy to read a message.
package socket

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
)

const (
	final  = 0x80
	masked = 0x80

	opText  = 0x1
	opClose = 0x8
	opPing  = 0x9
	opPong  = 0xa

	maxMessage = 16 << 20
)

// Conn may have one reader and any number of writers at a time.
type Conn struct {
	conn   net.Conn
	r      *bufio.Reader
	joined []byte // a message that came in fragments, or outgrew r
}

// Dial opens the socket at /chat with a read buffer of the given size. It closes when ctx ends.
func Dial(ctx context.Context, address, token string, buffer int) (*Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() {
		// A reset leaves no port in TIME_WAIT, where the rounds together would use them all up.
		_ = conn.(*net.TCPConn).SetLinger(0)
		conn.Close()
	})
	_, err = fmt.Fprintf(conn, "GET /chat HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n"+
		"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"+
		"Sec-WebSocket-Key: MDEyMzQ1Njc4OWFiY2RlZg==\r\n\r\n", address, token)
	if err != nil {
		return nil, err
	}
	c := &Conn{conn: conn, r: bufio.NewReaderSize(conn, buffer)}
	response, err := http.ReadResponse(c.r, nil)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusSwitchingProtocols {
		return nil, fmt.Errorf("the socket was refused: %s", response.Status)
	}
	return c, nil
}

// Write sends one text message of less than 64 KiB.
func (c *Conn) Write(message []byte) error { return c.write(opText, message) }

func (c *Conn) write(op byte, payload []byte) error {
	frame := append(make([]byte, 0, 8+len(payload)), final|op)
	switch n := len(payload); {
	case n < 126:
		frame = append(frame, masked|byte(n))
	case n < 1<<16:
		frame = binary.BigEndian.AppendUint16(append(frame, masked|126), uint16(n))
	default:
		return errors.New("the message is too long")
	}
	mask := [4]byte{0x5a, 0x17, 0xc3, 0x8e} // masks protect proxies, and there is none
	frame = append(frame, mask[:]...)
	for i, b := range payload {
		frame = append(frame, b^mask[i%4])
	}
	_, err := c.conn.Write(frame)
	return err
}

// Read returns the next message, which is valid until the next Read. It answers pings.
func (c *Conn) Read() ([]byte, error) {
	c.joined = c.joined[:0]
	for {
		first, length, err := c.readHeader()
		if err != nil {
			return nil, err
		}
		op := first & 0xf
		if op < opClose && (first != final|opText || length > c.r.Size()) {
			start := len(c.joined)
			c.joined = slices.Grow(c.joined, length)[:start+length]
			if _, err := io.ReadFull(c.r, c.joined[start:]); err != nil || first&final != 0 {
				return c.joined, err
			}
			continue
		}
		payload, err := c.next(length)
		switch {
		case err != nil || op == opText:
			return payload, err
		case op == opClose && length >= 2:
			return nil, fmt.Errorf("the server closed the socket: %d %s", binary.BigEndian.Uint16(payload), payload[2:])
		case op == opPing:
			if err := c.write(opPong, payload); err != nil {
				return nil, err
			}
		}
	}
}

func (c *Conn) readHeader() (first byte, length int, err error) {
	header, err := c.next(2)
	if err != nil {
		return 0, 0, err
	}
	first, n := header[0], uint64(header[1])
	if n >= 126 {
		width := 2
		if n > 126 {
			width = 8
		}
		if header, err = c.next(width); err != nil {
			return 0, 0, err
		}
		n = 0
		for _, b := range header {
			n = n<<8 | uint64(b)
		}
	}
	if n > maxMessage {
		return 0, 0, fmt.Errorf("a frame of %d bytes", n)
	}
	return first, int(n), nil
}

// next consumes n bytes and returns them where they lie in the buffer.
func (c *Conn) next(n int) ([]byte, error) {
	b, err := c.r.Peek(n)
	if err == nil {
		_, err = c.r.Discard(n)
	}
	return b, err
}
