package review

import (
	"context"
	"fmt"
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
}

// Ways lists them. One that takes the top of a fixed order gives its items a chance of 1, and all others none.
var Ways = []Way{
	{Name: labeldb.AtRandom, Title: "At random", rank: `random()`, chance: `least(@size::int / population::float8, 1)`},
	{Name: "worst", Title: "Worst first", sort: filter.Worst, rank: `m.shortfall`, chance: `1`},
	{Name: "disagreement", Title: "Where two metrics disagree", metrics: 2, chance: `1`, rank: `(
		SELECT CASE WHEN a.passed <> b.passed OR a.categories <> b.categories THEN coalesce(abs(a.shortfall - b.shortfall), 0) END
		FROM (` + verdict(1) + `) a, (` + verdict(2) + `) b)`},
}

// verdict sums up the results that the nth metric gave a match m or its turns.
func verdict(n int) string {
	return fmt.Sprintf(`
		SELECT bool_and(passed) AS passed, max(evaluator.shortfall(score, threshold, direction)) AS shortfall,
		       array_agg(DISTINCT lower(category)) FILTER (WHERE category IS NOT NULL) AS categories
		FROM evaluator.scores
		WHERE subject_id = ANY(m.subject_id || ARRAY(
			SELECT id FROM evaluator.turns WHERE (conversation_id, batch_id, project) = (m.conversation_id, m.batch_id, @project) AND is_current))
		  AND is_current AND status = 'ok' AND (@metrics::text[])[%d] IN (metric, metric || '.' || name)`, n)
}

type chosen struct {
	TurnID     string
	Population int
	Chance     float64
}

// choose returns a plan's items, at least one. It drops the metrics that the plan has no use for.
func choose(ctx context.Context, tx db.Reader, p *Plan) ([]chosen, error) {
	i := slices.IndexFunc(Ways, func(w Way) bool { return w.Name == p.ChosenBy })
	if i < 0 {
		return nil, Mistake(fmt.Sprintf("there is no way to choose called %.40q", p.ChosenBy))
	}
	way := Ways[i]
	if p.Metrics = slices.Compact(slices.DeleteFunc(p.Metrics, func(name string) bool { return name == "" })); len(p.Metrics) < way.metrics {
		return nil, Mistake(fmt.Sprintf("this way to choose needs %d different metrics", way.metrics))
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
		SELECT turn_id::text, population, (`+way.chance+`)::float8 FROM (
			SELECT *, count(*) OVER () AS population FROM (
				SELECT first.id AS turn_id, m.at, `+way.rank+` AS rank FROM (`+q.Matching()+`) m, LATERAL (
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
	return items, db.Wrap("choose the items of a queue", err)
}
