package lexical

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// boundary is what separates a word from the one before; greater is stronger.
type boundary uint8

const (
	noBoundary boundary = iota
	clauseEnd
	sentenceEnd
	questionEnd
)

// segment calls visit with the byte range of each word of s, until it returns
// false. It returns the boundary that follows the last word visited.
func segment(s string, visit func(start, end int, before boundary) bool) boundary {
	before := noBoundary
	for at := 0; at < len(s); {
		// The library has a fast path for ASCII words, but none for the spaces between.
		if s[at] == ' ' {
			at++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[at:])
		switch {
		case isUnspaced(r):
			second, secondSize := utf8.DecodeRuneInString(s[at+size:])
			if isUnspaced(second) {
				size += secondSize
			}
			if !visit(at, at+size, before) {
				return before
			}
			// Pairs overlap, so the second character starts the next unless the run ends.
			if third, _ := utf8.DecodeRuneInString(s[at+size:]); isUnspaced(third) {
				size -= secondSize
			}
			before = noBoundary
		case unicode.IsLetter(r) || unicode.IsNumber(r):
			size = wordSize(s[at:])
			if !visit(at, at+size, before) {
				return before
			}
			before = noBoundary
		default:
			before = max(before, boundaryOf(r))
		}
		at += size
	}
	return before
}

// wordSize returns the length of the word that s starts with.
func wordSize(s string) int {
	// Most words are plain letters before a space, for which setting up the rules is most of the cost.
	for i := 0; i < len(s) && (s[i]|0x20)-'a' < 26; i++ {
		if i+1 < len(s) && s[i+1] == ' ' {
			return i + 1
		}
	}
	w := words.FromString(s)
	w.Next()
	return w.End()
}

func boundaryOf(r rune) boundary {
	switch r {
	case '?', '？', '؟':
		return questionEnd
	case '.', '!', '\n', '…', '。', '！', '।':
		return sentenceEnd
	case ',', ';', ':', '—', '–', '(', ')', '，', '、', '；', '：':
		return clauseEnd
	}
	return noBoundary
}

// isUnspaced reports whether r is of a script written without spaces.
func isUnspaced(r rune) bool {
	const firstThai, longVowelMark = 0x0E01, 'ー'
	return r >= firstThai && (isPlainCharacter(r) || r == longVowelMark || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai))
}

// isPlainCharacter is true of the everyday Han and kana, which have neither case nor other widths.
func isPlainCharacter(r rune) bool {
	return '\u4e00' <= r && r <= '\u9fff' || 'ぁ' <= r && r <= 'ゖ' || 'ァ' <= r && r <= 'ヺ'
}

var apostrophes = strings.NewReplacer("'", "", "’", "", "‘", "", "ʼ", "")

// fold drops case, width and apostrophes, which people type as they please.
func fold(word string) string {
	if !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf || r == '\'' }) {
		return strings.ToLower(word)
	}
	if !strings.ContainsFunc(word, func(r rune) bool { return !isPlainCharacter(r) }) {
		return word
	}
	return apostrophes.Replace(cases.Fold().String(norm.NFKC.String(word)))
}

func foldedWords(s string) []string {
	var folded []string
	segment(s, func(start, end int, _ boundary) bool {
		folded = append(folded, fold(s[start:end]))
		return true
	})
	return folded
}
