package storage

import (
	"context"
	"time"
)

// JobGroup counts the unfinished jobs of one kind, metric and class.
type JobGroup struct {
	// Metric is empty for a job that is no evaluation.
	Kind, Metric string
	// Class is live, backfill or deferred.
	Class string
	Count int64
	// Oldest leaves out the time that a job slept for lack of budget.
	Oldest time.Duration
}

// JobGroups sums up the unfinished jobs of all projects.
func (s *Store) JobGroups(ctx context.Context) ([]JobGroup, error) {
	groups, err := collect[JobGroup](ctx, s.pool, `
		SELECT kind, coalesce(args->>'metric', ''),
		       CASE WHEN `+isDeferred+` THEN 'deferred' WHEN args->>'run' <> '0' THEN 'backfill' ELSE 'live' END,
		       count(*), greatest(now() - min(CASE WHEN metadata @> '{"deferral": {}}' THEN scheduled_at ELSE created_at END), '0')
		FROM evaluator_jobs.river_job WHERE state IN ('available', 'retryable', 'running', 'scheduled')
		GROUP BY 1, 2, 3`)
	return groups, wrap("count unfinished jobs", err)
}
