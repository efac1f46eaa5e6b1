package score

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// slack keeps a mean that equals its floor on paper from missing it in floating point.
const slack = 1e-9

// ownScale holds the types of metric whose scores need not lie in 0..1.
var ownScale = map[string]bool{"turn_count": true, "expression": true, "http": true}

// Gate holds the floors that a run must reach, by metric or result. The one
// under the empty name is for all the others.
type Gate map[string]float64

// ParseGate reads floors written as 0.8 or as coherence=0.8.
func ParseGate(floors []string, suite []metrics.Metric) (Gate, error) {
	gate := Gate{}
	for _, text := range floors {
		split := strings.LastIndex(text, "=")
		name := text[:max(split, 0)]
		floor, err := strconv.ParseFloat(text[split+1:], 64)
		if valid := err == nil && floor >= 0 && floor <= 1; !valid {
			return nil, fmt.Errorf("%q is not a number from 0 to 1, such as 0.8 or coherence=0.8", text)
		}
		if name != "" && !slices.ContainsFunc(suite, func(m metrics.Metric) bool { return strings.HasPrefix(name+".", m.Info().Name+".") }) {
			return nil, fmt.Errorf("no configured metric is named %q", name)
		}
		gate[name] = floor
	}
	return gate, nil
}

// Check returns a sentence for each floor that was missed, and the labels of
// the results that could not be compared. A floor with nothing to compare is missed.
func (g Gate) Check(s *Summary) (missed, unchecked []string) {
	compared := map[string]bool{}
	for _, t := range s.Tallies {
		names := slices.DeleteFunc([]string{t.Label, t.Metric.Name, ""}, func(name string) bool {
			_, set := g[name]
			return !set
		})
		if len(names) == 0 {
			continue
		}
		grade, what := t.grade()
		if grade == nil {
			unchecked = append(unchecked, t.Label)
			continue
		}
		for _, name := range names {
			compared[name] = true
		}
		if floor := g[names[0]]; *grade < floor-slack {
			missed = append(missed, fmt.Sprintf("%s: %s is %.4g, under %v", t.Label, what, *grade, floor))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g)) {
		if compared[name] {
			continue
		}
		subject := name + " gave nothing"
		if name == "" {
			subject = "no metric gave anything"
		}
		missed = append(missed, fmt.Sprintf("%s to compare with %v: that takes a score, and a threshold if it is not from 0 to 1", subject, g[name]))
	}
	return missed, unchecked
}

// grade puts any metric on one scale, from 0 for the worst to 1 for the best.
func (t *Tally) grade() (grade *float64, what string) {
	switch {
	case t.numbers == 0:
		return nil, ""
	case ownScale[t.Metric.Type] || t.offScale || t.Direction == "":
		return t.PassRate(), "the pass rate"
	case t.Direction == conversation.LowerIsBetter:
		return new(1 - *t.Mean()), "lower is better, and 1 minus the mean"
	}
	return t.Mean(), "the mean"
}
