package metrics

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/shape"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// choice is a decision between two words.
type choice struct{ good, bad string }

func (c choice) field() shape.Object {
	return shape.Object{}.With("verdict", shape.Word{c.good, c.bad})
}

// read turns an answer with c's field into a verdict, not yet tied to a turn.
func (c choice) read(v gjson.Result, item string) Verdict {
	verdict := evidenceOf(v, item)
	verdict.Verdict = v.Get("verdict").Str
	verdict.Passed = verdict.Verdict == c.good
	return verdict
}

func (c choice) verdicts(found []finding) []Verdict {
	return each(found, func(f finding) Verdict { return c.read(f.Result, f.text).on(f.turn) })
}

func evidenceOf(v gjson.Result, item string) Verdict {
	return Verdict{Item: item, Quote: strings.TrimSpace(v.Get("quote").Str), Reason: strings.TrimSpace(v.Get("reason").Str)}
}

// rated turns an answer's rating into a verdict, which passes if that rating alone would.
func (jm *judgedMetric) rated(v gjson.Result, field, item string, scale shape.Number) Verdict {
	verdict := evidenceOf(v, item)
	verdict.Rating = new(v.Get(field).Num)
	verdict.Passed = passes(normalise(*verdict.Rating, scale), *jm.Threshold, jm.Direction)
	return verdict
}

// share is the formula of metrics that count verdicts: the good ones' share, or the bad ones' if lower is better.
type share struct {
	choice
	items func(turns []transcript.Turn, decision shape.Object) []item
	// summary takes the count and the total; without is the reason to skip when there are no items.
	summary, without string
}

func (s share) judging(p windowParams) judging {
	return func(ctx context.Context, run *judgeRun, sub subject) (conversation.Result, error) {
		items := s.items(sub.Turns, s.field())
		if len(items) == 0 {
			return skipped(s.without), nil
		}
		found, err := run.askEach(ctx, &itemList{windowParams: p, turns: sub.Turns, items: items})
		if err != nil {
			return conversation.Result{}, err
		}
		verdicts := s.verdicts(found.all)
		count := countPassed(verdicts)
		if run.Direction == conversation.LowerIsBetter {
			count = len(verdicts) - count
		}
		return found.result(float64(count)/float64(len(verdicts)), fmt.Sprintf(s.summary, count, len(verdicts)), verdicts), nil
	}
}

func countPassed(verdicts []Verdict) int {
	return len(where(verdicts, func(v Verdict) bool { return v.Passed }))
}

func meanRating(verdicts []Verdict) float64 {
	sum := 0.0
	for _, v := range verdicts {
		sum += *v.Rating
	}
	return sum / float64(len(verdicts))
}

// explain composes a reason from the failing verdicts, so that it always agrees with the score.
func explain(summary string, verdicts []Verdict) string {
	const most = 5
	failed := where(verdicts, func(v Verdict) bool { return !v.Passed })
	parts := []string{summary}
	for _, v := range failed[:min(most, len(failed))] {
		part := fmt.Sprintf("Turn %d", v.Turn)
		if v.Item != "" {
			part += fmt.Sprintf(" (%.80s)", v.Item)
		}
		switch {
		case v.Reason != "":
			part += ": " + v.Reason
		case v.Rating != nil:
			part += fmt.Sprintf(": rated %v.", *v.Rating)
		default:
			part += ": " + strings.ReplaceAll(v.Verdict, "_", " ") + "."
		}
		parts = append(parts, part)
	}
	if len(failed) > most {
		parts = append(parts, fmt.Sprintf("%d more are in the details.", len(failed)-most))
	}
	return strings.Join(parts, " ")
}

// onAny ties v to the first of turns that holds its quote, or else to the first of them.
func (v Verdict) onAny(turns []transcript.Turn) Verdict {
	for _, t := range turns {
		if tied := v.on(t); tied.QuoteFound == nil || *tied.QuoteFound {
			return tied
		}
	}
	return v.on(turns[0])
}
