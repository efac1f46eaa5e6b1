package pagedb

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// CategoryTally sums the current results of one category, for one step of time.
type CategoryTally struct {
	At                                    time.Time
	Metric, MetricVersion, Name, Category string
	Scored                                int64
	// Weight undoes sampling.
	Weight float64
}

// CategoryTallies is ScoreTallies for the results that have a category.
func (r Reader) CategoryTallies(ctx context.Context, s Slice, origin time.Time, step time.Duration) ([]CategoryTally, error) {
	args := r.sliceArgs(s)
	args["origin"], args["step"] = origin, step
	tallies, err := db.Collect[CategoryTally](ctx, r.tx, `
		SELECT date_bin(@step, hour, @origin), metric, metric_version, name, category, sum(scored)::bigint, `+finite("sum(category_weight)")+`
		FROM evaluator.score_tallies WHERE category IS NOT NULL AND `+sliceHours+` AND `+ofSliceApp+`
		GROUP BY 1, 2, 3, 4, 5 HAVING sum(scored) > 0 ORDER BY 1`, args)
	return tallies, db.Wrap("read category tallies", err)
}
