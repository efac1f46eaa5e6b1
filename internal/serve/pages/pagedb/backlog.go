package pagedb

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
)

// PageBacklog is the work that is due and not done: traces to group, and evaluations.
type PageBacklog struct {
	Count int64
	// More says that counting stopped early.
	More bool
	// Seconds is how long the oldest that was counted has waited.
	Seconds float64
}

// Backlog counts the project's waiting work, as far as that is quick.
func (r Reader) Backlog(ctx context.Context) (b PageBacklog, err error) {
	const mostCounted = 10_000
	err = r.tx.QueryRow(ctx, `
		SELECT count(*), count(*) >= $2, extract(epoch FROM greatest(now() - min(since), '0'))::float8 FROM (
			(SELECT due_at AS since FROM evaluator.queue WHERE project = $1 AND due_at <= now() ORDER BY due_at)
			UNION ALL
			SELECT created_at FROM `+jobs.Evaluations+` j WHERE is_waiting AND project = $1
			LIMIT $2) waiting`, r.tx.Project, mostCounted).Scan(&b.Count, &b.More, &b.Seconds)
	return b, db.Wrap("count waiting work", err)
}
