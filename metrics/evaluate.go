package metrics

import (
	"cmp"
	"context"
	"fmt"

	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/answers"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics/internal/transcript"
)

// Evaluate runs any metric under the common rules, and always returns at least
// one result. A permanent failure or a panic becomes a result with status error.
//
// The error is non-nil only if trying again may help: [judge.Transient] accepts
// it, or ctx ended. The results beside it are those to keep on giving up.
func Evaluate(ctx context.Context, m Metric, b conversation.Batch) ([]conversation.Result, error) {
	own, ok := m.(*built)
	if !ok {
		own = &built{rules: rules{Info: m.Info(), reads: transcript.Both, unanswered: true}, score: foreign(m)}
	}
	results, err := own.Evaluate(ctx, b)
	if mayPass(ctx, err) {
		return results, err
	}
	return results, nil
}

// mayPass says whether err is a failure that trying again may mend.
func mayPass(ctx context.Context, err error) bool {
	_, transient := judge.Transient(err)
	return transient || err != nil && ctx.Err() != nil
}

// Cost is what one evaluation asks of a judge.
type Cost struct {
	Calls int
	// PromptTokens is a guess from the length of the prompts and their schemas.
	PromptTokens int
}

// Estimate says what evaluating b would ask of a judge, without calling it.
// It leaves out retries, and g_eval's one call for its steps.
func Estimate(m Metric, b conversation.Batch) Cost { return EstimateBundle([]Metric{m}, b)[0] }

// built is a scorer under the common rules.
type built struct {
	rules
	score     scorer
	judged    *judgedMetric
	versionAt func(threshold *float64) string
	wish      *model.Wish
	spec      map[string]any

	// Only the copies that Bundle makes have these: their answers, and the outage that it met.
	sheet  *answers.Sheet
	failed error
}

func (m *built) Info() Info { return m.rules.Info }

// Skips says whether the common rules skip b, in which case Evaluate waits on nothing.
func (m *built) Skips(b conversation.Batch) bool {
	_, skip := m.admit(b)
	return skip != nil
}

// Evaluate returns, beside any error, the result that records it.
func (m *built) Evaluate(ctx context.Context, b conversation.Batch) ([]conversation.Result, error) {
	results, err := m.run(ctx, b)
	if err == nil {
		err = m.complete(results)
	}
	if err != nil {
		return []conversation.Result{m.failure(err, results)}, err
	}
	return results, nil
}

func (m *built) run(ctx context.Context, b conversation.Batch) (results []conversation.Result, err error) {
	defer recoverInto(&err)
	if m.Scope == conversation.ScopeTurn && len(b.Turns) > 1 {
		return nil, fmt.Errorf("%s scores one turn at a time, and was given %d", m.Name, len(b.Turns))
	}
	sub, skip := m.admit(b)
	if skip != nil {
		return []conversation.Result{*skip}, nil
	}
	if sub.sheet = cmp.Or(m.sheet, answers.Of(ctx, m.Name)); m.failed != nil {
		return []conversation.Result{{JudgeModel: m.JudgeModel, JudgeUsage: sub.sheet.Settle()}}, m.failed
	}
	results, err = m.score(ctx, sub)
	for i := range results {
		sub.noteLeftOut(&results[i])
	}
	return results, err
}

// recoverInto, when deferred, turns a panic into an error.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the metric panicked: %v", cause)
	}
}
