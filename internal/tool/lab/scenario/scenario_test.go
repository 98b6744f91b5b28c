package scenario

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/hagaki/hagaki/api"
)

// load writes files, given as name and text, and loads the first.
func load(t *testing.T, files ...string) (*Scenario, error) {
	t.Helper()
	dir := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o600))
	}
	return Load(filepath.Join(dir, files[0]))
}

// saves returns a text as editors save it.
func saves(t *testing.T, text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	little, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	big, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return map[string]string{
		"plain": text, "BOM": "\ufeff" + text, "CRLF": crlf, "CR": strings.ReplaceAll(text, "\n", "\r"), "UTF-16LE": little, "UTF-16BE": big,
		"no last line end": strings.TrimSuffix(text, "\n"), "blank lines": text + "\n  \n\n", "decomposed": strings.ReplaceAll(text, "é", "e\u0301"),
	}
}

const sample = `rooms:
  - name: Café
    members: [René, no]
    max-level: sender
people:
  - name: René
    language: ru
    devices: [ntfy, {level: preview}]
  - no
traffic:
  days: 2
  conversations: 3
  gap: 90s
  photos: 0.25
settings:
  - delay: 5m
    slot: 1h
worlds: 5
experiments: timing
`

func TestAScenarioMeansTheSameHoweverItIsSavedOrTyped(t *testing.T) {
	want := &Scenario{
		People: []Person{
			{Name: "René", Language: "ru", Devices: []Device{{Ntfy, api.LevelContentFree, true}, {WebPush, api.LevelPreview, true}}},
			{Name: "no", Language: "en", Devices: []Device{{WebPush, api.LevelContentFree, true}}},
		},
		Rooms:    []Room{{"Café", []Member{{Person: 0}, {Person: 1}}, api.LevelSender, 3}},
		Traffic:  Traffic{Days: 2, Conversations: 3, Messages: 6, Gap: 90 * time.Second, Photos: 0.25},
		Settings: []Setting{{"delay 5m + slot 1h", 10 * time.Second, 5 * time.Minute, time.Hour, 0}},
		Worlds:   5, Logged: 1, Experiments: []string{"timing"}, Watch: []time.Duration{time.Hour, 6 * time.Hour, Day, 2 * Day}, ownSettings: true,
	}
	texts := saves(t, sample)
	for from, to := range map[string]string{
		"max-level": "Max_Level", "ru": "ＲＵ", "days: 2": `days:` + "\u00a0" + `"2"  # two`, "0.25": "25%", "90s": "1 min 30 seconds",
		"rooms:": "---\nrooms:", "timing\n": "timing\n---\n", "[René,": "[RENÉ ,",
	} {
		texts[to] = strings.Replace(sample, from, to, 1)
	}
	for name, text := range texts {
		got, err := load(t, "s.yaml", text)
		require.NoError(t, err, name)
		got.Source = Source{}
		assert.Equal(t, want, got, name)
	}
}

func TestAWrongScenarioIsRefusedWithItsLineAndCause(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"days:", "dasy:", `line 11: traffic has no key "dasy"; its keys are columns, conversations, date-order, days,`},
		{"days: 2", "days: 2.5", "line 11: days must be a whole number"},
		{"days: 2", "days: 61", "line 11: days must be a number from 1 to 60"},
		{"days: 2", "days:", "line 11: days needs one value"},
		{"days: 2", "days: 2\n  Days: 3", "line 12: days was already given on line 11"},
		{"  days", "\tdays", "line 11: it is indented with a tab"},
		{"0.25", "0,25", `line 14: photos must be a number from 0 to 1, with a point for decimals, not "0,25"`},
		{"0.25", "NaN", "line 14: photos must be a number"},
		{"90s", "90", "line 13: gap must be from 1s to 1h, with its unit"},
		{"5m", "7h", "line 16: delay must be from 0s to 6h"},
		{"ru", "fr", `line 7: language must be one of [en ja ru], not "fr"`},
		{"[René,", "[Rene,", `line 3: "Rene" is not among the people`},
		{"no]", "rené]", `line 3: "rené" is in this room twice`},
		{"- no", "- rené", `line 9: there is already a person named "rené"`},
		{"- no", "- name:no", `line 9: a person must be "key: value" pairs, with a plain space`},
		{"- no", `- "\e[2J"`, `line 9: the name "\x1b[2J" has a control character`},
		{"    members: [René, no]\n", "", `line 2: the room "Café" needs members`},
		{"no]", "no", "line 2: did not find expected ',' or ']'"},
		{"worlds", "---\nworlds", "line 18: a file holds one scenario"},
		{"rooms:", "```yaml\nrooms:", "line 1: remove the code fence"},
		{"René\n", "Ren\xe9\n", "line 6: this is not UTF-8 text"},
		{"days: 2\n  conversations: 3", "days: 60\n  conversations: 1000\n  messages: 20", "messages in one world, and the limit is 1000000"},
		{"[ntfy,", "[" + strings.Repeat("ntfy,", 3999), "there are 4001 devices, and the limit is 4000"},
		{"worlds: 5", "watch: [1h, 3 days]", "a watch of 3d is longer than the traffic, which lasts 2d"},
		{"worlds: 5", "crowd: {people: 9}", "line 18: a crowd makes up its own people"},
		{"slot: 1h", "cover: some", "line 17: cover, unless it is yes or no, must be a number from 0 to 1"},
		{"language: ru", "quiet-hours: night", "line 7: quiet-hours must look like 22:00-07:00"},
		{"language: ru", "quiet-hours: 25:00-07:00", "line 7: A span runs between times such as"},
		{"no]", "{name: no, joins: 2d, leaves: 1d}]", `line 3: "no" must join before leaving`},
		{sample, "crowd: {people: 2001}", "people must be a number from 2 to 2000"},
		{sample, "{crowd: {people: 2000}, settings: [{cover: yes}]}", "pushes in one world, and the limit is 10000000"},
		{sample, "# nothing\n", "the file is empty"},
		{sample, "people: [a, b]", "there are people but no rooms"},
		{sample, "people: &loop [*loop, *loop]", "line 1: a person must be"},
		{sample, strings.Repeat("#", maxScenarioBytes+1), "larger than the limit of 1 MiB"},
	} {
		_, err := load(t, "s.yaml", strings.Replace(sample, c.from, c.to, 1))
		assert.ErrorContains(t, err, c.want)
	}
}

func TestWhatAScenarioLeavesOutIsBuiltIn(t *testing.T) {
	builtIn, err := Load("")
	require.NoError(t, err)
	written, err := load(t, "s.yaml", BuiltIn)
	require.NoError(t, err)
	written.Source.File = File{}
	assert.Equal(t, builtIn, written)

	busier, err := load(t, "s.yaml", fmt.Sprint("traffic:\n  conversations: ", 2*builtIn.Traffic.Conversations))
	require.NoError(t, err)
	assert.Equal(t, builtIn.People, busier.People)
	for i, room := range builtIn.Rooms {
		assert.InDelta(t, 2*room.Conversations, busier.Rooms[i].Conversations, 1e-9)
	}
}

func TestBuiltInSettingsThatAreTooMuchForACrowdAreLeftOut(t *testing.T) {
	s, err := load(t, "s.yaml", "crowd: {people: 2000}")
	require.NoError(t, err)
	assert.False(t, s.Covers())
	assert.Contains(t, s.Note, "cover were left out")
}

func TestPeopleWriteOnlyWhileTheyAreThere(t *testing.T) {
	s, err := load(t, "s.yaml", "people: [a, {name: b, leaves: 9 days}]\nrooms: [{name: r, members: [a, {name: b, joins: 1.5d}]}]")
	require.NoError(t, err)
	written := slices.DeleteFunc(s.Generate(rand.New(rand.NewPCG(1, 1))).Messages, func(m Message) bool { return m.Sender != 1 })
	assert.Equal(t, Stay{36 * time.Hour, 9 * Day}, s.Rooms[0].Members[1].Stay)
	assert.GreaterOrEqual(t, written[0].At, 36*time.Hour)
	assert.Less(t, written[len(written)-1].At, 9*Day)
}

func TestGeneratedTrafficHasTheRatesThatWereAskedFor(t *testing.T) {
	s, err := load(t, "s.yaml", "rooms: [{name: r, members: [a, b]}]\ntraffic: {days: 60, conversations: 50, messages: 4, photos: 0.3, gap: 1m}")
	require.NoError(t, err)
	messages := s.Generate(rand.New(rand.NewPCG(1, 1))).Messages
	last, photos, pauses := map[int]time.Duration{}, 0, time.Duration(0)
	for _, m := range messages {
		if before, ok := last[m.Conversation]; ok {
			pauses += m.At - before
		}
		if last[m.Conversation] = m.At; m.Photo {
			photos++
		}
	}
	assert.InEpsilon(t, 60*50, len(last), 0.06)
	assert.InEpsilon(t, 4*len(last), len(messages), 0.06)
	assert.InEpsilon(t, 0.3*float64(len(messages)), photos, 0.06)
	assert.InEpsilon(t, 60, pauses.Seconds()/float64(len(messages)-len(last)), 0.06)
}

func FuzzReadYAML(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		if err := new(Scenario).readYAML(text); err != nil {
			assert.NotContains(t, err.Error(), "\x1b")
		}
	})
}
