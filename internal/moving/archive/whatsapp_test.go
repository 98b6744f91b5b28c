package archive_test

import (
	"cmp"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/hagaki/hagaki/internal/moving/archive"
)

// stamps.tsv has four moments in each locale and clock, as ICU writes them:
// Intl.DateTimeFormat with dateStyle and timeStyle "short", in the Gregorian calendar.
func TestEveryLocalesStampIsRead(t *testing.T) {
	table, err := os.ReadFile("testdata/stamps.tsv")
	require.NoError(t, err)
	for row := range strings.Lines(string(table)) {
		cells := strings.Split(strings.TrimSuffix(row, "\n"), "\t")
		for _, frame := range []string{"@ - Ana: hi\n", "[@] Ana: hi\n"} {
			var text string
			for _, stamp := range cells[1:] {
				text += strings.Replace(frame, "@", stamp, 1)
			}
			if chat, err := read(t, text, archive.Options{}); assert.NoError(t, err, row) {
				want := []string{"2023-11-05 00:07:00", "2023-11-25 12:30:00", "2023-12-01 09:05:00", "2023-12-02 21:45:00"}
				assert.Equal(t, want, each(messagesOf(t, chat), clock), row)
			}
		}
	}
}

func TestOtherClocksAndCalendars(t *testing.T) {
	for line, want := range map[string]string{
		"25.12.23, 1:05 nachts - A: x":          "2023-12-25 01:05:00",
		"25.12.23, 12:05 mittags - A: x":        "2023-12-25 12:05:00",
		"25/12/23, 11:05 de la noche - A: x":    "2023-12-25 23:05:00",
		"[2023/12/25 中午11:05:09] A: x":          "2023-12-25 11:05:09",
		"2023년 12월 25일 오후 3:05 - A: x":          "2023-12-25 15:05:00",
		"23. 12. 25. 오전 12:05 - A: x":           "2023-12-25 00:05:00",
		"[25/12/2566 BE, 15:05:09] A: x":        "2023-12-25 15:05:09",
		"[25/12/66 15:05:09] A: x":              "2023-12-25 15:05:09",
		"25/12/2016, 3:05:09 pm: A: x":          "2016-12-25 15:05:09",
		"25.12.2023 gegen 15:05 – A: x":         "2023-12-25 15:05:00",
		"25/12/2023, 3:05 xyz - A: x":           "import_clock",
		"[1402/10/4, 15:05:09] A: x":            "import_calendar",
		"25/12/2023, 15:05 - A: caf\xe9":        "import_encoding",
		"25/12/2023, 15:05 - A created a group": "import_empty",
		"Dear diary":                            "import_no_chat",
	} {
		if chat, err := read(t, line, archive.Options{}); err != nil {
			assert.Equal(t, want, reasonOf(err), line)
		} else {
			assert.Equal(t, want, clock(messagesOf(t, chat)[0]), line)
		}
	}
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	_, messages := mustRead(t, "25.01.23, 12:00 - A: x\n25.07.23, 12:00 - A: x", archive.Options{Zone: berlin})
	assert.Equal(t, []string{"2023-01-25 11:00:00", "2023-07-25 10:00:00"}, each(messages, clock))
}

func TestTheOrderOfDatesComesFromTheWholeFile(t *testing.T) {
	for _, c := range []struct {
		dates, given, want string
		assumed            int
	}{
		{dates: "01/02/24 03/02/24 13/02/24", want: "2024-02-01 2024-02-03 2024-02-13"},
		{dates: "01/02/24 01/03/24 01/13/24", want: "2024-01-02 2024-01-03 2024-01-13"},
		{dates: "12/01/24 01/02/24", want: "2024-01-12 2024-02-01"},
		{dates: "05/05/24", want: "2024-05-05"},
		{dates: "23/12/25 23/12/26 24/01/02", want: "2023-12-25 2023-12-26 2024-01-02"},
		{dates: "13/11/25 18/10/25", want: "2025-11-13 2025-10-18"},
		{dates: "01/02/2024 03/02/2024", want: "--date-order dmy for 1 February 2024, or --date-order mdy for 2 January 2024"},
		{dates: "23/12/25 23/12/26", want: "or --date-order ymd for 25 December 2023"},
		{dates: "01/02/2024 03/02/2024", given: "mdy", want: "2024-01-02 2024-03-02"},
		{dates: "13/02/2024", given: "mdy", want: "do not exist in the order mdy"},
		{dates: "2024-02-03", given: "mdy", want: "2024-02-03"},
		{dates: "6/30/23 30/6/2023", want: "2023-06-30 2023-06-30"},
		{dates: "1/29/24 1/30/24 02.03.2024", want: "2024-01-29 2024-01-30 2024-02-03", assumed: 1},
		{dates: "1/29/24 1/30/24 02.03.2024", given: "dmy", want: "2024-01-29 2024-01-30 2024-03-02"},
		{dates: "1/30/2024 2/1/2024 3/2/2024 13/2/2024", want: "2024-01-30 2024-02-01 2024-02-03 2024-02-13", assumed: 2},
	} {
		text := strings.ReplaceAll(c.dates+" ", " ", ", 10:00 - Ana: hi\n")
		chat, err := read(t, text, archive.Options{DateOrder: c.given})
		if err != nil {
			assert.ErrorContains(t, err, c.want, c.dates)
			continue
		}
		days := each(messagesOf(t, chat), func(m archive.Message) string { return m.Time.Format(time.DateOnly) })
		assert.Equal(t, c.want, strings.Join(days, " "), c.dates)
		assert.Equal(t, c.assumed, chat.Assumed, c.dates)
	}
}

func TestWhatFollowsAStamp(t *testing.T) {
	const android, iOS, flagged = "25/12/2023, 15:05 - ", "[25/12/2023, 15:05:00] ", "\u200E[25/12/2023, 15:05:00] "
	for entry, want := range map[string]string{
		android + "\u202A+1\u00A0555\u202C: a: b\n\n  c\n":                          "+1 555: a: b\n\n  c",
		android + "A: see\n[24/12/2023, 10:00:00] B: pasted":                        "A: see\n[24/12/2023, 10:00:00] B: pasted",
		android + `A changed the subject to "Trip: Rome"`:                           "",
		android + `Al "Bo" C: hi`:                                                   `Al "Bo" C: hi`,
		android + "A: \u200Emarked on Android":                                      "A: marked on Android",
		android + "A: Missed voice call":                                            "",
		android + "A: IMG-20231225-WA0001.jpg (dosya ekli)\ncaption":                "A: caption{IMG-20231225-WA0001.jpg|IMG-20231225-WA0001.jpg}",
		android + "A: \u200Ea (1).pdf (fichier joint)\na (1).pdf":                   "A: {a (1).pdf|a (1).pdf}",
		android + "A: see example.org (my site)":                                    "A: see example.org (my site)",
		android + "A: <Без медиафайлов>":                                            "A: {|Без медиафайлов}",
		android + "A: <b>":                                                          "A: <b>",
		android + "A: ok <Diese Nachricht wurde bearbeitet.>":                       "A: ok{edited}",
		android + "A: Ce message a été supprimé":                                    "A: {deleted}",
		iOS + "Group: \u200EA hat B hinzugefügt":                                    "",
		iOS + "A: \u200Fمرحبا":                                                      "A: مرحبا",
		iOS + "A: \u200ELocation: https://maps.google.com/?q=1,2":                   "A: Location: https://maps.google.com/?q=1,2",
		iOS + "A: \u200ESONDAGE:\nWhen?\n\u200EOPTION : Now (1 vote)":               "A: SONDAGE:\nWhen?\nOPTION : Now (1 vote)",
		iOS + "A: \u200EIs this still for sale?":                                    "A: Is this still for sale?",
		iOS + "A: my name was omitted":                                              "A: my name was omitted",
		flagged + "A: \u200EMissed video call":                                      "",
		flagged + "A: \u200Ekép kihagyva":                                           "A: {|kép kihagyva}",
		flagged + "A: Look \u200EBild weggelassen":                                  "A: Look{|Bild weggelassen}",
		flagged + "A: two\nlines \u200E< pièce jointe : 00000007-PHOTO.jpg >":       "A: two\nlines{00000007-PHOTO.jpg|PHOTO.jpg}",
		flagged + "A: Plan.pdf • \u200E2 pages \u200E<attached: 00000008-Plan.pdf>": "A: {00000008-Plan.pdf|Plan.pdf}",
	} {
		first := cmp.Or(map[bool]string{true: android}[strings.HasPrefix(entry, android)], iOS) + "Z: first\n"
		_, messages := mustRead(t, first+entry, archive.Options{})
		assert.Equal(t, want, strings.Join(each(messages[1:], brief), ""), entry)
	}
}

func TestATextAsEditorsSaveIt(t *testing.T) {
	const clean = "25/12/2023, 15:05 - Zoë: one\ntwo\n26/12/2023, 15:05 - 花子: 三\n"
	want, messages := mustRead(t, clean, archive.Options{})
	require.Equal(t, []string{"Zoë: one\ntwo", "花子: 三"}, each(messages, brief))
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, saved := range []string{
		"\uFEFF" + clean, wide, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), "\n\n" + clean + "\n \n",
		strings.Replace(clean, " - ", " – ", 1), strings.ReplaceAll(clean, " ", "\u00A0"),
		zipOf(t, "Chat/__MACOSX/._x.txt", clean, `Chat\x.txt`, clean),
	} {
		chat, _ := mustRead(t, saved, archive.Options{})
		assert.Equal(t, want.Digest, chat.Digest, "%q", saved)
		assert.Empty(t, chat.Undated)
	}
	chat, messages := mustRead(t, "A title\n"+clean+"31/02/2023, 15:05 - A: no such day", archive.Options{})
	assert.Equal(t, []int{1, 5}, chat.Undated)
	assert.Equal(t, "三\n31/02/2023, 15:05 - A: no such day", messages[1].Text)
}
