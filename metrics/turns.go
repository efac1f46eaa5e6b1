package metrics

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dialogue"
)

// Turns cuts a message list into turns. A turn is a run of user messages and
// everything up to the next user message; what precedes the first joins turn 1.
// A system prompt holds until the next one. System messages alone make no turn.
// A turn in which the user got no reply is flagged [conversation.FlagNoReply].
func Turns(messages []conversation.Message) []conversation.Turn {
	var (
		turns            []conversation.Turn
		start            int
		asked, responded bool
	)
	cut := func(end int) {
		t := turnOf(messages[start:end])
		if t.SystemPrompt == "" && len(turns) > 0 {
			t.SystemPrompt = turns[len(turns)-1].SystemPrompt
		}
		turns, start = append(turns, t), end
	}
	for i, m := range messages {
		switch m.Role {
		case conversation.RoleUser:
			if responded {
				cut(i)
			}
			asked, responded = true, false
		case conversation.RoleAssistant, conversation.RoleTool:
			responded = asked
		case conversation.RoleSystem:
		}
	}
	if slices.ContainsFunc(messages[start:], func(m conversation.Message) bool { return m.Role != conversation.RoleSystem }) {
		cut(len(messages))
	}
	return turns
}

func turnOf(messages []conversation.Message) conversation.Turn {
	t := conversation.Turn{Messages: slices.Clone(messages)}
	texts := map[conversation.Role][]string{}
	var pending pendingCalls
	for _, m := range messages {
		if strings.TrimSpace(m.Text) != "" {
			texts[m.Role] = append(texts[m.Role], m.Text)
		}
		for _, call := range m.ToolCalls {
			if call.Result == nil {
				pending.add(call.ID, len(t.ToolCalls))
			}
			t.ToolCalls = append(t.ToolCalls, call)
		}
		t.Context = append(t.Context, m.Context...)
		if len(m.Metadata) > 0 {
			if t.Metadata == nil {
				t.Metadata = map[string]any{}
			}
			maps.Copy(t.Metadata, m.Metadata)
		}
		if m.Role == conversation.RoleTool {
			if i, ok := pending.take(m.ToolCallID, t.ToolCalls); ok {
				t.ToolCalls[i].Result = asJSON(m.Text)
			}
		}
	}
	t.Input = strings.Join(texts[conversation.RoleUser], "\n\n")
	t.Output = strings.Join(texts[conversation.RoleAssistant], "\n\n")
	t.SystemPrompt = strings.Join(texts[conversation.RoleSystem], "\n\n")
	if dialogue.Unanswered(messages) {
		t.Flags = []conversation.Flag{conversation.FlagNoReply}
	}
	return t
}

// pendingCalls queues the positions of calls that await a result: by id, and all together under "".
type pendingCalls map[string][]int

func (p *pendingCalls) add(id string, position int) {
	if *p == nil {
		*p = pendingCalls{}
	}
	(*p)[""] = append((*p)[""], position)
	if id != "" {
		(*p)[id] = append((*p)[id], position)
	}
}

// take finds the call that a tool message answers: the first one waiting, among those with its id if it has one.
func (p *pendingCalls) take(id string, calls []conversation.ToolCall) (int, bool) {
	for len((*p)[id]) > 0 {
		position := (*p)[id][0]
		(*p)[id] = (*p)[id][1:]
		if calls[position].Result == nil {
			return position, true
		}
	}
	return 0, false
}

func asJSON(text string) json.RawMessage {
	if json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}
