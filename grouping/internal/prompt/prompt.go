// Package prompt finds a user's words in the text that a template made of them.
package prompt

import (
	"slices"
	"strings"
)

// What templates call their slots.
var (
	userHeadings     = []string{"user", "human", "customer", "question", "message", "input", "query"}
	materialHeadings = []string{"context", "notes", "documents", "sources", "passages", "excerpts", "knowledge", "facts", "history"}
	answerHeadings   = []string{"answer", "assistant", "ai", "bot", "response", "reply"}
)

// heading reads a line that begins "Label:", "## Label" or "<label>". It returns
// the label's last word, and the offset of what follows it.
func heading(line string) (word string, rest int) {
	const longest, mostWords = 40, 3
	head := line[:min(len(line), longest)]
	end := strings.IndexByte(head, ':')
	switch {
	case strings.HasPrefix(head, "<"):
		end = strings.IndexByte(head, '>')
	case end < 0 && strings.HasPrefix(head, "#"):
		end = strings.IndexByte(head, '\n')
	}
	if end < 0 {
		return "", 0
	}
	words := strings.FieldsFunc(head[:end], func(r rune) bool { return strings.ContainsRune(" \t\r#<>/_-", r) })
	if len(words) == 0 || len(words) > mostWords {
		return "", 0
	}
	return strings.ToLower(words[len(words)-1]), end + 1
}

// Question returns what stands in the last question slot of a text that is laid
// out like a template, or "". People label their context and question too; what
// they do not write is an empty slot for the answer at the end, which cued reports.
func Question(text string) (question string, cued bool) {
	if !strings.Contains(text, "\n") {
		return "", false
	}
	start, end, at := -1, -1, 0
	hasMaterial, endsInCue := false, false
	for line := range strings.Lines(text) {
		word, rest := heading(line)
		isUser, isMaterial, isAnswer := slices.Contains(userHeadings, word), slices.Contains(materialHeadings, word), slices.Contains(answerHeadings, word)
		if isUser && !strings.HasPrefix(line, "</") {
			start, end = at+rest, len(text)
		} else if (isUser || isMaterial || isAnswer) && end == len(text) {
			end = at
		}
		hasMaterial = hasMaterial || isMaterial
		if strings.TrimSpace(line) != "" {
			endsInCue = isAnswer && strings.TrimSpace(line[rest:]) == ""
		}
		at += len(line)
	}
	if start < 0 || !endsInCue && (!hasMaterial || !isLaidOut(text)) {
		return "", false
	}
	question = text[start:end]
	if before, tag, ok := strings.Cut(question, "</"); ok && text[start-1] == '>' && strings.Contains(tag, ">") {
		question = before
	}
	return strings.TrimSpace(question), endsInCue
}

// isLaidOut says whether material stands below its label or apart from the
// question. "Context: I camp a lot" on the line above is how a person writes.
func isLaidOut(text string) bool {
	return slices.ContainsFunc([]string{":\n", ":\r\n", ">\n", "\n\n", "\n#"}, func(mark string) bool { return strings.Contains(text, mark) })
}

// Quoted returns the last user message that a prompt quotes on a
// labelled line, or "".
func Quoted(prompt string) string {
	var quoted string
	for line := range strings.Lines(prompt) {
		name, text, _ := strings.Cut(line, ": ")
		name = name[strings.LastIndexAny(name, " -")+1:]
		if slices.ContainsFunc(userHeadings, func(label string) bool { return strings.EqualFold(name, label) }) {
			quoted = strings.TrimSpace(text)
		}
	}
	return quoted
}

// Material returns what follows a prompt's instructions.
func Material(prompt string) string {
	return strings.TrimSpace(prompt[strings.IndexAny(prompt, ":\n")+1:])
}

// HasSlot says whether part stands in text as a template would set it.
func HasSlot(text, part string) bool {
	part = strings.TrimSpace(part)
	at := strings.LastIndex(text, part)
	if part == "" || at < 0 {
		return false
	}
	before, rest := strings.TrimRight(text[:at], " "), text[at+len(part):]
	return (before == "" || strings.ContainsAny(before[len(before)-1:], ":\n\">")) && (rest == "" || strings.ContainsAny(rest[:1], "\r\n\"<"))
}
