// Package conversation holds the types that every stage shares: messages,
// turns, batches and the results of scoring them.
package conversation

import "encoding/json"

// Role says who wrote a message.
type Role string

// The roles a message can have.
const (
	RoleSystem    Role = "system"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one entry of a transcript.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"content"`

	// An assistant message may carry these, with or without text.
	ToolCalls []ToolCall     `json:"tool_calls,omitempty"`
	Context   []string       `json:"context,omitempty"`
	Metadata  map[string]any `json:"metadata,omitempty"`

	// ToolCallID names the call that a tool message answers.
	ToolCallID string `json:"tool_call_id,omitempty"`
}

// ToolCall is one use of a tool. Arguments and Result are JSON values, so
// plain text is a JSON string; they are nil where nothing was recorded.
type ToolCall struct {
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	Result    json.RawMessage `json:"result"`
	Error     string          `json:"error,omitempty"`
}

// Tool describes a tool that the model was offered.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema,omitempty"`
}
