package storage

import "context"

// PageBacklog is the work that is due and not done: traces to group, and evaluations.
type PageBacklog struct {
	Count int64
	// More says that counting stopped early.
	More bool
	// Seconds is how long the oldest that was counted has waited.
	Seconds float64
}

// Backlog counts the project's waiting work, as far as that is quick.
func (r *PageReader) Backlog(ctx context.Context) (b PageBacklog, err error) {
	const mostCounted = 10_000
	err = r.tx.QueryRow(ctx, `
		SELECT count(*), count(*) >= $2, extract(epoch FROM greatest(now() - min(since), '0'))::float8 FROM (
			(SELECT due_at AS since FROM evaluator.queue WHERE project = $1 AND due_at <= now() ORDER BY due_at)
			UNION ALL
			SELECT created_at FROM evaluator_jobs.river_job
			WHERE state IN ('available', 'pending', 'retryable', 'running', 'scheduled') AND kind = 'evaluation' AND args->>'project' = $1
			LIMIT $2) waiting`, r.project, mostCounted).Scan(&b.Count, &b.More, &b.Seconds)
	return b, wrap("count waiting work", err)
}
