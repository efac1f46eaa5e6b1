package evaluator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/riverqueue/river"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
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

	maxBackoff = 10 * time.Minute

	// River takes the lower number first.
	livePriority, backfillPriority = 1, 2
)

// evaluation is the job of a metric that waits on the network. Jobs are
// stored, so their fields can be added to but not changed.
type evaluation struct {
	record.Request
	// ConversationID finds a conversation's pending work.
	ConversationID string `json:"conversation_id,omitempty"`
}

func (evaluation) Kind() string { return "evaluation" }

func evaluationJob(request record.Request, subject *record.Subject, info metrics.Info) river.InsertManyParams {
	priority := livePriority
	if request.Run != 0 {
		priority = backfillPriority
	}
	return river.InsertManyParams{
		Args:       evaluation{request, subject.Batch.ConversationID},
		InsertOpts: &river.InsertOpts{Queue: queueOf(info), Priority: priority},
	}
}

func (e *Evaluator) workEvaluation(ctx context.Context, job *river.Job[evaluation]) error {
	request := job.Args.Request
	// A job whose replica died after storing must not pay for a second call.
	if done, err := e.Store.Settled(ctx, request); done || err != nil {
		return err
	}
	subject, err := e.Store.Subject(ctx, request.Scope, request.Subject)
	if subject == nil || err != nil {
		return err
	}
	result, err := e.attempt(ctx, job, subject)
	if err != nil {
		return err
	}
	if err = e.keep(ctx, subject, result); !errors.Is(err, db.ErrBadData) {
		return err
	}
	first := result.Results[0]
	result.Results = []conversation.Result{{
		Name: request.Metric, Status: conversation.StatusError, Reason: "the database refused the result: " + err.Error(),
		JudgeModel: first.JudgeModel, JudgeUsage: first.JudgeUsage,
	}}
	return e.keep(ctx, subject, result)
}

// attempt returns the evaluation to store, or the error that puts the job off.
func (e *Evaluator) attempt(ctx context.Context, job *river.Job[evaluation], subject *record.Subject) (record.Evaluation, error) {
	request, age, attempts := job.Args.Request, time.Since(job.CreatedAt), attemptsOf(job)
	notes := notesOf(job)
	if notes.Deferral != nil {
		note(ctx, jobs.DeferralKey, nil)
	}
	metric := e.metric(request.Metric, request.Version)
	switch {
	case metric == nil && (age < versionGrace || attempts < versionOffers):
		return record.Evaluation{}, river.JobSnooze(versionRetry)
	case metric == nil:
		return skipped(request, subject, metrics.Info{}, fmt.Sprintf(
			"no replica is configured with version %s of %s any more; a backfill scores it with today's config",
			request.Version, request.Metric)), nil
	case subject.Superseded:
		return skipped(request, subject, metric.Info(), "superseded by a later revision before it was evaluated"), nil
	case subject.Expired:
		return skipped(request, subject, metric.Info(), "its transcript expired before it was evaluated"), nil
	}

	result, err := e.evaluate(ctx, metric, request, subject)
	result.Attempts = attempts
	if err != nil && ctx.Err() != nil {
		return record.Evaluation{}, river.JobSnooze(0)
	}
	if exceeded, ok := errors.AsType[*budget.Exceeded](err); ok {
		return e.deferJob(ctx, job, subject, metric.Info(), err, exceeded)
	}
	e.countFailure(metric.Info(), result, err)
	if err == nil {
		return result, nil
	}

	// The outage is timed from the first failure, since the job may be old from waiting for budget.
	failingSince := cmp.Or(notes.FailingSince, time.Now())
	outage := time.Since(failingSince)
	if outage >= e.RetryFor {
		result.Results[0].Reason = fmt.Sprintf("gave up after %d attempts in %s: %s", attempts, outage.Round(time.Second), result.Results[0].Reason)
		return result, nil
	}
	note(ctx, failingSinceKey, failingSince)
	e.record(ctx, request.Project, record.EvaluationDelayed, request.Metric, err.Error())
	retryAfter, _ := judge.Transient(err)
	return record.Evaluation{}, river.JobSnooze(min(max(retryAfter, backoff(attempts)), e.RetryFor-outage))
}

func (e *Evaluator) countFailure(info metrics.Info, result record.Evaluation, transient error) {
	switch {
	case info.Judge == "":
	case transient != nil:
		e.Monitor.JudgeFailed(info.Judge, monitor.Transient)
	case result.Results[0].Status == conversation.StatusError:
		e.Monitor.JudgeFailed(info.Judge, monitor.Permanent)
	}
}

// backoff doubles from half a second, with jitter so that an outage's jobs do not return as one.
func backoff(attempts int) time.Duration {
	wait := min(time.Second<<min(attempts, 20)/4, maxBackoff)
	return wait + rand.N(wait/2)
}

// attemptsOf counts this start of the job and all before. River counts snoozed ones apart.
func attemptsOf[T river.JobArgs](job *river.Job[T]) int {
	return job.Attempt + notesOf(job).Snoozes
}

const failingSinceKey = "failing_since"

// jobNotes are what earlier attempts left in a job's metadata.
type jobNotes struct {
	Snoozes      int            `json:"snoozes"`
	FailingSince time.Time      `json:"failing_since"`
	Deferral     *jobs.Deferral `json:"deferral"`
}

func notesOf[T river.JobArgs](job *river.Job[T]) jobNotes {
	var notes jobNotes
	_ = json.Unmarshal(job.Metadata, &notes) // River wrote it
	return notes
}

// note sets a key of the running job's metadata, for when the attempt ends.
func note(ctx context.Context, key string, value any) {
	_ = river.MetadataSet(ctx, key, value) // fails only outside a job
}

func (e *Evaluator) metric(name, version string) metrics.Metric {
	for _, metric := range e.Metrics {
		if info := metric.Info(); info.Name == name && info.Version == version {
			return metric
		}
	}
	return nil
}

// keep stores a job's evaluation, unless another attempt already has, or the
// subject was erased while the judge was at work.
func (e *Evaluator) keep(ctx context.Context, subject *record.Subject, result record.Evaluation) error {
	return e.Store.Write(ctx, func(tx *storage.Tx) error {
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
		// What was said of a text expires with it. The number stays.
		if now.Expired && result.Span != (conversation.SpanRef{}) {
			for i := range result.Results {
				result.Results[i].Reason, result.Results[i].Details = "", nil
			}
		}
		scores := e.newScoring(tx)
		scores.evaluations, scores.rescored = []record.Evaluation{result}, []string{subject.ID}
		return scores.store(ctx)
	})
}
