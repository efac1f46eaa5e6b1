package storage

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// Sampled returns what was evaluated of the subjects with less than certainty.
func (t *Tx) Sampled(ctx context.Context, listed []Listed) (map[Asked]bool, error) {
	sampled := map[Asked]bool{}
	var a Asked
	err := each(ctx, t.tx, `
		SELECT k.id, k.revision, metric, metric_version FROM unnest($1::uuid[], $2::int[]) AS k(id, revision), LATERAL (
			SELECT metric, metric_version FROM evaluator.scores
			WHERE subject_id = k.id AND revision = k.revision AND status = 'ok' AND sample_probability < 1 OFFSET 0) s`,
		[]any{
			column(listed, func(l *Listed) pgtype.UUID { return binaryID(l.ID) }),
			column(listed, func(l *Listed) int { return l.Revision }),
		},
		[]any{&a.Subject.ID, &a.Subject.Revision, &a.Metric, &a.Version},
		func() error { sampled[a] = true; return nil })
	return sampled, wrap("find sampled results", err)
}

// RaiseProbabilities gives stored scores these probabilities, where theirs are
// lower. The caller holds the subjects' locks.
func (t *Tx) RaiseProbabilities(ctx context.Context, probabilities map[Asked]float64) error {
	var batch pgx.Batch
	for a, probability := range probabilities {
		batch.Queue(`
			UPDATE evaluator.scores SET sample_probability = $5
			WHERE subject_id = $1 AND revision = $2 AND metric = $3 AND metric_version = $4 AND status = 'ok' AND sample_probability < $5`,
			binaryID(a.Subject.ID), a.Subject.Revision, a.Metric, a.Version, probability)
	}
	return wrap("raise sample probabilities", t.tx.SendBatch(ctx, &batch).Close())
}
