// Package remote works the jobs of the metrics that wait on the network: judges and http scorers.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/incident"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/score"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/monitor"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/budget"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const (
	// A replica that lacks a job's metric version offers the job back for
	// versionGrace, as during a rolling deploy, and then records a skip.
	versionGrace = 10 * time.Minute
	versionRetry = 10 * time.Second
	// versionOffers is the fewest offers, for a job that grew old in a backlog.
	versionOffers = 5

	// queueGrace is how long jobs wait for a replica that has their judge. It is
	// longer than the ten minutes at which River reports that a queue is served.
	queueGrace = 30 * time.Minute
	// scorerConcurrency is how many calls each http metric makes at once.
	scorerConcurrency = 16
)

// Worker evaluates what package score has queued.
type Worker struct {
	*score.Scorer
	incident.Log
	Judges map[string]*judge.Client
	// Budgets are by judge.
	Budgets map[string]*budget.Limits
	// RetryFor is how long an evaluation outlasts an outage before it ends as an error.
	RetryFor time.Duration
}

// Register has the runner take this worker's jobs.
func (w *Worker) Register(runner *jobs.Runner) error {
	jobs.Handle(runner, w.workThroughOutages)
	queues := map[string]int{score.HeavyQueue: 1}
	for _, metric := range w.Metrics {
		info := metric.Info()
		if client := w.Judges[info.Judge]; client != nil {
			// Spare workers read and store while the others hold the judge's slots.
			queues[score.Queue(info)] = client.Concurrency()*3/2 + 1
		} else if info.Remote {
			queues[score.Queue(info)] = scorerConcurrency
		}
	}
	for queue, workers := range queues {
		if err := runner.Serve(queue, workers); err != nil {
			return err
		}
	}
	return nil
}

// AdoptJobs takes over the jobs of judges that have left every replica's config.
func (w *Worker) AdoptJobs(ctx context.Context) error {
	return jobs.On(inner.Of(w.Store)).AdoptJobs(ctx, score.Job{}.Kind(), queueGrace)
}

func (w *Worker) workEvaluation(ctx context.Context, job *river.Job[score.Job]) error {
	request := job.Args.Request
	// A job whose replica died after storing must not pay for a second call.
	if done, err := w.Store.Settled(ctx, request); done || err != nil {
		return err
	}
	subject, err := w.Store.Subject(ctx, request.Scope, request.Subject)
	if subject == nil || err != nil {
		return err
	}
	result, err := w.attempt(ctx, job, subject)
	if err != nil {
		return err
	}
	if err = w.keep(ctx, subject, result); !errors.Is(err, db.ErrBadData) {
		return err
	}
	first := result.Results[0]
	result.Results = []conversation.Result{{
		Name: request.Metric, Status: conversation.StatusError, Reason: "the database refused the result: " + err.Error(),
		JudgeModel: first.JudgeModel, JudgeUsage: first.JudgeUsage,
	}}
	return w.keep(ctx, subject, result)
}

// attempt returns the evaluation to store, or the error that puts the job off.
func (w *Worker) attempt(ctx context.Context, job *river.Job[score.Job], subject *record.Subject) (record.Evaluation, error) {
	request, age, attempts := job.Args.Request, time.Since(job.CreatedAt), attemptsOf(job)
	notes := notesOf(job)
	if notes.Deferral != nil {
		note(ctx, jobs.DeferralKey, nil)
	}
	metric := w.metric(request.Metric, request.Version)
	switch {
	case metric == nil && (age < versionGrace || attempts < versionOffers):
		return record.Evaluation{}, river.JobSnooze(versionRetry)
	case metric == nil:
		return score.Skipped(request, subject, metrics.Info{}, fmt.Sprintf(
			"no replica is configured with version %s of %s any more; a backfill scores it with today's config",
			request.Version, request.Metric)), nil
	case subject.Superseded:
		return score.Skipped(request, subject, metric.Info(), "superseded by a later revision before it was evaluated"), nil
	case subject.Expired:
		return score.Skipped(request, subject, metric.Info(), "its transcript expired before it was evaluated"), nil
	}

	result, err := score.Evaluate(ctx, metric, request, subject)
	result.Attempts = attempts
	if err != nil && ctx.Err() != nil {
		return record.Evaluation{}, river.JobSnooze(0)
	}
	if exceeded, ok := errors.AsType[*budget.Exceeded](err); ok {
		return w.deferJob(ctx, job, subject, metric.Info(), err, exceeded)
	}
	w.countFailure(metric.Info(), result, err)
	if err == nil {
		return result, nil
	}

	// The outage is timed from the first failure, since the job may be old from waiting for budget.
	failingSince := cmp.Or(notes.FailingSince, time.Now())
	outage := time.Since(failingSince)
	if outage >= w.RetryFor {
		result.Results[0].Reason = fmt.Sprintf("gave up after %d attempts in %s: %s", attempts, outage.Round(time.Second), result.Results[0].Reason)
		return result, nil
	}
	note(ctx, failingSinceKey, failingSince)
	w.Record(ctx, request.Project, record.EvaluationDelayed, request.Metric, err.Error())
	retryAfter, _ := judge.Transient(err)
	return record.Evaluation{}, river.JobSnooze(min(max(retryAfter, wait.Backoff(attempts)), w.RetryFor-outage))
}

func (w *Worker) countFailure(info metrics.Info, result record.Evaluation, transient error) {
	switch {
	case info.Judge == "":
	case transient != nil:
		w.Monitor.JudgeFailed(info.Judge, monitor.Transient)
	case result.Results[0].Status == conversation.StatusError:
		w.Monitor.JudgeFailed(info.Judge, monitor.Permanent)
	}
}

func (w *Worker) metric(name, version string) metrics.Metric {
	for _, metric := range w.Metrics {
		if info := metric.Info(); info.Name == name && info.Version == version {
			return metric
		}
	}
	return nil
}

// keep stores a job's evaluation, unless another attempt already has, or the
// subject was erased while the judge was at work.
func (w *Worker) keep(ctx context.Context, subject *record.Subject, result record.Evaluation) error {
	return w.Store.Write(ctx, func(tx *storage.Tx) error {
		if err := tx.LockSubject(ctx, subject); err != nil {
			return err
		}
		if done, err := tx.Settled(ctx, result.Request); done || err != nil {
			return err
		}
		now, err := tx.Subject(ctx, subject.Scope, subject.SubjectRef)
		if now == nil || err != nil {
			return err
		}
		// What was said of a text goes with it, also when one user's turns were erased from a batch. The number stays.
		if (now.Expired || len(now.Batch.Turns) < len(subject.Batch.Turns)) && result.Span != (conversation.SpanRef{}) {
			for i := range result.Results {
				result.Results[i].Reason, result.Results[i].Details = "", nil
			}
		}
		scores := w.Begin(tx)
		scores.Evaluations, scores.Rescored = []record.Evaluation{result}, []string{subject.ID}
		return scores.Store(ctx)
	})
}

// workThroughOutages puts off a job that the database has failed, as if its judge
// had. River would count the failure: it waits minutes after the fourth, and in
// the end discards the job, which leaves its subject with no result.
func (w *Worker) workThroughOutages(ctx context.Context, job *river.Job[score.Job]) error {
	err := w.work(ctx, job)
	_, snoozed := errors.AsType[*river.JobSnoozeError](err)
	if err == nil || snoozed || errors.Is(err, db.ErrBadData) {
		return err
	}
	if ctx.Err() == nil {
		w.Logger.Warn("could not read or store an evaluation; will try again", "metric", job.Args.Metric, "error", err)
	}
	return river.JobSnooze(wait.Backoff(attemptsOf(job)))
}
