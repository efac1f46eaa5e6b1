package input

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

var roles = map[string]conversation.Role{
	"user": conversation.RoleUser, "human": conversation.RoleUser,
	"assistant": conversation.RoleAssistant, "ai": conversation.RoleAssistant, "model": conversation.RoleAssistant,
	"system": conversation.RoleSystem, "developer": conversation.RoleSystem,
	"tool": conversation.RoleTool, "function": conversation.RoleTool,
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
