package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

var (
	scales = map[string]shape.Number{
		"unit":   {Max: 1, Steps: 20},
		"binary": {Max: 1, Whole: true},
		"likert": {Max: 3, Whole: true},
		"ten":    {Max: 10, Whole: true},
	}
	quarters = shape.Number{Max: 1, Steps: 4}
)

func normalise(rating float64, scale shape.Number) float64 {
	return (rating - scale.Min) / (scale.Max - scale.Min)
}

type scaleParams struct {
	Scale string `json:"scale" oneof:"unit,binary,likert,ten" doc:"what the judge rates on: 0..1, 0 or 1, 0..3 or 0..10"`
}

// scoringParams are the keys of metrics that can be judged either way.
type scoringParams struct {
	Scoring string `json:"scoring" oneof:"verdicts,holistic" doc:"count verdicts, or ask for one rating"`
	scaleParams
}

var scoringDefaults = scoringParams{"verdicts", scaleParams{"unit"}}

// choose adds the rubric called name, with its part for the chosen way of scoring.
func (p scoringParams) choose(jm *judgedMetric, name string, verdicts judging) (judging, error) {
	jm.add(name, name+"_"+p.Scoring)
	if p.Scoring == "holistic" {
		return p.holistic(), jm.refuse("scoring: holistic", "window_size", "batch_turns")
	}
	return verdicts, jm.refuse("scoring: verdicts", "scale")
}

// holistic scores by one rating of the whole conversation.
func (p scaleParams) holistic() judging {
	return func(ctx context.Context, run *judgeRun, sub subject) (conversation.Result, error) {
		r, _, err := run.rate(ctx, rating{question: question{turns: sub.Turns}, scale: scales[p.Scale]})
		return r, err
	}
}

// rating asks for one number. Its question's task and answer hold only what is to come before that.
type rating struct {
	question
	scale shape.Number
	// lastTurn says that only the last turn is rated, so that earlier ones may be left out to fit.
	lastTurn bool
}

func (run *judgeRun) rate(ctx context.Context, r rating) (conversation.Result, answer, error) {
	q := r.question
	pointsToTurn := !r.lastTurn && len(q.turns) > 1
	if pointsToTurn {
		q.answer = q.answer.With("turn", shape.Among(turnNumbers(q.turns)))
		q.task += `Give as "turn" the turn that weighs most, and quote from it. `
	}
	q.answer = run.evidence(q.answer).With("score", r.scale)
	q.task += fmt.Sprintf(`Give as "score" %v, where %v is the low end and %v the high end.`, r.scale, r.scale.Min, r.scale.Max)

	a, err := run.ask(ctx, q)
	for r.lastTurn && len(q.turns) > 1 && errors.Is(err, judge.ErrTooLong) {
		q.turns = q.turns[len(q.turns)/2:]
		a, err = run.ask(ctx, q)
	}
	if err != nil {
		return conversation.Result{}, a, err
	}

	verdict := run.rated(a.Result, "score", "", r.scale)
	if pointsToTurn {
		verdict = verdict.onAny(slices.Concat([]transcript.Turn{turnNumbered(q.turns, a.Get("turn"))}, q.turns))
	} else {
		verdict = verdict.on(q.turns[len(q.turns)-1])
	}
	raw := *verdict.Rating
	reason := cmp.Or(verdict.Reason, fmt.Sprintf("Rated %v on a scale from %v to %v.", raw, r.scale.Min, r.scale.Max))
	details := map[string]any{"rating": raw, "min_score": r.scale.Min, "max_score": r.scale.Max}
	if q.logProbs {
		details["weighting"] = "none"
		if mean, ok := weightedRating(a, r.scale); ok {
			raw, details["weighted_rating"], details["weighting"] = mean, mean, "log_probabilities"
			verdict.Passed = passes(normalise(raw, r.scale), *run.Threshold, run.Direction)
		}
	}
	if omitted := r.turns[:len(r.turns)-len(q.turns)]; len(omitted) > 0 {
		details["turns_omitted"] = turnNumbers(omitted)
	}
	details["verdicts"] = []Verdict{verdict}
	return scored(normalise(raw, r.scale), reason, details), a, nil
}
