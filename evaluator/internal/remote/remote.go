// Package remote works the jobs of the metrics that wait on the network: judges and http scorers.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/incident"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/score"
	"github.com/collector-evaluator/collector-evaluator/internal/data/answers"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/budget"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/reuse"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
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

	// failing holds what was last logged of each judge and model that is failing.
	failing sync.Map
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

// ForgetAnswers deletes the answers that no retry or revision has come back for.
func (w *Worker) ForgetAnswers(ctx context.Context) error {
	return reuse.Forget(ctx, inner.Of(w.Store))
}

func (w *Worker) workEvaluation(ctx context.Context, job *river.Job[score.Job]) error {
	if notes := notesOf(job); notes.Deferral != nil || notes.Held {
		note(ctx, jobs.DeferralKey, nil)
		note(ctx, jobs.HeldKey, false)
	}
	tasks, err := w.tasks(ctx, job)
	if len(tasks) == 0 || err != nil {
		return err
	}
	if tasks[0].metric == nil && (time.Since(job.CreatedAt) < versionGrace || attemptsOf(job) < versionOffers) {
		return river.JobSnooze(versionRetry)
	}
	subject, err := w.Store.Subject(ctx, job.Args.Scope, job.Args.Subject)
	if subject == nil || err != nil {
		return err
	}
	if cause := whyNot(tasks[0], subject); cause != "" {
		for _, t := range tasks {
			var info metrics.Info
			if t.metric != nil {
				info = t.metric.Info()
			}
			t.result = score.Skipped(t.request, subject, info, cause)
		}
		return w.keep(ctx, subject, tasks, nil)
	}

	book, err := w.evaluate(ctx, tasks, subject, attemptsOf(job))
	if err != nil {
		return err
	}
	later := w.putOff(ctx, job, subject, tasks)
	for _, t := range tasks {
		if t.failure != nil {
			book[t.request.Metric].Owe(t.result.Results[0].JudgeUsage)
		}
	}
	return cmp.Or(w.keep(ctx, subject, tasks, book), later)
}

// whyNot returns the reason to skip a subject's tasks, if there is one.
func whyNot(first *task, subject *record.Subject) string {
	switch {
	case first.metric == nil:
		return fmt.Sprintf("no replica is configured with version %s of %s any more; a backfill scores it with today's config",
			first.request.Version, first.request.Metric)
	case subject.Superseded:
		return "superseded by a later revision before it was evaluated"
	case subject.Expired:
		return "its transcript expired before it was evaluated"
	}
	return ""
}

// evaluate makes one attempt at each task, and returns the judge's answers so far.
func (w *Worker) evaluate(ctx context.Context, tasks []*task, subject *record.Subject, attempts int) (book answers.Book, err error) {
	suite := db.Column(tasks, func(t **task) metrics.Metric { return (*t).metric })
	requests := db.Column(tasks, func(t **task) record.Request { return (*t).request })
	if suite[0].Info().Judge != "" {
		names := db.Column(requests, func(r *record.Request) string { return r.Metric })
		if book, err = reuse.Load(ctx, inner.Of(w.Store), subject.ID, names); err != nil {
			return nil, err
		}
	}
	results, failures := score.EvaluateAll(answers.With(ctx, book), suite, requests, subject)
	for i, t := range tasks {
		t.result, t.failure = results[i], failures[i]
		t.result.Attempts = attempts
		if t.failure != nil && ctx.Err() != nil {
			return nil, river.JobSnooze(0)
		}
		if _, overBudget := errors.AsType[*budget.Exceeded](t.failure); !overBudget {
			w.watch(ctx, t)
		}
	}
	return book, nil
}

// putOff returns the error that puts a job off for the tasks that failed, or nil if all have a result to store.
func (w *Worker) putOff(ctx context.Context, job *river.Job[score.Job], subject *record.Subject, tasks []*task) error {
	failed := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t.failure == nil })
	if len(failed) == 0 {
		return nil
	}
	if exceeded, ok := errors.AsType[*budget.Exceeded](failed[0].failure); ok {
		return w.deferJob(ctx, job, subject, failed, exceeded)
	}
	return w.outlast(ctx, job, failed)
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
