package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

const imageSide = 32

// padding brings a text close to the limit, at four bytes a character.
var padding = " " + strings.Repeat("📮", 7900)

// messageText finds what sender.command wrote.
var messageText = regexp.MustCompile(`s\d+-\d+`)

// sender is a client that retries each command until it has a final answer.
type sender struct {
	*world
	name   string
	device *rig.Client
	random *rand.Rand
	socket *rig.Socket

	commands []*Command
	images   map[string]uint64 // the seed of each uploaded image, by reference
}

// pending is a command that has no final answer yet.
type pending struct {
	*Command
	wire api.Command
}

func (s *sender) run() {
	defer s.hangUp()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.tickets:
		}
		room := s.rooms[s.random.IntN(len(s.rooms))]
		burst := []pending{s.compose(room)}
		for size := 1 + s.random.IntN(8); len(burst) < size && s.takeTicket(); {
			burst = append(burst, s.compose(room))
		}
		proper := len(burst)

		// One refused command, or one retry, must not disturb its neighbours.
		switch s.random.IntN(12) {
		case 0:
			burst = slices.Insert(burst, s.random.IntN(proper), s.improper(room))
		case 1:
			burst = slices.Insert(burst, s.random.IntN(proper), s.repeat(room)...)
		case 2:
			s.intrude(room)
		}
		s.deliver(s.device, burst, s.random.IntN(3) > 0)
		s.settled.Add(int64(proper))
	}
}

func (s *sender) takeTicket() bool {
	select {
	case <-s.tickets:
		return true
	default:
		return false
	}
}

// command records a new command, whose key is also its text.
func (s *sender) command(room string, refs ...string) pending {
	key := fmt.Sprintf("%s-%d", s.name, len(s.commands))
	c := &Command{Room: room, Actor: s.device.ActorID, Text: key, Refs: refs}
	s.commands = append(s.commands, c)
	return pending{c, rig.SendCommand(room, key, key, refs...)}
}

func (s *sender) compose(room string) pending {
	var refs []string
	if s.random.IntN(100) == 0 || s.photos.Load() && s.random.IntN(8) == 0 {
		refs = s.upload()
	}
	p := s.command(room, refs...)
	if s.bulky.Load() {
		p.wire.Text += padding
	}
	return p
}

// upload tries once, as a person would who then sends the words alone.
func (s *sender) upload() (refs []string) {
	seed := s.random.Uint64()
	var upload api.Upload
	ctx, cancel := context.WithTimeout(s.ctx, attemptLimit)
	defer cancel()
	resp, err := s.device.On(s.anyNode(s.random)).Fetch(ctx, "POST", "/api/v1/media", rig.Noise(imageSide, seed))
	if err != nil || resp.Status != 201 || json.Unmarshal(resp.Body, &upload) != nil {
		s.failedUploads.Add(1)
		return nil
	}
	s.images[upload.Ref] = seed
	return []string{upload.Ref}
}

// improper is a command that fails late, after its room is locked.
func (s *sender) improper(room string) pending {
	p := s.command(room, "no-such-image")
	p.Improper = true
	return p
}

// intrude sends as a person who is not a member.
func (s *sender) intrude(room string) {
	p := s.command(room)
	p.Actor, p.Improper = s.eve.ActorID, true
	s.deliver(s.eve, []pending{p}, false)
}

// repeat is an earlier command again, long after its ack and with another body.
func (s *sender) repeat(room string) []pending {
	c := s.commands[s.random.IntN(len(s.commands))]
	if c.Room != room || len(c.Acks) == 0 {
		return nil
	}
	return []pending{{c, rig.SendCommand(room, c.Text, "a retry's body must not count")}}
}

func (s *sender) deliver(device *rig.Client, burst []pending, overSocket bool) {
	for len(burst) > 0 && s.ctx.Err() == nil {
		ctx, cancel := context.WithTimeout(s.ctx, attemptLimit)
		if overSocket {
			burst = s.attemptSocket(ctx, burst)
		} else {
			burst = s.attemptHTTP(ctx, device.On(s.anyNode(s.random)), burst)
		}
		cancel()
		if len(burst) > 0 {
			s.failedAttempts.Add(1)
			s.backOff(s.random)
			// A key holds across the two ways to send.
			overSocket = device == s.device && s.random.IntN(2) == 0
		}
	}
}

// attemptHTTP returns the commands that are still pending.
func (s *sender) attemptHTTP(ctx context.Context, device *rig.Client, burst []pending) []pending {
	for i, p := range burst {
		s.stamp(p)
		resp, err := device.Fetch(ctx, "POST", "/api/v1/rooms/"+p.Room+"/events", p.wire)
		var answer rig.Frame
		if err != nil || json.Unmarshal(resp.Body, &answer) != nil {
			return burst[i:]
		}
		if failure := resp.Failure(); failure != nil {
			answer.Code, answer.Retryable = failure.Code, failure.Retryable
		}
		if !s.record(p, answer, 0) {
			return burst[i:]
		}
	}
	return nil
}

// attemptSocket writes the whole burst before it reads any answer, and returns
// the commands that are still pending.
func (s *sender) attemptSocket(ctx context.Context, burst []pending) []pending {
	if s.socket == nil {
		var err error
		if s.socket, err = s.device.On(s.anyNode(s.random)).Connect(ctx); err != nil {
			return burst
		}
	}
	id := s.clock.Add(1)
	for _, p := range burst {
		s.stamp(p)
		if s.socket.Write(ctx, p.wire) != nil {
			break // The read fails too, after any answers that did arrive.
		}
	}
	for answers := len(burst); answers > 0; {
		frame, err := s.socket.Read(ctx)
		if err != nil {
			s.hangUp()
			break
		}
		if frame.Type != "ack" && frame.Type != "error" {
			continue
		}
		answers--
		i := slices.IndexFunc(burst, func(p pending) bool { return p.Text == frame.ClientMessageID })
		if i < 0 {
			s.t.Errorf("%s got an answer to nothing that it awaits: %s", s.name, frame)
		} else if s.record(burst[i], frame, id) {
			burst = slices.Delete(burst, i, i+1)
		}
	}
	return burst
}

func (s *sender) hangUp() {
	if s.socket != nil {
		s.socket.Close()
		s.socket = nil
	}
}

func (s *sender) stamp(p pending) {
	if p.Sent == 0 {
		p.Sent = s.clock.Add(1)
	}
}

// record notes an answer, and reports whether it is final.
func (s *sender) record(p pending, answer rig.Frame, burst int64) bool {
	switch {
	case answer.Retryable:
		s.retryableErrors.Add(1)
		return false
	case answer.Code != "":
		p.Refusal = answer.Code
	default:
		if len(p.Acks) == 0 {
			p.Answered = s.clock.Add(1)
		}
		p.Acks = append(p.Acks, Ack{Event{answer.Seq, answer.MessageID}, answer.Duplicate, burst})
	}
	return true
}
