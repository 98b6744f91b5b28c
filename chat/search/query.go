package search

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/rivo/uniseg"
)

const (
	// maxQueryTerms bounds the index's work; matching still checks the rest.
	maxQueryTerms = 16
	// maxRanges bounds the places that are marked for one word in one message.
	maxRanges = 100
)

// A query is what a person typed. A message matches if it holds every word of
// it; a word in a spaced script matches from the start of a word.
type query struct {
	words [][]rune
	terms []term
	// whole is set for a query of lone letters, which are indexed only as whole
	// words. Beside other words, one is more likely still being typed.
	whole bool
}

// parse reads a query. One of punctuation alone finds nothing.
func parse(text string) query {
	var q query
	byKind := map[termKind][]term{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(string(folded(nil, text)), string(nonJoiner), "")) {
		if word = strings.TrimFunc(word, unicode.IsPunct); word == "" {
			continue
		}
		q.words = append(q.words, []rune(word))
		for t, kind := range terms([]rune(word)) {
			byKind[kind] = append(byKind[kind], t)
		}
	}
	// The rarer kinds go first, and may spare the look-ups of the rest.
	q.terms = slices.Concat(byKind[longest], byKind[pair])
	if len(byKind[pair]) < len(byKind[character])-1 || len(byKind[character]) == 1 {
		q.terms = append(q.terms, byKind[character]...)
	}
	if q.whole = len(q.terms) == 0; q.whole {
		q.terms = byKind[letter]
	}
	q.terms = q.terms[:min(len(q.terms), maxQueryTerms)]
	return q
}

// matches reports whether a message's text holds every word.
func (q query) matches(text string) bool {
	plain := folded(make([]rune, 0, 256), text)
	for _, word := range q.words {
		if _, end := q.find(plain, word, 0); end < 0 {
			return false
		}
	}
	return true
}

// find returns the first place of a word in folded text from an offset on. Its end is -1 if there is none.
func (q query) find(text, word []rune, from int) (start, end int) {
	for start = from; start < len(text); start++ {
		if text[start] != word[0] || inWord(word, 0) && inWord(text, start-1) {
			continue
		}
		rest := word
		for end = start; len(rest) > 0 && end < len(text); end++ {
			if text[end] == rest[0] {
				rest = rest[1:]
			} else if classOf(text[end]) != joint {
				break
			}
		}
		if cutShort := q.whole && inWord(text, end-1) && inWord(text, end); len(rest) == 0 && !cutShort {
			return start, end
		}
	}
	return 0, -1
}

// ranges returns where the words are in a message's text, in order and apart. A
// range counts UTF-16 units, as JavaScript does, and never splits what a
// reader sees as one character.
func (q query) ranges(text string) [][2]int {
	var plain []rune
	var origins []int
	for at, r := range fold(text) {
		plain, origins = append(plain, r), append(origins, at)
	}
	// Where each grapheme starts, in bytes and in units, and where the last ends.
	var starts, units []int
	at, unit := 0, 0
	for rest, state := text, -1; rest != ""; {
		var grapheme string
		grapheme, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
		starts, units = append(starts, at), append(units, unit)
		at += len(grapheme)
		for _, r := range grapheme {
			unit += utf16.RuneLen(r)
		}
	}
	units = append(units, unit)
	following := func(place int) int {
		next, _ := slices.BinarySearch(starts, origins[place]+1)
		return next
	}

	var found [][2]int
	for _, word := range q.words {
		for n, end := 0, 0; n < maxRanges; n++ {
			var start int
			if start, end = q.find(plain, word, end); end < 0 {
				break
			}
			found = append(found, [2]int{units[following(start)-1], units[following(end-1)]})
		}
	}
	return joined(found)
}

// joined sorts ranges, and makes one of those that touch.
func joined(ranges [][2]int) [][2]int {
	slices.SortFunc(ranges, func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) })
	apart := [][2]int{}
	for _, r := range ranges {
		if last := len(apart) - 1; last >= 0 && r[0] <= apart[last][1] {
			apart[last][1] = max(apart[last][1], r[1])
		} else {
			apart = append(apart, r)
		}
	}
	return apart[:min(len(apart), maxRanges)]
}
