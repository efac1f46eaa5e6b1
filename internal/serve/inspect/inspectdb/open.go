package inspectdb

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
)

// Open tells the incidents that go on from those that are over.
type Open struct {
	// Failing are the metrics whose evaluations wait after a failure.
	Failing []string
	// Deferred says that evaluations wait for a budget.
	Deferred bool
	// Grouped are those of the traces which were set aside that now have a turn.
	Grouped []string
}

// StillOpen reads what is left of a project's incidents.
func (s Store) StillOpen(ctx context.Context, project string, setAside []string) (o Open, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT ARRAY(SELECT DISTINCT metric FROM (SELECT metric FROM `+jobs.Failing+` f WHERE project = $1 LIMIT $3) f),
		       EXISTS (SELECT FROM eval.deferred WHERE project = $1),
		       ARRAY(SELECT DISTINCT trace_id FROM evaluator.turns WHERE trace_id = ANY($2) AND project = $1 AND is_current)`,
		project, setAside, CountLimit).Scan(&o.Failing, &o.Deferred, &o.Grouped)
	return o, db.Wrap("read what incidents have left", err)
}
