package main

import (
	"context"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/app"
	"github.com/collector-evaluator/collector-evaluator/internal/files/history"
)

// historyFlags are shared by import and backfill.
type historyFlags struct {
	output
	Project  string        `default:"default" placeholder:"NAME" help:"The project (default)."`
	NoWait   bool          `help:"Return once everything is queued, and leave the rest to a server."`
	Patience time.Duration `default:"5m" placeholder:"TIME" help:"Stop waiting once nothing has moved for this long (5m)."`
	// It has no environment twin, since a stray variable would take the guard away for good.
	ReplaceJudged bool `env:"-" help:"Let results without a judge supersede judged ones."`

	Settle *time.Duration `placeholder:"TIME" help:"As for serve, when none is running."`
	Idle   *time.Duration `placeholder:"TIME" help:"As for serve, when none is running."`
	Gap    *time.Duration `placeholder:"TIME" help:"As for serve, when none is running."`
}

// with opens the database for as long as fn runs.
func (f *historyFlags) with(ctx context.Context, g *globals, dryRun bool, fn func(*history.Runner) error) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	c.DryRun = dryRun
	(&serverFlags{Settle: f.Settle, Idle: f.Idle, Gap: f.Gap}).apply(c)
	return g.withPipeline(ctx, c, func(pipeline *app.Pipeline) error {
		runner := pipeline.History(f.Project)
		runner.NoWait, runner.Patience, runner.ReplaceJudged = f.NoWait, f.Patience, f.ReplaceJudged
		return fn(runner)
	})
}
