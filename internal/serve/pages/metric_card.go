package pages

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
)

// drawnAlpha makes the intervals of single figures those of 95%.
const drawnAlpha = 0.05

// metricCard shows one result of one version of a metric, so versions are never blended.
type metricCard struct {
	rollup.Measure
	Threshold *float64
	sums
	// Versions counts the versions of this result in the range.
	Versions int
	Chart    chart
	// Shares is nil unless the results have categories.
	Shares                    *shares
	Rows                      []*cardRow
	URL, FailedURL, ErrorsURL string
	// rows has a place for each group.
	rows []*cardRow
}

// cardRow is one group within a card.
type cardRow struct {
	group *group
	sums
	// Change is since the version before, or nil.
	Change                     *change
	URL, SkippedURL, ErrorsURL string
	steps                      []sums
	halves                     [2]sums
}

func (r *cardRow) Group() *group { return r.group }

// Interval is that of the failure rate.
func (s *sums) Interval() string {
	rate := s.tally.Side().Rate
	if rate.N == 0 {
		return ""
	}
	low, high := rate.Interval(drawnAlpha)
	return compare.Percent(low) + " to " + compare.Percent(high)
}

// finishCards puts the cards that have results in order, and draws them.
func (b *board) finishCards(filters *traffic) {
	b.cards = slices.DeleteFunc(b.cards, func(c *metricCard) bool { return c.Scored+c.Skipped+c.Errors == 0 })
	slices.SortStableFunc(b.cards, func(a, b *metricCard) int {
		// A card without scores, and so without a chart, comes last.
		return cmp.Or(cmp.Compare(min(b.Scored, 1), min(a.Scored, 1)), cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.Metric, b.Metric), cmp.Compare(a.Name, b.Name))
	})
	versions := map[[2]string]int{}
	for _, card := range b.cards {
		versions[[2]string{card.Metric, card.Name}]++
	}
	for _, card := range b.cards {
		card.Versions = versions[[2]string{card.Metric, card.Name}]
		card.Rows = slices.DeleteFunc(card.rows, func(r *cardRow) bool { return r == nil || r.Scored+r.Skipped+r.Errors == 0 })
		card.link(filters)
		card.draw(b.times, filters)
	}
	addShares(b.cards, b.categories, b.times, filters)
}

// listURL leads to the conversations behind a part of the card, the worst first where that has a meaning.
func (c *metricCard) listURL(filters *traffic, show string, pairs ...string) string {
	pairs = append(slices.Clone(pairs), "metric", c.Metric, "show", show)
	if c.Versions > 1 {
		pairs = append(pairs, "metric_version", c.Version)
	}
	if c.Name != c.Metric {
		pairs = append(pairs, "name", c.Name)
	}
	if c.Direction != "" && c.Scored > 0 && (show == "" || show == filter.ScoreFailed) {
		pairs = append(pairs, "sort", filter.Worst)
	}
	return filters.listURL(pairs...)
}

func (c *metricCard) link(filters *traffic) {
	c.URL, c.FailedURL, c.ErrorsURL = c.listURL(filters, ""), c.listURL(filters, filter.ScoreFailed), c.listURL(filters, filter.ScoreError)
	for _, r := range c.Rows {
		of := r.group.filters()
		r.URL = c.listURL(filters, "", of...)
		r.SkippedURL, r.ErrorsURL = c.listURL(filters, filter.ScoreSkipped, of...), c.listURL(filters, filter.ScoreError, of...)
	}
}

// figure returns what the chart draws of some sums: the failure rate, or the mean of a metric that has none.
func (c *metricCard) figure(s *sums) (value *float64, estimate compare.Estimate) {
	if c.FailRate() != nil {
		return s.FailRate(), s.tally.Side().Rate
	}
	return s.Mean(), s.tally.Side().Mean
}

func (c *metricCard) draw(times timeline, filters *traffic) {
	axis, label := scale{high: 1}, "Mean "
	if c.FailRate() != nil {
		axis, label = scale{high: 0.02, percent: true}, "Failure rate of "
	}
	// A step with a result or two, as at the end of a release, would set the scale for all. It is drawn apart, and within the chart.
	var fullest int64
	for _, r := range c.Rows {
		for i := range r.steps {
			fullest = max(fullest, r.steps[i].Scored)
		}
	}
	isThin := func(s *sums) bool { return s.Scored < min(5, fullest/4) }
	for _, r := range c.Rows {
		for i := range r.steps {
			if value, estimate := c.figure(&r.steps[i]); value != nil && !isThin(&r.steps[i]) {
				axis.include(*value)
				// With room for the intervals, noise looks like noise.
				if estimate.Effective >= enoughToFollow {
					_, high := estimate.Interval(drawnAlpha)
					axis.include(high)
				}
			}
		}
	}
	c.Chart = chart{Label: label + c.Name + " over time", XTicks: times.ticks(), YTicks: axis.ticks()}
	for _, r := range c.Rows {
		l, previous := line{Colour: r.group.Colour}, -1
		for i := range r.steps {
			s, start := &r.steps[i], times.origin().Add(time.Duration(i)*times.step)
			value, estimate := c.figure(s)
			if value == nil {
				continue
			}
			pairs, when := during(times, start)
			p := point{
				X: times.x(start.Add(times.step / 2)), Y: axis.y(*value), afterGap: i > previous+1 || isThin(s),
				Label: fmt.Sprintf("%s %s, %s: mean %s of %s, %s failed", r.group.Context, r.group.Name, when, number(s.Mean()), count(s.Scored), count(s.Failed)),
				URL:   c.listURL(filters, "", append(pairs, r.group.filters()...)...),
			}
			if estimate.N > 0 {
				low, high := estimate.Interval(drawnAlpha)
				p.top, p.bottom = axis.y(high), axis.y(low)
			}
			if l.Points = append(l.Points, p); !isThin(s) {
				previous = i
			}
		}
		c.Chart.Lines = append(c.Chart.Lines, l)
	}
}
