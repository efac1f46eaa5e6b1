package message

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// A graph that needs a person stops with an interrupt, whose value is shown to
// them. Their answer starts it again, as a command to resume.

// IsPause says whether an error or an exception's type reports an interrupt.
func IsPause(text string) bool {
	return strings.Contains(text, "Interrupt") && interruptName.MatchString(text)
}

// interruptName passes over an error that only mentions the class.
var interruptName = regexp.MustCompile(`(?:^|\n|\.|: )(?:Graph|Node)Interrupt(?:$|[:(\n])|Interrupt\(value=`)

// Asked returns what an interrupt puts to the user. The report is an error's
// text, or the list of interrupts in a graph's state.
func Asked(report literal.Value) Said {
	var interrupts []literal.Value
	for _, item := range report.List() {
		// A stack trace may print them again.
		head, _, _ := strings.Cut(item.Str(), "Traceback (most recent call last)")
		if printed := strings.Split(cmp.Or(head, item.Str()), "Interrupt(value="); len(printed) > 1 {
			for _, value := range printed[1:] {
				interrupts = append(interrupts, literal.Leading(value))
			}
		} else if at := strings.Index(item.Str(), "["); at >= 0 {
			interrupts = append(interrupts, literal.Leading(item.Text[at:]).First().Get("value"))
		} else {
			interrupts = append(interrupts, item.Get("value"))
		}
	}
	var said Said
	var texts []string
	for _, value := range interrupts {
		if found := wording(value); len(found) > 0 {
			texts = append(texts, found...)
		} else if value.Exists() {
			texts, said.Opaque = append(texts, value.String()), true
		}
	}
	said.Text = strings.Join(slices.Compact(texts), "\n")
	return said
}

// wording finds the sentences in the value of an interrupt.
func wording(v literal.Value) (texts []string) {
	if text := either(v.Get("question", "message", "prompt", "text", "query", "description", "task"), v).Str(); text != "" {
		return []string{text}
	}
	for _, item := range v.Items {
		if len(item.Items) > 0 && item.Key != "args" {
			texts = append(texts, wording(item)...)
		} else if strings.HasSuffix(item.Str(), "?") || strings.HasSuffix(item.Str(), "？") {
			texts = append(texts, item.Text)
		}
	}
	return slices.DeleteFunc(texts, isWord)
}

// resumed returns the answer in a command to resume.
func resumed(v literal.Value) (answer string, ok bool) {
	if strings.HasPrefix(v.Str(), "Command(") {
		v = v.Constructed()
	}
	value := v.Get("resume")
	if !value.Exists() || slices.ContainsFunc(v.Items, func(member literal.Value) bool {
		return !slices.Contains([]string{"resume", "graph", "update", "goto", "lg_name", "lc_direct_tool_output"}, member.Key)
	}) {
		return "", false
	}
	inner := value
	for len(inner.Items) == 1 {
		inner = inner.Items[0]
	}
	if inner.Kind == literal.String {
		return inner.Text, true
	}
	return value.String(), true
}
