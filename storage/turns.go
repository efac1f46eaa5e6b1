package storage

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
)

// TurnHead is what is needed of a stored turn to tell whether it has changed.
type TurnHead struct {
	ID       string
	Revision int
	// Current is false for a retired turn.
	Current bool
	Digest  int64
	TraceID string
	// Key has no conversation id for a turn without one.
	timeline.Key
	StartedNS int64
	EndedAt   time.Time
	// FrozenAt is when its spans began to expire, and Expired says that its text has.
	FrozenAt *time.Time
	Expired  bool
}

// Frozen says that the turn may be neither revised nor retired.
func (h TurnHead) Frozen() bool { return h.FrozenAt != nil || h.Expired }

// TurnHeads returns the latest revision of each turn rooted in the traces.
func (t *Tx) TurnHeads(ctx context.Context, keys []TraceKey) ([]TurnHead, error) {
	heads, err := collect[TurnHead](ctx, t.tx, `
		SELECT DISTINCT ON (id) id, revision, is_current, digest, r.trace_id,
		       r.project, coalesce(conversation_id, ''), context_id, started_ns, ended_at, frozen_at, expired`+rowsOfTraces("turns")+`
		ORDER BY id, revision DESC`, traceArgs(keys)...)
	return heads, wrap("read stored turns", err)
}

// NewTurn is a revision of a turn, to be stored.
type NewTurn struct {
	conversation.Turn
	Lane      timeline.Key
	Goal      string
	Digest    int64
	ArrivedAt time.Time
	// BatchID and Position are zero without a conversation id.
	BatchID  string
	Position int
}

// InsertTurns stores revisions as current.
func (t *Tx) InsertTurns(ctx context.Context, turns []NewTurn) error {
	const columns = `id revision position started_at ended_at started_ns arrived_at digest input_tokens output_tokens cost
		project trace_id span_id conversation_id context_id batch_id app app_version user_id flags goal
		input output error system_prompt context tool_calls tools metadata messages attributes`
	return copyRows(ctx, t.tx, "turns", columns, turns, func(n *NewTurn) ([]any, error) {
		row := []any{
			binaryID(n.ID), n.Revision, orNull(n.Position), n.StartedAt, n.EndedAt, n.StartedAt.UnixNano(), n.ArrivedAt, n.Digest,
			orNull(n.Usage.InputTokens), orNull(n.Usage.OutputTokens), n.Usage.Cost,
			n.Lane.Project, n.Root.TraceID, n.Root.SpanID, orNull(n.ConversationID), n.Lane.Context, orNull(n.BatchID),
			orNull(n.App), orNull(n.AppVersion), orNull(n.UserID), flagNames(n.Flags), orNull(n.Goal),
			n.Input, n.Output, orNull(n.Error), orNull(n.SystemPrompt), orNone(n.Context),
		}
		var errs error
		for _, v := range []any{n.ToolCalls, n.Tools, n.Metadata, n.Messages, n.Attributes} {
			encoded, err := jsonb(v)
			row, errs = append(row, encoded), errors.Join(errs, err)
		}
		return row, errs
	})
}

// SupersedeTurns ends the turns' present revisions. Those that get no new one
// are retired, and their scores become history.
func (t *Tx) SupersedeTurns(ctx context.Context, revised, retired []string) error {
	if len(revised)+len(retired) == 0 {
		return nil
	}
	var batch pgx.Batch
	batch.Queue(`UPDATE evaluator.turns SET is_current = false WHERE id = ANY($1::uuid[] || $2::uuid[]) AND is_current`, revised, retired)
	batch.Queue(retireScores, retired)
	return wrap("supersede turns", t.tx.SendBatch(ctx, &batch).Close())
}

// Move is a stored turn's new place.
type Move struct {
	TurnID   string
	BatchID  string
	Position int
}

// MoveTurns changes where current turns stand. That is no new revision of them.
func (t *Tx) MoveTurns(ctx context.Context, moves []Move) error {
	if len(moves) == 0 {
		return nil
	}
	_, err := t.tx.Exec(ctx, `
		UPDATE evaluator.turns t SET batch_id = m.batch_id, position = m.position
		FROM unnest($1::uuid[], $2::text[], $3::int[]) AS m(id, batch_id, position),
		     LATERAL (SELECT ctid FROM evaluator.turns WHERE id = m.id AND is_current OFFSET 0) found
		WHERE t.ctid = found.ctid`,
		column(moves, func(m *Move) pgtype.UUID { return binaryID(m.TurnID) }),
		column(moves, func(m *Move) string { return m.BatchID }),
		column(moves, func(m *Move) int { return m.Position }))
	return wrap("move turns", err)
}

// turnSummary selects, from turns as t, a turn without its content.
const turnSummary = `t.id, t.revision, t.trace_id, t.span_id, coalesce(t.conversation_id, ''),
	coalesce(t.app, ''), coalesce(t.app_version, ''), coalesce(t.user_id, ''), t.started_ns, t.ended_at,
	coalesce(t.input_tokens, 0), coalesce(t.output_tokens, 0), t.cost, t.flags`

// turnContent selects the rest of it.
const turnContent = `t.input, t.output, coalesce(t.error, ''), coalesce(t.system_prompt, ''),
	t.tool_calls, t.tools, t.context, t.metadata, t.messages, t.attributes`

// turnScanner reads rows of turnSummary and turnContent.
type turnScanner struct {
	turn      conversation.Turn
	startedNS int64
}

func (s *turnScanner) summary() []any {
	t := &s.turn
	return []any{&t.ID, &t.Revision, &t.Root.TraceID, &t.Root.SpanID, &t.ConversationID,
		&t.App, &t.AppVersion, &t.UserID, &s.startedNS, &t.EndedAt,
		&t.Usage.InputTokens, &t.Usage.OutputTokens, &t.Usage.Cost, &t.Flags}
}

func (s *turnScanner) whole() []any {
	t := &s.turn
	return append(s.summary(), &t.Input, &t.Output, &t.Error, &t.SystemPrompt,
		&t.ToolCalls, &t.Tools, &t.Context, &t.Metadata, &t.Messages, &t.Attributes)
}

// take returns the turn just scanned, and shares nothing of it with the next.
func (s *turnScanner) take() conversation.Turn {
	turn := s.turn
	turn.StartedAt, turn.EndedAt = time.Unix(0, s.startedNS).UTC(), turn.EndedAt.UTC()
	s.turn = conversation.Turn{}
	return turn
}
