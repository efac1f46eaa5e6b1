package redact

import (
	"encoding/json"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Batch returns a redacted copy of a conversation that did not come through ingest.
func (r *Redactor) Batch(batch conversation.Batch) conversation.Batch {
	if r == nil {
		return batch
	}
	batch.Goal, batch.Turns = r.Text(batch.Goal), mapped(batch.Turns, r.turn)
	return batch
}

func (r *Redactor) turn(t conversation.Turn) conversation.Turn {
	for _, text := range []*string{&t.UserID, &t.Input, &t.Output, &t.Error, &t.SystemPrompt} {
		*text = r.Text(*text)
	}
	t.ToolCalls, t.Context = mapped(t.ToolCalls, r.toolCall), mapped(t.Context, r.Text)
	t.Metadata, t.Attributes = r.object(t.Metadata), r.object(t.Attributes)
	t.Tools = mapped(t.Tools, func(tool conversation.Tool) conversation.Tool {
		tool.Description, tool.Schema = r.Text(tool.Description), r.json(tool.Schema)
		return tool
	})
	t.Messages = mapped(t.Messages, func(m conversation.Message) conversation.Message {
		m.Text, m.Metadata = r.Text(m.Text), r.object(m.Metadata)
		m.ToolCalls, m.Context = mapped(m.ToolCalls, r.toolCall), mapped(m.Context, r.Text)
		return m
	})
	return t
}

func (r *Redactor) toolCall(call conversation.ToolCall) conversation.ToolCall {
	call.Arguments, call.Result, call.Error = r.json(call.Arguments), r.json(call.Result), r.Text(call.Error)
	return call
}

// json is for a value of any type, so a bare number too.
func (r *Redactor) json(value json.RawMessage) json.RawMessage {
	if value == nil {
		return nil
	}
	list := r.Text("[" + string(value) + "]")
	return json.RawMessage(list[1 : len(list)-1])
}

func (r *Redactor) object(members map[string]any) map[string]any {
	encoded, _ := json.Marshal(members) // they were decoded from JSON or OTLP
	text := r.Text(string(encoded))
	if len(encoded) > 0 && text == string(encoded) {
		return members
	}
	var redacted map[string]any
	_ = json.Unmarshal([]byte(text), &redacted) // what cannot be read is left out
	return redacted
}

func mapped[T any](items []T, change func(T) T) []T {
	if items == nil {
		return nil
	}
	changed := make([]T, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}
