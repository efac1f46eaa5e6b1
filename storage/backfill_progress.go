package storage

import (
	"context"
	"time"
)

// Clock returns the database's time, on which all timers run.
func (s *Store) Clock(ctx context.Context) (now time.Time, err error) {
	err = s.pool.QueryRow(ctx, `SELECT now()`).Scan(&now)
	return now, wrap("read the database's clock", err)
}

// Leads reports whether a job client is the one that River has elected. The
// first to start stays so, which tells a command whether a server came before it.
func (s *Store) Leads(ctx context.Context, jobs *Jobs) (leads bool, err error) {
	err = s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM evaluator_jobs.river_leader WHERE leader_id = $1)`, jobs.ID()).Scan(&leads)
	return leads, wrap("look for a running server", err)
}

func (s *Store) countOf(ctx context.Context, what, sql string, args ...any) (count int, err error) {
	err = s.pool.QueryRow(ctx, sql, args...).Scan(&count)
	return count, wrap("count "+what, err)
}

// Ungrouped counts the traces of a project that were queued by a time and are
// still to be grouped. With reminders, a trace whose turn is not ready counts too.
func (s *Store) Ungrouped(ctx context.Context, project string, by time.Time, reminders bool) (int, error) {
	return s.countOf(ctx, "queued traces", `
		SELECT count(DISTINCT trace_id) FROM evaluator.queue WHERE project = $1 AND arrived_at <= $2 AND ($3 OR NOT waiting)`,
		project, by, reminders)
}

// Unevaluated counts the jobs of a project that were requested by a time and have not finished.
func (s *Store) Unevaluated(ctx context.Context, project string, versions []string, by time.Time) (int, error) {
	return s.countOf(ctx, "queued evaluations", `
		SELECT count(*) FROM evaluator_jobs.river_job
		WHERE kind = 'evaluation' AND finalized_at IS NULL AND args->>'project' = $1 AND args->>'version' = ANY($2)
		  AND (args->>'requested_at')::timestamptz <= $3`, project, versions, by)
}

// Unexported counts the export jobs that were made by a time and have not finished.
func (s *Store) Unexported(ctx context.Context, by time.Time) (int, error) {
	return s.countOf(ctx, "queued exports", `
		SELECT count(*) FROM evaluator_jobs.river_job WHERE kind = 'export' AND finalized_at IS NULL AND created_at <= $1`, by)
}

// OpenBatch is a batch that has yet to close.
type OpenBatch struct {
	ConversationID string
	// LatestAt is when its conversation's last turn ended, by the application's clock.
	LatestAt time.Time
	DueAt    time.Time
}

// OpenBatches returns those of the conversations.
func (s *Store) OpenBatches(ctx context.Context, project string, conversationIDs []string) ([]OpenBatch, error) {
	batches, err := collect[OpenBatch](ctx, s.pool, `
		SELECT conversation_id, latest_at, due_at FROM (
			SELECT conversation_id, max(ended_at) OVER (PARTITION BY conversation_id) AS latest_at, due_at, state
			FROM evaluator.batches WHERE project = $1 AND conversation_id = ANY($2) AND turn_count > 0) b
		WHERE state = 'open' AND due_at IS NOT NULL`, project, conversationIDs)
	return batches, wrap("list open batches", err)
}
