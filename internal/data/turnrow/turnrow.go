// Package turnrow reads a row of the table of turns.
package turnrow

import (
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// Summary selects, from turns as t, a turn without its content.
const Summary = `t.id, t.revision, t.trace_id, t.span_id, coalesce(t.conversation_id, ''),
	coalesce(t.app, ''), coalesce(t.app_version, ''), coalesce(t.user_id, ''), t.started_ns, t.ended_at,
	coalesce(t.input_tokens, 0), coalesce(t.output_tokens, 0), t.cost, t.flags`

// Content selects the rest of it.
const Content = `t.input, t.output, coalesce(t.error, ''), coalesce(t.system_prompt, ''),
	t.tool_calls, t.tools, t.context, t.metadata, t.messages, t.attributes`

// Scanner reads rows of Summary and Content.
type Scanner struct {
	turn      conversation.Turn
	startedNS int64
}

// Summary returns where to scan the columns of Summary.
func (s *Scanner) Summary() []any {
	t := &s.turn
	return []any{&t.ID, &t.Revision, &t.Root.TraceID, &t.Root.SpanID, &t.ConversationID,
		&t.App, &t.AppVersion, &t.UserID, &s.startedNS, &t.EndedAt,
		&t.Usage.InputTokens, &t.Usage.OutputTokens, &t.Usage.Cost, &t.Flags}
}

// Whole returns where to scan the columns of Summary and Content.
func (s *Scanner) Whole() []any {
	t := &s.turn
	return append(s.Summary(), &t.Input, &t.Output, &t.Error, &t.SystemPrompt,
		&t.ToolCalls, &t.Tools, &t.Context, &t.Metadata, &t.Messages, &t.Attributes)
}

// Take returns the turn just scanned, and shares nothing of it with the next.
func (s *Scanner) Take() conversation.Turn {
	turn := s.turn
	turn.StartedAt, turn.EndedAt = time.Unix(0, s.startedNS).UTC(), turn.EndedAt.UTC()
	s.turn = conversation.Turn{}
	return turn
}
