package metrics

import (
	"cmp"
	"math"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
)

// rubricParams let users write a rubric, and give it a range and a pass test of their own.
type rubricParams struct {
	Goal               string   `json:"goal" doc:"what the conversation should achieve; by default, its own goal"`
	EvaluationPrompt   string   `json:"evaluation_prompt" doc:"what to judge, in place of the built-in rubric"`
	EvaluationSteps    texts    `json:"evaluation_steps" doc:"steps for the judge to follow"`
	Reasoning          string   `json:"reasoning" doc:"how to weigh what it finds"`
	EvaluationExamples texts    `json:"evaluation_examples" doc:"worked examples"`
	MinScore           *float64 `json:"min_score" min:"-1e6" max:"1e6" doc:"the low end of the rating, given with max_score; 0 otherwise"`
	MaxScore           *float64 `json:"max_score" min:"-1e6" max:"1e6" doc:"the high end of the rating; 1 otherwise"`
	ThresholdOperator  string   `json:"threshold_operator" oneof:">=,>,<,<=,=,!=" doc:"how a passing rating compares with the threshold"`
}

var rubricDefaults = rubricParams{ThresholdOperator: ">="}

// write adds the user's rubric, with the embedded one in place of a missing evaluation_prompt.
func (p rubricParams) write(jm *judgedMetric, fallback string) {
	if p.EvaluationPrompt == "" {
		jm.add(fallback)
	}
	jm.addOwn("evaluation_prompt", "What to judge", p.EvaluationPrompt)
	jm.addOwn("evaluation_steps", "Steps", numbered(p.EvaluationSteps))
	jm.addOwn("reasoning", "How to reason", p.Reasoning)
	jm.addOwn("evaluation_examples", "Examples", numbered(p.EvaluationExamples))
}

// passTest compares a raw rating with a threshold in the same units.
type passTest struct {
	scale     shape.Number
	threshold float64
	operator  string
}

// passTest decides the range, threshold and direction. With min_score and
// max_score the spec's threshold is in their units; the metric's own is always in 0..1.
func (p rubricParams) passTest(jm *judgedMetric, scale shape.Number) (passTest, error) {
	test := passTest{scale, scale.Min + *jm.Threshold*(scale.Max-scale.Min), p.ThresholdOperator}
	jm.test = &test
	if p.ThresholdOperator[0] == '<' {
		jm.Direction = conversation.LowerIsBetter
	}
	switch {
	case p.MinScore == nil && p.MaxScore == nil:
		return test, nil
	case p.MinScore == nil:
		return test, paramErrorf("min_score", "is required with max_score")
	case p.MaxScore == nil:
		return test, paramErrorf("max_score", "is required with min_score")
	case *p.MinScore >= *p.MaxScore:
		return test, paramErrorf("min_score", "must be below max_score")
	}
	low, high := *p.MinScore, *p.MaxScore
	test.scale = shape.Number{Min: low, Max: high, Steps: 20}
	if width := high - low; width == math.Trunc(width) && width > 1 && width <= 100 {
		test.scale.Steps = int(width)
	}
	test.threshold = *cmp.Or(jm.givenThreshold, new((low+high)/2))
	if test.threshold < low || test.threshold > high {
		return test, paramErrorf("threshold", "must be from %v to %v, not %v", low, high, test.threshold)
	}
	jm.Threshold = new(normalise(test.threshold, test.scale))
	return test, jm.refuse("min_score and max_score", "scale")
}

func (t passTest) passes(rating float64) bool {
	order := cmp.Compare(rounded(rating), rounded(t.threshold))
	return map[string]bool{">=": order >= 0, ">": order > 0, "<": order < 0, "<=": order <= 0, "=": order == 0, "!=": order != 0}[t.operator]
}

// apply scores and passes a rated result by the given rating.
func (t passTest) apply(jm *judgedMetric, r *conversation.Result, rating float64) {
	r.Score = new(normalise(rating, t.scale))
	r.Details["verdicts"].([]Verdict)[0].Passed = t.passes(rating)
	if best := bestScore(jm.Direction); jm.strict && *r.Score != best {
		rating = t.scale.Min + (1-best)*(t.scale.Max-t.scale.Min)
	}
	t.grade(r, rating)
}

func (t passTest) grade(r *conversation.Result, rating float64) {
	r.Passed = new(t.passes(rating))
	note(r, "raw_threshold", rounded(t.threshold))
	note(r, "threshold_operator", t.operator)
}
