package scenario

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// The limits, which docs/lab.md states.
const (
	maxScenarioBytes = 1 << 20
	maxTraceBytes    = 32 << 20
	maxTraceRows     = 500_000
	maxTraceSpan     = 1100 * Day
	maxName          = 100
	maxPeople        = 2000
	maxDevices       = 4000
	maxRooms         = 50_000
	maxSettings      = 20
	maxWatches       = 8
	maxDays          = 60
	minWorlds        = 5
	maxWorlds        = 100

	// One world under one setting is held in memory, and a whole run's pushes take time.
	maxWorldMessages = 1_000_000
	maxWorldPushes   = 10_000_000
	maxRunPushes     = 600_000_000

	maxReplayDevices  = 120
	maxReplayMessages = 20_000
)

const (
	// PracticeWorlds is how many worlds the timing attacker gets before it is scored.
	PracticeWorlds = 12
	// MaxPairs is how many pairs that share a room are scored, and how many that do not.
	MaxPairs = 20_000
	// plainControls and coverControls count the trials that timing adds to the settings.
	plainControls, coverControls = 2, 5
)

// Covers reports whether any setting has cover pushes.
func (s *Scenario) Covers() bool { return slices.ContainsFunc(s.Settings, Setting.covers) }

func (s Setting) covers() bool { return s.Cover > 0 }

// check refuses a scenario that is incomplete or too large.
func (s *Scenario) check() error {
	if len(s.Rooms) == 0 {
		return errors.New("there are people but no rooms: add rooms, or a trace")
	}
	if n := s.Devices(); n > maxDevices {
		return fmt.Errorf("there are %d devices, and the limit is %d", n, maxDevices)
	}
	if s.Trace == nil && s.Logged > s.Worlds {
		return fmt.Errorf("logged-worlds is %d, but there are only %d worlds", s.Logged, s.Worlds)
	}
	if err := s.settleWatch(); err != nil {
		return err
	}
	err := s.checkWork()
	if err != nil && !s.ownSettings {
		s.Settings = slices.DeleteFunc(s.Settings, Setting.covers)
		s.Note = "The built-in settings with cover were left out, since they would make too many pushes. To study cover, list one setting, and use less traffic."
		err = s.checkWork()
	}
	return err
}

// settleWatch makes the whole traffic the last watch. That of a trace goes on until its last message has rung.
func (s *Scenario) settleWatch() error {
	span := s.Span()
	if s.Trace != nil {
		span = span.Truncate(time.Hour) + time.Hour
	}
	if s.Watch == nil {
		usual := []time.Duration{time.Hour, 6 * time.Hour, Day, 3 * Day}
		s.Watch = slices.DeleteFunc(usual, func(watch time.Duration) bool { return watch+watch/2 >= span })
	}
	s.Watch = append(s.Watch, span)
	if longest := slices.Max(s.Watch); longest > span {
		return fmt.Errorf("a watch of %s is longer than the traffic, which lasts %s", flagValue(longest), flagValue(span))
	}
	slices.Sort(s.Watch)
	s.Watch = slices.Compact(s.Watch)
	return nil
}

// volume is about what one world holds.
type volume struct{ messages, deliveries, seconds float64 }

// pushes takes each message to start a round, as long as there are slots left.
func (l volume) pushes(s Setting, devices float64) float64 {
	if !s.covers() {
		return l.deliveries
	}
	starts := l.messages
	if s.Delay > 0 {
		starts = l.deliveries
	}
	return max(l.deliveries, devices*min(starts, l.seconds/s.Slot.Seconds()))
}

func (s *Scenario) volumes() (generated, scored volume) {
	generated.seconds, scored.seconds = float64(s.Traffic.Days)*Day.Seconds(), s.Span().Seconds()+1
	audience := make([]float64, len(s.Rooms))
	for i, room := range s.Rooms {
		for _, member := range room.Members {
			audience[i] += float64(len(s.People[member.Person].Devices))
		}
		n := room.Conversations * s.Traffic.Messages * float64(s.Traffic.Days)
		generated.messages, generated.deliveries = generated.messages+n, generated.deliveries+n*audience[i]
	}
	if s.Trace == nil {
		return generated, generated
	}
	for _, m := range s.Trace.Messages {
		scored.messages, scored.deliveries = scored.messages+1, scored.deliveries+audience[m.Room]
	}
	return generated, scored
}

func (s *Scenario) checkWork() (err error) {
	within := func(what string, n, limit float64) {
		if n > limit && err == nil {
			err = fmt.Errorf("it would make about %.0f %s, and the limit is %.0f: use fewer people, days, worlds, conversations or settings, or a shorter trace", n, what, limit)
		}
	}
	generated, scored := s.volumes()
	devices, worlds := float64(s.Devices()), float64(s.Worlds)
	within("messages in one world", generated.messages, maxWorldMessages)
	if slices.Contains(s.Experiments, "replay") {
		within("devices for replay", devices, maxReplayDevices)
		within("messages for replay", scored.messages, maxReplayMessages)
	}
	if !slices.Contains(s.Experiments, "timing") {
		return err
	}
	if s.Trace != nil {
		worlds = 1
	}
	trials, total := append(make([]Setting, plainControls), s.Settings...), 0.0
	if s.Covers() {
		trials = append(trials, slices.Repeat([]Setting{{Slot: CoverSlot, Cover: 1}}, coverControls)...)
	}
	for _, t := range trials {
		practice, test := generated.pushes(t, devices), scored.pushes(t, devices)
		within("pushes in one world", max(practice, test), maxWorldPushes)
		total += PracticeWorlds*practice + worlds*test
	}
	// A push is compared along each of its device's pairs, and costs more where those are many.
	const usualPairs = 20
	within("pushes in all", total, maxRunPushes/max(1, min(devices/2, 2*MaxPairs/devices)/usualPairs))
	return err
}
