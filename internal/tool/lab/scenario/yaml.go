package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hagaki/hagaki/internal/server"
	"github.com/hagaki/hagaki/notify/disclosure"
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
	var people, rooms, crowd *yaml.Node
	later := func(into **yaml.Node) reader {
		return func(_ string, n *yaml.Node) error { *into = n; return nil }
	}
	t, usual := &s.Traffic, s.Traffic.Conversations
	err = mapping(map[string]reader{
		"people": later(&people), "rooms": later(&rooms), "crowd": later(&crowd),
		"worlds": number(&s.Worlds, minWorlds, maxWorlds), "logged-worlds": number(&s.Logged, 0, maxWorlds),
		"watch": appending(&s.Watch, 1, maxWatches, func(d *time.Duration) reader { return duration(d, time.Minute, maxTraceSpan) }),
		"traffic": mapping(map[string]reader{
			"days": number(&t.Days, 1, maxDays), "conversations": conversations(&t.Conversations),
			"messages": number(&t.Messages, 1, 1000), "gap": duration(&t.Gap, time.Second, time.Hour),
			"photos": number(&t.Photos, 0, 1), "date-order": oneOf(&t.dateOrder, []string{dayFirst, monthFirst}),
			"trace":     scalar(func(_, path string) error { t.trace = path; return nil }),
			"time-unit": duration(&t.timeUnit, time.Microsecond, Day), "columns": appending(&t.columns, 3, 20, name),
		}),
		"settings":    appending(&s.Settings, 1, maxSettings, s.setting),
		"experiments": appending(&s.Experiments, 1, len(Experiments), func(e *string) reader { return oneOf(e, Experiments) }),
	})("a scenario", root)
	if err != nil {
		return err
	}
	if people != nil || rooms != nil || crowd != nil || t.trace != "" {
		s.forgetEverybody()
	}
	if crowd != nil && (people != nil || rooms != nil || t.trace != "") {
		return atLine(crowd.Line, "a crowd makes up its own people, rooms and traffic: remove it, or people, rooms and trace")
	} else if crowd != nil {
		return s.readCrowd(crowd)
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

func conversations(into *float64) reader { return number(into, 0.01, 1000) }

// readCrowd makes up people and rooms, the same ones each time.
func (s *Scenario) readCrowd(n *yaml.Node) error {
	people, rooms, size := 100, 0, 5
	err := mapping(map[string]reader{
		"people": number(&people, 2, maxPeople), "rooms": number(&rooms, 1, maxPeople), "members": number(&size, 2, maxPeople),
	})("a crowd", n)
	if err != nil {
		return err
	} else if size > people {
		return atLine(n.Line, "%d people cannot fill a room of %d members", people, size)
	}
	for i := range people {
		s.People = append(s.People, newPerson(fmt.Sprint("person ", i+1)))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range cmp.Or(rooms, max(1, 2*people/size)) {
		room := s.newRoom(fmt.Sprint("room ", i+1))
		for _, person := range random.Perm(people)[:size] {
			room.Members = append(room.Members, Member{Person: person})
		}
		s.Rooms = append(s.Rooms, room)
	}
	return nil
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

// staying is named for somebody who may join and leave.
func staying(what string, n *yaml.Node, into *string, taken func(string) int, stay *Stay, others map[string]reader) error {
	others["joins"], others["leaves"] = duration(&stay.Joins, 0, maxTraceSpan), duration(&stay.Leaves, time.Minute, maxTraceSpan)
	err := named(what, n, into, taken, others)
	if err == nil && stay.end() <= stay.Joins {
		return atLine(n.Line, "%q must join before leaving", *into)
	}
	return err
}

var clockRange = regexp.MustCompile(`^(\d\d?:\d\d) ?(?:[-–]|to) ?(\d\d?:\d\d)$`)

func quietHours(into *disclosure.Quiet) reader {
	return scalar(func(key, value string) (err error) {
		ends := clockRange.FindStringSubmatch(tidy(value))
		if ends == nil {
			return fmt.Errorf("%s must look like 22:00-07:00, not %.40q", key, value)
		}
		daily := disclosure.Span{Days: strings.Fields("mon tue wed thu fri sat sun"), From: ends[1], To: ends[2]}
		*into, err = disclosure.QuietHours{TimeZone: "UTC", Spans: []disclosure.Span{daily}}.Parse()
		return err
	})
}

func device(d *Device) reader {
	return func(_ string, n *yaml.Node) error {
		*d = newDevice()
		transport := oneOf(&d.Transport, Transports)
		if n.Kind == yaml.ScalarNode {
			return transport("a device", n)
		}
		return mapping(map[string]reader{"transport": transport, "level": oneOf(&d.Level, Levels), "cover": yesOrNo(&d.Cover)})("a device", n)
	}
}

func (s *Scenario) readPerson(_ string, n *yaml.Node) error {
	p := newPerson("")
	err := staying("a person", n, &p.Name, s.person, &p.Stay, map[string]reader{
		"language": oneOf(&p.Language, Languages), "quiet-hours": quietHours(&p.Quiet), "devices": appending(&p.Devices, 0, maxDevices, device),
	})
	if err == nil {
		_, err = s.addPerson(p)
	}
	return err
}

// readRoom takes its members for new people, unless people were listed.
func (s *Scenario) readRoom(n *yaml.Node, listed bool) error {
	room, seated := s.newRoom(""), map[int]bool{}
	member := func(m *Member) reader {
		return func(_ string, n *yaml.Node) error {
			var who string
			var err error
			if n.Kind == yaml.ScalarNode {
				err = name(&who)("a member", n)
			} else {
				err = staying("a member", n, &who, func(string) int { return -1 }, &m.Stay, map[string]reader{"muted": yesOrNo(&m.Muted)})
			}
			switch m.Person = s.person(who); {
			case err != nil:
				return err
			case m.Person < 0 && listed:
				return atLine(n.Line, "%q is not among the people", who)
			case seated[m.Person]:
				return atLine(n.Line, "%q is in this room twice", who)
			case m.Person < 0:
				if m.Person, err = s.addPerson(newPerson(who)); err != nil {
					return atLine(n.Line, "%w", err)
				}
			}
			m.Stay, seated[m.Person] = m.Within(s.People[m.Person].Stay), true
			return nil
		}
	}
	err := named("a room", n, &room.Name, s.room, map[string]reader{
		"members": appending(&room.Members, 2, maxPeople, member), "max-level": oneOf(&room.MaxLevel, Levels),
		"conversations": conversations(&room.Conversations),
	})
	if err == nil && room.Members == nil {
		return atLine(n.Line, "the room %q needs members", room.Name)
	} else if err == nil {
		_, err = s.addRoom(room)
	}
	return err
}

func (s *Scenario) setting(setting *Setting) reader {
	return func(_ string, n *yaml.Node) error {
		shipped := server.Defaults().Notify
		*setting, s.ownSettings = Setting{Grace: shipped.Grace, Delay: shipped.Delay, Slot: shipped.Slot}, true
		err := mapping(map[string]reader{
			"name": name(&setting.Name), "grace": duration(&setting.Grace, 0, longestWait), "cover": share(&setting.Cover),
			"delay": duration(&setting.Delay, 0, longestWait), "slot": duration(&setting.Slot, 0, longestWait),
		})("a setting", n)
		if err != nil {
			return err
		}
		var flags []string
		describe := func(unusual bool, flag string) {
			if unusual {
				flags = append(flags, flag)
			}
		}
		describe(setting.Cover == 1, "cover")
		describe(setting.covers() && setting.Cover < 1, fmt.Sprintf("cover %.4g%%", 100*setting.Cover))
		describe(setting.Grace != shipped.Grace, "grace "+flagValue(setting.Grace))
		describe(setting.Delay != shipped.Delay, "delay "+flagValue(setting.Delay))
		describe(setting.Slot != shipped.Slot, "slot "+flagValue(setting.Slot))
		if setting.Name = cmp.Or(setting.Name, strings.Join(flags, " + "), "shipped"); setting.covers() {
			setting.Slot = cmp.Or(setting.Slot, CoverSlot)
		}
		if slices.ContainsFunc(s.Settings, func(other Setting) bool { return other.Name == setting.Name }) {
			return atLine(n.Line, "there is already a setting named %q", setting.Name)
		}
		return nil
	}
}
