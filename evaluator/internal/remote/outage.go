package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/score"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/monitor"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

// outlast returns the error that puts a job off for its failed tasks. Once
// they have failed for long enough it returns nil, and their errors are to be stored.
func (w *Worker) outlast(ctx context.Context, job *river.Job[score.Job], failed []*task) error {
	notes, attempts, cause := notesOf(job), attemptsOf(job), failed[0].failure
	// The outage is timed from the first failure, since the job may be old from waiting for budget.
	failingSince := cmp.Or(notes.FailingSince, time.Now())
	outage := time.Since(failingSince)
	if outage >= w.RetryFor {
		for _, t := range failed {
			first := &t.result.Results[0]
			first.Reason, t.failure = fmt.Sprintf("gave up after %d attempts in %s: %s", attempts, outage.Round(time.Second), first.Reason), nil
		}
		return nil
	}
	name, project := failed[0].metric.Info().Judge, job.Args.Project
	for _, t := range failed {
		detail := t.failure.Error()
		if name != "" {
			detail = fmt.Sprintf("judge %s: %s", name, detail)
		}
		w.Record(ctx, project, record.EvaluationDelayed, t.request.Metric, detail)
	}
	if errors.Is(cause, judge.ErrSetup) {
		w.Record(ctx, project, record.JudgeMisconfigured, name, cause.Error())
	}

	// A held job is woken when its judge is back. One whose own calls fail is not,
	// or it would fail again after each other job that succeeds.
	held := errors.Is(cause, judge.ErrPaused) || errors.Is(cause, judge.ErrSetup)
	if !held {
		attempts = notes.Failures + 1
		note(ctx, failuresKey, attempts)
	}
	note(ctx, jobs.HeldKey, held)
	note(ctx, failingSinceKey, failingSince)
	retryAfter, _ := judge.Transient(cause)
	return river.JobSnooze(min(max(retryAfter, wait.Backoff(attempts)), w.RetryFor-outage))
}

// watch counts a judge's failures, logs the start and the end of an outage, and then wakes the jobs that it held.
func (w *Worker) watch(ctx context.Context, t *task) {
	info, first := t.metric.Info(), t.result.Results[0]
	model := [2]string{info.Judge, info.JudgeModel}
	switch {
	case info.Judge == "":
	case t.failure != nil:
		w.Monitor.JudgeFailed(info.Judge, monitor.Transient)
		level, message := slog.LevelWarn, "a judge is failing; its evaluations wait"
		if errors.Is(t.failure, judge.ErrSetup) {
			level, message = slog.LevelError, "a judge cannot be used as it is set up; its evaluations wait"
		}
		if logged, _ := w.failing.Swap(model, message); logged != message {
			w.Logger.Log(ctx, level, message, "judge", info.Judge, "retry_for", w.RetryFor, "error", t.failure)
		}
	case first.Status == conversation.StatusError:
		w.Monitor.JudgeFailed(info.Judge, monitor.Permanent)
	case first.JudgeUsage != conversation.Usage{} || first.Status == conversation.StatusOK:
		if _, wasFailing := w.failing.LoadAndDelete(model); wasFailing {
			w.Logger.Info("a judge answers again", "judge", info.Judge)
			if err := w.wakeHeld(ctx, info); err != nil && ctx.Err() == nil {
				w.Logger.Warn("its evaluations will return one by one", "judge", info.Judge, "error", err)
			}
		}
	}
}

func (w *Worker) wakeHeld(ctx context.Context, info metrics.Info) error {
	return jobs.On(inner.Of(w.Store)).WakeHeld(ctx, score.Queue(info))
}
