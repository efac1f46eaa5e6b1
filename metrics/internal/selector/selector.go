// Package selector holds the names by which expressions, prompt templates and
// HTTP scorers see a subject. Each belongs to one scope.
package selector

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

type exchange struct {
	Input  string `json:"input" expr:"input"`
	Output string `json:"output" expr:"output"`
}

type message struct {
	Role    string `json:"role" expr:"role"`
	Content string `json:"content" expr:"content"`
}

type toolCall struct {
	Name      string `json:"name" expr:"name"`
	Arguments any    `json:"arguments" expr:"arguments"`
	Result    any    `json:"result" expr:"result"`
	Error     string `json:"error,omitempty" expr:"error"`
}

type turns = []transcript.Turn

// Lists and maps are empty rather than nil, so that a scorer never meets null.
var selectors = map[conversation.Scope]map[string]func(turns) any{
	conversation.ScopeTurn: {
		"input":      func(t turns) any { return t[0].Input },
		"output":     func(t turns) any { return t[0].Output },
		"context":    func(t turns) any { return append([]string{}, t[0].Context...) },
		"tool_calls": func(t turns) any { return each(t[0].ToolCalls, toolCallOf) },
		"metadata": func(t turns) any {
			if t[0].Metadata == nil {
				return map[string]any{}
			}
			return t[0].Metadata
		},
	},
	conversation.ScopeConversation: {
		"turns": func(t turns) any {
			return each(transcript.Scored(t), func(t transcript.Turn) exchange { return exchange{t.Input, t.Output} })
		},
		"inputs": func(t turns) any {
			return each(transcript.Scored(t), func(t transcript.Turn) string { return t.Input })
		},
		"outputs": func(t turns) any {
			return each(transcript.Scored(t), func(t transcript.Turn) string { return t.Output })
		},
		"messages":   messagesOf,
		"transcript": func(t turns) any { return transcript.Plain(t) },
	},
}

// parts holds what each selector shows of the texts that can be in doubt.
var parts = map[string]transcript.Parts{
	"input": transcript.Input, "inputs": transcript.Input, "output": transcript.Reply, "outputs": transcript.Reply,
	"turns": transcript.Both, "messages": transcript.Both, "transcript": transcript.Both,
}

// Reads returns the parts of a turn that the named selectors show.
func Reads(names []string) (all transcript.Parts) {
	for _, name := range names {
		all |= parts[name]
	}
	return all
}

// Names lists the selectors of a scope.
func Names(scope conversation.Scope) []string { return slices.Sorted(maps.Keys(selectors[scope])) }

// Values returns the named selectors' values for turns, which must not be empty.
func Values(scope conversation.Scope, names []string, t []transcript.Turn) map[string]any {
	values := make(map[string]any, len(names))
	for _, name := range names {
		values[name] = selectors[scope][name](t)
	}
	return values
}

// Types returns a value of the right type for each selector of a scope.
func Types(scope conversation.Scope) map[string]any {
	return Values(scope, Names(scope), transcript.Number(make([]conversation.Turn, 1)))
}

// Misplaced returns an error if name is a selector, but of the other scope.
func Misplaced(scope conversation.Scope, name string) error {
	for other, names := range selectors {
		if other != scope && names[name] != nil {
			return fmt.Errorf("%s belongs to %s scope; this metric has %s scope, and sees %s",
				name, other, scope, strings.Join(Names(scope), ", "))
		}
	}
	return nil
}

func messagesOf(t turns) any {
	messages := []message{}
	for i := range t {
		for _, m := range transcript.Messages(t, i) {
			if !transcript.Blank(m.Text) {
				messages = append(messages, message{string(m.Role), m.Text})
			}
		}
	}
	return messages
}

func toolCallOf(c conversation.ToolCall) toolCall {
	call := toolCall{Name: c.Name, Error: c.Error}
	// What was not recorded does not decode, and stays nil.
	_ = json.Unmarshal(c.Arguments, &call.Arguments)
	_ = json.Unmarshal(c.Result, &call.Result)
	return call
}

func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, v := range list {
		converted[i] = convert(v)
	}
	return converted
}
