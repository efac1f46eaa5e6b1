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

// deferJob returns the error that puts a job to sleep until its judge has a new
// day's budget. Once the job has waited long enough it skips the tasks, and returns nil.
func (w *Worker) deferJob(ctx context.Context, job *river.Job[score.Job], subject *record.Subject, failed []*task, exceeded *budget.Exceeded) error {
	expiry := job.CreatedAt.Add(exceeded.DeferFor)
	left := time.Until(expiry)
	if left <= 0 {
		for _, t := range failed {
			paid := t.result.Results[0].JudgeUsage
			t.result = score.Skipped(t.request, subject, t.metric.Info(), fmt.Sprintf("over budget after waiting %s: %s", exceeded.DeferFor, exceeded))
			t.result.LeftOut, t.result.Results[0].JudgeUsage, t.failure = record.OverBudget, paid, nil
		}
		return nil
	}
	for _, t := range failed {
		w.Record(ctx, t.request.Project, record.EvaluationDeferred, t.request.Metric, exceeded.Error())
	}
	note(ctx, jobs.DeferralKey, jobs.Deferral{Judge: exceeded.Judge, Reason: exceeded.Error(), Terms: exceeded.Terms, ExpiresAt: expiry})
	note(ctx, failingSinceKey, nil)
	untilNewDay, _ := judge.Transient(failed[0].failure)
	return river.JobSnooze(min(untilNewDay, left))
}

// WakeDeferred lets a changed budget or a mended key take effect without waiting for the jobs' own time.
func (w *Worker) WakeDeferred(ctx context.Context) error {
	for name := range w.Judges {
		if err := w.wakeHeld(ctx, metrics.Info{Judge: name}); err != nil {
			return err
		}
	}
	terms := map[string]string{}
	for judge, limits := range w.Budgets {
		terms[judge] = limits.Terms()
	}
	return jobs.On(inner.Of(w.Store)).WakeDeferred(ctx, terms)
}
