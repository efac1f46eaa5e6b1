package message

import (
	"regexp"
	"slices"
	"strings"
)

// isObjectName recognises what languages print for a stream or a response.
func isObjectName(text string) bool {
	return text == "None" || text == "null" || text == "undefined" || strings.HasPrefix(text, "[object ") ||
		strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">") && (strings.Contains(text, " object ") || !strings.ContainsAny(text, " /"))
}

// IsStream says whether s is the printed name of a stream, not its text.
func (s Said) IsStream() bool {
	return isObjectName(s.Text) && slices.ContainsFunc([]string{"generator object ", "Generator]", "Stream"}, func(word string) bool {
		return strings.Contains(s.Text, word)
	})
}

// printedObject begins what Python, pydantic, Java and Go print for an object.
var printedObject = regexp.MustCompile(`^(?:\[?[A-Z][\w.$]*(?:\(\s*| ?[{\[] ?)\w+ ?=|[a-z_]+=(?:['"\[{]|None\b|[A-Z]\w+\()|[a-z]+(?:\.[\w$]+)+@[0-9a-f]+$|[\[(]?\{'\w+': |&\{|\('.*',[ )]|\(\)$|\{[^"]* map\[|map\[\w+:|\w+=[^\s&]*&\w+=)`)

// IsPrinted says whether a text is a program's picture of an object.
func IsPrinted(text string) bool {
	const enough = 128
	head := text[:min(len(text), enough)]
	return isObjectName(text) || strings.ContainsAny(head, "=@{[(") && printedObject.MatchString(head)
}
