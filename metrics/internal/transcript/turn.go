// Package transcript numbers turns, writes them out for judges and finds quotes in them.
package transcript

import (
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Turn is a turn with its position in the batch, from 1.
type Turn struct {
	*conversation.Turn
	Number int
}

// Dialogue returns the turn's messages: its own if it was cut from a
// transcript, else the user's and the assistant's as its fields give them.
func (t Turn) Dialogue() []conversation.Message {
	if len(t.Messages) > 0 {
		return t.Messages
	}
	messages := make([]conversation.Message, 0, 2)
	if t.Input != "" {
		messages = append(messages, conversation.Message{Role: conversation.RoleUser, Text: t.Input})
	}
	if t.Output != "" || len(t.ToolCalls) > 0 || len(t.Context) > 0 || len(t.Metadata) > 0 {
		messages = append(messages, conversation.Message{
			Role: conversation.RoleAssistant, Text: t.Output, ToolCalls: t.ToolCalls, Context: t.Context, Metadata: t.Metadata,
		})
	}
	return messages
}

// Answered says whether the turn has an assistant message, with or without text.
func (t Turn) Answered() bool {
	return t.Output != "" || len(t.ToolCalls) > 0 ||
		slices.ContainsFunc(t.Messages, func(m conversation.Message) bool { return m.Role == conversation.RoleAssistant })
}

// Said returns the texts, blank ones apart, of the turn's messages from one role.
func (t Turn) Said(role conversation.Role) []string {
	var texts []string
	for _, m := range t.Dialogue() {
		if m.Role == role && !Blank(m.Text) {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// Blank says whether text is only white space.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }
