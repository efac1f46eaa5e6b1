package message

import (
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// OpenTexts is Opened for a value that may be a list of texts which were put
// in quotes without escaping, as Java's string joiners write them.
func OpenTexts(v literal.Value) literal.Value {
	opened := v.Opened()
	inner, opens := strings.CutPrefix(v.Str(), `["`)
	inner, closes := strings.CutSuffix(inner, `"]`)
	if !opens || !closes || opened.Kind == literal.Array && !opened.Cut {
		return opened
	}
	const separator = `", "`
	list := literal.Value{Kind: literal.Array, Key: v.Key}
	start, depth := 0, 0
	for at := 0; at < len(inner); at++ {
		switch c := inner[at]; {
		case (c == '{' || c == '[') && strings.HasPrefix(strings.TrimLeft(inner[at+1:], " \n"), `"`), depth > 0 && (c == '{' || c == '['):
			depth++ // pasted JSON has the separator too
		case (c == '}' || c == ']') && depth > 0:
			depth--
		case depth == 0 && strings.HasPrefix(inner[at:], separator):
			list.Items = append(list.Items, literal.Of(inner[start:at]))
			start = at + len(separator)
			at = start - 1
		}
	}
	list.Items = append(list.Items, literal.Of(inner[start:]))
	return list
}

// giveRoles works out the roles of messages that were recorded as bare texts.
// The speakers alternate back from the end, and a tool's message has no text.
// One that is left over at the start is presumed to be the system prompt.
func giveRoles(messages []Message) {
	speaker := conversation.RoleUser
	for i := len(messages) - 1; i >= 0; i-- {
		m := &messages[i]
		switch {
		case i > 1 && m.Text == "" && speaker == conversation.RoleUser:
			*m = Message{Role: conversation.RoleTool, Results: []Call{{}}}
			i--
			messages[i] = Message{Role: conversation.RoleAssistant}
		case speaker == conversation.RoleUser:
			speaker = conversation.RoleAssistant
		case i == 0:
			m.Role, m.Presumed = conversation.RoleSystem, true
		default:
			m.Role, speaker = speaker, conversation.RoleUser
		}
	}
}
