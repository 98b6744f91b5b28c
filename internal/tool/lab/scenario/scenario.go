// Package scenario owns what the lab is asked to study: people, rooms, devices,
// traffic and settings, read from YAML and CSV or made up from a seed.
package scenario

import (
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/notify/disclosure"
)

// BuiltIn is the commented scenario that runs when none is named. It also
// supplies whatever another scenario leaves out.
//
//go:embed builtin.yaml
var BuiltIn string

// Day is the unit of Traffic.Days.
const Day = 24 * time.Hour

// Never is later than any watch.
const Never = time.Duration(math.MaxInt64)

// CoverSlot is the server's slot under --push-cover, unless another is given.
const CoverSlot = 30 * time.Second

// Transport is how a device is reached.
type Transport string

// The transports.
const (
	WebPush Transport = "webpush"
	Ntfy    Transport = "ntfy"
	Feed    Transport = "feed"
)

// What a scenario can choose from.
var (
	Transports  = []Transport{WebPush, Ntfy, Feed}
	Levels      = []api.Level{api.LevelNone, api.LevelContentFree, api.LevelSender, api.LevelPreview}
	Languages   = []string{"en", "ja", "ru"}
	Experiments = []string{"fields", "size", "timing", "faults", "replay"}
)

// Scenario has been checked against the limits.
type Scenario struct {
	People      []Person
	Rooms       []Room
	Traffic     Traffic
	Settings    []Setting
	Experiments []string
	// Worlds are scored, and the first Logged of them written out in full.
	Worlds, Logged int
	// Watch is how long the attacker has watched each time that it is scored, shortest first.
	Watch []time.Duration
	// Trace stands in for generated traffic unless it is nil.
	Trace *World

	Source Source
	// Note says what was left out to stay within the limits, if anything.
	Note string

	// places finds people and rooms by name while the scenario is read.
	places      map[[2]string]int
	ownSettings bool
}

// Stay is from when until when somebody is there. The zero value is always.
type Stay struct{ Joins, Leaves time.Duration }

func (s Stay) end() time.Duration { return cmp.Or(s.Leaves, Never) }

// Has reports whether at is within the stay.
func (s Stay) Has(at time.Duration) bool { return s.Joins <= at && at < s.end() }

// Within returns the part of s that other has too.
func (s Stay) Within(other Stay) Stay {
	if s.Joins = max(s.Joins, other.Joins); other.end() < s.end() {
		s.Leaves = other.Leaves
	}
	return s
}

// Person writes and reads in one language. Outside their Stay they have no devices.
type Person struct {
	Name, Language string
	Devices        []Device
	Quiet          disclosure.Quiet
	Stay
}

// Device is one push target.
type Device struct {
	Transport Transport
	Level     api.Level
	// Cover says that it takes cover pushes, if its transport and the server do.
	Cover bool
}

// Target is a device that a push service rings.
type Target struct {
	Device
	Owner int
}

// Targets lists all devices but feeds. A place in this list is all that the push service knows of one.
func (s *Scenario) Targets() (targets []Target) {
	for owner, p := range s.People {
		for _, d := range p.Devices {
			if d.Cover = d.Cover && d.Transport == WebPush; d.Transport != Feed {
				targets = append(targets, Target{d, owner})
			}
		}
	}
	return targets
}

// Room is a group of people.
type Room struct {
	Name     string
	Members  []Member
	MaxLevel api.Level
	// Conversations is how many start on an average day.
	Conversations float64
}

// Member is a person's place in a room. Its Stay is within the person's own.
type Member struct {
	Person int
	Muted  bool
	Stay
}

// Traffic describes generated messages.
type Traffic struct {
	Days int
	// Conversations is for a room that gives no figure of its own.
	Conversations float64
	// Messages and Gap are a conversation's mean length and mean pause.
	Messages float64
	Gap      time.Duration
	// Photos is the share of messages that have one.
	Photos float64

	// These say where the trace is, and how to read it.
	trace, dateOrder string
	columns          []string
	timeUnit         time.Duration
}

// Setting is one choice of the notifier's timing flags.
type Setting struct {
	Name               string
	Grace, Delay, Slot time.Duration
	// Cover is the share of the devices able to take cover pushes that get them. At 0, cover is off.
	Cover float64
}

// World is one run of the traffic.
type World struct {
	// Clock is the time of day at which the watch starts.
	Clock time.Duration
	// Messages are oldest first.
	Messages []Message
}

// Message is one message of a world.
type Message struct {
	// At is its time from the start of the watch.
	At time.Duration
	// Room and Sender are indexes, and Conversation numbers the burst that it is part of.
	Room, Sender, Conversation int
	Language, Text             string
	Photo                      bool
}

// Span is how long the push service can watch.
func (s *Scenario) Span() time.Duration {
	if s.Trace != nil {
		return s.Trace.Messages[len(s.Trace.Messages)-1].At
	}
	return time.Duration(s.Traffic.Days) * Day
}

// Devices counts everybody's devices.
func (s *Scenario) Devices() (n int) {
	for _, p := range s.People {
		n += len(p.Devices)
	}
	return n
}

// Pseudonymize replaces every name with a number, and every text of a trace with as many bytes of x.
func (s *Scenario) Pseudonymize() {
	for i := range s.People {
		s.People[i].Name = fmt.Sprint("person ", i+1)
	}
	for i := range s.Rooms {
		s.Rooms[i].Name = fmt.Sprint("room ", i+1)
	}
	if s.Trace != nil {
		for i, m := range s.Trace.Messages {
			s.Trace.Messages[i].Text = strings.Repeat("x", len(m.Text))
		}
	}
}

// folded overlooks the slips that would otherwise make two people of one: case, and a final full stop.
func folded(name string) string {
	return strings.ToLower(strings.ToUpper(strings.TrimRight(name, ".。")))
}

// person and room return an index, or -1.
func (s *Scenario) person(name string) int { return s.places[[2]string{"person", folded(name)}] - 1 }
func (s *Scenario) room(name string) int   { return s.places[[2]string{"room", folded(name)}] - 1 }

func (s *Scenario) forgetEverybody() { s.People, s.Rooms, s.places = nil, nil, map[[2]string]int{} }

func newDevice() Device { return Device{WebPush, api.LevelContentFree, true} }

func newPerson(name string) Person {
	return Person{Name: name, Language: Languages[0], Devices: []Device{newDevice()}}
}

func (s *Scenario) newRoom(name string) Room {
	return Room{Name: name, MaxLevel: api.LevelPreview, Conversations: s.Traffic.Conversations}
}

func (s *Scenario) addPerson(p Person) (index int, err error) {
	if len(s.People) == maxPeople {
		return 0, fmt.Errorf("%q is past the limit of %d people", p.Name, maxPeople)
	}
	s.People = append(s.People, p)
	s.places[[2]string{"person", folded(p.Name)}] = len(s.People)
	return len(s.People) - 1, nil
}

func (s *Scenario) addRoom(r Room) (index int, err error) {
	if len(s.Rooms) == maxRooms {
		return 0, fmt.Errorf("%q is past the limit of %d rooms", r.Name, maxRooms)
	}
	s.Rooms = append(s.Rooms, r)
	s.places[[2]string{"room", folded(r.Name)}] = len(s.Rooms)
	return len(s.Rooms) - 1, nil
}
