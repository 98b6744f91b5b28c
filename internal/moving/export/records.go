package export

import (
	"cmp"
	"io"
	"slices"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/terminal"
)

// Room is what RoomFile holds.
type Room struct {
	RoomID string `json:"roomId"`
	Name   string `json:"name"`
	// People has display names by actorId.
	People map[string]string `json:"people,omitempty"`
}

func (r Room) nameOf(actorID string) string { return cmp.Or(r.People[actorID], actorID) }

// Author returns the name under which a message was first sent.
func (r Room) Author(e api.Event) string {
	switch {
	case e.Imported != nil:
		return e.Imported.Author
	case e.Hook != nil:
		return e.Hook.Name
	}
	return r.nameOf(e.ActorID)
}

// Reactions returns a message's own together with those that it was imported with.
func (r Room) Reactions(e api.Event) (all []api.ImportedReaction) {
	if e.Imported != nil {
		all = slices.Clone(e.Imported.Reactions)
	}
	for _, own := range e.Reactions {
		i := slices.IndexFunc(all, func(other api.ImportedReaction) bool { return other.Emoji == own.Emoji })
		if i < 0 {
			i, all = len(all), append(all, api.ImportedReaction{Emoji: own.Emoji})
		}
		for _, actorID := range own.Actors {
			all[i].Count, all[i].Authors = all[i].Count+1, append(slices.Clip(all[i].Authors), r.nameOf(actorID))
		}
	}
	return all
}

// eventFields lacks the MarshalJSON that would hide the fields of a Line.
type eventFields api.Event

// Line is one line of MessagesFile: an event whose attachments say where they are.
type Line struct {
	eventFields
	Attachments []Attachment `json:"attachments"`
	On          bool         `json:"on,omitempty"`
}

// Attachment is one of a Line's.
type Attachment struct {
	api.Attachment
	// File is its path in the export, or empty if it was gone. Name is a file's own.
	File string `json:"file,omitempty"`
	Name string `json:"name,omitempty"`
}

// Event returns the line's event, without its attachments.
func (l Line) Event() api.Event { return api.Event(l.eventFields) }

func (e *exporter) writeLine(out io.Writer, event api.Event) error {
	if len(event.Attachments) == 0 {
		return terminal.WriteJSON(out, event)
	}
	line := Line{eventFields: eventFields(event)}
	for _, a := range event.Attachments {
		line.Attachments = append(line.Attachments, Attachment{a, e.saved[a.Ref].file, e.saved[a.Ref].name})
	}
	return terminal.WriteJSON(out, line)
}
