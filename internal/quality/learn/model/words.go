package model

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// stemLetters is how much of a word stands for its other forms, in any language.
	stemLetters = 5
	// A longer number is an id, of which only the length can recur.
	longestNumber = 3

	hashOffset, hashPrime = 14695981039346656037, 1099511628211 // FNV-1a
)

// word is a run of letters or digits, a mark such as "?" or an emoji, or one
// character of a script that is written without spaces.
type word struct {
	start, end int
	// stem is 0 for a word that is shorter than one.
	hash, stem uint64
	unspaced   bool
}

// appendWords adds the words of text, until there are limit in all. It does not use the
// heuristics' segmenter, which a release may improve: what a model means rests on this one.
func appendWords(words []word, text string, limit int) []word {
	for at := 0; at < len(text) && len(words) < limit; {
		r, size := utf8.DecodeRuneInString(text[at:])
		w := word{start: at, end: at + size, unspaced: isUnspaced(r)}
		switch {
		case w.unspaced:
			w.end = skip(text, w.end, unicode.IsMark)
		case isSpelling(r):
			w.end = skip(text, at, isSpelling)
			if next, size := utf8.DecodeRuneInString(text[w.end:]); isApostrophe(next) {
				if end := skip(text, w.end+size, isSpelling); end > w.end+size {
					w.end = end
				}
			}
		case !isExpressive(r):
			at += size
			continue
		}
		w.hash, w.stem = hashWord(text[w.start:w.end])
		words, at = append(words, w), w.end
	}
	return words
}

func skip(text string, at int, while func(rune) bool) int {
	for i, r := range text[at:] {
		if !while(r) {
			return at + i
		}
	}
	return len(text)
}

func isSpelling(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)) && !isUnspaced(r)
}

func isUnspaced(r rune) bool {
	const firstThai, longVowel = 0x0E01, 'ー'
	return r >= firstThai && (r == longVowel || unicode.IsLetter(r) &&
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func isApostrophe(r rune) bool { return r == '\'' || r == '’' }

func isExpressive(r rune) bool {
	return r == '?' || r == '!' || r >= utf8.RuneSelf && (strings.ContainsRune("？！؟", r) || unicode.Is(unicode.So, r))
}

// hashWord ignores case, width and apostrophes, which people type as they please.
func hashWord(spelling string) (hash, stem uint64) {
	if strings.ContainsFunc(spelling, func(r rune) bool { return r >= utf8.RuneSelf }) {
		spelling = norm.NFKC.String(spelling)
	}
	hash = hashOffset
	if !strings.ContainsFunc(spelling, func(r rune) bool { return !unicode.IsDigit(r) }) && len(spelling) > longestNumber {
		return join(hash, uint64(len(spelling))), 0
	}
	letters := 0
	for _, r := range spelling {
		if isApostrophe(r) {
			continue
		}
		hash = (hash ^ uint64(unicode.ToLower(unicode.ToUpper(r)))) * hashPrime
		if letters++; '가' <= r && r <= '힣' {
			letters += 2 // A Korean syllable is up to three letters.
		}
		if letters >= stemLetters && stem == 0 {
			stem = ^hash
		}
	}
	return hash, stem
}

// join hashes two hashes, in order. Its high bits are the best mixed.
func join(a, b uint64) uint64 {
	const golden = 0x9E3779B97F4A7C15
	a *= golden
	return (a ^ a>>32 ^ b) * golden
}
