package search

import (
	"slices"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

// proposed reports whether the index would offer a text for a query.
func proposed(q query, text string) bool {
	postings := appendPostings(nil, 1, text)
	return len(q.terms) > 0 && !slices.ContainsFunc(q.terms, func(t term) bool { return !slices.Contains(postings, postingOf(t, 1)) })
}

func finds(words, text string) bool {
	q := parse(words)
	return proposed(q, text) && q.matches(text)
}

func TestSpellingsOfOneWordFindEachOther(t *testing.T) {
	for _, spellings := range [][]string{
		{"grandma's", "Grandma’s", "GRANDMA‘S", "grandma´s", "grandma`s", "grandma＇s"},
		{"cafe", "Café", "cafe\u0301", "ＣＡＦＥ", "ca\u00ADfe", "𝐜𝐚𝐟𝐞"},
		{"benoit", "Benoît"}, {"ha noi", "Hà Nội", "HÀ NỘI"}, {"da nang", "Đà Nẵng"}, {"lodz", "Łódź"},
		{"istanbul", "İstanbul", "ISTANBUL", "ıstanbul"}, {"diyarbakir", "Diyarbakır"},
		{"strasse", "Straße", "STRAẞE"}, {"tromso", "Tromsø"}, {"oeuf", "Œuf"}, {"aero", "Ærø"}, {"thingvellir", "Þingvellir"},
		{"timisoara", "Timișoara", "Timişoara"}, {"gence", "Gəncə"}, {"o'zbek", "Oʻzbek"}, {"fin", "ﬁn"},
		{"ΟΔΟΣ", "οδός", "οδοσ"}, {"ΑΘΗΝΑ", "Αθήνα", "Ἀθῆνα"}, {"ΜΑΪΟΥ", "Μαΐου"},
		{"еще", "ЕЩЁ"}, {"замок", "за́мок"}, {"мой", "МОЙ", "мои\u0306"}, {"м'ята", "мʼята", "м’ята"},
		{"محمد", "مُحَمَّد", "محـــمد", "ﻣﺤﻤﺪ"}, {"احمد", "أحمد"}, {"مدرسه", "مدرسة"}, {"علي", "علی", "على"}, {"كتاب", "کتاب"},
		{"میخواهم", "می\u200Cخواهم"}, {"خانه", "خانۀ"}, {"2024", "٢٠٢٤", "۲۰۲۴", "२०२४", "２０２４"},
		{"שלום", "שָׁלוֹם", "\u200Fשלום"}, {"צה\"ל", "צה״ל"}, {"ג'ירפה", "ג׳ירפה"},
		{"ガイド", "ｶﾞｲﾄﾞ", "カ\u3099イト\u3099"}, {"한국", "\u1112\u1161\u11AB\u1100\u116E\u11A8"},
		{"❤", "❤\uFE0F"}, {"e-mail", "e‑mail", "e–mail"},
	} {
		for _, words := range spellings {
			for _, text := range spellings {
				assert.True(t, finds(words, "“"+text+"”, then"), "%q in %q", words, text)
			}
		}
	}
}

func TestWhatALanguageKeepsApartStaysApart(t *testing.T) {
	for _, words := range [][2]string{
		{"мой", "мои"}, {"її", "іі"}, {"ўсе", "усе"}, {"ќе", "ке"}, {"ґрати", "грати"},
		{"かき", "かぎ"}, {"ハン", "パン"}, {"ﾊﾞｽ", "ハス"}, {"가", "각"},
		{"कल", "कुल"}, {"ขาว", "ข่าว"}, {"பல", "பால"},
	} {
		assert.False(t, parse(words[0]).matches(words[1]), words)
		assert.False(t, parse(words[1]).matches(words[0]), words)
	}
}

func TestAWordMatchesFromItsStart(t *testing.T) {
	for words, want := range map[string]bool{
		"stat": true, "tation": false, "stationary": false, "STATION meet": true, "meet 改札": false, `"station"`: true,
		"grandmas": true, "ete": true, "i'm": false, "خواهم": true,
		"b": true, "m": false, "station m": true, "example.org": true, "org.example": false,
		"札を": true, "を札": false, "札": true, "iphone": true, "👍": true, "%": false, "' --": false,
	} {
		assert.Equal(t, want, finds(words, "Meet at Grandma’s station, l’été: image B, example.org می\u200Cخواهم 札をiPhone 👍🏽"), words)
	}
}

func TestRangesMarkWhatWasWritten(t *testing.T) {
	for _, c := range []struct {
		query, text string
		want        []string
	}{
		{"cafe", "😀 Cafe\u0301s, decaf café", []string{"Cafe\u0301", "café"}},
		{"stras grandmas", "Grandma’s Straße", []string{"Grandma’s", "Straß"}},
		{"ガイ イド", "aｶﾞｲﾄﾞb", []string{"ｶﾞｲﾄﾞ"}},
		{"שלום", "x שָׁלוֹם", []string{"שָׁלוֹם"}},
		{"👩", "a👨‍👩‍👧b", []string{"👨‍👩‍👧"}},
	} {
		var got []string
		for _, r := range parse(c.query).ranges(c.text) {
			got = append(got, string(utf16.Decode(utf16.Encode([]rune(c.text))[r[0]:r[1]])))
		}
		assert.Equal(t, c.want, got)
	}
}

func TestWhateverMatchesIsProposedAndMarked(t *testing.T) {
	characters := rapid.OneOf(rapid.SampledFrom([]rune("aab '’.\u200C\u0301\u0306éßи札をｶﾞ👍ـ1")), rapid.Rune())
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(characters, 0, 30).Draw(t, "text")
		for start := range text {
			for end := start + 1; end <= len(text); end++ {
				q := parse(string(text[start:end]))
				if len(q.terms) > 0 && q.matches(string(text)) && (!proposed(q, string(text)) || len(q.ranges(string(text))) == 0) {
					t.Fatalf("%q in %q", string(text[start:end]), string(text))
				}
			}
		}
	})
}
