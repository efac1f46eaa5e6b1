package queue

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
)

// Clock returns the database's time, on which all timers run.
func (s Store) Clock(ctx context.Context) (now time.Time, err error) {
	err = s.pool.QueryRow(ctx, `SELECT now()`).Scan(&now)
	return now, db.Wrap("read the database's clock", err)
}

// Ungrouped counts the traces of a project that were queued by a time and are
// still to be grouped. With reminders, a trace whose turn is not ready counts too.
func (s Store) Ungrouped(ctx context.Context, project string, by time.Time, reminders bool) (int, error) {
	return db.Count(ctx, s.pool, "queued traces", `
		SELECT count(DISTINCT trace_id) FROM evaluator.queue WHERE project = $1 AND arrived_at <= $2 AND ($3 OR NOT waiting) AND failures < 2`,
		project, by, reminders)
}

// AllScored reports whether every stored span has been grouped, every batch
// has closed, and no evaluation is outstanding.
func (s Store) AllScored(ctx context.Context) (done bool, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT NOT (EXISTS (SELECT FROM evaluator.queue WHERE failures < 2)
		            OR EXISTS (SELECT FROM evaluator.batches WHERE due_at IS NOT NULL)
		            OR EXISTS (SELECT FROM `+jobs.Evaluations+` j WHERE is_waiting))`).Scan(&done)
	return done, db.Wrap("look for outstanding work", err)
}
