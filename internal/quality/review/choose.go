package review

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter/filterdb"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
)

// Way is a way to choose among the matches of a filter.
type Way struct {
	Name, Title string
	// metrics is how many it needs.
	metrics int
	sort    string
	// rank is SQL over a match m, with the metrics in @metrics. The highest are taken, and NULL never is.
	rank string
	// chance is SQL for the chance of a match that was taken, where @size of population were.
	chance string
	// weight, if set, is SQL for what a match's chance goes by. rank and chance can read it.
	weight string
}

// Ways lists them. One that takes the top of a fixed order gives its items a chance of 1, and all others none.
var Ways = []Way{
	{Name: labeldb.AtRandom, Title: "At random", rank: `random()`, chance: `least(@size::int / population::float8, 1)`},
	{Name: "worst", Title: "Worst first", sort: filter.Worst, rank: `m.shortfall`, chance: `1`},
	{Name: "disagreement", Title: "Where two metrics disagree", metrics: 2, chance: `1`, rank: `(
		SELECT CASE WHEN a.passed <> b.passed OR a.categories <> b.categories THEN coalesce(abs(a.shortfall - b.shortfall), 0) END
		FROM (` + verdict(1) + `) a, (` + verdict(2) + `) b)`},
	// This is priority sampling (Duffield, Lund and Thorup). The floor leaves the surest a chance, which a corrected rate needs.
	{
		Name: byDoubt, Title: "Where a learned metric is in doubt", metrics: 1, weight: `0.1 + (SELECT max((details->>'doubt')::float8) ^ 2 ` + resultsOf(1) + ` AND jsonb_typeof(details->'doubt') = 'number')`,
		rank:   `coalesce(weight, 1) / (1 - random())`,
		chance: `least(coalesce(weight, 1) / nth_value(rank, @size::int + 1) OVER (ORDER BY rank DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING), 1)`,
	},
}

const byDoubt = "doubt"

// Samples names the ways that give every match a chance.
func Samples() []string { return []string{labeldb.AtRandom, byDoubt} }

// verdict sums up the results that the nth metric gave a match m or its turns.
func verdict(n int) string {
	return `
		SELECT bool_and(passed) AS passed, max(evaluator.shortfall(score, threshold, direction)) AS shortfall,
		       array_agg(DISTINCT lower(category)) FILTER (WHERE category IS NOT NULL) AS categories` + resultsOf(n)
}

func resultsOf(n int) string {
	return fmt.Sprintf(`
		FROM evaluator.scores
		WHERE subject_id = ANY(m.subject_id || ARRAY(
			SELECT id FROM evaluator.turns WHERE (conversation_id, batch_id, project) = (m.conversation_id, m.batch_id, @project) AND is_current))
		  AND is_current AND status = 'ok' AND (@metrics::text[])[%d] IN (metric, metric || '.' || name)`, n)
}

type chosen struct {
	TurnID     string
	Population int
	Chance     float64
	Weighed    bool
}

// choose returns a plan's items, at least one. It drops the metrics that the plan has no use for.
func choose(ctx context.Context, tx db.Reader, p *Plan) ([]chosen, error) {
	i := slices.IndexFunc(Ways, func(w Way) bool { return w.Name == p.ChosenBy })
	if i < 0 {
		return nil, Mistake(fmt.Sprintf("there is no way to choose called %.40q", p.ChosenBy))
	}
	way := Ways[i]
	if p.Metrics = slices.Compact(slices.DeleteFunc(p.Metrics, func(name string) bool { return name == "" })); len(p.Metrics) < way.metrics {
		return nil, Mistake("this way to choose needs " + []string{1: "a metric", 2: "2 different metrics"}[way.metrics])
	}
	p.Metrics, p.Filter.Sort = p.Metrics[:way.metrics], way.sort
	q, err := filterdb.Compile(ctx, tx, p.Filter)
	if err != nil {
		return nil, err
	}
	if way.sort == filter.Worst && !q.WorstFirst {
		return nil, Mistake("what has no score, or no bad end, has no worst")
	}
	q.Args["size"], q.Args["metrics"] = p.Size, p.Metrics
	items, err := db.Collect[chosen](ctx, tx, `
		SELECT turn_id::text, population, (`+way.chance+`)::float8, bool_or(weight IS NOT NULL) OVER () FROM (
			SELECT *, count(*) OVER () AS population FROM (
				SELECT first.id AS turn_id, m.at, weight, `+way.rank+` AS rank FROM (`+q.Matching()+`) m,
				LATERAL (SELECT (`+cmp.Or(way.weight, `NULL`)+`)::float8 AS weight OFFSET 0) w, LATERAL (
					SELECT id, expired FROM evaluator.turns
					WHERE (conversation_id, batch_id, project) = (m.conversation_id, m.batch_id, @project) AND position = 1 AND is_current
					UNION ALL
					SELECT id, expired FROM evaluator.turns WHERE m.conversation_id = '' AND id = m.subject_id AND is_current LIMIT 1) first
				WHERE NOT first.expired OFFSET 0) ranked
			WHERE rank IS NOT NULL) counted
		ORDER BY rank DESC, at DESC, turn_id LIMIT @size::int`, q.Args)
	if err == nil && len(items) == 0 {
		return nil, Mistake("no stored conversation fits the filter and the way to choose")
	}
	if err == nil && way.weight != "" {
		if !items[0].Weighed {
			return nil, Mistake(fmt.Sprintf("%.60q has no doubt about any of these: choose a learned metric that has scored them", p.Metrics[0]))
		}
		// So that a queue that is half done is a fair half.
		rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	}
	return items, db.Wrap("choose the items of a queue", err)
}
