// Package search owns finding messages: how text is folded and matched, and an
// index of the rooms' logs. The index only proposes candidates; the query
// decides, on the text as it is now.
package search

import (
	"hash/crc32"
	"iter"
	"unicode"
	"unicode/utf8"
)

// prefixLengths has a bit for each length at which a word's start is a term.
// Terms are hashed, so the index cannot be asked for a prefix that it does not hold.
const (
	longestPrefix = 24
	prefixLengths = 1<<2 | 1<<3 | 1<<4 | 1<<5 | 1<<6 | 1<<8 | 1<<10 | 1<<12 | 1<<16 | 1<<longestPrefix
)

// unspaced scripts are written without spaces between words, or (Hangul) with
// particles attached, so they are indexed by character and by pair.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
	unicode.So, // Emoji.
	{R16: []unicode.Range16{{Lo: 'ー', Hi: 'ー', Stride: 1}}},
}

// A class says what a folded character is to the index.
type class uint8

const (
	gap class = iota
	joint
	// spaced is part of a word, and dense of an unspaced script.
	spaced
	dense
)

func classOf(r rune) class {
	if r >= 'a' && r <= 'z' { // Short enough to be inlined.
		return spaced
	}
	return classOfOther(r)
}

func classOfOther(r rune) class {
	switch {
	case r == apostrophe || r == nonJoiner:
		return joint
	case r > unicode.MaxASCII && unicode.In(r, unspaced...):
		return dense
	case unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r):
		return spaced
	}
	return gap
}

// inWord reports whether text has a spaced character at a place, which may be outside it.
func inWord(text []rune, at int) bool {
	return at >= 0 && at < len(text) && classOf(text[at]) == spaced
}

// A term is a hash, so the index holds no text. A collision only adds a candidate.
type term uint32

// then returns the term of the same characters and one more.
func (t term) then(r rune) term {
	var encoded [utf8.UTFMax]byte
	sum := ^uint32(t)
	for _, b := range utf8.AppendRune(encoded[:0], r) {
		sum = crc32.IEEETable[byte(sum)^b] ^ sum>>8
	}
	return term(^sum)
}

// A termKind says how a term came from its text.
type termKind int

const (
	// prefix is the start of a word, and longest the last of those for one word.
	prefix termKind = iota
	longest
	// letter is a word of one character.
	letter
	character
	pair
)

// terms yields every term of folded text, some more than once.
func terms(text []rune) iter.Seq2[term, termKind] {
	return func(yield func(term, termKind) bool) {
		var before class
		var previous term // of the last character, if that was dense; else 0
		for at, r := range text {
			now := classOf(r)
			switch {
			case now == dense:
				if !yield(term(0).then(r), character) || previous != 0 && !yield(previous.then(r), pair) {
					return
				}
				previous = term(0).then(r)
			case now == spaced && before != spaced && !wordTerms(text[at:], yield):
				return
			case now != joint:
				previous = 0
			}
			before = now
		}
	}
}

// wordTerms yields the terms of the word with which text starts.
func wordTerms(text []rune, yield func(term, termKind) bool) bool {
	if !inWord(text, 1) && !yield(term(0).then(text[0]), letter) {
		return false
	}
	var sum, last term
	for at, length := 0, 0; at < len(text) && length < longestPrefix; at++ {
		if classOf(text[at]) == joint {
			continue
		}
		if !inWord(text, at) {
			break
		}
		sum = sum.then(text[at])
		if length++; prefixLengths>>length&1 == 0 {
			continue
		}
		if length > 2 && !yield(last, prefix) {
			return false
		}
		last = sum
	}
	return last == 0 || yield(last, longest)
}
