package history

import (
	"context"
	"slices"
	"time"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/evaluator"
	"github.com/collector-evaluator/collector-evaluator/grouping"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/data/timeline"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/metrics"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

const (
	// A page holds its subjects' locks, so it ends at this many subjects or turns.
	pageSubjects, pageTurns = 200, 1000
	// jobsAhead is how many evaluations may wait before a backfill queues more.
	jobsAhead = 1000
	// regroupPage traces are queued at once. A live trace finds at most two pages before it.
	regroupPage = 500
	// assumedOutputTokens is a call's answer, for a metric with no stored results to go by.
	assumedOutputTokens = 200
)

// Backfill says what to evaluate again.
type Backfill struct {
	Since, Until    time.Time
	ConversationIDs []string
	Metrics         []metrics.Metric
	Regroup, DryRun bool
	// Dimensions has those of stored turns read from their spans again. Regroup does that too.
	Dimensions bool
	// Labelled, if set, names a label. Only what bears it is evaluated, whatever the sampling.
	Labelled string
}

// Backfilled is what a backfill did, or in a dry run would do.
type Backfilled struct {
	// Traces is how many were regrouped.
	Traces  int
	Metrics []Outcome
}

// Outcome is one metric's part of a backfill.
type Outcome struct {
	evaluator.Tally
	Errors int
	// Estimate is what a dry run expects the judge to use.
	Estimate conversation.Usage
}

// Backfill evaluates stored turns and closed batches with the configured metrics.
func (r *Runner) Backfill(ctx context.Context, request Backfill) (Backfilled, error) {
	if err := r.requireLabel(ctx, request.Labelled); err != nil {
		return Backfilled{}, err
	}
	selection := storage.Selection{Project: r.Project, Since: request.Since, Until: request.Until}
	for _, id := range request.ConversationIDs {
		selection.ConversationIDs = append(selection.ConversationIDs, grouping.StoredID(id))
	}
	affected := request.Metrics
	if request.Regroup {
		affected = r.Suite.Metrics // a changed turn is scored like a new one
	}
	if err := r.guardJudged(ctx, affected, &selection); err != nil && request.DryRun {
		r.Logger.Warn("without --dry-run this would be refused", "error", err)
	} else if err != nil {
		return Backfilled{}, err
	}
	if !request.DryRun && (!r.NoWait || request.Regroup) {
		defer r.assist(ctx)()
	}
	done, err := r.backfill(ctx, request, selection, affected)
	if !request.DryRun {
		err = unfinished(ctx, err)
	}
	return done, err
}

func (r *Runner) backfill(ctx context.Context, request Backfill, selection storage.Selection, awaited []metrics.Metric) (done Backfilled, err error) {
	if request.Regroup {
		if done.Traces, err = r.regroup(ctx, selection, request.DryRun); err != nil {
			return done, err
		}
	} else if request.Dimensions && !request.DryRun {
		if err := r.fillDimensions(ctx, selection); err != nil {
			return done, err
		}
	}
	now, err := r.Store.Clock(ctx)
	if err != nil {
		return done, err
	}
	run := &evaluator.Backfill{Run: now.UnixMicro(), DryRun: request.DryRun, Unsampled: request.Labelled != ""}
	for _, metric := range request.Metrics {
		run.Tallies = append(run.Tallies, evaluator.Tally{Metric: metric})
	}
	for _, scope := range []conversation.Scope{conversation.ScopeTurn, conversation.ScopeConversation} {
		if slices.ContainsFunc(request.Metrics, func(m metrics.Metric) bool { return m.Info().Scope == scope }) {
			if err := r.walkLabelled(ctx, run, scope, selection, request); err != nil {
				return done, err
			}
		}
	}
	if request.DryRun {
		done.Metrics, err = r.estimate(ctx, run)
		return done, err
	}

	if !r.NoWait {
		if err := r.awaitResults(ctx, awaited); err != nil {
			return done, err
		}
	}
	failed, err := r.Store.RunErrors(ctx, run.Run, request.Since)
	for _, tally := range run.Tallies {
		done.Metrics = append(done.Metrics, Outcome{Tally: tally, Errors: failed[tally.Metric.Info().Name]})
	}
	return done, err
}

// walk takes the selected subjects of one scope through the run, oldest first.
func (r *Runner) walk(ctx context.Context, run *evaluator.Backfill, scope conversation.Scope, selection storage.Selection, chosen []metrics.Metric) error {
	total, err := r.Store.CountSubjects(ctx, scope, selection)
	if err != nil {
		return err
	}
	var last storage.Listed
	for seen, queued := 0, 0; ; {
		page, err := r.Store.ListSubjects(ctx, scope, selection, last, pageSubjects)
		if err != nil || len(page) == 0 {
			return err
		}
		page = withinTurns(page)
		jobs, err := r.Evaluator.BackfillPage(ctx, run, scope, page)
		if err != nil {
			return err
		}
		last, seen = page[len(page)-1], seen+len(page)
		r.progress("backfilling", "scope", scope, "done", seen, "of", max(total, seen))
		if queued += jobs; queued >= jobsAhead/2 && !r.NoWait {
			if queued, err = 0, r.awaitEvaluations(ctx, chosen, jobsAhead/2); err != nil {
				return err
			}
		}
	}
}

func withinTurns(page []storage.Listed) []storage.Listed {
	turns := 0
	for i, subject := range page {
		if turns += subject.Turns; turns >= pageTurns {
			return page[:i+1]
		}
	}
	return page
}

func (r *Runner) fillDimensions(ctx context.Context, selection storage.Selection) error {
	traces := 0
	return r.Store.EachStoredTrace(ctx, selection, pageSubjects, func(page []storage.StoredKey) error {
		traces += len(page)
		r.progress("reading dimensions", "traces", traces, "of", page[0].Total)
		return r.Evaluator.FillDimensions(ctx, db.Column(page, func(k *storage.StoredKey) record.TraceKey { return k.TraceKey }))
	})
}

// regroup has the selected traces grouped again, and returns how many there are.
func (r *Runner) regroup(ctx context.Context, selection storage.Selection, dryRun bool) (traces int, err error) {
	var latest time.Time
	err = r.Store.EachStoredTrace(ctx, selection, regroupPage, func(page []storage.StoredKey) error {
		if traces += len(page); dryRun {
			return nil
		}
		r.progress("regrouping", "traces", traces, "of", page[0].Total)
		if err := r.Store.Requeue(ctx, page); err != nil {
			return err
		}
		for _, trace := range page {
			latest = timeline.Later(latest, trace.ArrivedAt)
		}
		return r.awaitGrouping(ctx, latest, regroupPage)
	})
	if err != nil || dryRun {
		return traces, err
	}
	return traces, r.awaitTurns(ctx, latest)
}

func (r *Runner) estimate(ctx context.Context, run *evaluator.Backfill) ([]Outcome, error) {
	written, err := r.Store.MeanOutputTokens(ctx)
	if err != nil {
		return nil, err
	}
	var outcomes []Outcome
	for _, tally := range run.Tallies {
		info := tally.Metric.Info()
		usage := conversation.Usage{InputTokens: int64(tally.Cost.PromptTokens), OutputTokens: int64(max(tally.Cost.Calls, tally.Judged) * assumedOutputTokens)}
		if mean, ok := written[info.Name]; ok {
			usage.OutputTokens = int64(tally.Judged * mean)
		}
		if prices := r.Config.Judges[info.Judge].Prices; prices != nil {
			usage.Cost = new((float64(usage.InputTokens)*prices.Input + float64(usage.OutputTokens)*prices.Output) / 1e6)
		} else if tally.Judged == 0 {
			usage.Cost = new(0.0)
		}
		outcomes = append(outcomes, Outcome{Tally: tally, Estimate: usage})
	}
	return outcomes, nil
}
