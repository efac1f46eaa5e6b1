package metrics

import (
	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// Transcript gives views of a batch's turns, for use in a metric of your own:
// Transcript(batch.Turns).Plain().
type Transcript []conversation.Turn

// Structured is the form that judges see: a "Turn n:" block for each turn, with
// its messages, context, metadata and tool calls. It panics if a tool call or
// metadata is not valid as JSON.
func (t Transcript) Structured() string { return transcript.Structured(transcript.Number(t)) }

// Plain is "Role: text" for each message with text, separated by blank lines.
func (t Transcript) Plain() string { return transcript.Plain(transcript.Number(t)) }

// Context returns each turn's retrieved context, nil where it has none.
func (t Transcript) Context() [][]string {
	return each(t, func(turn conversation.Turn) []string { return turn.Context })
}

// Metadata returns each turn's metadata, nil where it has none.
func (t Transcript) Metadata() []map[string]any {
	return each(t, func(turn conversation.Turn) map[string]any { return turn.Metadata })
}

// ToolCalls returns each turn's tool calls, nil where it has none.
func (t Transcript) ToolCalls() [][]conversation.ToolCall {
	return each(t, func(turn conversation.Turn) []conversation.ToolCall { return turn.ToolCalls })
}

func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, v := range list {
		converted[i] = convert(v)
	}
	return converted
}
