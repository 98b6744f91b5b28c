// Package api owns the wire types of Hagaki's protocol, version 1, which
// docs/protocol.md describes. Any of them may gain fields.
package api

import "time"

// Version is the protocol version that every socket command carries.
const Version = 1

// Time is an instant that travels as RFC 3339 UTC with milliseconds.
type Time struct{ time.Time }

// UnixMilli returns the Time that is ms milliseconds after the Unix epoch.
func UnixMilli(ms int64) Time { return Time{time.UnixMilli(ms).UTC()} }

// MarshalJSON always writes three fractional digits.
func (t Time) MarshalJSON() ([]byte, error) {
	return t.UTC().AppendFormat(make([]byte, 0, 26), `"2006-01-02T15:04:05.000Z"`), nil
}

// Session answers a sign-in.
type Session struct {
	Token    string `json:"token"`
	ActorID  string `json:"actorId"`
	DeviceID string `json:"deviceId"`
}

// Level is how much of a message a notification may show.
type Level string

// The levels, from the strictest.
const (
	LevelNone        Level = "none"
	LevelContentFree Level = "content-free"
	LevelSender      Level = "sender"
	LevelPreview     Level = "preview"
)

// Rank orders levels from 0 (none) to 3 (preview). An unknown level is -1.
func (l Level) Rank() int {
	switch l {
	case LevelNone:
		return 0
	case LevelContentFree:
		return 1
	case LevelSender:
		return 2
	case LevelPreview:
		return 3
	}
	return -1
}
