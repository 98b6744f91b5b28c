package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hagaki/hagaki/internal/server"
)

// longestWait is the server's own limit on --push-grace, --push-delay and --push-slot.
const longestWait = 6 * time.Hour

// readYAML replaces the parts of s that text gives.
func (s *Scenario) readYAML(text string) error {
	root, err := document(text)
	if err != nil {
		return err
	}
	// Rooms refer to people and to traffic, wherever in the file those are.
	var people, rooms *yaml.Node
	later := func(into **yaml.Node) reader {
		return func(_ string, n *yaml.Node) error { *into = n; return nil }
	}
	t, usual := &s.Traffic, s.Traffic.Conversations
	err = mapping(map[string]reader{
		"people": later(&people), "rooms": later(&rooms),
		"worlds": number(&s.Worlds, minWorlds, maxWorlds),
		"traffic": mapping(map[string]reader{
			"days": number(&t.Days, 1, maxDays), "conversations": conversations(&t.Conversations),
			"messages": number(&t.Messages, 1, 1000), "gap": duration(&t.Gap, time.Second, time.Hour),
			"photos": number(&t.Photos, 0, 1), "date-order": oneOf(&t.dateOrder, []string{dayFirst, monthFirst}),
			"trace": scalar(func(_, path string) error { t.trace = path; return nil }),
		}),
		"settings":    replacing(&s.Settings, list(1, maxSettings, s.readSetting)),
		"experiments": replacing(&s.Experiments, list(1, len(Experiments), s.readExperiment)),
	})("a scenario", root)
	if err != nil {
		return err
	}
	if people != nil || rooms != nil || t.trace != "" {
		s.People, s.Rooms = nil, nil
	}
	for i := range s.Rooms { // The built-in rooms keep their proportions.
		s.Rooms[i].Conversations *= t.Conversations / usual
	}
	if people != nil {
		if err := list(2, maxPeople, s.readPerson)("people", people); err != nil {
			return err
		}
	}
	if rooms != nil {
		return list(1, maxRooms, func(_ string, n *yaml.Node) error { return s.readRoom(n, people != nil) })("rooms", rooms)
	}
	return nil
}

func document(text string) (*yaml.Node, error) {
	// Text copied from a web page has no-break spaces where YAML needs plain ones.
	decoder := yaml.NewDecoder(strings.NewReader(strings.ReplaceAll(text, "\u00a0", " ")))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, errors.New(`the file is empty: "hagaki lab init" writes a scenario to start from`)
	} else if err != nil {
		return nil, notYAML(text, err)
	}
	if err := decoder.Decode(&second); err == nil && second.Content[0].Tag != "!!null" {
		return nil, atLine(second.Line, `a file holds one scenario, and "---" starts another`)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, notYAML(text, err)
	}
	return first.Content[0], nil
}

// notYAML names two slips that the parser reports obscurely, or on another line.
func notYAML(text string, err error) error {
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimLeft(line, " "); strings.HasPrefix(line, "\t") {
			return atLine(i+1, "it is indented with a tab, and YAML takes only spaces")
		} else if strings.HasPrefix(line, "```") {
			return atLine(i+1, "remove the code fence")
		}
	}
	return fmt.Errorf("%s (check the indentation, quotes and brackets there)", strings.TrimPrefix(err.Error(), "yaml: "))
}

// replacing drops the built-in items before read adds its own.
func replacing[T any](items *[]T, read reader) reader {
	return func(key string, n *yaml.Node) error {
		*items = nil
		return read(key, n)
	}
}

func conversations(into *float64) reader { return number(into, 0.01, 1000) }

func (s *Scenario) readExperiment(key string, n *yaml.Node) error {
	var experiment string
	err := oneOf(&experiment, Experiments)(key, n)
	s.Experiments = append(s.Experiments, experiment)
	return err
}

// named reads something that has a name, and may be nothing but its name.
func named(what string, n *yaml.Node, into *string, taken func(string) int, others map[string]reader) error {
	others["name"] = name(into)
	read := mapping(others)
	if n.Kind == yaml.ScalarNode && !strings.Contains(n.Value, ":") {
		read = name(into)
	}
	switch err := read(what, n); {
	case err != nil:
		return err
	case *into == "":
		return atLine(n.Line, "%s needs a name", what)
	case taken(*into) >= 0:
		return atLine(n.Line, "there is already %s named %q", what, *into)
	}
	return nil
}

func (s *Scenario) readPerson(_ string, n *yaml.Node) error {
	p := Person{Language: Languages[0], Devices: []Device{newDevice()}}
	err := named("a person", n, &p.Name, s.person, map[string]reader{
		"language": oneOf(&p.Language, Languages),
		"devices": replacing(&p.Devices, list(0, maxDevices, func(_ string, n *yaml.Node) error {
			d := newDevice()
			read := mapping(map[string]reader{"transport": oneOf(&d.Transport, Transports), "level": oneOf(&d.Level, Levels)})
			if n.Kind == yaml.ScalarNode {
				read = oneOf(&d.Transport, Transports)
			}
			err := read("a device", n)
			p.Devices = append(p.Devices, d)
			return err
		})),
	})
	s.People = append(s.People, p)
	return err
}

// readRoom takes its members for new people, unless people were listed.
func (s *Scenario) readRoom(n *yaml.Node, listed bool) error {
	room := Room{MaxLevel: Levels[len(Levels)-1], Conversations: s.Traffic.Conversations}
	member := scalar(func(_, value string) error {
		who, err := cleanName("member", value)
		if err != nil {
			return err
		}
		i := s.person(who)
		switch {
		case i < 0 && listed:
			return fmt.Errorf("%q is not among the people", who)
		case i < 0:
			i, err = s.addPerson(who)
		case slices.Contains(room.Members, i):
			return fmt.Errorf("%q is in this room twice", who)
		}
		room.Members = append(room.Members, i)
		return err
	})
	err := named("a room", n, &room.Name, s.room, map[string]reader{
		"members": list(2, maxPeople, member), "max-level": oneOf(&room.MaxLevel, Levels),
		"conversations": conversations(&room.Conversations),
	})
	if err == nil && room.Members == nil {
		return atLine(n.Line, "the room %q needs members", room.Name)
	}
	s.Rooms = append(s.Rooms, room)
	return err
}

func (s *Scenario) readSetting(_ string, n *yaml.Node) error {
	shipped := server.Defaults().Notify
	setting := Setting{Grace: shipped.Grace, Delay: shipped.Delay, Slot: shipped.Slot}
	err := mapping(map[string]reader{
		"name": name(&setting.Name), "grace": duration(&setting.Grace, 0, longestWait),
		"delay": duration(&setting.Delay, 0, longestWait), "slot": duration(&setting.Slot, 0, longestWait),
	})("a setting", n)
	if err != nil {
		return err
	}
	var flags []string
	describe := func(flag string, value, usual time.Duration) {
		if value != usual {
			flags = append(flags, flag+" "+flagValue(value))
		}
	}
	describe("grace", setting.Grace, shipped.Grace)
	describe("delay", setting.Delay, shipped.Delay)
	describe("slot", setting.Slot, shipped.Slot)
	setting.Name = cmp.Or(setting.Name, strings.Join(flags, " + "), "shipped")
	if slices.ContainsFunc(s.Settings, func(other Setting) bool { return other.Name == setting.Name }) {
		return atLine(n.Line, "there is already a setting named %q", setting.Name)
	}
	s.Settings = append(s.Settings, setting)
	return nil
}
