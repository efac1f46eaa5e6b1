package jobs

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Unevaluated counts the jobs of a project that were requested by a time and have not finished.
func (s Store) Unevaluated(ctx context.Context, project string, versions []string, by time.Time) (int, error) {
	return db.Count(ctx, s.pool, "queued evaluations", `
		SELECT count(*) FROM evaluator_jobs.river_job
		WHERE kind = 'evaluation' AND finalized_at IS NULL AND args->>'project' = $1 AND args->>'version' = ANY($2::text[] || ''::text)
		  AND (args->>'requested_at')::timestamptz <= $3`, project, versions, by)
}

// Unexported counts the export jobs that were made by a time and have not finished.
func (s Store) Unexported(ctx context.Context, by time.Time) (int, error) {
	return db.Count(ctx, s.pool, "queued exports", `
		SELECT count(*) FROM evaluator_jobs.river_job WHERE kind = 'export' AND finalized_at IS NULL AND created_at <= $1`, by)
}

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
func (s Store) JobGroups(ctx context.Context) ([]JobGroup, error) {
	groups, err := db.Collect[JobGroup](ctx, s.pool, `
		SELECT kind, coalesce(args->>'metric', ''),
		       CASE WHEN `+isDeferred+` THEN 'deferred' WHEN args->>'run' <> '0' THEN 'backfill' ELSE 'live' END,
		       count(*), greatest(now() - min(CASE WHEN metadata @> '{"deferral": {}}' THEN scheduled_at ELSE created_at END), '0')
		FROM evaluator_jobs.river_job WHERE state IN ('available', 'retryable', 'running', 'scheduled') AND kind <> 'periodic'
		GROUP BY 1, 2, 3`)
	return groups, db.Wrap("count unfinished jobs", err)
}

// JobBacklog is the unfinished jobs of one metric.
type JobBacklog struct {
	Metric string `json:"metric"`
	Jobs   int    `json:"jobs"`
	// PutOff counts those that wait for a retry or a budget.
	PutOff int       `json:"put_off"`
	Oldest time.Time `json:"oldest"`
}

const mostCounted = 50_000

// JobBacklogs counts a project's unfinished evaluations, up to mostCounted.
func (s Store) JobBacklogs(ctx context.Context, project string) ([]JobBacklog, error) {
	backlogs, err := db.Collect[JobBacklog](ctx, s.pool, `
		SELECT metric, count(*), count(*) FILTER (WHERE scheduled_at > now()), min(created_at)
		FROM (SELECT args->>'metric' AS metric, scheduled_at, created_at FROM evaluator_jobs.river_job
		      WHERE state IN ('available', 'pending', 'retryable', 'running', 'scheduled')
		        AND kind = 'evaluation' AND args->>'project' = $1 LIMIT $2) j
		GROUP BY 1 ORDER BY 1`, project, mostCounted)
	return backlogs, db.Wrap("count unfinished jobs", err)
}
