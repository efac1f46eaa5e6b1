package history

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/files/input"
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
