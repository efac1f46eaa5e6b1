// Package evaluator turns stored spans into stored scores, for the
// collector-evaluator binary. stages.go has the stages in order, and each is a
// package in evaluator/internal.
//
// A worker takes a chunk of due traces or timers through them in one
// transaction. A crash therefore leaves the chunk either done or still due. All
// state is in Postgres, so any number of replicas can run at once; package
// storage describes their locks.
package evaluator

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/deliver"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/incident"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/remote"
	"github.com/collector-evaluator/collector-evaluator/evaluator/internal/score"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/rollup"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/jobs"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/monitor"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/budget"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/selection"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Settings wire an Evaluator. All are required, except InProject, Rules, Judges, Budgets and Export.
type Settings struct {
	Store   *storage.Store
	Metrics []metrics.Metric
	// InProject returns one of Metrics as it is in a project, where a learned metric has its own model.
	InProject func(project string, metric metrics.Metric) metrics.Metric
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
	innerJobs
	incidents incident.Log
	scorer    *score.Scorer
	remote    *remote.Worker
}

type innerJobs = inner.Value[*jobs.Runner]

// New returns an Evaluator that does nothing until it is run.
func New(s Settings) (*Evaluator, error) {
	runner, err := jobs.NewRunner(inner.Of(s.Store), s.Logger)
	if err != nil {
		return nil, err
	}
	e := &Evaluator{Settings: s, innerJobs: inner.Hold(runner), incidents: incident.Log{Store: s.Store, Logger: s.Logger}}
	e.scorer = &score.Scorer{Metrics: s.Metrics, InProject: s.InProject, Rules: s.Rules, Monitor: s.Monitor, Jobs: runner.Client, Settle: s.Grouping.Settle}
	e.remote = &remote.Worker{Scorer: e.scorer, Log: e.incidents, Judges: s.Judges, Budgets: s.Budgets, RetryFor: s.RetryFor}
	if s.Export.Endpoint != "" {
		e.scorer.Deliveries = deliver.Jobs
		err = deliver.Register(runner, s.Export, s.Grouping, e.incidents)
	}
	return e, errors.Join(err, e.remote.Register(runner))
}

// Run works until ctx ends, and returns when everything it began has stopped.
// It outlasts database outages.
func (e *Evaluator) Run(ctx context.Context) {
	const tidyEvery = 10 * time.Minute
	err := inner.Of(e).Schedule(
		jobs.Periodic{Name: "compact tallies", Every: time.Minute, Run: e.Store.CompactTallies},
		jobs.Periodic{Name: "store rollups", Every: rollup.Quiet, Run: func(ctx context.Context) error {
			return rollup.Refresh(ctx, inner.Of(e.Store), rollup.Quiet, rollup.Overdue)
		}},
		jobs.Periodic{Name: "adopt jobs", Every: tidyEvery, Run: e.remote.AdoptJobs},
		jobs.Periodic{Name: "forget old answers", Every: tidyEvery, Run: e.remote.ForgetAnswers},
		jobs.Periodic{Name: "forget old incidents", Every: tidyEvery, Run: e.Store.ForgetIncidents},
	)
	if err != nil {
		e.Logger.Error("could not schedule the upkeep", "error", err)
	}
	var wg sync.WaitGroup
	wg.Go(func() { inner.Of(e).Run(ctx) })
	// Every replica does this, since a new one may bring a new budget.
	wg.Go(func() {
		wait.Repeat(ctx, tidyEvery, time.Minute, e.Logger, "wake deferred jobs", e.remote.WakeDeferred)
	})
	e.work(ctx)
	wg.Wait()
}

// Assist is Run for a command that needs work done whether or not a server is
// running. It takes jobs like any replica, but groups only if no server came
// before it: a server's flags may differ from the command's, and they should
// decide what becomes of live spans.
func (e *Evaluator) Assist(ctx context.Context) {
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() { inner.Of(e).Run(ctx) })
	for wait.Sleep(ctx, 200*time.Millisecond) {
		// The command reports database trouble itself.
		if leads, _ := inner.Of(e).Leads(ctx); leads {
			e.work(ctx)
		}
	}
}
