package pagedb

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/turnrow"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// ThreadTotals add up the turns of a thread or a batch.
type ThreadTotals struct {
	Turns           int
	Seconds, Tokens float64
	// Cost is nil where no price is known.
	Cost *float64
}

// ThreadBatch is one batch of a conversation.
type ThreadBatch struct {
	// SubjectRef has the revision of its last close, or 0.
	record.SubjectRef
	BatchID, State, ClosedBy   string
	App, Version, UserID, Goal string
	Incomplete                 bool
	StartedAt                  time.Time
	// ThreadTotals has no turns if they have all moved to other batches.
	ThreadTotals
}

// ThreadBatches returns a conversation's batches, oldest first.
func (r Reader) ThreadBatches(ctx context.Context, conversationID string) ([]ThreadBatch, error) {
	batches, err := db.Collect[ThreadBatch](ctx, r.tx, `
		SELECT id, revision, batch_id, state, closed_by, app, app_version, user_id, goal, incomplete, started_at,
		       turn_count, latency_ns / 1e9::float8, input_tokens::float8 + output_tokens, cost
		FROM evaluator.batches WHERE conversation_id = $2 AND project = $1 ORDER BY first_ns, batch_id`, r.tx.Project, conversationID)
	return batches, db.Wrap("read a conversation's batches", err)
}

// Closing is what a batch's revision keeps beside its turns.
type Closing struct {
	Goal    string
	Aborted bool
}

// ClosingOf returns how a batch closed in a revision, or nil if that is no longer stored. The batch must be the project's.
func (r Reader) ClosingOf(ctx context.Context, batch record.SubjectRef) (*Closing, error) {
	closings, err := db.Collect[Closing](ctx, r.tx, `SELECT goal, aborted FROM evaluator.batch_revisions WHERE batch = $1 AND revision = $2::bigint`,
		db.UUID(batch.ID), batch.Revision)
	return db.First(closings), db.Wrap("read a batch's revision", err)
}

// PlacedTurn is a revision of a turn, with where it stands.
type PlacedTurn struct {
	conversation.Turn
	// BatchID is empty and Position 0 without a conversation.
	BatchID  string
	Position int
	Current  bool
}

// CurrentTurns returns the turns that a batch holds now, in order.
func (r Reader) CurrentTurns(ctx context.Context, conversationID, batchID string) ([]PlacedTurn, error) {
	return r.placedTurns(ctx, `t.position`, `evaluator.turns t
		WHERE conversation_id = $2 AND batch_id = $3 AND project = $1 AND is_current ORDER BY position`, conversationID, batchID)
}

// JudgedTurns returns those still stored of the turns that a batch closed with, in order.
func (r Reader) JudgedTurns(ctx context.Context, batch record.SubjectRef) ([]PlacedTurn, error) {
	return r.placedTurns(ctx, `m.position`, `evaluator.batch_revisions r,
		LATERAL unnest(r.turn_ids, r.turn_revisions) WITH ORDINALITY AS m(id, revision, position),
		LATERAL (SELECT * FROM evaluator.turns WHERE id = m.id AND revision = m.revision AND project = $1 OFFSET 0) t
		WHERE r.batch = $2 AND r.revision = $3::bigint ORDER BY m.position`, db.UUID(batch.ID), batch.Revision)
}

// TurnRevision returns one revision of a turn, or for revision 0 its last. It returns nil if there is none.
func (r Reader) TurnRevision(ctx context.Context, turn record.SubjectRef) (*PlacedTurn, error) {
	turns, err := r.placedTurns(ctx, `t.position`, `evaluator.turns t
		WHERE id = $2 AND $3::bigint IN (0, revision) AND project = $1 ORDER BY revision DESC LIMIT 1`, db.UUID(turn.ID), turn.Revision)
	return db.First(turns), err
}

func (r Reader) placedTurns(ctx context.Context, position, from string, args ...any) ([]PlacedTurn, error) {
	var turns []PlacedTurn
	var placed PlacedTurn
	var scanner turnrow.Scanner
	err := db.Each(ctx, r.tx, `SELECT coalesce(t.batch_id, ''), coalesce(`+position+`, 0), t.is_current, `+turnrow.Summary+`, `+turnrow.Content+` FROM `+from,
		append([]any{r.tx.Project}, args...), append([]any{&placed.BatchID, &placed.Position, &placed.Current}, db.ExactJSON(scanner.Whole())...),
		func() error {
			placed.Turn = scanner.Take()
			turns = append(turns, placed)
			return nil
		})
	return turns, db.Wrap("read turns", err)
}

// RootedTurn is a turn, seen from its root span.
type RootedTurn struct {
	ID, SpanID, ConversationID string
}

// RootedTurns returns the current turns whose roots are among the spans of a trace.
func (r Reader) RootedTurns(ctx context.Context, traceID string, spanIDs []string) ([]RootedTurn, error) {
	turns, err := db.Collect[RootedTurn](ctx, r.tx, `
		SELECT id, span_id, coalesce(conversation_id, '') FROM evaluator.turns
		WHERE trace_id = $2 AND span_id = ANY($3) AND project = $1 AND is_current`, r.tx.Project, traceID, spanIDs)
	return turns, db.Wrap("read the turns of a trace", err)
}

// TurnsOfTrace returns the turns that a trace is part of, whether or not it holds their roots.
func (r Reader) TurnsOfTrace(ctx context.Context, traceID string) ([]filterdb.Traced, error) {
	return filterdb.TurnsOfTrace(ctx, r.tx, traceID)
}
