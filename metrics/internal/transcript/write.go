package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Structured writes turns as judges see them: a block for each, with a labelled
// line for each part. A system prompt appears first, and again when it changes.
func Structured(turns []Turn) string {
	var out strings.Builder
	line := func(label, text string) { out.WriteString("\n  " + Labelled(label, text)) }
	for i, t := range turns {
		if i > 0 {
			out.WriteString("\n\n")
		}
		fmt.Fprintf(&out, "Turn %d:", t.Number)
		if t.Unknown.Has(Input) {
			line("Unknown", "the user's message")
		}
		for _, m := range Messages(turns, i) {
			if !Blank(m.Text) {
				line(label(m.Role), m.Text)
			}
			if len(m.Context) > 0 {
				line("Context", JSON(m.Context))
			}
			if len(m.Metadata) > 0 {
				line("Metadata", JSON(m.Metadata))
			}
			if len(m.ToolCalls) > 0 {
				line("Tool Calls", callsJSON(m.ToolCalls))
			}
		}
		if t.Unknown.Has(Reply) {
			line("Unknown", "the assistant's reply")
		}
		if t.Error != "" {
			line("Error", t.Error)
		}
	}
	return out.String()
}

// Plain writes each message that has text as "Role: text".
func Plain(turns []Turn) string {
	var blocks []string
	for i := range turns {
		for _, m := range Messages(turns, i) {
			if !Blank(m.Text) {
				blocks = append(blocks, label(m.Role)+": "+labelLike.ReplaceAllString(defuse(m.Text), `$1\$2`))
			}
		}
	}
	return strings.Join(blocks, "\n\n")
}

// Messages returns the dialogue of turns[i], led by its system prompt if that is new.
func Messages(turns []Turn, i int) []conversation.Message {
	t := turns[i]
	messages := t.Dialogue()
	if t.SystemPrompt == "" || i > 0 && turns[i-1].SystemPrompt == t.SystemPrompt ||
		slices.ContainsFunc(messages, func(m conversation.Message) bool { return m.Role == conversation.RoleSystem }) {
		return messages
	}
	return append([]conversation.Message{{Role: conversation.RoleSystem, Text: t.SystemPrompt}}, messages...)
}

// Labelled writes untrusted text after a label. Every further line of it starts
// with a bar, so none can pass for a label, a turn or a delimiter.
func Labelled(label, text string) string {
	return label + ": " + continuation.Replace(defuse(text))
}

// Fence puts escaped text between the delimiters that tell a judge it is data.
func Fence(escaped string) string { return "<transcript>\n" + escaped + "\n</transcript>" }

const barredLine = "\n  | "

var (
	continuation = strings.NewReplacer(
		"\r\n", barredLine, "\n", barredLine, "\r", barredLine, "\v", barredLine, "\f", barredLine,
		"\u0085", barredLine, "\u2028", barredLine, "\u2029", barredLine)
	labelLike = regexp.MustCompile(`(?i)([\n\r\v\f\x{85}\x{2028}\x{2029}][ \t]*)((?:user|assistant|system|tool|other|turn\s*\d+)\s*:)`)
	// Besides our delimiter, these are control tokens of common chat templates,
	// which local servers act on even inside a message.
	delimiterLike = regexp.MustCompile(`(?i)(<)([\s\p{Cf}]*/?[\s\p{Cf}]*transcript|[|｜]|/?(?:s|think|start_of_turn|end_of_turn)>)|(\[)(/?(?:INST|SYSTEM_PROMPT)\])`)
)

func defuse(text string) string {
	if !strings.ContainsAny(text, "<[") {
		return text
	}
	return delimiterLike.ReplaceAllString(text, `$1$3\$2$4`)
}

func label(role conversation.Role) string {
	switch role {
	case conversation.RoleUser:
		return "User"
	case conversation.RoleAssistant:
		return "Assistant"
	case conversation.RoleSystem:
		return "System"
	case conversation.RoleTool:
		return "Tool"
	}
	return "Other"
}

func callsJSON(calls []conversation.ToolCall) string {
	type shown struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments,omitempty"`
		Result    json.RawMessage `json:"result,omitempty"`
		Error     string          `json:"error,omitempty"`
	}
	list := make([]shown, len(calls))
	for i, c := range calls {
		list[i] = shown{c.Name, c.Arguments, c.Result, c.Error}
	}
	return JSON(list)
}

// JSON writes v on one line. It panics on a value that has no JSON form, which
// ends the evaluation as an error.
func JSON(v any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(fmt.Errorf("a turn holds a value that is not JSON: %w", err))
	}
	return strings.TrimSuffix(out.String(), "\n")
}
