package history

import (
	"cmp"
	"encoding/json"
	"maps"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/files/input"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
)

// storedFacts tell apart the batches that a server gave out. Other transcripts have none.
func storedFacts(t *input.Transcript) (facts []any) {
	for _, turn := range t.Turns {
		said := digestOf(&input.Transcript{Tools: turn.Tools, Messages: append([]conversation.Message{
			{Text: turn.Output, ToolCalls: turn.ToolCalls, Context: turn.Context, Metadata: turn.Metadata},
		}, turn.Messages...)})
		facts = append(facts, []any{turn.Root.TraceID, turn.Root.SpanID, turn.SystemPrompt, turn.Input, said[:], turn.Error, t.Aborted})
	}
	return facts
}

func outcomeOf(t *input.Transcript) string {
	if t.Aborted {
		return "error"
	}
	return "ok"
}

// markFaults says on a turn's root that it failed, and what was doubtful about it.
func markFaults(root ptrace.Span, turn *conversation.Turn) {
	if turn.Error != "" {
		root.Status().SetCode(ptrace.StatusCodeError)
		root.Status().SetMessage(turn.Error)
	}
	if len(turn.Flags) > 0 {
		root.Attributes().PutStr("conversation_messages_flags", encode(turn.Flags))
	}
}

// labelsOf returns a transcript's good labels beside any error. Its labels field
// only sums up those of the same name that an export lists with their authors.
func labelsOf(declared labels.Declared, conversationID string, t *input.Transcript) (given []record.Label, fault error) {
	rest := maps.Clone(t.Labels)
	for _, fields := range t.GivenLabels {
		addressed := map[string]json.RawMessage{"conversation_id": input.Encode(conversationID)}
		maps.Copy(addressed, fields)
		label, err := declared.FromJSON(input.Encode(addressed))
		if fault = cmp.Or(fault, err); err == nil {
			given = append(given, label)
			delete(rest, label.Name)
		}
	}
	others, err := declared.OfTranscript(conversationID, rest)
	return append(given, others...), cmp.Or(fault, err)
}
