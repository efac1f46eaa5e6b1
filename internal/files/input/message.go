package input

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/literal"
	"github.com/collector-evaluator/collector-evaluator/internal/data/message"
)

// readMessage returns one message, after any tool results among its parts.
// Package message knows the shapes; what is read here is our own additions to
// them, and what makes a message an error.
func readMessage(source gjson.Result) ([]conversation.Message, error) {
	if !source.IsObject() {
		return nil, errors.New("expected an object with a role and content")
	}
	value := valueOf(source)
	entry := message.EntryOf(value)
	fields := entry.Fields
	if name := value.Get("role", "from", "type").String(); entry.Role == "" && name == "" {
		return nil, errors.New(`it has no "role"`)
	} else if entry.Role == "" {
		return nil, fmt.Errorf("role %.30q is not user, assistant, system or tool", name)
	}

	content := readContent(entry.Content, entry.Role)
	m := conversation.Message{Role: entry.Role, Text: cmp.Or(content.text(), fields.Get("refusal").Str()), ToolCalls: content.calls}
	switch m.Role {
	case conversation.RoleAssistant:
		m.Text = message.WithoutThinking(m.Text)
	case conversation.RoleTool:
		// The older function messages have no id, and are matched by name.
		m.ToolCallID = cmp.Or(callID(fields.Get("tool_call_id").Scalar()), fields.Get("name").Str())
	default:
	}
	for _, asked := range entry.Calls {
		call := toolCall(message.CallOf(asked))
		call.Result, call.Error = jsonOf(asked.Get("result")), asked.Get("error").Str()
		if asked.Key == "function_call" {
			call.ID = call.Name
		}
		// LangChain repeats the calls among Anthropic's parts.
		if !slices.ContainsFunc(content.calls, func(part conversation.ToolCall) bool { return part.ID == call.ID && call.ID != "" }) {
			m.ToolCalls = append(m.ToolCalls, call)
		}
	}
	if slices.ContainsFunc(m.ToolCalls, func(call conversation.ToolCall) bool { return call.Name == "" }) {
		return nil, errors.New("a tool call has no name")
	}
	if !entry.Content.Exists() && !source.Get("content").Exists() && m.ToolCalls == nil && !onlyAnnotations(fields) {
		return nil, errors.New(`it has neither "content" nor "tool_calls"`)
	}
	for _, passage := range fields.Get("context").List() {
		if text := passageText(passage); text != "" {
			m.Context = append(m.Context, text)
		}
	}
	if metadata := fields.Get("metadata"); metadata.Exists() && json.Unmarshal(jsonOf(metadata), &m.Metadata) != nil {
		return nil, errors.New("metadata must be an object, with numbers that fit 64 bits")
	}

	if content.results != nil && m.Text == "" && m.ToolCalls == nil {
		return content.results, nil
	}
	return append(content.results, m), nil
}

// onlyAnnotations is true of a message with context or metadata, and no other
// key that might hold its text.
func onlyAnnotations(fields literal.Value) bool {
	return fields.Has("context", "metadata") && !slices.ContainsFunc(fields.Items, func(field literal.Value) bool {
		return !slices.Contains([]string{"role", "id", "name", "tool_calls", "context", "metadata"}, field.Key)
	})
}
