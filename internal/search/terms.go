// Package search owns the index of message text: how text becomes terms, and
// the tables that hold them. The index only proposes candidates; Query.Matches
// decides, on the text as it is now.
package search

import (
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"unicode"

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

// A run is a word, or a stretch of an unspaced script.
type run struct {
	text     []rune
	unspaced bool
}

func runs(folded string) []run {
	var all []run
	open := false
	for _, r := range folded {
		dense := r > unicode.MaxASCII && unicode.In(r, unspaced...)
		if !dense && !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) {
			open = false
			continue
		}
		if !open || all[len(all)-1].unspaced != dense {
			all = append(all, run{unspaced: dense})
			open = true
		}
		all[len(all)-1].text = append(all[len(all)-1].text, r)
	}
	return all
}

// term is a short hash, so the index holds no text, and no text can become
// query syntax. A collision only adds a candidate.
func term(text string) string {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(text))
	return strconv.FormatUint(uint64(hash.Sum32()), 36)
}

func documentTerms(text string) []string {
	var terms []string
	for _, r := range runs(fold(text)) {
		for i := range r.text {
			switch {
			case r.unspaced:
				terms = append(terms, term(string(r.text[i])), term(string(r.text[max(0, i-1):i+1])))
			case len(r.text) == 1 || slices.Contains(prefixLengths, i+1):
				terms = append(terms, term(string(r.text[:i+1])))
			}
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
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
	var letters []string
	for _, r := range runs(strings.Join(q.words, " ")) {
		switch {
		case len(r.text) == 1 && r.unspaced:
			q.terms = append(q.terms, term(string(r.text)))
		case len(r.text) == 1:
			letters = append(letters, term(string(r.text)))
		case r.unspaced:
			for i := range len(r.text) - 1 {
				q.terms = append(q.terms, term(string(r.text[i:i+2])))
			}
		default:
			at, _ := slices.BinarySearch(prefixLengths, len(r.text)+1)
			q.terms = append(q.terms, term(string(r.text[:prefixLengths[at-1]])))
		}
	}
	// A lone letter is indexed only as a whole word. Beside other terms it is
	// more likely the start of one that is still being typed.
	if len(q.terms) == 0 {
		q.terms = letters
	}
	q.terms = q.terms[:min(len(q.terms), maxQueryTerms)]
	return q
}

// Matches reports whether a candidate's text holds every word.
func (q Query) Matches(text string) bool {
	folded := fold(text)
	return !slices.ContainsFunc(q.words, func(word string) bool { return !strings.Contains(folded, word) })
}
