package storage

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
)

// BatchUpdate is a batch's new state.
type BatchUpdate struct {
	Lane timeline.Key
	timeline.Batch
	// Revised says that it has just closed with a new revision.
	Revised bool
}

// Subject returns the batch's latest revision, as something to score.
func (u *BatchUpdate) Subject() SubjectRef {
	return SubjectRef{ID: u.Lane.SubjectID(u.Part), Revision: u.Revision}
}

// SaveBatches stores the batches, and what each newly closed one holds. Their
// turns must already stand in their places.
func (t *Tx) SaveBatches(ctx context.Context, updates []BatchUpdate) error {
	var batch pgx.Batch
	for i := range updates {
		u := &updates[i]
		id, batchID := binaryID(u.Lane.SubjectID(u.Part)), u.Lane.BatchID(u.Part)
		batch.Queue(`
			INSERT INTO evaluator.batches (id, project, conversation_id, context_id, part, batch_id,
				revision, turn_count, prior_turns, started_at, ended_at, arrived_at, due_at, first_ns, first_tie, last_ns, last_tie,
				digest, closed_digest, latency_ns, input_tokens, output_tokens, cost, incomplete, state, closed_by,
				app, app_version, user_id, turn_flags, turn_goal, goal)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17,
				$18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30, $31, $32)
			ON CONFLICT (id) DO UPDATE SET
				revision = $7, turn_count = $8, prior_turns = $9, started_at = $10, ended_at = $11, arrived_at = $12, due_at = $13,
				first_ns = $14, first_tie = $15, last_ns = $16, last_tie = $17, digest = $18, closed_digest = $19, latency_ns = $20,
				input_tokens = $21, output_tokens = $22, cost = $23, incomplete = $24, state = $25, closed_by = $26,
				app = $27, app_version = $28, user_id = $29, turn_flags = $30, turn_goal = $31, goal = $32`,
			id, u.Lane.Project, u.Lane.ConversationID, u.Lane.Context, u.Part, batchID,
			u.Revision, u.Turns, u.Prior, time.Unix(0, u.First.At), u.EndedAt, u.ArrivedAt, orNull(u.DueAt),
			u.First.At, u.First.Tie, u.Last.At, u.Last.Tie,
			u.Digest, u.ClosedDigest, int64(u.Latency), u.Usage.InputTokens, u.Usage.OutputTokens, u.Usage.Cost,
			u.Incomplete, string(u.State), string(u.ClosedBy), u.App, u.AppVersion, u.UserID, flagNames(u.Flags), u.Goal, u.FinalGoal)
		switch {
		case u.Turns == 0:
			batch.Queue(retireScores, []any{id})
		case u.Revised:
			batch.Queue(`
				INSERT INTO evaluator.batch_revisions (batch, revision, aborted, goal, turn_ids, turn_revisions)
				SELECT $1, $2, $3, $4, array_agg(id ORDER BY position), array_agg(revision ORDER BY position)
				FROM evaluator.turns
				WHERE conversation_id = $5 AND batch_id = $6 AND context_id = $7 AND project = $8 AND is_current`,
				id, u.Revision, u.State == timeline.Aborted, u.FinalGoal, u.Lane.ConversationID, batchID, u.Lane.Context, u.Lane.Project)
		}
	}
	return wrap("save batches", t.tx.SendBatch(ctx, &batch).Close())
}

// PostponeLane moves a lane's due timers to a later time.
func (t *Tx) PostponeLane(ctx context.Context, key timeline.Key, until time.Time) error {
	_, err := t.tx.Exec(ctx, `
		UPDATE evaluator.batches SET due_at = $4
		WHERE conversation_id = $2 AND context_id = $3 AND project = $1 AND due_at <= now()`,
		key.Project, key.ConversationID, key.Context, until)
	return wrap("postpone a conversation", err)
}
