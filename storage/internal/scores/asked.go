package scores

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/storage/internal/listing"
)

// Asked names a version of a metric for a revision of a subject.
type Asked struct {
	Subject         record.SubjectRef
	Metric, Version string
}

// Standing is what has come of the latest request for something Asked.
type Standing struct {
	Asked
	Run int64
	// Queued says that a job is still to give its result.
	Queued bool
	// Evaluated says that the metric ran and none of its results is an error.
	Evaluated bool
	Current   bool
	// Skipped is why the metric was not run, if it was not.
	Skipped     string
	Probability float64
}

// Standings returns all that has been asked of the subjects.
func (t Tx) Standings(ctx context.Context, listed []listing.Listed) (map[Asked]Standing, error) {
	outcomes := map[Asked]Standing{}
	var s Standing
	// Later rows replace earlier ones, and jobs come last.
	err := db.Each(ctx, t.tx, `
		SELECT k.id, k.revision, metric, version, run, queued, evaluated, current, skipped, probability
		FROM unnest($1::uuid[], $2::int[]) AS k(id, revision), LATERAL (
			SELECT metric, metric_version, run, max(requested_at), false,
			       bool_and(eval_span IS NOT NULL AND status <> 'error'), bool_and(is_current),
			       coalesce(min(reason) FILTER (WHERE eval_span IS NULL), ''), min(sample_probability)
			FROM evaluator.scores WHERE subject_id = k.id AND revision = k.revision GROUP BY 1, 2, 3
			UNION ALL
			SELECT metric, version, 0, NULL, true, false, false, '', 0
			FROM (SELECT * FROM `+jobs.Evaluations+` j WHERE subject_id = k.id::text OFFSET 0) j
			WHERE is_waiting AND revision = k.revision
			  AND NOT EXISTS (SELECT FROM evaluator.scores WHERE subject_id = k.id AND revision = k.revision
			                  AND metric = j.metric AND metric_version = j.version AND run = j.run OFFSET 0)
		) r (metric, version, run, requested_at, queued, evaluated, current, skipped, probability)
		ORDER BY requested_at NULLS LAST`,
		[]any{
			db.Column(listed, func(l *listing.Listed) pgtype.UUID { return db.UUID(l.ID) }),
			db.Column(listed, func(l *listing.Listed) int { return l.Revision }),
		},
		[]any{&s.Subject.ID, &s.Subject.Revision, &s.Metric, &s.Version, &s.Run, &s.Queued, &s.Evaluated, &s.Current, &s.Skipped, &s.Probability},
		func() error { outcomes[s.Asked] = s; return nil })
	return outcomes, db.Wrap("read what is already scored", err)
}

// Reinstate makes stored results current again, as if they were requested now.
// The caller holds the subjects' locks.
func (t Tx) Reinstate(ctx context.Context, outcomes []Standing) error {
	if len(outcomes) == 0 {
		return nil
	}
	var batch pgx.Batch
	for _, s := range outcomes {
		batch.Queue(`
			UPDATE evaluator.scores SET requested_at = now()
			WHERE subject_id = $1 AND revision = $2 AND metric = $3 AND metric_version = $4 AND run = $5`,
			db.UUID(s.Subject.ID), s.Subject.Revision, s.Metric, s.Version, s.Run)
	}
	if err := t.tx.SendBatch(ctx, &batch).Close(); err != nil {
		return db.Wrap("reinstate scores", err)
	}
	return t.ElectScores(ctx, db.Column(outcomes, func(s *Standing) string { return s.Subject.ID }))
}

// Sampled returns what was evaluated of the subjects with less than certainty.
func (t Tx) Sampled(ctx context.Context, listed []listing.Listed) (map[Asked]bool, error) {
	sampled := map[Asked]bool{}
	var a Asked
	err := db.Each(ctx, t.tx, `
		SELECT k.id, k.revision, metric, metric_version FROM unnest($1::uuid[], $2::int[]) AS k(id, revision), LATERAL (
			SELECT metric, metric_version FROM evaluator.scores
			WHERE subject_id = k.id AND revision = k.revision AND status = 'ok' AND sample_probability < 1 OFFSET 0) s`,
		[]any{
			db.Column(listed, func(l *listing.Listed) pgtype.UUID { return db.UUID(l.ID) }),
			db.Column(listed, func(l *listing.Listed) int { return l.Revision }),
		},
		[]any{&a.Subject.ID, &a.Subject.Revision, &a.Metric, &a.Version},
		func() error { sampled[a] = true; return nil })
	return sampled, db.Wrap("find sampled results", err)
}

// RaiseProbabilities gives stored scores these probabilities, where theirs are
// lower. The caller holds the subjects' locks.
func (t Tx) RaiseProbabilities(ctx context.Context, probabilities map[Asked]float64) error {
	var batch pgx.Batch
	for a, probability := range probabilities {
		batch.Queue(`
			UPDATE evaluator.scores SET sample_probability = $5, in_trend = in_trend OR sample_probability = 0
			WHERE subject_id = $1 AND revision = $2 AND metric = $3 AND metric_version = $4 AND status = 'ok' AND sample_probability < $5`,
			db.UUID(a.Subject.ID), a.Subject.Revision, a.Metric, a.Version, probability)
	}
	return db.Wrap("raise sample probabilities", t.tx.SendBatch(ctx, &batch).Close())
}
