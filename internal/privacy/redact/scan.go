package redact

import (
	"strconv"
	"strings"
)

// scan is one pass over plain text.
type scan struct {
	*Redactor
	text, name string
	edits      []edit
	// noKeyBefore is the end of a run that was found to be no key, and is not read again.
	noKeyBefore int
}

// notable marks the bytes at which a detector has something to look at.
// Secrets are found from their punctuation, capitals and the w of "password", as other letters are most of any text.
var notable = func() (set [256]bool) {
	for _, c := range `0123456789@%:=-_.\ABw` {
		set[c] = true
	}
	return set
}()

func (s *scan) builtIn() {
	text := s.text
	for i := 0; i < len(text); i++ {
		c := text[i]
		if !notable[c] {
			continue
		}
		end := 0
		switch {
		case isDigit(c):
			end = s.number(i)
		case c == '\\':
			// The digits of a written character code begin no number.
			for _, after := range []int{i + 4, i + 6} {
				if _, width := s.codeBefore(min(after, len(text))); width == after-i {
					end = after
				}
			}
		case c == '@':
			end = s.address(i, i+1)
		case c == '%':
			if strings.HasPrefix(text[i:], "%40") {
				end = s.address(i, i+3)
			} else if strings.HasPrefix(text[i:], "%2B") {
				end = s.encodedPhone(i)
			}
		case !s.secret:
		case c == 'w':
			end = s.statedPassword(i)
		case c == ':' || c == '=':
			end = max(s.assignment(i), s.urlPassword(i))
		default:
			end = s.token(i)
		}
		i = max(i, end-1)
	}
}

// replace notes an edit, and returns its end. Equal values get equal placeholders.
func (s *scan) replace(start, end int, kind, value string) int {
	s.edits = append(s.edits, edit{start, end, s.placeholder(kind, value)})
	return end
}

// at returns a byte of the text, or 0 outside it.
func (s *scan) at(i int) byte {
	if i < 0 || i >= len(s.text) {
		return 0
	}
	return s.text[i]
}

// beginsWord says that no letter or digit comes before i. The n of a written
// \n is not one: Python's repr and JSON within prose keep their escapes.
func (s *scan) beginsWord(i int) bool {
	if !isAlphanumeric(s.at(i-1)) || s.endsEscape(i-1) {
		return true
	}
	_, width := s.codeBefore(i)
	return width > 0
}

func (s *scan) endsEscape(i int) bool {
	c := s.at(i)
	return s.at(i-1) == '\\' && (c == 'n' || c == 'r' || c == 't')
}

// codeBefore decodes a written \xa0 or \u662f that ends before i. The width is 0 if there is none.
func (s *scan) codeBefore(i int) (char rune, width int) {
	switch {
	case s.at(i-6) == '\\' && s.at(i-5) == 'u':
		width = 6
	case s.at(i-4) == '\\' && s.at(i-3) == 'x':
		width = 4
	default:
		return 0, 0
	}
	code, err := strconv.ParseUint(s.text[i-width+2:i], 16, 16)
	if err != nil {
		return 0, 0
	}
	return rune(code), width
}

// skip returns the first index from i whose byte is not in the class.
func (s *scan) skip(i int, class func(byte) bool) int {
	for i < len(s.text) && class(s.text[i]) {
		i++
	}
	return i
}

// back returns where the run of a class that ends before i begins, looking no further than limit bytes.
func (s *scan) back(i, limit int, class func(byte) bool) int {
	for floor := max(i-limit, 0); i > floor && class(s.text[i-1]) && !s.endsEscape(i-1); {
		i--
	}
	return i
}

func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isLetter(c byte) bool       { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }
func isNamePart(c byte) bool     { return isAlphanumeric(c) || c == '_' || c == '-' }

// endsWith says whether a name ends in one of the words, which are in lower
// case. The name's case, dashes and underscores do not count.
func endsWith(name string, words []string) bool {
	for _, word := range words {
		i, j := len(name)-1, len(word)-1
		for ; i >= 0 && j >= 0; i-- {
			if name[i]|0x20 == word[j] {
				j--
			} else if name[i] != '_' && name[i] != '-' {
				break
			}
		}
		if j < 0 {
			return true
		}
	}
	return false
}
