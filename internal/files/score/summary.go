package score

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// Summary adds up rows. The zero value is ready to use.
type Summary struct {
	// Tallies are in order of first appearance.
	Tallies []*Tally
	// Usage is what the judges consumed.
	Usage  conversation.Usage
	Errors int

	byName map[string]*Tally
}

// Tally sums up the results that share a label.
type Tally struct {
	Label     string
	Metric    metrics.Info
	Direction conversation.Direction

	Scored, Skipped, Errors int
	// Categories counts the results of each.
	Categories     map[string]int
	passed, graded int
	// numbers counts the results in sum. A category may have none.
	numbers int
	sum     float64
	// offScale is set once a score lies outside 0..1.
	offScale bool
}

// Label names a row's result: by its metric, or as metric.result if the metric gives several.
func (r *Row) Label() string { return Label(r.Metric.Name, r.Name) }

// Label names a metric's only result as the metric, and one of several as METRIC.NAME.
func Label(metric, name string) string {
	if name == metric {
		return name
	}
	return metric + "." + name
}

// Add counts one row.
func (s *Summary) Add(row *Row) {
	label := row.Label()
	t := s.byName[label]
	if t == nil {
		if s.byName == nil {
			s.byName = map[string]*Tally{}
		}
		t = &Tally{Label: label, Metric: row.Metric, Direction: row.Metric.Direction, Categories: map[string]int{}}
		s.byName[label], s.Tallies = t, append(s.Tallies, t)
	}
	s.Usage = s.Usage.Plus(row.JudgeUsage)
	switch row.Status {
	case conversation.StatusOK:
		if t.Scored++; row.Category != "" {
			t.Categories[row.Category]++
		}
		if row.Score != nil {
			t.numbers, t.sum, t.Direction = t.numbers+1, t.sum+*row.Score, row.Direction
			t.offScale = t.offScale || *row.Score < 0 || *row.Score > 1
		}
	case conversation.StatusSkipped:
		t.Skipped++
	case conversation.StatusError:
		t.Errors++
		s.Errors++
	}
	if row.Passed != nil {
		t.graded++
		if *row.Passed {
			t.passed++
		}
	}
}

// Mean is nil if no result has a score.
func (t *Tally) Mean() *float64 { return ratio(t.sum, t.numbers) }

// Shares lists the largest categories with their shares, or is empty without any.
func (t *Tally) Shares() string {
	const most = 12
	names := slices.SortedFunc(maps.Keys(t.Categories), func(a, b string) int { return cmp.Or(t.Categories[b]-t.Categories[a], cmp.Compare(a, b)) })
	total := 0
	for _, n := range t.Categories {
		total += n
	}
	var parts []string
	for _, name := range names[:min(len(names), most)] {
		parts = append(parts, fmt.Sprintf("%s %.0f%%", name, 100*float64(t.Categories[name])/float64(total)))
	}
	if len(names) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(parts, ", ")
}

// PassRate is nil if nothing passed or failed.
func (t *Tally) PassRate() *float64 { return ratio(float64(t.passed), t.graded) }

func ratio(sum float64, count int) *float64 {
	if count == 0 {
		return nil
	}
	return new(sum / float64(count))
}
