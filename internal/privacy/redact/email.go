package redact

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxLocalPart, maxDomain = 128, 255

// fileTypes end names such as logo@2x.png, and are no top-level domains.
var fileTypes = []string{"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "json"}

// address looks for an e-mail address around the sign at text[sign:domain].
func (s *scan) address(sign, domain int) int {
	if !s.email {
		return 0
	}
	start := sign
	for start > 0 && sign-start < maxLocalPart && !s.endsEscape(start-1) {
		char, width := utf8.DecodeLastRuneInString(s.text[:start])
		if written, length := s.codeBefore(start); length > 0 {
			char, width = written, length
		}
		apostrophe := char == '\'' && isLetter(s.at(start-2)) && isLetter(s.at(start-1+width))
		if !inAddress(char) && !apostrophe && !strings.ContainsRune("._%+-", char) {
			break
		}
		start -= width
	}
	for start < sign && strings.IndexByte(".-", s.text[start]) >= 0 {
		start++
	}
	end := s.domainEnd(domain)
	if start == sign || end == 0 {
		return 0
	}
	return s.replace(start, end, Email, strings.ToLower(s.text[start:sign]+"@"+s.text[domain:end]))
}

// domainEnd returns the end of the last label that could be a top-level domain, or 0.
func (s *scan) domainEnd(start int) int {
	name := s.text[start:min(start+maxDomain, len(s.text))]
	if n := strings.IndexFunc(name, func(c rune) bool { return !inAddress(c) && c != '.' && c != '-' }); n >= 0 {
		name = name[:n]
	}
	name, _, _ = strings.Cut(name, "..")
	for dot := strings.LastIndexByte(name, '.'); dot > 0; dot = strings.LastIndexByte(name, '.') {
		last := name[dot+1:]
		if n := strings.IndexFunc(last, func(c rune) bool { return !unicode.IsLetter(c) }); n >= 0 {
			last = last[:n]
		}
		isFile := slices.Contains(fileTypes, last)
		if isFile && isDigit(name[0]) {
			return 0
		}
		if len(last) >= 2 && !isFile {
			return start + dot + 1 + len(last)
		}
		name = name[:dot]
	}
	return 0
}

// inAddress leaves out the scripts that are written without spaces, where an
// address would take its whole sentence with it.
func inAddress(c rune) bool {
	if c < utf8.RuneSelf {
		return isAlphanumeric(byte(c))
	}
	return unicode.In(c, unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Mn)
}
