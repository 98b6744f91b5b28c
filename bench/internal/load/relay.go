package load

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hagaki/hagaki/bench/internal/socket"
)

// Sizes of a socket's read buffer.
const (
	smallBuffer = 4 << 10
	largeBuffer = 64 << 10
)

// relay is a server that passes a room's messages on to sockets: Hagaki or centrifuge. It is all
// that the generator knows of their differences.
type relay interface {
	process() *server
	dial(person, buffer int) (*socket.Conn, error)
	join(c *socket.Conn, room int) error
	// awaitPresence reads until the server has told a joined socket that this many people are there.
	awaitPresence(c *socket.Conn, people int) error
	// sendCommand makes the nth message of a socket. text must need no escaping.
	sendCommand(room, n int, text string) []byte
	// acks counts the acknowledgements in a frame, and fails on a refusal.
	acks(frame []byte) (int, error)
}

// centrifuge speaks that library's JSON protocol, in which one frame may hold many messages.
type centrifuge struct{ *server }

var centrifugeRefusal = []byte(`"error":`)

func (v centrifuge) process() *server { return v.server }

func (v centrifuge) dial(person, buffer int) (*socket.Conn, error) {
	c, err := socket.Dial(v.stage.ctx, v.address, username(person), buffer)
	if err == nil {
		_, err = exchange(c, []byte(`{"id":1,"connect":{}}`), []byte(`"connect":`), centrifugeRefusal)
	}
	return c, err
}

func (centrifuge) join(c *socket.Conn, room int) error {
	// The reply calls the subscription recoverable only if history is on.
	subscribe := fmt.Appendf(nil, `{"id":2,"subscribe":{"channel":"room%d"}}`, room)
	_, err := exchange(c, subscribe, []byte(`"recoverable":true`), centrifugeRefusal)
	return err
}

func (centrifuge) awaitPresence(*socket.Conn, int) error { return nil }

func (centrifuge) sendCommand(room, n int, text string) []byte {
	return fmt.Appendf(nil, `{"id":%d,"publish":{"channel":"room%d","data":{"text":"%s"}}}`, n+3, room, text)
}

func (centrifuge) acks(frame []byte) (int, error) {
	return countIn(frame, []byte(`"publish":`), centrifugeRefusal)
}

// The names of centrifuge's two sides. Targets are held against the tuned one.
const (
	tunedSide   = "centrifuge, tuned"
	defaultSide = "centrifuge, default"
)

// relaySides gives the same work to Hagaki on a copy of st, and to centrifuge with each tuning.
func relaySides(st store, tunings map[string]string, work func(*stage, relay) (sample, error)) []side {
	sides := []side{{hagakiSide, func(s *stage) (sample, error) {
		h, err := st.serveCopy(s)
		if err != nil {
			return nil, err
		}
		return work(s, h)
	}}}
	for _, name := range slices.Sorted(maps.Keys(tunings)) {
		sides = append(sides, side{name, func(s *stage) (sample, error) {
			v, err := s.startPeer(tunings[name])
			if err != nil {
				return nil, err
			}
			return work(s, centrifuge{v})
		}})
	}
	return sides
}

// maxInFlight is how many sends Hagaki accepts from a socket before it has acked the first.
const maxInFlight = 256

// pipeline sends on one socket without waiting for each ack.
type pipeline struct {
	stage *stage
	relay relay
	conn  *socket.Conn
	free  chan struct{} // a token for each send that may yet go out
}

func newPipeline(s *stage, r relay, person int) (*pipeline, error) {
	c, err := r.dial(person, largeBuffer)
	if err != nil {
		return nil, err
	}
	p := &pipeline{s, r, c, make(chan struct{}, maxInFlight)}
	s.background(func() error {
		return readEach(c, func(frame []byte) error {
			n, err := r.acks(frame)
			if err != nil {
				return err
			}
			return p.release(n)
		})
	})
	return p, p.release(maxInFlight)
}

func (p *pipeline) release(n int) error {
	for range n {
		select {
		case p.free <- struct{}{}:
		default:
			return errors.New("more acks than sends")
		}
	}
	return nil
}

func (p *pipeline) send(room, n int, text string) error {
	if _, err := receive(p.stage, p.free); err != nil {
		return err
	}
	return p.conn.Write(p.relay.sendCommand(room, n, text))
}

// flush waits until every send has been acked.
func (p *pipeline) flush() error {
	for range maxInFlight {
		if _, err := receive(p.stage, p.free); err != nil {
			return err
		}
	}
	return p.release(maxInFlight)
}

// readEach passes every frame to f, until either fails.
func readEach(c *socket.Conn, f func(frame []byte) error) error {
	for {
		frame, err := c.Read()
		if err == nil {
			err = f(frame)
		}
		if err != nil {
			return err
		}
	}
}

// A numbered message is 200 bytes: a mark that occurs nowhere else in either protocol, its
// number, and words.
const (
	messageBytes = 200
	mark         = '~'
	digits       = 8
)

var filler = strings.Repeat(" The ferry leaves at noon, and I am waiting by the gate.", 4)[:messageBytes-1-digits]

func numbered(n int) string { return fmt.Sprintf("%c%0*d%s", mark, digits, n, filler) }

// cursor is the number of the message that a watcher must see next.
type cursor int

// advance moves past the numbered messages in a frame, and fails unless each is the next. It
// decodes no JSON, so that the generator stays light.
func (c *cursor) advance(frame []byte) error {
	for {
		at := bytes.IndexByte(frame, mark)
		if at < 0 {
			return nil
		}
		if frame = frame[at:]; len(frame) <= messageBytes || frame[messageBytes] != '"' {
			return fmt.Errorf("a message is not whole: %.300s", frame)
		}
		n := 0
		for _, digit := range frame[1 : 1+digits] {
			n = 10*n + int(digit-'0')
		}
		if n != int(*c) {
			return fmt.Errorf("a watcher got message %d in place of %d", n, *c)
		}
		*c++
		frame = frame[messageBytes:]
	}
}
