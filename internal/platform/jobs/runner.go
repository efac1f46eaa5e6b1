package jobs

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
)

const (
	// lease is how long after its replica dies a running job is given to another.
	lease = 20 * time.Second
	// stopGrace is how long a shutdown lets calls in flight finish.
	stopGrace = 5 * time.Second
)

// The priorities of jobs. River takes the lower number first.
const Live, Backfill = 1, 2

// Runner is a process's connection to the job queue. It can enqueue jobs whether or not it is run.
type Runner struct {
	// Client takes new queues until Run is called.
	Client *Jobs

	store    Store
	logger   *slog.Logger
	workers  *river.Workers
	periodic map[string]Periodic
	// running holds the rows of the jobs that this process is working on.
	running sync.Map
}

// NewRunner returns a Runner that knows no kind of job yet.
func NewRunner(pool *db.Pool, logger *slog.Logger) (*Runner, error) {
	r := &Runner{store: On(pool), logger: logger, workers: river.NewWorkers(), periodic: map[string]Periodic{}}
	Handle(r, r.workPeriodic)
	var err error
	r.Client, err = r.store.NewJobs(river.Config{
		Workers:    r.workers,
		Queues:     map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 4}},
		Middleware: []rivertype.Middleware{river.WorkerMiddlewareFunc(r.track)},
		Logger:     slog.New(warningsOnly{logger.Handler()}),

		FetchCooldown: 20 * time.Millisecond,
		// Each call has its own deadline, and leases find the jobs of dead replicas.
		JobTimeout:                  -1,
		SoftStopTimeout:             stopGrace,
		CompletedJobRetentionPeriod: time.Minute,
	})
	if err != nil {
		return nil, fmt.Errorf("set up the job queue: %w", err)
	}
	return r, nil
}

// Handle says how to work one kind of job. Call it before Run.
func Handle[T river.JobArgs](r *Runner, work func(context.Context, *river.Job[T]) error) {
	river.AddWorker(r.workers, river.WorkFunc(work))
}

// Serve has the Runner take up to so many jobs of a queue at once. Call it before Run.
func (r *Runner) Serve(queue string, workers int) error {
	return r.Client.Queues().Add(queue, river.QueueConfig{MaxWorkers: min(workers, river.QueueNumWorkersMax)})
}

// Run works until ctx ends and its jobs have stopped. It outlasts database outages.
func (r *Runner) Run(ctx context.Context) {
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() { wait.Repeat(ctx, lease/4, lease/4, r.logger, "renew jobs", r.renew) })
	for {
		err := r.Client.Start(ctx)
		if err == nil {
			<-r.Client.Stopped()
			return
		}
		if !wait.Sleep(ctx, time.Second) {
			return
		}
		r.logger.Warn("could not start the job queue; trying again", "error", err)
	}
}

// Leads reports whether this process is the first of those that are running.
func (r *Runner) Leads(ctx context.Context) (bool, error) { return r.store.Leads(ctx, r.Client) }

func (r *Runner) track(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	r.running.Store(job, nil)
	defer r.running.Delete(job)
	return work(ctx)
}

func (r *Runner) renew(ctx context.Context) error {
	var ids []int64
	for job := range r.running.Range {
		ids = append(ids, job.(*rivertype.JobRow).ID)
	}
	return r.store.RenewJobs(ctx, ids, lease)
}

// warningsOnly hides River's routine messages.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
