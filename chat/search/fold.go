package search

import (
	"iter"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Joints stand inside a word. A search may leave them out, or start after one:
// "grandmas" finds "Grandma’s", and "ete" finds "l’été".
const (
	apostrophe = '\''
	nonJoiner  = '\u200C'
)

// spellings has what people type for one another though Unicode does not
// decompose it, in lower case.
var spellings = func() map[rune]string {
	all := map[rune]string{}
	for typed, forms := range map[string]string{
		"'": "‘’‚‛ʼʻʹ`´′׳", `"`: "“”„‟«»״", "-": "‐‒–—―−־", "~": "〜",
		string(nonJoiner): "\u200C\u200B",
		// Latin letters that a keyboard for another language lacks.
		"ae": "æ", "b": "ɓ", "d": "đðɖɗ", "e": "əǝɛ", "h": "ħ", "k": "ƙ", "l": "ł", "n": "ŋ",
		"o": "øɔ", "oe": "œ", "ss": "ß", "t": "ŧ", "th": "þ", "y": "ƴ",
		// Arabic, Persian and Urdu keyboards each have their own alef, yeh, kaf and heh.
		"\u0627": "\u0671", "\u064A": "\u0649\u06CC", "\u0643": "\u06A9", "\u0647": "\u0629\u06C1\u06C3\u06D5",
		// The tatweel only stretches a word, and the small waw and yeh are vowel marks.
		"": "\u0640\u06E5\u06E6",
		// Yiddish ligatures.
		"\u05D5\u05D5": "\u05F0", "\u05D5\u05D9": "\u05F1", "\u05D9\u05D9": "\u05F2",
	} {
		for _, form := range forms {
			all[form] = typed
		}
	}
	return all
}()

// optional reports whether people leave a mark off the letter before it. In
// other scripts it makes another letter or syllable: й, が, कि.
func optional(letter, mark rune) bool {
	const grave, acute, diaeresis, joiner = '\u0300', '\u0301', '\u0308', '\u034F'
	switch {
	case mark == joiner || unicode.Is(unicode.Variation_Selector, mark):
		return true
	case unicode.Is(unicode.Cyrillic, letter):
		// Stress, and the dots of ё. Macedonian ѓ and ќ are letters.
		return mark == grave || mark == acute && letter != 'г' && letter != 'к' || mark == diaeresis && letter == 'е'
	}
	return unicode.In(letter, unicode.Latin, unicode.Greek, unicode.Arabic, unicode.Hebrew, unicode.Syriac)
}

// fold yields text without what people do not mean to tell apart when they
// type: case, width, accents, kinds of quotes and digits. With each character
// comes the offset in text of what it was made from.
//
// The index, the matching and the highlights all rest on it. Changing it takes a
// migration that empties the index.
func fold(text string) iter.Seq2[int, rune] {
	return func(yield func(int, rune) bool) {
		var f folder
		for at := 0; at < len(text); {
			size := f.next(text[at:])
			for _, r := range string(f.folded) {
				if !yield(at, r) {
					return
				}
			}
			at += size
		}
	}
}

// folded appends text's folded characters to a buffer.
func folded(to []rune, text string) []rune {
	for _, r := range fold(text) {
		to = append(to, r)
	}
	return to
}

type folder struct {
	folded []byte
	// letter is the last character that was no mark.
	letter rune
}

// next folds text's first character with its marks, and returns their size.
func (f *folder) next(text string) int {
	f.folded = f.folded[:0]
	first, size := utf8.DecodeRuneInString(text)
	if first < utf8.RuneSelf && first != '`' && (len(text) == 1 || text[1] < utf8.RuneSelf) {
		f.letter = unicode.ToLower(first)
		f.folded = append(f.folded, byte(f.letter))
		return 1
	}
	whole := max(size, norm.NFKC.NextBoundaryInString(text, true))
	// Decomposed, ´ would be a space with an accent.
	if whole == size && (first == '´' || norm.NFKD.PropertiesString(text).Decomposition() == nil) {
		f.add(first)
		return size
	}
	for _, r := range norm.NFKD.String(text[:whole]) {
		f.add(r)
	}
	f.folded = norm.NFC.Bytes(f.folded)
	return whole
}

func (f *folder) add(r rune) {
	if unicode.IsMark(r) {
		if !optional(f.letter, r) {
			f.folded = utf8.AppendRune(f.folded, r)
		}
		return
	}
	// By way of the capital, ı meets i, and ς meets σ.
	r = unicode.ToLower(unicode.ToUpper(r))
	switch typed, respelled := spellings[r]; {
	case respelled:
		for _, f.letter = range typed {
			f.folded = utf8.AppendRune(f.folded, f.letter)
		}
	case unicode.IsDigit(r):
		f.letter = plainDigit(r)
		f.folded = append(f.folded, byte(f.letter))
	case !unicode.Is(unicode.Cf, r): // Those are invisible: soft hyphens, joiners, marks of direction.
		f.letter = r
		f.folded = utf8.AppendRune(f.folded, r)
	}
}

// plainDigit relies on Unicode's promise that digits come in runs of ten, from zero.
func plainDigit(r rune) rune {
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}
