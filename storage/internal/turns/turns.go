// Package turns keeps every revision of a turn, and reads turns and batches back for scoring.
package turns

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension/dimensiondb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/data/turnrow"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/scores"
)

// Store works outside any transaction.
type Store struct{ pool *db.Pool }

// On returns the Store of a database.
func On(pool *db.Pool) Store { return Store{pool} }

// Tx works within a writer's transaction.
type Tx struct{ tx db.Tx }

// In returns the Tx of a transaction.
func In(tx db.Tx) Tx { return Tx{tx} }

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
func (t Tx) TurnHeads(ctx context.Context, keys []record.TraceKey) ([]TurnHead, error) {
	heads, err := db.Collect[TurnHead](ctx, t.tx, turnrow.Heads+db.OfTraces("turns")+` ORDER BY id, revision DESC`, db.TraceArgs(keys)...)
	return heads, db.Wrap("read stored turns", err)
}

// NewTurn is a revision of a turn, to be stored.
type NewTurn struct {
	conversation.Turn
	Lane      timeline.Key
	Goal      string
	Digest    int64
	ArrivedAt time.Time
	// FirstArrivedAt is when the first of the spans arrived that it was made from, if known.
	FirstArrivedAt time.Time
	// BatchID and Position are zero without a conversation id.
	BatchID  string
	Position int
}

// InsertTurns stores revisions as current.
func (t Tx) InsertTurns(ctx context.Context, turns []NewTurn) error {
	const columns = `id revision position started_at ended_at started_ns arrived_at digest input_tokens output_tokens cost
		project trace_id span_id conversation_id context_id batch_id app app_version user_id flags goal
		input output error context first_arrived_at system_prompt system_prompt_id own_tools tools_id tool_calls metadata messages attributes dimension_set`
	sets, err := dimensiondb.Store(ctx, t.tx, db.Column(turns, func(n *NewTurn) dimensiondb.Set {
		return dimensiondb.Set{Project: n.Lane.Project, StartedAt: n.StartedAt, Pairs: n.Dimensions}
	}))
	if err != nil {
		return err
	}
	texts := turnrow.Texts{}
	err = db.Copy(ctx, t.tx, "turns", columns, turns, func(n *NewTurn) ([]any, error) {
		row := []any{
			db.UUID(n.ID), n.Revision, db.OrNull(n.Position), n.StartedAt, n.EndedAt, n.StartedAt.UnixNano(), n.ArrivedAt, n.Digest,
			db.OrNull(n.Usage.InputTokens), db.OrNull(n.Usage.OutputTokens), n.Usage.Cost,
			n.Lane.Project, n.Root.TraceID, n.Root.SpanID, db.OrNull(n.ConversationID), n.Lane.Context, db.OrNull(n.BatchID),
			db.OrNull(n.App), db.OrNull(n.AppVersion), db.OrNull(n.UserID), db.FlagNames(n.Flags), db.OrNull(n.Goal),
			n.Input, n.Output, db.OrNull(n.Error), db.OrNone(n.Context), db.OrNull(n.FirstArrivedAt),
		}
		tools, errs := db.JSONB(n.Tools)
		ownPrompt, promptID := texts.Share(n.Lane.Project, n.ArrivedAt, n.SystemPrompt, false)
		ownTools, toolsID := texts.Share(n.Lane.Project, n.ArrivedAt, string(tools), true)
		row = append(row, ownPrompt, promptID, ownTools, toolsID)
		for _, v := range []any{n.ToolCalls, n.Metadata, n.Messages, n.Attributes} {
			encoded, err := db.JSONB(v)
			row, errs = append(row, encoded), errors.Join(errs, err)
		}
		row, sets = append(row, db.OrNull(sets[0])), sets[1:]
		return row, errs
	})
	if err != nil {
		return err
	}
	return texts.Store(ctx, t.tx)
}

// SupersedeTurns ends the turns' present revisions. Those that get no new one
// are retired, and their scores become history.
func (t Tx) SupersedeTurns(ctx context.Context, revised, retired []string) error {
	if len(revised)+len(retired) == 0 {
		return nil
	}
	var batch pgx.Batch
	batch.Queue(`UPDATE evaluator.turns SET is_current = false WHERE id = ANY($1::uuid[] || $2::uuid[]) AND is_current`, revised, retired)
	batch.Queue(scores.Retire, retired)
	return db.Wrap("supersede turns", t.tx.SendBatch(ctx, &batch).Close())
}

// Move is a stored turn's new place.
type Move struct {
	TurnID   string
	BatchID  string
	Position int
}

// MoveTurns changes where current turns stand. That is no new revision of them.
func (t Tx) MoveTurns(ctx context.Context, moves []Move) error {
	if len(moves) == 0 {
		return nil
	}
	_, err := t.tx.Exec(ctx, `
		UPDATE evaluator.turns t SET batch_id = m.batch_id, position = m.position
		FROM unnest($1::uuid[], $2::text[], $3::int[]) AS m(id, batch_id, position),
		     LATERAL (SELECT ctid FROM evaluator.turns WHERE id = m.id AND is_current OFFSET 0) found
		WHERE t.ctid = found.ctid`,
		db.Column(moves, func(m *Move) pgtype.UUID { return db.UUID(m.TurnID) }),
		db.Column(moves, func(m *Move) string { return m.BatchID }),
		db.Column(moves, func(m *Move) int { return m.Position }))
	return db.Wrap("move turns", err)
}
