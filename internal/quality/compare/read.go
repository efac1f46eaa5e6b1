package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension/dimensiondb"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
)

// Read returns the results of the filter's metric, or of all, in the traffic that
// it chooses. Each result of each version of a metric is a sample of its own.
func Read(ctx context.Context, tx db.Reader, f filter.Filter) ([]*Sample, error) {
	traffic, err := rollup.Read(ctx, tx, f)
	if err != nil {
		return nil, err
	}
	return samplesOf(traffic, f), nil
}

// Refusal is a comparison that cannot be made as it was asked for.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Run compares two filters on a metric, or without one on every metric that both
// have results of. What changed most clearly for the worse comes first.
func Run(ctx context.Context, tx db.Reader, metric string, base, candidate filter.Filter) ([]Comparison, error) {
	var sides [2][]*Sample
	for i, f := range []filter.Filter{base, candidate} {
		var err error
		f.Metric = cmp.Or(metric, f.Metric)
		if sides[i], err = Read(ctx, tx, f); errors.Is(err, rollup.ErrTooMuch) {
			return nil, Refusal(err.Error())
		} else if err != nil {
			return nil, err
		}
		if len(sides[i]) == 0 {
			return nil, explainEmpty(ctx, tx, []string{"base", "candidate"}[i], f)
		}
	}
	var matched [][2]*Sample
	for _, c := range sides[1] {
		i := slices.IndexFunc(sides[0], func(b *Sample) bool { return b.Metric == c.Metric && b.Version == c.Version && b.Name == c.Name })
		// A plain measure cannot get worse, so it is compared only when asked for.
		if i >= 0 && (metric != "" || c.Direction != "" || c.Side().Rate.N > 0) {
			matched = append(matched, [2]*Sample{sides[0][i], c})
		}
	}
	names, err := ReadNames(ctx, tx)
	if err != nil {
		return nil, err
	}
	var all []Comparison
	for _, m := range matched {
		c := Samples(m[0], m[1], Options{Among: len(matched)})
		c.Names = names
		if b, a := c.Whole.Compared(); b.N > 0 && a.N > 0 {
			all = append(all, c)
		}
	}
	if len(all) == 0 {
		return nil, Refusal("the two sides have no scores of the same version of a metric, and others cannot be compared: run collector-evaluator backfill with the server's config, to score both with today's")
	}
	slices.SortStableFunc(all, func(a, b Comparison) int { return cmp.Compare(b.concern(), a.concern()) })
	return all, nil
}

// explainEmpty names what a side may have misspelt.
func explainEmpty(ctx context.Context, tx db.Reader, side string, f filter.Filter) error {
	values, err := dimensiondb.Choices(ctx, tx)
	if err != nil {
		return err
	}
	var metrics []string
	if err := tx.QueryRow(ctx, `SELECT array_agg(DISTINCT metric) FROM evaluator.score_tallies WHERE project = $1`, tx.Project).Scan(&metrics); err != nil {
		return db.Wrap("list metrics", err)
	}
	if metrics = append(metrics, BuiltIn...); f.Metric != "" && !slices.Contains(metrics, f.Metric) {
		return Refusal(fmt.Sprintf("no metric named %.60q has scores; there are %s", f.Metric, strings.Join(metrics, ", ")))
	}
	own := slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(name string) bool { return slices.Contains(dimension.BuiltIn, name) })
	if err := f.CheckDimensions(own); err != nil {
		return Refusal(fmt.Sprint(side, ": ", err, ". If it is new in the config, backfill --dimensions fills it in"))
	}
	return Refusal(fmt.Sprintf("the %s (%s) has no scores of %s", side, cmp.Or(Describe(f), "all traffic"), cmp.Or(f.Metric, "any metric")))
}

func (c Comparison) concern() float64 {
	most := c.Whole.Concern()
	for _, segment := range c.Segments {
		most = max(most, segment.Concern())
	}
	return most
}

// Concern orders rows: the worse above the better, each by strength, and the unclear last.
func (r Row) Concern() float64 {
	strength := math.Atan(math.Abs(Strength(r.Compared())))
	return map[Verdict]float64{Worse: 2 + strength, Better: strength}[r.Verdict]
}

// Describe writes the filter of a side, less the metric.
func Describe(f filter.Filter) string {
	f.Metric = ""
	return f.String()
}
