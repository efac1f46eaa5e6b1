package evaluator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/ids"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

const (
	// jobLease is how long after its replica dies a running job is given to another.
	jobLease = 20 * time.Second
	// queueGrace is how long jobs wait for a replica that has their judge. It is
	// longer than the ten minutes at which River reports that a queue is served.
	queueGrace = 30 * time.Minute
	// scorerConcurrency is how many calls each http metric makes at once.
	scorerConcurrency = 16
	// stopGrace is how long a shutdown lets calls in flight finish.
	stopGrace = 5 * time.Second
)

// queueOf gives each judge and each http scorer a queue of its own, so that a
// slow one delays nothing else. Names are hashed, as River allows few characters.
func queueOf(info metrics.Info) string {
	if info.Judge != "" {
		return fmt.Sprintf("judge_%x", uint64(ids.Hash(info.Judge)))
	}
	return fmt.Sprintf("scorer_%x", uint64(ids.Hash(info.Name)))
}

func (e *Evaluator) jobConfig() river.Config {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(e.workThroughOutages))

	queues := map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 4}}
	for _, metric := range e.Metrics {
		info := metric.Info()
		if client := e.Judges[info.Judge]; client != nil {
			// Spare workers read and store while the others hold the judge's slots.
			limit := client.Concurrency()
			queues[queueOf(info)] = river.QueueConfig{MaxWorkers: min(limit+limit/2+1, river.QueueNumWorkersMax)}
		} else if info.Remote {
			queues[queueOf(info)] = river.QueueConfig{MaxWorkers: scorerConcurrency}
		}
	}
	config := river.Config{
		Workers:    workers,
		Queues:     queues,
		Middleware: []rivertype.Middleware{river.WorkerMiddlewareFunc(e.running.track)},
		Logger:     slog.New(warningsOnly{e.Logger.Handler()}),

		FetchCooldown: 20 * time.Millisecond,
		// Each call has its own deadline, and leases find the jobs of dead replicas.
		JobTimeout:                  -1,
		SoftStopTimeout:             stopGrace,
		CompletedJobRetentionPeriod: time.Minute,
	}
	e.addExport(&config)
	return config
}

// workThroughOutages puts off a job that the database has failed, as if its judge
// had. River would count the failure: it waits minutes after the fourth, and in
// the end discards the job, which leaves its subject with no result.
func (e *Evaluator) workThroughOutages(ctx context.Context, job *river.Job[evaluation]) error {
	err := e.workEvaluation(ctx, job)
	_, snoozed := errors.AsType[*river.JobSnoozeError](err)
	if err == nil || snoozed || errors.Is(err, db.ErrBadData) {
		return err
	}
	if ctx.Err() == nil {
		e.Logger.Warn("could not read or store an evaluation; will try again", "metric", job.Args.Metric, "error", err)
	}
	return river.JobSnooze(backoff(attemptsOf(job)))
}

func (e *Evaluator) runJobs(ctx context.Context) {
	for {
		err := e.jobs.Start(ctx)
		if err == nil {
			<-e.jobs.Stopped()
			return
		}
		if !sleep(ctx, maxPause) {
			return
		}
		e.Logger.Warn("could not start the job queue; trying again", "error", err)
	}
}

func (e *Evaluator) renewJobs(ctx context.Context) error {
	return e.Store.RenewJobs(ctx, e.running.ids(), jobLease)
}

// runningJobs is the set of jobs that this process is working on.
type runningJobs struct{ set sync.Map }

func (r *runningJobs) track(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	r.set.Store(job, nil)
	defer r.set.Delete(job)
	return work(ctx)
}

func (r *runningJobs) ids() []int64 {
	var ids []int64
	for job := range r.set.Range {
		ids = append(ids, job.(*rivertype.JobRow).ID)
	}
	return ids
}

// warningsOnly hides River's routine messages.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
