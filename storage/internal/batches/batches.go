// Package batches keeps the batches of each timeline, and the boundaries between them.
package batches

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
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

// OpenBatch is a batch that has yet to close.
type OpenBatch struct {
	ConversationID string
	// LatestAt is when its conversation's last turn ended, by the application's clock.
	LatestAt time.Time
	DueAt    time.Time
}

// OpenBatches returns those of the conversations.
func (s Store) OpenBatches(ctx context.Context, project string, conversationIDs []string) ([]OpenBatch, error) {
	batches, err := db.Collect[OpenBatch](ctx, s.pool, `
		SELECT conversation_id, latest_at, due_at FROM (
			SELECT conversation_id, max(ended_at) OVER (PARTITION BY conversation_id) AS latest_at, due_at, state
			FROM evaluator.batches WHERE project = $1 AND conversation_id = ANY($2) AND turn_count > 0) b
		WHERE state = 'open' AND due_at IS NOT NULL`, project, conversationIDs)
	return batches, db.Wrap("list open batches", err)
}

// BatchUpdate is a batch's new state.
type BatchUpdate struct {
	Lane timeline.Key
	timeline.Batch
	// Revised says that it has just closed with a new revision.
	Revised bool
}

// Subject returns the batch's latest revision, as something to score.
func (u *BatchUpdate) Subject() record.SubjectRef {
	return record.SubjectRef{ID: u.Lane.SubjectID(u.Part), Revision: u.Revision}
}

var saveBatch = db.Upsert("batches", `id project conversation_id context_id part batch_id`, `
	revision turn_count prior_turns digest closed_digest started_at ended_at arrived_at due_at first_ns first_tie last_ns last_tie
	latency_ns input_tokens output_tokens cost incomplete state closed_by app app_version user_id turn_flags turn_goal goal`)

// SaveBatches stores the batches, and what each newly closed one holds. Their
// turns must already stand in their places.
func (t Tx) SaveBatches(ctx context.Context, updates []BatchUpdate) error {
	var batch pgx.Batch
	for i := range updates {
		u := &updates[i]
		id, batchID := db.UUID(u.Lane.SubjectID(u.Part)), u.Lane.BatchID(u.Part)
		batch.Queue(saveBatch, pgx.StrictNamedArgs{
			"id": id, "project": u.Lane.Project, "conversation_id": u.Lane.ConversationID, "context_id": u.Lane.Context, "part": u.Part, "batch_id": batchID,
			"revision": u.Revision, "turn_count": u.Turns, "prior_turns": u.Prior, "digest": u.Digest, "closed_digest": u.ClosedDigest,
			"started_at": time.Unix(0, u.First.At), "ended_at": u.EndedAt, "arrived_at": u.ArrivedAt, "due_at": db.OrNull(u.DueAt),
			"first_ns": u.First.At, "first_tie": u.First.Tie, "last_ns": u.Last.At, "last_tie": u.Last.Tie,
			"latency_ns": int64(u.Latency), "input_tokens": u.Usage.InputTokens, "output_tokens": u.Usage.OutputTokens, "cost": u.Usage.Cost,
			"incomplete": u.Incomplete, "state": string(u.State), "closed_by": string(u.ClosedBy),
			"app": u.App, "app_version": u.AppVersion, "user_id": u.UserID,
			"turn_flags": db.FlagNames(u.Flags), "turn_goal": u.Goal, "goal": u.FinalGoal,
		})
		switch {
		case u.Turns == 0:
			batch.Queue(scores.Retire, []any{id})
		case u.Revised:
			batch.Queue(`
				INSERT INTO evaluator.batch_revisions (batch, revision, aborted, goal, turn_ids, turn_revisions)
				SELECT $1, $2, $3, $4, array_agg(id ORDER BY position), array_agg(revision ORDER BY position)
				FROM evaluator.turns
				WHERE conversation_id = $5 AND batch_id = $6 AND context_id = $7 AND project = $8 AND is_current`,
				id, u.Revision, u.State == timeline.Aborted, u.FinalGoal, u.Lane.ConversationID, batchID, u.Lane.Context, u.Lane.Project)
		}
	}
	return db.Wrap("save batches", t.tx.SendBatch(ctx, &batch).Close())
}

// PostponeLane moves a timeline's due timers to a later time.
func (t Tx) PostponeLane(ctx context.Context, key timeline.Key, until time.Time) error {
	_, err := t.tx.Exec(ctx, `
		UPDATE evaluator.batches SET due_at = $4
		WHERE conversation_id = $2 AND context_id = $3 AND project = $1 AND due_at <= now()`,
		key.Project, key.ConversationID, key.Context, until)
	return db.Wrap("postpone a conversation", err)
}
