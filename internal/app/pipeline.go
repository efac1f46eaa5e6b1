package app

import (
	"context"
	"log/slog"
	"time"

	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/files/history"
	"github.com/collector-evaluator/collector-evaluator/internal/intake/ingest"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/wait"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/topics"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/monitor"
	"github.com/collector-evaluator/collector-evaluator/internal/spend/budget"
	"github.com/collector-evaluator/collector-evaluator/judge"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

// Pipeline is the stages behind the receiver, wired to one database. None is running.
type Pipeline struct {
	Config    *config.Config
	Store     *storage.Store
	Suite     *config.Suite
	Models    *learn.Library
	Writer    *ingest.Writer
	Evaluator *evaluator.Evaluator
	Monitor   *monitor.Monitor
	Topics    *topics.Keeper
	Logger    *slog.Logger
}

// NewPipeline wires the stages as c says.
func NewPipeline(c *config.Config, store *storage.Store, logger *slog.Logger) (*Pipeline, error) {
	watcher := monitor.New()
	suite, err := c.MeteredSuite(storedSteps{store}, func(name string, entry config.Judge) judge.Meter {
		if entry.Budget == nil {
			return watcher.Meter(name, nil)
		}
		return watcher.Meter(name, budget.NewMeter(budget.On(inner.Of(store)), name, entry.Budget, entry.Timeout, logger))
	})
	if err != nil {
		return nil, err
	}
	watcher.Watch(store, suite.Metrics, suite.Budgets)
	p := &Pipeline{Config: c, Store: store, Suite: suite, Monitor: watcher, Logger: logger}
	p.Topics = &topics.Keeper{Finder: TopicFinder(c, suite, logger), Pool: inner.Of(store), Every: c.Topics.Every}
	if p.Writer, err = newWriter(c, store); err != nil {
		return nil, err
	}
	p.Writer.Erased = watcher.SpansErased
	if err := p.loadModels(); err != nil {
		return nil, err
	}
	p.Evaluator, err = evaluator.New(evaluator.Settings{
		Store: store, Metrics: suite.Metrics, Rules: suite.Rules, Judges: suite.Judges, Budgets: suite.Budgets, Monitor: watcher,
		Grouping: c.Grouping(), Workers: c.Workers, RetryFor: c.RetryFor, Export: c.Export, Logger: logger,
		InProject: p.Models.For,
	})
	return p, err
}

// storedSteps makes a database failure delay an evaluation rather than fail it.
type storedSteps struct{ store *storage.Store }

func (s storedSteps) Steps(ctx context.Context, key string, generate func(context.Context) ([]string, error)) ([]string, error) {
	var judgeErr error
	steps, err := s.store.Steps(ctx, key, func(ctx context.Context) (steps []string, _ error) {
		steps, judgeErr = generate(ctx)
		return steps, judgeErr
	})
	if judgeErr != nil {
		return nil, judgeErr
	}
	return steps, judge.MarkTransient(err, 0)
}

// WatchForStalls frees the rows and locks of replicas that have vanished, until ctx ends.
// Every process that ingests or groups runs it, since it may be the only one left.
func (p *Pipeline) WatchForStalls(ctx context.Context) {
	wait.Repeat(ctx, 5*time.Second, 5*time.Second, p.Logger, "look for vanished replicas", p.Store.EndStalledWriters)
}

// History returns what imports into, and backfills, one project.
func (p *Pipeline) History(project string) *history.Runner {
	suite := *p.Suite
	suite.Metrics = p.Models.SuiteFor(project, suite.Metrics)
	return &history.Runner{
		Config: p.Config, Store: p.Store, Suite: &suite, Writer: p.Writer, Evaluator: p.Evaluator, Logger: p.Logger,
		WatchForStalls: p.WatchForStalls, Project: project, Patience: 5 * time.Minute,
	}
}
