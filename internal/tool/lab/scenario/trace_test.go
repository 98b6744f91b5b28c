package scenario

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const trace = `time,room,sender,text
2026-01-31 09:00:05,Café,ana,"one, ""two""
three"
2026-01-31 09:02:00,Café,ben,改札の前
2026-02-01 19:02:00,Work,ben,
`

var traced = []Message{
	{Language: "en", Text: "one, \"two\"\nthree"},
	{At: 115 * time.Second, Sender: 1, Language: "ja", Text: "改札の前"},
	{At: 34*time.Hour + 115*time.Second, Room: 1, Sender: 1, Conversation: 2, Language: "en", Photo: true},
}

func TestATraceMeansTheSameHoweverItIsSaved(t *testing.T) {
	separated := func(by string) string {
		return strings.ReplaceAll(strings.ReplaceAll(trace, ",", by), "one"+by, "one,")
	}
	lines := strings.SplitAfter(trace, "\n")
	texts := saves(t, trace)
	for i, text := range []string{
		separated(";"), separated("\t"), separated(", "), "sep=;\n" + separated(";"),
		"\"Chat export, 5\"\" wide\",,,\n,,,\n" + trace + ",,,\n",
		strings.Replace(trace, lines[0], " Time ,ROOM,\"Sender\",Text,\n\n", 1),
		lines[0] + lines[4] + lines[3] + lines[1] + lines[2],
		strings.Replace(trace, "Café,ben", " CAFÉ\u00a0,\u200eben", 1),
		strings.Replace(trace, "Work,ben", "Work,Ben.", 1),
		"id,text,sender,room,time,date,photo\n1,\"one, \"\"two\"\"\nthree\",ana,Café,9:00:05,2026-01-31,no\n2,改札の前,ben,Café,9:02,2026-01-31\n3,,ben,Work,7:02 pm,2026-02-01,TRUE",
	} {
		texts[fmt.Sprint("layout ", i)] = text
	}
	for name, text := range texts {
		s, err := load(t, "t.CSV", text)
		require.NoError(t, err, name)
		assert.Equal(t, &World{9*time.Hour + 5*time.Second, traced}, s.Trace, name)
		assert.Equal(t, "Café", s.Rooms[0].Name, name)
		assert.Equal(t, []Member{{Person: 0}, {Person: 1}}, s.Rooms[0].Members, name)
	}
}

func TestTracesOfSenderRecipientAndTime(t *testing.T) {
	const edges = "1 2 1769868300\n2 1 1769868360\n3 1 1769871900\n"
	for name, files := range map[string][]string{
		"an edge list":   {"t.txt", edges},
		"with comments":  {"out.messages", "% asym positive\n# 3 3\n\n" + strings.ReplaceAll(edges, " ", "\t")},
		"with no header": {"t.csv", strings.ReplaceAll(edges, " ", ",")},
		"with a header":  {"t.csv", "Source,Target,Timestamp\n" + strings.ReplaceAll(edges, " ", ",")},
		"of mail":        {"t.csv", "Date,From,To\n2026-01-31 14:05,1,2\n2026-01-31 14:06,2,1\n2026-01-31 15:05,3,1"},
		"from zero":      {"s.yaml", "traffic: {trace: t, columns: [time, sender, weight, recipient], time-unit: 1m}", "t", "0 1 9 2\n1 2 9 1\n60  3 9 1"},
	} {
		s, err := load(t, files...)
		require.NoError(t, err, name)
		assert.Equal(t, []Message{
			{Language: "en"}, {At: time.Minute, Sender: 1, Language: "en"}, {At: time.Hour, Room: 1, Sender: 2, Conversation: 2, Language: "en"},
		}, s.Trace.Messages, name)
		assert.Equal(t, "3 and 1", s.Rooms[1].Name, name)
		assert.Equal(t, []Member{{Person: 0}, {Person: 2}}, s.Rooms[1].Members, name)
	}
	_, err := load(t, "t.txt", "1 2 0\n2 1 60\n")
	require.ErrorContains(t, err, "time-unit: 1s")
	_, err = load(t, "t.txt", "% weighted\n1 2 1 1769868300\n")
	require.ErrorContains(t, err, "line 2: there is no header, and the columns are not just sender, recipient and time")
}

func TestSpellingsOfOneTime(t *testing.T) {
	want := time.Date(2026, 1, 31, 14, 5, 0, 0, time.UTC)
	for _, when := range []string{
		"2026-01-31T14:05:00Z", "2026-01-31t14:05:00.000z", "2026-01-31 23:05+09:00", "2026-01-31 09:05:00 -0500", "2026-01-31 17:05 GMT+03",
		"2026/1/31 14:05", "31.01.2026 14:05:00", "31/01/2026, 14:05", "1/31/2026 2:05 PM", "31 Jan 2026 14:05", "January 31, 2026 at 2:05pm",
		"Sat, 31 Jan 2026 14:05:00 GMT", "2026年1月31日 14:05", "46053.586806", "46053,586806", "1769868300", "1769868300000",
	} {
		rows := []row{{when: when}}
		require.NoError(t, readTimes(rows, "", 0), when)
		assert.True(t, want.Equal(rows[0].at), "%s was read as %s", when, rows[0].at)
	}
}

func TestAnAmbiguousDateIsNeverGuessed(t *testing.T) {
	const ambiguous = "time,room,sender,text\n01/02/2026 09:00,r,a,x\n01/03/2026 09:00,r,b,y\n"
	_, err := load(t, "t.csv", ambiguous)
	require.ErrorContains(t, err, `line 2: "01/02/2026 09:00" could have the day or the month first`)

	for order, span := range map[string]time.Duration{dayFirst: 28 * Day, monthFirst: Day} {
		s, err := load(t, "s.yaml", "traffic: {trace: t.csv, date-order: "+order+"}", "t.csv", ambiguous)
		require.NoError(t, err)
		assert.Equal(t, span, s.Span(), order)
	}

	s, err := load(t, "t.csv", ambiguous+"13/02/2026 09:00,r,a,z\n")
	require.NoError(t, err, "one date that can be read in only one way settles it")
	assert.Equal(t, 28*Day, s.Span())
}

func TestAWrongTraceIsRefusedWithItsLineAndCause(t *testing.T) {
	const when = "2026-01-31 09:02:00"
	var crowd strings.Builder
	for i := range maxPeople {
		fmt.Fprintf(&crowd, "2026-03-01 10:00,Work,p%04d,x\n", i)
	}
	for _, c := range []struct{ from, to, want string }{
		{"sender", "sneder", "line 1: there is no column named sender"},
		{"text\n", "text,Time\n", "line 1: two columns are named time"},
		{when, "2026-01-31", `line 4: "2026-01-31" is not a date with a time of day`},
		{when, "2026-02-30 09:02", `line 4: "2026-02-30 09:02" is not a date`},
		{when, when + " EST", "line 4: "},
		{when, when + "Z", "line 4: only one of"},
		{when, "31/01/26 09:02", "line 4: \"31/01/26 09:02\" does not show which number is the year"},
		{when, "31/01/2026 09:02,r,a,x\n01/31/2026 09:02", `line 5: "01/31/2026 09:02" is month-first, but "31/01/2026 09:02" on line 4 is day-first`},
		{when, "2062-01-31 09:02", "line 4: \"2062-01-31 09:02\" is more than the limit of 1100 days after"},
		{"改札の前", "well, no", "line 4: there are more cells than columns"},
		{"改札の前", `"open`, "line 4: a quote is misplaced or never closed"},
		{",改札の前", "", "line 4: the row ends before its text column"},
		{"Work", "", "line 5: the room is empty"},
		{"Work", "W\x1b[0m", `line 5: the room "W\x1b[0m" has a control character`},
		{"改札の前", "\x89\xfc\x8eD", "line 4: this is not UTF-8 text"},
		{trace, trace + crowd.String(), `line 2004: "p1998" is past the limit of 2000 people`},
		{trace, "time,room,sender,text\n", "line 1: there are no messages"},
		{trace, "", "none of the first 50 lines names the columns"},
	} {
		_, err := load(t, "t.csv", strings.Replace(trace, c.from, c.to, 1))
		assert.ErrorContains(t, err, c.want)
	}
}

func TestATraceMustAgreeWithTheRoomsThatAreListed(t *testing.T) {
	const listed = "traffic: {trace: t.csv}\nrooms: [{name: café, members: [ana, ben, silent]}, {name: work, members: [%s, ana]}]"
	s, err := load(t, "s.yaml", fmt.Sprintf(listed, "ben"), "t.csv", trace)
	require.NoError(t, err)
	assert.Len(t, s.Rooms[0].Members, 3)

	_, err = load(t, "s.yaml", fmt.Sprintf(listed, "bne"), "t.csv", trace)
	assert.ErrorContains(t, err, `t.csv": line 5: the scenario's room "work" has no member "ben"`)
}

func FuzzReadTrace(f *testing.F) {
	f.Add(trace)
	f.Add("time;room;sender;text\n1/31/2026 2:05 PM +09:00;r;a;x\n1769868300;r;b;y")
	f.Fuzz(func(t *testing.T, text string) {
		s := new(Scenario)
		s.forgetEverybody()
		if err := s.readTrace(text); err != nil {
			assert.NotContains(t, err.Error(), "\x1b")
		} else {
			assert.LessOrEqual(t, s.Span(), maxTraceSpan)
		}
	})
}
