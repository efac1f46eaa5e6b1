package input

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/otlp"
)

var roles = map[string]conversation.Role{
	"user": conversation.RoleUser, "human": conversation.RoleUser,
	"assistant": conversation.RoleAssistant, "ai": conversation.RoleAssistant, "model": conversation.RoleAssistant,
	"system": conversation.RoleSystem, "developer": conversation.RoleSystem,
	"tool": conversation.RoleTool, "function": conversation.RoleTool,
}

// readTranscript refuses what it would have to guess at, since a score over a
// misread transcript is worse than none.
func readTranscript(p *piece) (*Transcript, error) {
	if p.depth > otlp.MaxDepth {
		return nil, fmt.Errorf("values are nested more than %d deep", otlp.MaxDepth)
	}
	if err := p.checkSyntax(); err != nil {
		return nil, err
	}
	if !utf8.Valid(p.text) {
		return nil, errors.New("the text is not UTF-8: save the file as UTF-8")
	}
	fields := gjson.ParseBytes(p.text).Map()
	if !fields["messages"].Exists() && fields["role"].Exists() {
		return nil, errors.New(`this is a single message: put each conversation's messages in {"messages": [...]}`)
	}
	if !fields["messages"].IsArray() {
		return nil, errors.New(`expected a transcript with a "messages" list, or OTLP with "resourceSpans" or "resourceLogs"`)
	}

	id, goal := fields["conversation_id"], fields["goal"]
	if id.Type != gjson.String && id.Type != gjson.Number && id.Type != gjson.Null {
		return nil, errors.New("conversation_id must be text or a number")
	}
	if goal.Type != gjson.String && goal.Type != gjson.Null {
		return nil, errors.New("goal must be text")
	}
	t := &Transcript{ConversationID: identifier(id), Goal: goal.Str}
	if labels := fields["labels"]; labels.Type != gjson.Null && json.Unmarshal([]byte(labels.Raw), &t.Labels) != nil {
		return nil, errors.New("labels must be an object")
	}
	for _, value := range fields["tools"].Array() {
		if tool := readTool(value); tool.Name != "" {
			t.Tools = append(t.Tools, tool)
		}
	}
	for i, value := range fields["messages"].Array() {
		messages, err := readMessage(value)
		if err != nil {
			return nil, fmt.Errorf("message %d: %w", i+1, err)
		}
		t.Messages = append(t.Messages, messages...)
	}
	return t, nil
}

// identifier keeps every digit of a number, less the ".0" that data frames add.
func identifier(value gjson.Result) string {
	if value.Type == gjson.Number {
		return strings.TrimSuffix(value.Raw, ".0")
	}
	return strings.TrimSpace(value.Str)
}

// readMessage returns one message, after any tool results among its parts.
func readMessage(value gjson.Result) ([]conversation.Message, error) {
	if !value.IsObject() {
		return nil, errors.New("expected an object with a role and content")
	}
	fields := value.Map()
	name := cmp.Or(fields["role"].String(), fields["type"].Str)
	role, ok := roles[strings.ToLower(strings.TrimSpace(name))]
	if name == "" {
		return nil, errors.New(`it has no "role"`)
	} else if !ok {
		return nil, fmt.Errorf("role %.30q is not user, assistant, system or tool", name)
	}
	m := conversation.Message{Role: role}
	if role == conversation.RoleTool {
		// The older function messages have no id, and are matched by name.
		m.ToolCallID = cmp.Or(identifier(fields["tool_call_id"]), fields["name"].Str)
	}

	content := readContent(fields["content"], role)
	m.Text, m.ToolCalls = cmp.Or(content.text(), fields["refusal"].Str), content.calls
	for _, value := range fields["tool_calls"].Array() {
		m.ToolCalls = append(m.ToolCalls, readToolCall(value))
	}
	if value := fields["function_call"]; value.IsObject() {
		call := readToolCall(value)
		call.ID = call.Name
		m.ToolCalls = append(m.ToolCalls, call)
	}
	if slices.ContainsFunc(m.ToolCalls, func(call conversation.ToolCall) bool { return call.Name == "" }) {
		return nil, errors.New("a tool call has no name")
	}
	if !fields["content"].Exists() && m.Text == "" && m.ToolCalls == nil && !onlyAnnotations(fields) {
		return nil, errors.New(`it has neither "content" nor "tool_calls"`)
	}
	for _, passage := range fields["context"].Array() {
		if text := passageText(passage); text != "" {
			m.Context = append(m.Context, text)
		}
	}
	if metadata := fields["metadata"]; metadata.Type != gjson.Null && json.Unmarshal([]byte(metadata.Raw), &m.Metadata) != nil {
		return nil, errors.New("metadata must be an object, with numbers that fit 64 bits")
	}

	if content.results != nil && m.Text == "" && m.ToolCalls == nil {
		return content.results, nil
	}
	return append(content.results, m), nil
}

// onlyAnnotations is true of a message with context or metadata, and no other
// key that might hold its text.
func onlyAnnotations(fields map[string]gjson.Result) bool {
	for key := range fields {
		if !slices.Contains([]string{"role", "id", "name", "tool_calls", "context", "metadata"}, key) {
			return false
		}
	}
	return fields["context"].Exists() || fields["metadata"].Exists()
}

func passageText(passage gjson.Result) string {
	if !passage.IsObject() {
		return plainText(passage)
	}
	return cmp.Or(passage.Get("text").Str, passage.Get("content").Str, passage.Get("page_content").Str, plainText(passage))
}
