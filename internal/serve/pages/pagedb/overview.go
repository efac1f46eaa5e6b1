package pagedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Slice is a part of the traffic. An empty app or version means any.
type Slice struct {
	From, To     time.Time
	App, Version string
}

const (
	ofSliceApp = filterdb.OfApp
	// sliceHours selects the tallies of the hours that a slice touches.
	sliceHours = `hour > @from::timestamptz - interval '1 hour' AND hour < @to`
)

func (r Reader) sliceArgs(s Slice) pgx.NamedArgs {
	return pgx.NamedArgs{"project": r.tx.Project, "from": s.From, "to": s.To, "app": s.App, "version": s.Version}
}

// ScoreSums adds up current results. Each weighs the inverse of its sample probability.
type ScoreSums struct {
	Scored, Failed, Skipped, Errors int64
	Weight, WeightedScore           float64
	// GradedWeight is that of the results that passed or failed.
	GradedWeight, PassedWeight float64
}

// ScoreTally sums one result of one metric version, for one app version and step of time.
type ScoreTally struct {
	At                          time.Time
	App, Version                string
	Scope                       conversation.Scope
	Metric, MetricVersion, Name string
	Direction                   conversation.Direction
	Threshold                   *float64
	ScoreSums
	// The judge's spend includes superseded results.
	JudgeTokens, JudgeCost float64
}

// finite makes a float of a sum, which hostile numbers can push out of a float's range.
func finite(sum string) string {
	return `greatest(-1e300, least(1e300, round(coalesce(` + sum + `, 0), 12)))::float8`
}

// ScoreTallies sums the scores of a slice in steps of whole hours from origin, oldest first.
func (r Reader) ScoreTallies(ctx context.Context, s Slice, origin time.Time, step time.Duration) ([]ScoreTally, error) {
	args := r.sliceArgs(s)
	args["origin"], args["step"] = origin, step
	tallies, err := db.Collect[ScoreTally](ctx, r.tx, `
		SELECT date_bin(@step, hour, @origin), app, app_version, scope, metric, metric_version, name, direction, threshold,
		       sum(scored)::bigint, sum(failed)::bigint, sum(skipped)::bigint, sum(errors)::bigint,
		       `+finite("sum(weight)")+`, `+finite("sum(weighted_score)")+`,
		       `+finite("sum(graded_weight)")+`, `+finite("sum(passed_weight)")+`,
		       `+finite("sum(judge_tokens)")+`, `+finite("sum(judge_cost)")+`
		FROM evaluator.score_tallies WHERE `+sliceHours+` AND `+ofSliceApp+`
		GROUP BY 1, app, app_version, scope, metric, metric_version, name, direction, threshold
		ORDER BY min(hour), max(hour), app, app_version, metric_version`, args)
	return tallies, db.Wrap("read score tallies", err)
}

// TurnTally sums the turns of one step of time.
type TurnTally struct {
	At                     time.Time
	Turns, Batches, Errors int64
	Seconds, Tokens, Cost  float64
}

// TurnTallies is ScoreTallies for turns.
func (r Reader) TurnTallies(ctx context.Context, s Slice, origin time.Time, step time.Duration) ([]TurnTally, error) {
	args := r.sliceArgs(s)
	args["origin"], args["step"] = origin, step
	tallies, err := db.Collect[TurnTally](ctx, r.tx, `
		SELECT date_bin(@step, hour, @origin), sum(turns)::bigint, sum(batches)::bigint, sum(errors)::bigint,
		       `+finite("sum(seconds)")+`, `+finite("sum(tokens)")+`, `+finite("sum(cost)")+`
		FROM evaluator.turn_tallies WHERE `+sliceHours+` AND `+ofSliceApp+`
		GROUP BY 1 HAVING sum(turns) > 0 ORDER BY 1`, args)
	return tallies, db.Wrap("read turn tallies", err)
}

// MetricTally is what only the tallies know of one result of one metric version.
type MetricTally struct {
	Metric, MetricVersion, Name string
	// Threshold is nil unless all had the same.
	Threshold              *float64
	JudgeTokens, JudgeCost float64
}

// MetricTallies sums the hours that a slice touches.
func (r Reader) MetricTallies(ctx context.Context, s Slice) ([]MetricTally, error) {
	tallies, err := db.Collect[MetricTally](ctx, r.tx, `
		SELECT metric, metric_version, name,
		       CASE WHEN min(threshold) FILTER (WHERE scored > 0) = max(threshold) FILTER (WHERE scored > 0) THEN min(threshold) FILTER (WHERE scored > 0) END,
		       `+finite("sum(judge_tokens)")+`, `+finite("sum(judge_cost)")+`
		FROM evaluator.score_tallies WHERE `+sliceHours+` AND `+ofSliceApp+` GROUP BY 1, 2, 3`, r.sliceArgs(s))
	return tallies, db.Wrap("read the judges' spend", err)
}
