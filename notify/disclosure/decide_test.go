package disclosure

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
)

var levels = []api.Level{api.LevelNone, api.LevelContentFree, api.LevelSender, api.LevelPreview}

func TestEveryCombinationOfDeciders(t *testing.T) {
	reasons := []Reason{"server", "room", "sensitive", "member", "device"}
	for i := range 4 * 4 * 4 * 4 * 2 {
		server, room, member, device, sensitive := i&3, i>>2&3, i>>4&3, i>>6&3, i>>8
		ranks := []int{server, room, []int{3, 1}[sensitive], member, device}
		lowest := slices.Min(ranks)
		limits := Limits{levels[server], levels[room], sensitive == 1, levels[member], levels[device]}
		require.Equal(t, Decision{levels[lowest], reasons[slices.Index(ranks, lowest)]}, Decide(limits), "%+v", limits)
	}
}

func TestDecide(t *testing.T) {
	for limits, want := range map[Limits]Decision{
		{"preview", "preview", false, "preview", "content-free"}: {"content-free", "device"},
		{"preview", "preview", false, "preview", "preview"}:      {"preview", "server"},
		{"preview", "preview", true, "preview", "content-free"}:  {"content-free", "sensitive"},
		{"preview", "sender", false, "none", "preview"}:          {"none", "member"},
		{"preview", "everything", false, "preview", "preview"}:   {"none", "room"},
		{}: {"none", "server"},
	} {
		assert.Equal(t, want, Decide(limits), "%+v", limits)
	}
}

func TestReasonsNotToRingComeInOrder(t *testing.T) {
	var c Circumstances
	assert.Empty(t, c.Skip(api.LevelContentFree))
	assert.Equal(t, SkipLevelNone, c.Skip(api.LevelNone))
	for _, step := range []struct {
		fact *bool
		want Skip
	}{
		{&c.Read, "already-read"}, {&c.Quiet, "quiet-hours"}, {&c.Unaddressed, "mentions-only"}, {&c.NoTarget, "no-target"},
		{&c.OwnMessage, "own-message"}, {&c.NotMember, "not-member"}, {&c.Deleted, "deleted"},
	} {
		*step.fact = true
		assert.Equal(t, step.want, c.Skip(api.LevelPreview))
		assert.Equal(t, step.want, c.Skip(api.LevelNone))
	}
}

func TestMentioned(t *testing.T) {
	for text, want := range map[string]bool{
		"@ben":                      true,
		"see you, @Ben.":            true,
		"(@ben)":                    true,
		"@ana @ben":                 true,
		"@ana,@ben":                 true,
		"one\n@ben's":               true,
		"おはよう@benさん":                true,
		"＠ｂｅｎ　改札です":                 true,
		"Привет, @ben!":             true,
		"ben":                       false,
		"@benjamin":                 false,
		"@ben.smith":                false,
		"@ben_2":                    false,
		"mail@ben":                  false,
		"https://example.org/@ben/": false,
	} {
		assert.Equal(t, want, Mentioned(text)["ben"], "%q", text)
	}
}
