package pages

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/dimension"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

const mostCategories = 12

// shares shows how a card's results divide into categories. They undo sampling.
type shares struct {
	Chart chart
	// Rows are the largest categories, the first of which have a line.
	Rows     []*share
	Unlisted int
	Sampled  bool
}

type share struct {
	Category string
	Scored   int64
	Share    *float64
	Colour   int
	URL      string
	weight   float64
	byStep   map[time.Time]pagedb.CategoryTally
}

// addShares gives each card with categories its shares. The tallies come oldest first.
func addShares(cards []*metricCard, tallies []pagedb.CategoryTally, times timeline, filters *traffic) {
	byResult := map[[3]string][]pagedb.CategoryTally{}
	for _, t := range tallies {
		key := [3]string{t.Metric, t.MetricVersion, t.Name}
		byResult[key] = append(byResult[key], t)
	}
	for _, card := range cards {
		if own := byResult[[3]string{card.Metric, card.Version, card.Name}]; own != nil {
			card.Shares = card.sharesOf(own, times, filters)
		}
	}
}

func (c *metricCard) sharesOf(tallies []pagedb.CategoryTally, times timeline, filters *traffic) *shares {
	byCategory, stepWeights := map[string]*share{}, map[time.Time]float64{}
	var weight, scored float64
	for _, t := range tallies {
		row := byCategory[t.Category]
		if row == nil {
			row = &share{Category: t.Category, byStep: map[time.Time]pagedb.CategoryTally{}}
			byCategory[t.Category] = row
		}
		row.Scored, row.weight, row.byStep[t.At] = row.Scored+t.Scored, row.weight+t.Weight, t
		stepWeights[t.At] += t.Weight
		weight, scored = weight+t.Weight, scored+float64(t.Scored)
	}
	rows := slices.SortedFunc(maps.Values(byCategory), func(a, b *share) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.Category, b.Category))
	})
	s := &shares{Rows: rows[:min(len(rows), mostCategories)], Unlisted: max(len(rows)-mostCategories, 0), Sampled: weight > scored+1e-6}
	s.Chart = chart{Label: "Shares of " + c.Name + " over time", XTicks: times.ticks(), YTicks: []tick{{100, "0"}, {50, "50%"}, {0, "100%"}}}

	steps := slices.SortedFunc(maps.Keys(stepWeights), time.Time.Compare)
	for rank, row := range s.Rows {
		row.Share, row.URL = ratio(row.weight, weight), c.categoryURL(filters, row.Category)
		if rank >= mostLines {
			continue
		}
		row.Colour = rank + 1
		l := line{Colour: row.Colour}
		for i, at := range steps {
			part := row.byStep[at].Weight / stepWeights[at]
			pairs, when := during(times, at)
			l.Points = append(l.Points, point{
				X: times.x(at.Add(times.step / 2)), Y: scale{high: 1}.y(part), URL: c.categoryURL(filters, row.Category, pairs...),
				Label:    fmt.Sprintf("%s, %s: %s, from %s", row.Category, when, percent(&part), plural(int(row.byStep[at].Scored), "result")),
				afterGap: i > 0 && at.Sub(steps[i-1]) > times.step,
			})
		}
		s.Chart.Lines = append(s.Chart.Lines, l)
	}
	return s
}

// categoryURL lists the newest first, since a category's results are all alike.
func (c *metricCard) categoryURL(filters *traffic, category string, pairs ...string) string {
	unranked := *c
	unranked.Direction = ""
	return unranked.listURL(filters, "", append(pairs, dimension.OfMetric(c.Metric), category)...)
}
