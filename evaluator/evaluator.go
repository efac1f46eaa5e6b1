// Package evaluator drives grouping and scoring for the collector-evaluator
// binary: it finds what is due, has it grouped, and has it scored.
//
// A worker takes a chunk of due traces or timers and, in one transaction,
// writes their turns and batches, the results of every metric that only
// computes, and a job for each that waits on the network. A crash therefore
// leaves the chunk either done or still due. All state is in Postgres, so any
// number of replicas can run at once; package storage describes their locks.
package evaluator

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/monitor"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/budget"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/selection"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Settings wire an Evaluator. All are required, except Rules, Judges, Budgets and Export.
type Settings struct {
	Store   *storage.Store
	Metrics []metrics.Metric
	// Rules are by metric. One without a rule scores every subject.
	Rules  map[string]*selection.Rule
	Judges map[string]*judge.Client
	// Budgets are by judge, and are those that the judges' meters enforce.
	Budgets  map[string]*budget.Limits
	Grouping grouping.Options
	// Workers is how many chunks are grouped at once.
	Workers int
	// RetryFor is how long an evaluation outlasts an outage before it ends as an error.
	RetryFor time.Duration
	Export   Export
	Monitor  *monitor.Monitor
	Logger   *slog.Logger
}

// Evaluator turns stored spans into stored scores.
type Evaluator struct {
	Settings
	tracer  trace.Tracer
	jobs    *jobs.Jobs
	running runningJobs
}

// New returns an Evaluator that does nothing until it is run.
func New(settings Settings) (*Evaluator, error) {
	e := &Evaluator{Settings: settings, tracer: newTracer()}
	var err error
	if e.jobs, err = e.Store.NewJobs(e.jobConfig()); err != nil {
		return nil, fmt.Errorf("set up the job queue: %w", err)
	}
	return e, nil
}

// Run works until ctx ends, and returns when everything it began has stopped.
// It outlasts database outages.
func (e *Evaluator) Run(ctx context.Context) {
	var wg sync.WaitGroup
	for n := range e.Workers {
		wg.Go(func() { e.work(ctx, n) })
	}
	wg.Go(func() { e.runJobs(ctx) })
	wg.Go(func() { e.repeat(ctx, jobLease/4, "renew jobs", e.renewJobs) })
	wg.Go(func() { e.repeat(ctx, 10*time.Minute, "tidy up", e.tidy) })
	wg.Go(func() { e.repeat(ctx, time.Minute, "compact tallies", e.Store.CompactTallies) })
	wg.Wait()
}

func (e *Evaluator) tidy(ctx context.Context) error {
	if err := e.Store.AdoptJobs(ctx, evaluation{}.Kind(), queueGrace); err != nil {
		return err
	}
	if err := e.wakeDeferred(ctx); err != nil {
		return err
	}
	return e.Store.ForgetIncidents(ctx)
}

// repeat runs a chore at once and then at intervals, until ctx ends.
func (e *Evaluator) repeat(ctx context.Context, interval time.Duration, name string, chore func(context.Context) error) {
	for {
		bounded, cancel := context.WithTimeout(ctx, interval)
		if err := chore(bounded); err != nil && ctx.Err() == nil {
			e.Logger.Warn("could not "+name+"; will try again", "error", err)
		}
		cancel()
		if !sleep(ctx, interval) {
			return
		}
	}
}

// sleep waits for d, and reports whether ctx is still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// record tells operators of an incident. Failing to is not worth failing for.
func (e *Evaluator) record(ctx context.Context, project string, kind record.IncidentKind, subject, detail string) {
	incident := record.Incident{Project: project, Kind: kind, Subject: subject, Count: 1, Detail: detail}
	if err := e.Store.RecordIncidents(ctx, incident); err != nil && ctx.Err() == nil {
		e.Logger.Warn("could not record an incident", "kind", kind, "error", err)
	}
}
