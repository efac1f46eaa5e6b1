// Package transcript numbers turns, writes them out for judges and finds quotes in them.
package transcript

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Turn is a turn with its position in the batch, from 1.
type Turn struct {
	*conversation.Turn
	Number int
	// Unknown are the parts that were left out because they are in doubt.
	Unknown Parts
	// EvidenceOnly says that the metric needs such a part, and so gives the turn no verdict.
	EvidenceOnly bool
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
	return t.Output != "" || len(t.ToolCalls) > 0 || t.Unknown.Has(Reply) && slices.Contains(t.Flags, conversation.FlagGuessedReply) ||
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

// Number gives turns their positions.
func Number(turns []conversation.Turn) []Turn {
	numbered := make([]Turn, len(turns))
	for i := range turns {
		numbered[i] = Turn{Turn: &turns[i], Number: i + 1}
	}
	return numbered
}

// Only returns the turn with nothing but what one role said.
func (t Turn) Only(role conversation.Role) Turn {
	kept := conversation.Turn{Root: t.Root}
	if role == conversation.RoleUser {
		kept.Input = t.Input
	} else {
		kept.Output, kept.ToolCalls, kept.Context, kept.Metadata = t.Output, t.ToolCalls, t.Context, t.Metadata
	}
	for _, m := range t.Messages {
		if m.Role == role {
			kept.Messages = append(kept.Messages, m)
		}
	}
	t.Turn, t.Unknown = &kept, t.Unknown&PartOf(role)
	return t
}

// Decoded returns the text of a JSON string, and any other JSON as it is.
func Decoded(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
