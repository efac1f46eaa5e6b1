package retention

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension/dimensiondb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/turnrow"
)

// expireRemains deletes the turns and batches of which neither text, spans nor scores are left.
func (t Tx) expireRemains(ctx context.Context, s *sweep) (bool, error) {
	keys, err := s.next(ctx, t, "turns WHERE expired", "arrived_at")
	if len(keys) == 0 || err != nil {
		return false, err
	}
	ids, err := t.lockOldTurns(ctx, keys, s.cutoff, "expired")
	if err != nil {
		return false, err
	}
	const isEmpty = `(r.expired AND ` + turnrow.FrozenAt + ` IS NOT NULL AND NOT EXISTS (SELECT FROM evaluator.scores WHERE subject_id = r.id OFFSET 0))`
	const inBatch = ` r.conversation_id = b.conversation_id AND r.batch_id = b.batch_id AND r.context_id = b.context_id AND r.project = b.project`
	// A batch goes whole or not at all.
	_, err = t.tx.Exec(ctx, `
		WITH old AS (SELECT * FROM evaluator.turns WHERE id = ANY($1::uuid[])),
		batches AS (
			DELETE FROM evaluator.batches b WHERE id = ANY(ARRAY(
				SELECT b.id FROM (SELECT DISTINCT project, conversation_id, context_id, batch_id FROM old) r,
				LATERAL (SELECT id FROM evaluator.batches b WHERE`+inBatch+` OFFSET 0) b))
			AND due_at IS NULL AND NOT EXISTS (SELECT FROM evaluator.scores WHERE subject_id = b.id OFFSET 0)
			AND NOT EXISTS (SELECT FROM evaluator.turns r WHERE`+inBatch+` AND NOT `+isEmpty+` OFFSET 0)
			RETURNING *),
		revisions AS (DELETE FROM evaluator.batch_revisions WHERE batch = ANY(ARRAY(SELECT id FROM batches))),
		turns AS (
			DELETE FROM evaluator.turns WHERE ctid = ANY(ARRAY(
				SELECT r.ctid FROM batches b, LATERAL (SELECT ctid FROM evaluator.turns r WHERE`+inBatch+` OFFSET 0) r
				UNION ALL
				SELECT ctid FROM evaluator.turns r WHERE id = ANY($1::uuid[]) AND conversation_id IS NULL AND `+isEmpty+`))
			RETURNING project, trace_id)
		DELETE FROM evaluator.links k WHERE trace_id = ANY(ARRAY(SELECT l.trace_id FROM turns k, LATERAL (`+linkedTraces+` OFFSET 0) l))
		AND project IN (SELECT project FROM turns)
		AND NOT EXISTS (SELECT FROM evaluator.span_rows WHERE trace_id = k.trace_id AND project = k.project OFFSET 0)`, ids)
	return true, err
}

func (t Tx) expireDimensions(ctx context.Context, s *sweep) (bool, error) {
	return dimensiondb.Expire(ctx, t.tx, s.cutoff, rowsAtOnce)
}

// expireBoundaries deletes the old end signals and cuts that no batch comes
// before, and the old batches that all turns have left.
func (t Tx) expireBoundaries(ctx context.Context, s *sweep) (more bool, err error) {
	err = t.tx.QueryRow(ctx, `
		WITH boundaries AS (
			DELETE FROM evaluator.boundaries WHERE ctid = ANY(ARRAY(
				SELECT ctid FROM evaluator.boundaries e WHERE arrived_at < $1 AND NOT EXISTS (
					SELECT FROM evaluator.batches b WHERE b.conversation_id = e.conversation_id AND b.project = e.project
					AND (b.first_ns <= e.place_ns OR b.context_id = e.context_id AND e.context_id <> '') OFFSET 0)
				LIMIT $2 FOR UPDATE SKIP LOCKED)) RETURNING 1),
		emptied AS (
			DELETE FROM evaluator.batches WHERE id = ANY(ARRAY(
				SELECT id FROM evaluator.batches b WHERE started_at < $1 AND turn_count = 0
				AND NOT EXISTS (SELECT FROM evaluator.turns WHERE conversation_id = b.conversation_id AND project = b.project OFFSET 0)
				AND NOT EXISTS (SELECT FROM evaluator.scores WHERE subject_id = b.id OFFSET 0)
				LIMIT $2 FOR UPDATE SKIP LOCKED)) RETURNING id),
		revisions AS (DELETE FROM evaluator.batch_revisions WHERE batch = ANY(ARRAY(TABLE emptied)))
		SELECT $2::bigint IN ((SELECT count(*) FROM boundaries), (SELECT count(*) FROM emptied))`, s.cutoff, rowsAtOnce).Scan(&more)
	return more, err
}
