// Package turnrow is the form of a row of the table of turns, and of the texts that rows share.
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
const Content = `t.input, t.output, coalesce(t.error, ''),
	coalesce(t.system_prompt, (SELECT text FROM evaluator.texts WHERE id = t.system_prompt_id), ''),
	t.tool_calls, coalesce(t.own_tools, (SELECT json FROM evaluator.texts WHERE id = t.tools_id)), t.context, t.metadata, t.messages, t.attributes,
	(SELECT pairs FROM evaluator.dimension_sets WHERE id = t.dimension_set)`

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
		&t.ToolCalls, &t.Tools, &t.Context, &t.Metadata, &t.Messages, &t.Attributes, &t.Dimensions)
}

// Take returns the turn just scanned, and shares nothing of it with the next.
func (s *Scanner) Take() conversation.Turn {
	turn := s.turn
	turn.StartedAt, turn.EndedAt = time.Unix(0, s.startedNS).UTC(), turn.EndedAt.UTC()
	s.turn = conversation.Turn{}
	return turn
}

// FrozenAt is when the spans of a row of turns began to expire, or NULL.
const FrozenAt = `coalesce(frozen_at, CASE WHEN coalesce(first_arrived_at, arrived_at) <= (SELECT evaluator.dropped_until()) THEN (SELECT evaluator.dropped_until()) END)`

// Heads begins a query for the latest revision of each turn, as a storage.TurnHead. It must end with ORDER BY id, revision DESC.
const Heads = `SELECT DISTINCT ON (id) id, revision, is_current, digest, r.trace_id,
	r.project, coalesce(conversation_id, ''), context_id, started_ns, ended_at, ` + FrozenAt + `, expired`
