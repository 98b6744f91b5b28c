package load

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// Each room's clients saw its first messages, and missed the next ones. One more is sent while
// they resume, to land on either side of the seam between replay and live events.
const (
	seenMessages   = 5
	missedMessages = 20
	liveMessage    = seenMessages + missedMessages
)

var (
	resumeTotal = metric{"Until all have caught up", "ms"}
	resumeEach  = metric{"Time", "µs a socket"}
	resumeCPU   = metric{"Server CPU", "µs a socket"}
)

func resumeRow() Row {
	const many, few = "5,000 sockets", "500 sockets"
	return Row{
		ID: "resume", Work: "Sockets resuming at once after a restart, none skipping an event",
		prepare: func(s *stage) ([]side, error) {
			people := s.count(500)
			o, err := stageOutage(s, 10*people, min(people, crowdRoomSize))
			return []side{
				{many, func(s *stage) (sample, error) { return o.resume(s, 10*people) }},
				{few, func(s *stage) (sample, error) { return o.resume(s, people) }},
			}, err
		},
		figures: []figure{
			// Linear growth makes this 1. The margin is the one that ten times the messages get.
			{resumeEach, many, few, atMost(1.5)},
			{resumeTotal, many, few, nil},
			{resumeCPU, many, few, nil},
		},
	}
}

// outage is a stopped server's store, and where its clients had got to.
type outage struct {
	store
	roomSize int
	commands [][]byte // each room's resume
}

func stageOutage(s *stage, people, roomSize int) (outage, error) {
	h, err := populate(s, people, roomSize)
	if err != nil {
		return outage{}, err
	}
	defer h.Stop()
	o := outage{h.store, roomSize, make([][]byte, len(h.rooms))}
	return o, s.each(len(h.rooms), setUpAtOnce, func(room int) error {
		var at struct{ Epoch string }
		if err := h.call(http.MethodGet, "/rooms/"+h.rooms[room]+"/messages", h.tokens[room*roomSize], nil, &at); err != nil {
			return err
		}
		for n := range liveMessage {
			a, err := h.post(room*roomSize, room, n)
			if err != nil {
				return err
			}
			if n == seenMessages-1 {
				o.commands[room] = fmt.Appendf(nil, `{"version":1,"type":"resume","roomId":%q,"epoch":%q,"after":%d,"afterId":%q}`,
					h.rooms[room], at.Epoch, a.Seq, a.MessageID)
			}
		}
		return nil
	})
}

// post sends numbered message n over HTTP.
func (h *hagaki) post(person, room, n int) (a ack, err error) {
	command := json.RawMessage(h.sendCommand(room, n, numbered(n)))
	err = h.call(http.MethodPost, "/rooms/"+h.rooms[room]+"/events", h.tokens[person], command, &a)
	return a, err
}

func (o outage) resume(s *stage, people int) (sample, error) {
	h, err := o.serveCopy(s)
	if err != nil {
		return nil, err
	}
	c, err := s.measure(func() error {
		return s.each(people, people, func(person int) error { return o.catchUp(h, person) })
	}, h.server)
	return sample{
		resumeTotal: milliseconds(c.elapsed),
		resumeEach:  microsecondsEach(c.elapsed, people),
		resumeCPU:   microsecondsEach(c.cpu, people),
	}, err
}

// catchUp returns once a new socket has had every message that it missed, and the live one.
// A reset would begin at message 0, and so fail.
func (o outage) catchUp(h *hagaki, person int) error {
	room := person / o.roomSize
	c, err := h.dial(person, smallBuffer)
	if err == nil {
		err = c.Write(o.commands[room])
	}
	if err == nil && person%o.roomSize == 0 {
		_, err = h.post(person, room, liveMessage)
	}
	if err != nil {
		return err
	}
	next := cursor(seenMessages)
	for joined := 0; joined == 0 || next <= liveMessage; {
		frame, err := c.Read()
		if err != nil {
			return err
		}
		n, err := countIn(frame, joinedFrame, errorFrame)
		if err := errors.Join(err, next.advance(frame)); err != nil {
			return err
		}
		joined += n
	}
	// Reading on catches a message that comes twice.
	h.stage.background(func() error { return readEach(c, next.advance) })
	return nil
}
