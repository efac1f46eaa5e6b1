package pages

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/pages/pagedb"
)

const (
	// mostLines is how many colours the style sheet has for them.
	mostLines    = 6
	mostReleases = 12
)

// sums are results added up. Means and rates undo sampling.
type sums struct{ pagedb.ScoreSums }

func (s *sums) add(t pagedb.ScoreSums) {
	s.Scored += t.Scored
	s.Failed += t.Failed
	s.Skipped += t.Skipped
	s.Errors += t.Errors
	s.Weight += t.Weight
	s.WeightedScore += t.WeightedScore
	s.GradedWeight += t.GradedWeight
	s.PassedWeight += t.PassedWeight
}

func (s sums) Mean() *float64     { return ratio(s.WeightedScore, s.Weight) }
func (s sums) PassRate() *float64 { return ratio(s.PassedWeight, s.GradedWeight) }

// Sampled says that the mean and the rate are estimates from a part of the traffic.
func (s sums) Sampled() bool { return s.Weight > float64(s.Scored)+1e-6 }

// metricCard shows one result of one version of a metric, so versions are never blended.
type metricCard struct {
	Metric, MetricVersion, Name string
	Scope                       conversation.Scope
	Direction                   conversation.Direction
	Threshold                   *float64
	sums
	// Versions counts the versions of this result in the range.
	Versions int
	Chart    chart
	// Shares is nil unless the results have categories.
	Shares                                *shares
	Releases                              []*release
	Unlisted                              int
	URL, FailedURL, SkippedURL, ErrorsURL string
	mixedThresholds                       bool
}

// release is one version of one app, within a card.
type release struct {
	App, Version string
	sums
	// Colour counts from 1, and is 0 for a release without a line.
	Colour int
	// Change is that of the mean since the app's previous version. Trend is "better", "worse" or empty.
	Change, Trend              string
	URL, SkippedURL, ErrorsURL string
	steps                      []step
}

type step struct {
	at time.Time
	sums
}

// metricCards groups tallies, which come oldest first.
func metricCards(tallies []pagedb.ScoreTally, times timeline, filters *traffic) []*metricCard {
	var cards []*metricCard
	byResult, byRelease, versions := map[[3]string]*metricCard{}, map[[5]string]*release{}, map[[2]string]int{}
	for _, t := range tallies {
		if t.Scored+t.Skipped+t.Errors == 0 {
			continue
		}
		card := byResult[[3]string{t.Metric, t.MetricVersion, t.Name}]
		if card == nil {
			card = &metricCard{Metric: t.Metric, MetricVersion: t.MetricVersion, Name: t.Name, Scope: t.Scope}
			byResult[[3]string{t.Metric, t.MetricVersion, t.Name}], cards = card, append(cards, card)
			versions[[2]string{t.Metric, t.Name}]++
		}
		key := [5]string{t.Metric, t.MetricVersion, t.Name, t.App, t.Version}
		if byRelease[key] == nil {
			byRelease[key] = &release{App: t.App, Version: t.Version}
			card.Releases = append(card.Releases, byRelease[key])
		}
		card.take(t, byRelease[key])
	}
	slices.SortStableFunc(cards, func(a, b *metricCard) int {
		return cmp.Or(cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.Metric, b.Metric), cmp.Compare(a.Name, b.Name))
	})
	colours := releaseColours(tallies)
	for _, card := range cards {
		card.Versions = versions[[2]string{card.Metric, card.Name}]
		card.compareReleases()
		card.keepLatestReleases(colours)
		card.link(filters)
		card.draw(times, filters)
	}
	return cards
}

func (c *metricCard) take(t pagedb.ScoreTally, r *release) {
	c.Direction = cmp.Or(c.Direction, t.Direction)
	if t.Threshold != nil {
		c.mixedThresholds = c.mixedThresholds || c.Threshold != nil && *c.Threshold != *t.Threshold
		if c.Threshold = t.Threshold; c.mixedThresholds {
			c.Threshold = nil
		}
	}
	c.add(t.ScoreSums)
	r.add(t.ScoreSums)
	if len(r.steps) == 0 || !r.steps[len(r.steps)-1].at.Equal(t.At) {
		r.steps = append(r.steps, step{at: t.At})
	}
	r.steps[len(r.steps)-1].add(t.ScoreSums)
}

// releaseColours gives the releases last seen a colour each, the same on every card.
func releaseColours(tallies []pagedb.ScoreTally) map[[2]string]int {
	colours := map[[2]string]int{}
	for _, t := range slices.Backward(tallies) {
		if key := [2]string{t.App, t.Version}; colours[key] == 0 && len(colours) < mostLines && t.Scored > 0 {
			colours[key] = -1
		}
	}
	// The newest gets the first and strongest.
	next := len(colours)
	for _, t := range tallies {
		if key := [2]string{t.App, t.Version}; colours[key] < 0 {
			colours[key] = next
			next--
		}
	}
	return colours
}

func (c *metricCard) compareReleases() {
	previous := map[string]float64{}
	for _, r := range c.Releases {
		mean := r.Mean()
		if mean == nil {
			continue
		}
		if before, ok := previous[r.App]; ok && math.Abs(*mean-before) >= 0.005 {
			rose := *mean > before
			r.Change = map[bool]string{true: "+", false: "−"}[rose] + number(new(math.Abs(*mean-before)))
			if c.Direction != "" {
				r.Trend = map[bool]string{true: "better", false: "worse"}[rose == (c.Direction == conversation.HigherIsBetter)]
			}
		}
		previous[r.App] = *mean
	}
}

// keepLatestReleases leaves out the oldest of too many, but none that has a line.
func (c *metricCard) keepLatestReleases(colours map[[2]string]int) {
	spare := len(c.Releases) - mostReleases
	c.Releases = slices.DeleteFunc(c.Releases, func(r *release) bool {
		if r.Colour = colours[[2]string{r.App, r.Version}]; r.Colour > 0 || c.Unlisted >= spare {
			return false
		}
		c.Unlisted++
		return true
	})
	slices.SortStableFunc(c.Releases, func(a, b *release) int { return cmp.Compare(a.App, b.App) })
}

// listURL leads to the conversations behind a part of the card, the worst first where that has a meaning.
func (c *metricCard) listURL(filters *traffic, show pagedb.ThreadOutcome, pairs ...string) string {
	pairs = append(slices.Clone(pairs), "metric", c.Metric, "show", string(show))
	if c.Versions > 1 {
		pairs = append(pairs, "metric_version", c.MetricVersion)
	}
	if c.Name != c.Metric {
		pairs = append(pairs, "name", c.Name)
	}
	if c.Direction != "" && (show == "" || show == pagedb.ScoreFailed) {
		pairs = append(pairs, "sort", "worst")
	}
	return filters.listURL(pairs...)
}

func (c *metricCard) link(filters *traffic) {
	c.URL, c.FailedURL = c.listURL(filters, ""), c.listURL(filters, pagedb.ScoreFailed)
	c.SkippedURL, c.ErrorsURL = c.listURL(filters, pagedb.ScoreSkipped), c.listURL(filters, pagedb.ScoreError)
	for _, r := range c.Releases {
		of := []string{"app", r.App, "version", r.Version}
		r.URL = c.listURL(filters, "", of...)
		r.SkippedURL, r.ErrorsURL = c.listURL(filters, pagedb.ScoreSkipped, of...), c.listURL(filters, pagedb.ScoreError, of...)
	}
}

func (c *metricCard) draw(times timeline, filters *traffic) {
	axis := scale{high: 1}
	for _, r := range c.Releases {
		r.steps = slices.DeleteFunc(r.steps, func(s step) bool { return r.Colour == 0 || s.Mean() == nil })
		for _, s := range r.steps {
			axis.include(*s.Mean())
		}
	}
	c.Chart = chart{Label: "Mean " + c.Name + " over time", XTicks: times.ticks()}
	graded := c.Threshold != nil && c.Direction != ""
	if graded {
		axis.include(*c.Threshold)
		c.Chart.Failing = axis.failing(*c.Threshold, c.Direction)
	}
	c.Chart.YTicks = axis.ticks()
	for _, r := range c.Releases {
		l := line{Colour: r.Colour}
		for i, s := range r.steps {
			mean := *s.Mean()
			pairs, when := during(times, s.at)
			l.Points = append(l.Points, point{
				X: times.x(s.at.Add(times.step / 2)), Y: axis.y(mean),
				Label:    fmt.Sprintf("%s %s, %s: mean %s of %s, %s failed", r.App, r.Version, when, number(&mean), count(s.Scored), count(s.Failed)),
				URL:      c.listURL(filters, "", append(pairs, "app", r.App, "version", r.Version)...),
				Failing:  graded && mean != *c.Threshold && mean > *c.Threshold == (c.Direction == conversation.LowerIsBetter),
				afterGap: i > 0 && s.at.Sub(r.steps[i-1].at) > times.step,
			})
		}
		c.Chart.Lines = append(c.Chart.Lines, l)
	}
}
