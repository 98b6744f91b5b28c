package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hagaki/hagaki/api"
)

func TestTextCannotDriveATerminalAndJSONKeepsItWhole(t *testing.T) {
	const dangerous = "\x1b\a\b\r\n\t\x7f\u009b\u0085\u202e\u2066\u2028\\\""
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.OneOf(rapid.RuneFrom([]rune(dangerous)), rapid.Rune())).Draw(t, "text")
		var line strings.Builder
		require.NoError(t, writeJSON(&line, text))
		var decoded string
		require.NoError(t, json.Unmarshal([]byte(line.String()), &decoded))
		require.Equal(t, text, decoded)

		described := describe(api.Event{Type: "message", Text: text}, time.UTC)
		for _, shown := range []string{strings.TrimSuffix(line.String(), "\n"), strings.ReplaceAll(described, "\n    ", "")} {
			require.False(t, strings.ContainsFunc(shown, unicode.IsControl) || strings.ContainsAny(shown, "\u202e\u2066\u2028"), "%q", shown)
		}
	})
}

func TestEventsInWords(t *testing.T) {
	photo := []api.Attachment{{Ref: "r1", MediaType: "image/jpeg", Width: 4, Height: 3}}
	for want, event := range map[string]api.Event{
		"ana: 改札 👨‍👩‍👧 [image/jpeg 4×3 r1]":         {Type: "message", Text: "改札 👨‍👩‍👧", Attachments: photo},
		`ana: \u001b[2J` + "\n    12:00:00 ben: hi": {Type: "message", Text: "\x1b[2J\r\n12:00:00 ben: hi"},
		"ana: [deleted]":    {Type: "message", Deleted: true},
		"ana edited m: new": {Type: "edit", Target: "m", Text: "new"},
		"ana deleted m":     {Type: "delete", Target: "m"},
		"ana put 🍅 on m":    {Type: "react", Target: "m", Emoji: "🍅", On: true},
		"ana took 🍅 off m":  {Type: "react", Target: "m", Emoji: "🍅"},
		"ana added ben":     {Type: "member", Change: "added", Subject: "ben"},
		"ana left":          {Type: "member", Change: "left", Subject: "ana"},
	} {
		event.ActorID, event.Time = "ana", api.UnixMilli(0)
		assert.Equal(t, "1970-01-01 09:00:00 "+want, describe(event, time.FixedZone("", 9*3600)))
	}
}

func TestInputAsShellsAndEditorsGiveIt(t *testing.T) {
	for _, saved := range []string{" я b ", " я b \n", " я b \r\n", " я b \n\n", "\uFEFF я b \r\n", "\xff\xfe \x00\x4f\x04 \x00b\x00 \x00\r\x00\n\x00"} {
		password, err := console{in: strings.NewReader(saved)}.password(t.Context(), true, true)
		require.NoError(t, err)
		assert.Equal(t, " я b ", password, "%q", saved)
	}
	_, err := console{in: strings.NewReader(strings.Repeat("y\n", maxInput))}.readText(t.Context())
	assert.ErrorContains(t, err, "more than 128 KiB")
}
