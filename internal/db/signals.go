package db

import (
	"slices"
	"sync"
)

// MaxPayload is the longest payload, once quoted as JSON, that crosses nodes.
const MaxPayload = 7000

type hint struct {
	Topic   string `json:"t"`
	Payload string `json:"p"`
}

// signals carries hints within a process and, on PostgreSQL, between nodes.
// A hint between nodes can be lost, and another process on SQLite sends none,
// so whoever listens also polls.
type signals struct {
	relay *relay

	mu        sync.RWMutex
	listeners map[string][]*func(string)
}

const resyncTopic = ""

// Subscribe calls hear with each hint on topic, until stop is called. Hear runs
// on the publisher's goroutine, so it must be quick and must not use the database.
func (s *signals) Subscribe(topic string, hear func(payload string)) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listeners == nil {
		s.listeners = map[string][]*func(string){}
	}
	s.listeners[topic] = append(slices.Clone(s.listeners[topic]), &hear)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.listeners[topic] = slices.DeleteFunc(slices.Clone(s.listeners[topic]), func(f *func(string)) bool { return f == &hear })
	}
}

// OnResync calls f, as Subscribe would, when hints are known to have been missed.
func (s *signals) OnResync(f func()) (stop func()) {
	return s.Subscribe(resyncTopic, func(string) { f() })
}

// Publish sends a hint to every node, this one included. It never waits.
func (s *signals) Publish(topic, payload string) {
	s.deliver(hint{topic, payload})
	s.PublishOthers(topic, payload)
}

// PublishOthers sends a hint to every node but this one.
func (s *signals) PublishOthers(topic, payload string) {
	if s.relay != nil {
		s.relay.send(hint{topic, payload})
	}
}

func (s *signals) deliver(h hint) {
	s.mu.RLock()
	listeners := s.listeners[h.Topic]
	s.mu.RUnlock()
	for _, hear := range listeners {
		(*hear)(h.Payload)
	}
}
