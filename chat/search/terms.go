// Package search owns the index of message text: how text becomes terms, and
// the tables that hold them. The index only proposes candidates; Query.Matches
// decides, on the text as it is now.
package search

import (
	"hash/fnv"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// prefixLengths are the lengths at which a word's start is a term. Looking up
// a stored prefix costs the same in any size of index; a prefix query does not.
var prefixLengths = []int{2, 3, 4, 5, 6, 8, 10, 12, 16, 24}

// maxQueryTerms bounds the index's work; Matches still checks the rest.
const maxQueryTerms = 16

// unspaced scripts are written without spaces between words, or (Hangul) with
// particles attached, so they are indexed by character and by pair.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
	unicode.So, // Emoji.
	{R16: []unicode.Range16{{Lo: 'ー', Hi: 'ー', Stride: 1}}},
}

// fold removes what a reader does not mean to tell apart: case, width, emoji
// presentation, and the dots that Russian usually leaves off ё.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case 'ё':
			return 'е'
		case '\uFE0E', '\uFE0F':
			return -1
		}
		return r
	}, norm.NFKC.String(cases.Fold().String(norm.NFKC.String(text))))
}

// runs yields each word, and each stretch of an unspaced script, with whether
// it is the latter.
func runs(folded string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		start, wasDense := 0, false
		for at, r := range folded + " " {
			dense := r > unicode.MaxASCII && unicode.In(r, unspaced...)
			inside := dense || unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
			if !inside || dense != wasDense {
				if start < at && !yield(folded[start:at], wasDense) {
					return
				}
				start, wasDense = at, dense
			}
			if !inside {
				start += utf8.RuneLen(r)
			}
		}
	}
}

// starts yields a word's indexed prefixes, shortest first.
func starts(word string) iter.Seq[string] {
	return func(yield func(string) bool) {
		length := 0
		for at, r := range word {
			if length++; slices.Contains(prefixLengths, length) && !yield(word[:at+utf8.RuneLen(r)]) {
				return
			}
		}
	}
}

// grams yields each character with the pair that ends in it, which for the
// first is that character again.
func grams(stretch string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		before := 0
		for at, r := range stretch {
			end := at + utf8.RuneLen(r)
			if !yield(stretch[at:end], stretch[before:end]) {
				return
			}
			before = at
		}
	}
}

func single(run string) bool { return utf8.RuneCountInString(run) == 1 }

// A term is a short hash, so the index holds no text, and no text can become
// query syntax. A collision only adds a candidate.
type term uint32

func termOf(text string) term {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(text))
	return term(hash.Sum32())
}

// join writes terms as the index holds them, each once.
func join(terms []term) string {
	slices.Sort(terms)
	var out []byte
	for _, t := range slices.Compact(terms) {
		out = strconv.AppendUint(append(out, ' '), uint64(t), 32)
	}
	return strings.TrimSpace(string(out))
}

func documentTerms(text string) string {
	terms := make([]term, 0, len(text))
	for run, dense := range runs(fold(text)) {
		if dense || single(run) {
			for character, pair := range grams(run) {
				terms = append(terms, termOf(character), termOf(pair))
			}
			continue
		}
		for start := range starts(run) {
			terms = append(terms, termOf(start))
		}
	}
	return join(terms)
}

// Query is what a person typed. A message matches if it holds every word of
// it; a word in a spaced script matches from the start of a word.
type Query struct {
	words []string
	terms []string
}

// Parse reads a query. One of punctuation alone finds nothing.
func Parse(text string) Query {
	var q Query
	for word := range strings.FieldsSeq(fold(text)) {
		if word = strings.TrimFunc(word, unicode.IsPunct); word != "" {
			q.words = append(q.words, word)
		}
	}
	var terms, letters []term
	for run, dense := range runs(strings.Join(q.words, " ")) {
		switch {
		case dense:
			for character, pair := range grams(run) {
				if pair != character || single(run) {
					terms = append(terms, termOf(pair))
				}
			}
		case single(run):
			letters = append(letters, termOf(run))
		default:
			prefixes := slices.Collect(starts(run))
			terms = append(terms, termOf(prefixes[len(prefixes)-1]))
		}
	}
	// A lone letter is indexed only as a whole word. Beside other terms it is
	// more likely the start of one that is still being typed.
	if len(terms) == 0 {
		terms = letters
	}
	q.terms = strings.Fields(join(terms[:min(len(terms), maxQueryTerms)]))
	return q
}

// Matches reports whether a candidate's text holds every word.
func (q Query) Matches(text string) bool {
	folded := fold(text)
	return !slices.ContainsFunc(q.words, func(word string) bool { return !strings.Contains(folded, word) })
}
