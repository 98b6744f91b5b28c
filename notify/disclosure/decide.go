// Package disclosure owns what a notification gives away, and when: whether a
// message rings, at which level, with which words and at what time. It reads no
// clock, database or network, so the server and the privacy lab run the same code.
package disclosure

import "github.com/hagaki/hagaki/api"

// Reason names the decider that chose a level.
type Reason string

// The deciders, in the order that settles a tie.
const (
	ByServer    Reason = "server"
	ByRoom      Reason = "room"
	BySensitive Reason = "sensitive"
	ByMember    Reason = "member"
	ByDevice    Reason = "device"
)

// Limits is what each decider allows.
type Limits struct {
	Server, Room   api.Level
	Sensitive      bool
	Member, Device api.Level
}

// Decision is a level and who chose it.
type Decision struct {
	Level  api.Level `json:"level"`
	Reason Reason    `json:"reason"`
}

// Decide returns the strictest limit. A level that it does not know counts as none.
func Decide(l Limits) Decision {
	sender := api.LevelPreview
	if l.Sensitive {
		sender = api.LevelContentFree
	}
	return strictest(
		Decision{l.Server, ByServer}, Decision{l.Room, ByRoom}, Decision{sender, BySensitive},
		Decision{l.Member, ByMember}, Decision{l.Device, ByDevice})
}

func strictest(all ...Decision) Decision {
	least := all[0]
	for _, d := range all[1:] {
		if d.Level.Rank() < least.Level.Rank() {
			least = d
		}
	}
	if least.Level.Rank() < 0 {
		least.Level = api.LevelNone
	}
	return least
}

// Skip names why a message does not ring.
type Skip string

// The reasons not to ring, in the order that Circumstances.Skip tries them.
const (
	SkipDeleted      Skip = "deleted"
	SkipNotMember    Skip = "not-member"
	SkipOwnMessage   Skip = "own-message"
	SkipNoTarget     Skip = "no-target"
	SkipMentionsOnly Skip = "mentions-only"
	SkipQuietHours   Skip = "quiet-hours"
	SkipAlreadyRead  Skip = "already-read"
	SkipLevelNone    Skip = "level-none"
)

// Circumstances is how a message and a device stand at one moment. The zero
// value rings.
type Circumstances struct {
	Deleted, NotMember, OwnMessage, NoTarget bool
	// Unaddressed says that the person wants mentions only, and this is none.
	Unaddressed bool
	Quiet, Read bool
}

// Skip returns the first reason not to ring at level, or "".
func (c Circumstances) Skip(level api.Level) Skip {
	switch {
	case c.Deleted:
		return SkipDeleted
	case c.NotMember:
		return SkipNotMember
	case c.OwnMessage:
		return SkipOwnMessage
	case c.NoTarget:
		return SkipNoTarget
	case c.Unaddressed:
		return SkipMentionsOnly
	case c.Quiet:
		return SkipQuietHours
	case c.Read:
		return SkipAlreadyRead
	case level.Rank() < api.LevelContentFree.Rank():
		return SkipLevelNone
	}
	return ""
}
