package remote

import (
	"context"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/score"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/budget"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// deferJob puts a job to sleep until its judge has a new day's budget, or
// returns the skip to store if the job has waited long enough. cause wraps exceeded.
func (w *Worker) deferJob(ctx context.Context, job *river.Job[score.Job], subject *record.Subject, info metrics.Info, cause error, exceeded *budget.Exceeded) (record.Evaluation, error) {
	request, expiry := job.Args.Request, job.CreatedAt.Add(exceeded.DeferFor)
	left := time.Until(expiry)
	if left <= 0 {
		result := score.Skipped(request, subject, info, fmt.Sprintf("over budget after waiting %s: %s", exceeded.DeferFor, exceeded))
		result.LeftOut = record.OverBudget
		return result, nil
	}
	w.Record(ctx, request.Project, record.EvaluationDeferred, request.Metric, exceeded.Error())
	note(ctx, jobs.DeferralKey, jobs.Deferral{Judge: exceeded.Judge, Reason: exceeded.Error(), Terms: exceeded.Terms, ExpiresAt: expiry})
	note(ctx, failingSinceKey, nil)
	untilNewDay, _ := judge.Transient(cause)
	return record.Evaluation{}, river.JobSnooze(min(untilNewDay, left))
}

// WakeDeferred lets a changed budget take effect without waiting for the next day.
func (w *Worker) WakeDeferred(ctx context.Context) error {
	terms := map[string]string{}
	for judge, limits := range w.Budgets {
		terms[judge] = limits.Terms()
	}
	return jobs.On(inner.Of(w.Store)).WakeDeferred(ctx, terms)
}
