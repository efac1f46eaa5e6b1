// Package history loads files into the pipeline, and evaluates what is stored again.
//
// Both feed the pipeline's own queues, a little ahead of the workers, so that
// live traffic never waits behind much of it and an interruption leaves little behind.
package history

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/intake/ingest"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const (
	firstPoll, slowestPoll = 25 * time.Millisecond, 500 * time.Millisecond
	progressInterval       = 3 * time.Second
)

// Runner imports into, and backfills, one project.
type Runner struct {
	Config         *config.Config
	Store          *storage.Store
	Suite          *config.Suite
	Writer         *ingest.Writer
	Evaluator      *evaluator.Evaluator
	WatchForStalls func(context.Context)
	Logger         *slog.Logger

	Project string
	// NoWait returns once everything is queued, and leaves the rest to a server.
	NoWait bool
	// ReplaceJudged lets results without a judge supersede judged ones.
	ReplaceJudged bool
	// Patience is how long to wait while nothing moves.
	Patience time.Duration

	// position is how far the whole has come, as arguments of a log line.
	position   []any
	reportedAt time.Time
}

// assist keeps the pipeline moving until stop is called.
func (r *Runner) assist(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() { r.Writer.Run(ctx) })
	wg.Go(func() { r.Evaluator.Assist(ctx) })
	wg.Go(func() { r.WatchForStalls(ctx) })
	r.reportedAt = time.Now()
	return func() { cancel(); wg.Wait() }
}

// progress notes a new position.
func (r *Runner) progress(message string, position ...any) {
	r.position = position
	r.report(message)
}

// report logs now and then.
func (r *Runner) report(message string, args ...any) {
	if time.Since(r.reportedAt) >= progressInterval {
		r.Logger.Info(message, append(args, r.position...)...)
		r.reportedAt = time.Now()
	}
}

// await waits until count gives no more than most. Its error says what is pending.
func (r *Runner) await(ctx context.Context, what string, most int, count func() (int, error)) error {
	left, movedAt := 0, time.Now()
	for pause := firstPoll; ; pause = min(pause*3/2, slowestPoll) {
		n, err := count()
		switch {
		case ctx.Err() != nil:
			return fmt.Errorf("interrupted with %s pending (%d)", what, left)
		case err != nil || n <= most:
			return err
		case n != left:
			left, movedAt = n, time.Now()
		case time.Since(movedAt) > r.Patience:
			return fmt.Errorf("nothing has moved for %s, with %s pending (%d)", r.Patience, what, left)
		}
		r.report("waiting for "+what, "pending", left)
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// awaitGrouping waits until few enough remain of the traces that had arrived by a time.
func (r *Runner) awaitGrouping(ctx context.Context, by time.Time, most int) error {
	return r.await(ctx, "traces", most, func() (int, error) { return r.Store.Ungrouped(ctx, r.Project, by, false) })
}

// awaitTurns waits for all of those traces, and for their turns that were not ready.
func (r *Runner) awaitTurns(ctx context.Context, by time.Time) error {
	return r.await(ctx, "traces", 0, func() (int, error) { return r.Store.Ungrouped(ctx, r.Project, by, true) })
}

// awaitEvaluations waits until few enough remain of those requested so far.
func (r *Runner) awaitEvaluations(ctx context.Context, of []metrics.Metric, most int) error {
	var versions []string
	for _, metric := range of {
		versions = append(versions, metric.Info().Version)
	}
	now, err := r.Store.Clock(ctx)
	if err != nil {
		return err
	}
	return r.await(ctx, "evaluations", most, func() (int, error) { return r.Store.Unevaluated(ctx, r.Project, versions, now) })
}

// awaitResults waits until all that was requested so far is stored and exported.
func (r *Runner) awaitResults(ctx context.Context, of []metrics.Metric) error {
	if err := r.awaitEvaluations(ctx, of, 0); err != nil || r.Config.Export.Endpoint == "" {
		return err
	}
	now, err := r.Store.Clock(ctx)
	if err != nil {
		return err
	}
	return r.await(ctx, "exports", 0, func() (int, error) { return r.Store.Unexported(ctx, now) })
}

// unfinished tells the user how to go on after err.
func unfinished(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = errors.New("interrupted")
	}
	return fmt.Errorf("%w; a server finishes what is queued, and the same command again does the rest", err)
}
