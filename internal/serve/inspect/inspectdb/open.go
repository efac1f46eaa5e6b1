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
	// SetAside says that traces wait for another try at grouping.
	SetAside bool
}

// StillOpen reads what is left of a project's incidents.
func (s Store) StillOpen(ctx context.Context, project string) (o Open, err error) {
	err = s.pool.Readers.QueryRow(ctx, `
		SELECT ARRAY(SELECT DISTINCT metric FROM (SELECT metric FROM `+jobs.Failing+` f WHERE project = $1 LIMIT $2) f),
		       EXISTS (SELECT FROM eval.deferred WHERE project = $1),
		       EXISTS (SELECT FROM evaluator.queue WHERE failures > 1 AND project = $1)`,
		project, CountLimit).Scan(&o.Failing, &o.Deferred, &o.SetAside)
	return o, db.Wrap("read what incidents have left", err)
}
