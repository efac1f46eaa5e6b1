package reuse

import (
	"context"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Run names one stored evaluation.
type Run struct {
	Subject         record.SubjectRef
	Metric, Version string
	Run             int64
}

// Results returns the results of each evaluation, without their verdict or what they cost.
func Results(ctx context.Context, q db.Querier, runs []Run) ([][]conversation.Result, error) {
	if len(runs) == 0 {
		return nil, nil
	}
	results := make([][]conversation.Result, len(runs))
	var n int
	var r conversation.Result
	err := db.Each(ctx, q, `
		SELECT k.n, name, status, score, coalesce(category, ''), threshold, coalesce(reason, ''), details, coalesce(judge_model, '')
		FROM unnest($1::uuid[], $2::int[], $3::text[], $4::text[], $5::bigint[]) WITH ORDINALITY AS k(id, revision, metric, version, run, n),
		LATERAL (SELECT * FROM evaluator.scores
		         WHERE subject_id = k.id AND revision = k.revision AND metric = k.metric AND metric_version = k.version AND run = k.run OFFSET 0) s`,
		[]any{
			db.Column(runs, func(r *Run) pgtype.UUID { return db.UUID(r.Subject.ID) }), db.Column(runs, func(r *Run) int { return r.Subject.Revision }),
			db.Column(runs, func(r *Run) string { return r.Metric }), db.Column(runs, func(r *Run) string { return r.Version }),
			db.Column(runs, func(r *Run) int64 { return r.Run }),
		},
		[]any{&n, &r.Name, &r.Status, &r.Score, &r.Category, &r.Threshold, &r.Reason, &r.Details, &r.JudgeModel},
		func() error { results[n-1], r = append(results[n-1], r), conversation.Result{}; return nil })
	return results, db.Wrap("read stored results", err)
}
