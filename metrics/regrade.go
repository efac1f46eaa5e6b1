package metrics

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
)

// VersionAt returns the version that the metric would have with another
// threshold, or "" if its results at that one say too little of those at its own.
func (m *built) VersionAt(threshold *float64) string {
	// Without a threshold an http scorer's own verdict counts, and that was not kept. A Go type may grade as it likes.
	if m.judged == nil && (m.Type != "http" || m.Threshold == nil) {
		return ""
	}
	return m.versionAt(threshold)
}

// Regrading returns the metric as one that calls nothing, and gives results
// that were stored under a version of VersionAt, graded by its own threshold.
func (m *built) Regrading(stored []conversation.Result) Metric {
	again := *m
	again.strict = false // The stored scores have been through it.
	again.score = func(context.Context, subject) ([]conversation.Result, error) {
		return each(stored, m.regrade), nil
	}
	return &again
}

// regrade leaves to the common rules what they can decide.
func (m *built) regrade(r conversation.Result) conversation.Result {
	r.Threshold, r.Passed, r.JudgeUsage = nil, nil, conversation.Usage{}
	jm := m.judged
	if jm == nil || r.Score == nil {
		return r
	}
	var details struct {
		Verdicts []Verdict
		Min      float64  `json:"min_score"`
		Max      *float64 `json:"max_score"`
		Weighted *float64 `json:"weighted_rating"`
	}
	data, _ := json.Marshal(r.Details) // They came from JSON, in this shape.
	_ = json.Unmarshal(data, &details)
	scale, verdicts := jm.itemScale, slices.Clone(details.Verdicts)
	if details.Max != nil {
		scale.Min, scale.Max = details.Min, *details.Max
	}
	for i, v := range verdicts {
		switch {
		case r.Category != "":
			verdicts[i].Passed = m.Threshold == nil || passes(*r.Score, *m.Threshold, m.Direction)
		case v.Rating == nil:
		case jm.test != nil:
			verdicts[i].Passed = jm.test.passes(*v.Rating)
		case details.Weighted != nil:
			verdicts[i].Passed = passes(normalise(*details.Weighted, scale), *m.Threshold, m.Direction)
		default:
			verdicts[i].Passed = passes(normalise(*v.Rating, scale), *m.Threshold, m.Direction)
		}
	}
	note(&r, "verdicts", verdicts)
	// A reason that was composed of the verdicts lists those that fail. One rating's is the judge's own.
	if summary, ok := strings.CutSuffix(r.Reason, explain("", details.Verdicts)); ok && details.Max == nil && r.Category == "" {
		r.Reason = explain(summary, verdicts)
	}
	if t := jm.test; t != nil {
		t.grade(&r, t.scale.Min+*r.Score*(t.scale.Max-t.scale.Min))
	}
	return r
}
