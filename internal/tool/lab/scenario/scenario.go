// Package scenario owns what the lab is asked to study: people, rooms, devices,
// traffic and settings, read from YAML and CSV or made up from a seed.
package scenario

import (
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
)

// BuiltIn is the commented scenario that runs when none is named. It also
// supplies whatever another scenario leaves out.
//
//go:embed builtin.yaml
var BuiltIn string

// The limits, which docs/lab.md states.
const (
	maxScenarioBytes = 1 << 20
	maxTraceBytes    = 16 << 20
	maxTraceRows     = 50_000
	maxTraceSpan     = 366 * Day
	maxName          = 100
	maxPeople        = 100
	maxDevices       = 120
	maxRooms         = 100
	maxSettings      = 12
	maxDays          = 60
	minWorlds        = 5
	maxWorlds        = 100
	maxPushes        = 60_000_000 // over all worlds and settings
	maxMessages      = 2_000_000  // over all worlds
)

// Day is the unit of Traffic.Days.
const Day = 24 * time.Hour

// PracticeWorlds is how many worlds the timing attacker gets before it is scored.
const PracticeWorlds = 12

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
	Experiments = []string{"fields", "size", "timing", "faults"}
)

// Scenario has been checked against the limits.
type Scenario struct {
	People      []Person
	Rooms       []Room
	Traffic     Traffic
	Settings    []Setting
	Worlds      int
	Experiments []string
	// Trace, oldest first, stands in for generated traffic unless it is nil.
	Trace []Message
}

// Person writes and reads in one language.
type Person struct {
	Name, Language string
	Devices        []Device
}

// Device is one push target.
type Device struct {
	Transport Transport
	Level     api.Level
}

// Room is a group of people.
type Room struct {
	Name string
	// Members are indexes into People.
	Members  []int
	MaxLevel api.Level
	// Conversations is how many start on an average day.
	Conversations float64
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

	trace, dateOrder string
}

// Setting is one choice of the notifier's timing flags.
type Setting struct {
	Name               string
	Grace, Delay, Slot time.Duration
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

// Load reads a YAML scenario, or a trace alone if path ends in .csv or .tsv.
// The empty path is the built-in scenario.
func Load(path string) (*Scenario, error) {
	s := &Scenario{}
	if err := s.readYAML(BuiltIn); err != nil {
		return nil, fmt.Errorf("the built-in scenario: %w", err)
	}
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case path == "":
	case slices.Contains([]string{".xlsx", ".xls", ".ods", ".numbers"}, extension):
		return nil, fmt.Errorf("%q is a workbook: save it as CSV (UTF-8)", path)
	case extension == ".csv" || extension == ".tsv":
		s.People, s.Rooms, s.Traffic.trace = nil, nil, path
	default:
		if err := readFile(path, maxScenarioBytes, s.readYAML); err != nil {
			return nil, err
		}
		if trace := s.Traffic.trace; trace != "" && !filepath.IsAbs(trace) {
			s.Traffic.trace = filepath.Join(filepath.Dir(path), trace)
		}
	}
	if s.Traffic.trace != "" {
		if err := readFile(s.Traffic.trace, maxTraceBytes, s.readTrace); err != nil {
			return nil, err
		}
	}
	if err := s.checkSize(); err != nil {
		return nil, fmt.Errorf("%q: %w", path, err)
	}
	return s, nil
}

// Span is how long the push service can watch.
func (s *Scenario) Span() time.Duration {
	if s.Trace != nil {
		return s.Trace[len(s.Trace)-1].At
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

func (s *Scenario) checkSize() error {
	if len(s.Rooms) == 0 {
		return errors.New("there are people but no rooms: add rooms, or a trace")
	}
	if n := s.Devices(); n > maxDevices {
		return fmt.Errorf("there are %d devices, and the limit is %d", n, maxDevices)
	}
	var messages, pushes float64
	audience := make([]float64, len(s.Rooms))
	for i, room := range s.Rooms {
		for _, member := range room.Members {
			audience[i] += float64(len(s.People[member].Devices))
		}
		n := room.Conversations * s.Traffic.Messages * float64(s.Traffic.Days)
		messages, pushes = messages+n, pushes+n*audience[i]
	}
	worlds := float64(PracticeWorlds)
	if s.Trace == nil {
		worlds += float64(s.Worlds)
	}
	messages, pushes = messages*worlds, pushes*worlds
	for _, m := range s.Trace {
		pushes += audience[m.Room]
	}
	const remedy = "use fewer days, worlds, conversations or settings, or a shorter trace"
	if messages > maxMessages {
		return fmt.Errorf("it would make about %.0f messages, and the limit is %d: %s", messages, maxMessages, remedy)
	}
	if pushes *= float64(len(s.Settings)); pushes > maxPushes {
		return fmt.Errorf("it would make about %.0f pushes, and the limit is %d: %s", pushes, maxPushes, remedy)
	}
	return nil
}

// sameName overlooks the slips that would otherwise make two people of one: case, and a final full stop.
func sameName(a, b string) bool {
	return strings.EqualFold(strings.TrimRight(a, ".。"), strings.TrimRight(b, ".。"))
}

func (s *Scenario) person(name string) int {
	return slices.IndexFunc(s.People, func(p Person) bool { return sameName(p.Name, name) })
}

func (s *Scenario) room(name string) int {
	return slices.IndexFunc(s.Rooms, func(r Room) bool { return sameName(r.Name, name) })
}

func newDevice() Device { return Device{WebPush, api.LevelContentFree} }

// addPerson adds somebody with one new device, and returns their index.
func (s *Scenario) addPerson(name string) (int, error) {
	if len(s.People) == maxPeople {
		return 0, fmt.Errorf("%q is past the limit of %d people", name, maxPeople)
	}
	s.People = append(s.People, Person{name, Languages[0], []Device{newDevice()}})
	return len(s.People) - 1, nil
}

func (s *Scenario) addRoom(name string) (int, error) {
	if len(s.Rooms) == maxRooms {
		return 0, fmt.Errorf("%q is past the limit of %d rooms", name, maxRooms)
	}
	s.Rooms = append(s.Rooms, Room{Name: name, MaxLevel: api.LevelPreview, Conversations: s.Traffic.Conversations})
	return len(s.Rooms) - 1, nil
}
