package pagedb

import (
	"context"

	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Trouble counts what went wrong in the last quarter of an hour, by kind.
func (r Reader) Trouble(ctx context.Context) (map[record.IncidentKind]int64, error) {
	counts := map[record.IncidentKind]int64{}
	var kind string
	var count int64
	err := db.Each(ctx, r.tx, `
		SELECT kind, sum(count)::bigint FROM evaluator.incidents WHERE minute > now() - interval '15 minutes' AND project = $1 GROUP BY 1`,
		[]any{r.tx.Project}, []any{&kind, &count}, func() error { counts[record.IncidentKind(kind)] = count; return nil })
	return counts, db.Wrap("count recent incidents", err)
}
