package redact

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxDepth bounds how often a text is unescaped. Deeper JSON is read as plain text.
const maxDepth = 8

const jsonSpace = " \t\r\n"

func opensJSON(text string) bool {
	for i := range len(text) {
		if c := text[i]; c > ' ' {
			return c == '{' || c == '[' || c == '"'
		}
	}
	return false
}

// findInJSON reads the strings and numbers of a text, which may be cut short.
// It also says whether there was nothing else but JSON's punctuation.
func (r *Redactor) findInJSON(text string, at place) (edits []edit, isJSON bool) {
	isJSON = true
	name, nesting := at.name, 0
	for i := 0; i < len(text); {
		switch text[i] {
		case '{':
			name = ""
			fallthrough
		case '[':
			nesting++
			i++
		case '}', ']':
			name = ""
			nesting--
			i++
		case ',', ':', ' ', '\t', '\r', '\n':
			i++
		case '"':
			end := stringEnd(text, i+1)
			raw, inner := text[i+1:end], place{name: name, depth: at.depth + 1}
			if strings.HasPrefix(strings.TrimLeft(text[min(end+1, len(text)):], jsonSpace), ":") {
				name, inner.name = raw, ""
			} else if nesting == 0 {
				inner.keep = at.keep
			}
			if nesting != 1 || !slices.Contains(at.keep, inner.name) {
				edits = r.appendString(edits, raw, i+1, inner)
			}
			i = end + 1
		default:
			length := strings.IndexAny(text[i:], `"{}[],:`)
			if length < 0 {
				length = len(text) - i
			}
			word := strings.TrimRight(text[i:i+length], jsonSpace)
			switch {
			case isLiteral(word, i+length == len(text)):
			case !isNumber(word):
				isJSON = false
			case !isJSON || nesting == 1 && slices.Contains(at.keep, name):
			default:
				// A number goes whole, and becomes a string.
				if found := r.find(word, place{name: name}); len(found) > 0 {
					edits = append(edits, edit{i, i + len(word), `"` + found[0].with + `"`})
				}
			}
			i += length
		}
	}
	return edits, isJSON
}

func isLiteral(word string, mayBeCut bool) bool {
	return slices.ContainsFunc([]string{"true", "false", "null", "NaN"}, func(literal string) bool {
		return word == literal || mayBeCut && strings.HasPrefix(literal, word)
	})
}

func isNumber(word string) bool {
	return word != "" && (word[0] == '-' || isDigit(word[0])) && json.Valid([]byte(word))
}

// stringEnd returns the index of a string's closing quote, or the text's length.
func stringEnd(text string, start int) int {
	for i := start; ; i++ {
		n := strings.IndexByte(text[i:], '"')
		if n < 0 {
			return len(text)
		}
		i += n
		if backslashes := i - start - len(strings.TrimRight(text[start:i], `\`)); backslashes%2 == 0 {
			return i
		}
	}
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// appendString adds the edits of a JSON string whose content, raw, begins at offset.
func (r *Redactor) appendString(edits []edit, raw string, offset int, at place) []edit {
	found := r.find(unescape(raw), at)
	inRaw, inText := 0, 0
	locate := func(target int) int {
		for inText < target {
			if char, width := escapeAt(raw[inRaw:]); width > 0 {
				inRaw, inText = inRaw+width, inText+utf8.RuneLen(char)
			} else {
				inRaw, inText = inRaw+1, inText+1
			}
		}
		return offset + inRaw
	}
	for _, e := range found {
		edits = append(edits, edit{locate(e.start), locate(e.end), escaper.Replace(e.with)})
	}
	return edits
}

func unescape(raw string) string {
	next := strings.IndexByte(raw, '\\')
	if next < 0 {
		return raw
	}
	var text strings.Builder
	text.Grow(len(raw))
	for ; next >= 0; next = strings.IndexByte(raw, '\\') {
		text.WriteString(raw[:next])
		char, width := escapeAt(raw[next:])
		if width == 0 {
			char, width = '\\', 1
		}
		text.WriteRune(char)
		raw = raw[next+width:]
	}
	text.WriteString(raw)
	return text.String()
}

// escapeAt decodes the escape at the start of raw. The width is 0 if there is none.
func escapeAt(raw string) (char rune, width int) {
	if len(raw) < 2 || raw[0] != '\\' {
		return 0, 0
	}
	if i := strings.IndexByte(`"\/bfnrt`, raw[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	first, ok := codeUnit(raw)
	switch {
	case !ok:
		return 0, 0
	case !utf16.IsSurrogate(first):
		return first, 6
	}
	second, _ := codeUnit(raw[6:])
	if char = utf16.DecodeRune(first, second); char == utf8.RuneError {
		return char, 6
	}
	return char, 12
}

func codeUnit(raw string) (rune, bool) {
	if len(raw) < 6 || raw[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(raw[2:6], 16, 16)
	return rune(unit), err == nil
}
