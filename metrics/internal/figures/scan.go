// Package figures finds the numbers and dates in text, in any language, and
// tells whether other texts bear them out.
package figures

import (
	"iter"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Figure is a number as a text has it, such as "1.299,50".
type Figure struct {
	// From and To are its bytes in the text.
	From, To int
	// groups are its runs of digits, and lastDigits is the length of the last.
	groups     []float64
	lastDigits int
	// whole reads every mark in it as a separator of thousands.
	whole float64
	// month is that of a month's name beside it, from 1.
	month int
	// joined is set for a part of a date, a time or a code.
	joined bool
}

// decimal reads the last mark as the decimal point.
func (f Figure) decimal() float64 {
	if len(f.groups) == 1 {
		return f.whole
	}
	return f.whole / math.Pow10(f.lastDigits)
}

// values returns what the figure may mean. Only a mark before three digits can be either kind.
func (f Figure) values() [2]float64 {
	if f.lastDigits == 3 {
		return [2]float64{f.whole, f.decimal()}
	}
	return [2]float64{f.decimal(), f.decimal()}
}

// longestFigure, in groups, cuts a list of numbers that has no spaces.
const longestFigure = 6

// scan yields the figures of a text, which may be JSON.
func scan(text string) iter.Seq[Figure] {
	return func(yield func(Figure) bool) {
		for at := 0; at < len(text); at++ {
			switch c := text[at]; {
			case c == '\\' && strings.HasPrefix(text[at:], `\u`):
				at += len(`u0000`)
			case c-'0' <= 9 || c >= firstDigitByte:
				if _, size := digit(text[at:]); size == 0 {
					continue
				}
				f := read(text, at)
				if !yield(f) {
					return
				}
				at = f.To - 1
			}
		}
	}
}

// zeros are those of the full-width, Arabic, Persian and Devanagari digits.
var zeros = [...]rune{'0', '０', '٠', '۰', '०'}

// firstDigitByte is the least that any of those beyond ASCII starts with.
const firstDigitByte = 0xD9

// digit returns the value and size of the digit that s starts with; without one the size is 0.
func digit(s string) (float64, int) {
	r, size := utf8.DecodeRuneInString(s)
	for _, zero := range zeros {
		if zero <= r && r <= zero+9 {
			return float64(r - zero), size
		}
	}
	return 0, 0
}

// digits returns the value, count and size of the digits that s starts with.
func digits(s string) (value float64, count, size int) {
	for d, n := digit(s); n > 0; d, n = digit(s[size:]) {
		value, count, size = 10*value+d, count+1, size+n
	}
	return value, count, size
}

func read(text string, from int) Figure {
	f := Figure{From: from}
	value, count, size := digits(text[from:])
	for at := from; ; {
		f.To, f.groups, f.lastDigits, f.whole = at+size, append(f.groups, value), count, f.whole*math.Pow10(min(count, 99))+value
		mark, markSize := utf8.DecodeRuneInString(text[f.To:])
		at = f.To + markSize
		value, count, size = digits(text[at:])
		thousands := count == 3 && f.lastDigits <= 3 && strings.ContainsRune(" \u00a0\u202f'’", mark)
		if count == 0 || len(f.groups) == longestFigure || !thousands && !strings.ContainsRune(".,，．", mark) {
			break
		}
	}
	before, after := text[:from], text[f.To:]
	previous, previousSize := utf8.DecodeLastRuneInString(before)
	earlier, _ := utf8.DecodeLastRuneInString(before[:len(before)-previousSize])
	next, nextSize := utf8.DecodeRuneInString(after)
	_, following := digit(after[nextSize:])
	f.joined = isJoint(previous) && unicode.IsDigit(earlier) || isJoint(next) && following > 0 ||
		previous == '-' && unicode.IsUpper(earlier) || 'A' <= previous && previous <= 'Z' || strings.ContainsRune("月時", previous) || strings.ContainsRune("月時", next)
	if len(f.groups) == 1 && f.whole <= 31 {
		f.month = monthBeside(before, after)
	}
	return f
}

func isJoint(r rune) bool { return r == '-' || r == '/' || r == ':' }
