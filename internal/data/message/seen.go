package message

import (
	"cmp"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
)

// fromSeen looks in an unknown structure for a text that a model saw.
func (u unwrapper) fromSeen(v literal.Value, depth int) (Said, bool) {
	if text := cmp.Or(u.findFilledIn(v, textKeys[u.role].telling), u.findSeen(v), u.findFilledIn(v, textKeys[u.role].common)); text != "" {
		return Said{Message: Message{Text: text}}, true
	}
	// A streamed graph reports each update under its node's name.
	if last := v.Items[len(v.Items)-1]; last.Kind == literal.Object {
		if said, ok := u.unwrap(last, false, depth+1); ok && !said.Blank() && !said.From.Empty() {
			return said, true
		}
	}
	return Said{}, false
}

func (u unwrapper) findSeen(v literal.Value) string {
	if len(u.seen) == 0 {
		return ""
	}
	text := v.Str()
	if v.Kind == literal.Array { // a stream's chunks
		var chunks strings.Builder
		for _, item := range v.Items {
			chunks.WriteString(item.Str())
		}
		text = chunks.String()
	}
	if text != "" && slices.Contains(u.seen, text) {
		return text
	}
	for _, item := range slices.Backward(v.Items) {
		if text := u.findSeen(item); text != "" {
			return text
		}
	}
	return ""
}

// findFilledIn looks for a member with one of the names whose text a template put
// into a prompt. Lists are passed over: they hold passages and earlier messages.
func (u unwrapper) findFilledIn(v literal.Value, names []string) string {
	if u.role != conversation.RoleUser || v.Kind != literal.Object || len(u.seen) == 0 {
		return ""
	}
	for _, member := range v.Items {
		text := member.Str()
		isNamed := slices.Contains(names, member.Key[strings.LastIndexByte(member.Key, '.')+1:])
		if isNamed && text != "" && slices.ContainsFunc(u.seen, func(seen string) bool { return Holds(seen, text) }) {
			return text
		}
		if text := u.findFilledIn(member, names); text != "" {
			return text
		}
	}
	return ""
}
