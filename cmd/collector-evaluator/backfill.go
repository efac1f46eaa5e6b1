package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/files/history"
)

func init() {
	command("backfill", "Evaluate stored history with today's config.", &backfillCommand{})
}

// What chooses the history has no environment twin, since a stray variable would silently narrow it.
type backfillCommand struct {
	historyFlags
	Since        pastTime `env:"-" placeholder:"WHEN" help:"From this start: 2026-01-31, 2026-01-31T09:00:00Z, or 36h or 7d ago."`
	Until        pastTime `env:"-" placeholder:"WHEN" help:"Up to this start, which is not included."`
	Metric       []string `env:"-" placeholder:"NAME" help:"Only these configured metrics."`
	Conversation []string `env:"-" sep:"none" placeholder:"ID" help:"Only this conversation. May be repeated."`
	Labelled     string   `env:"-" placeholder:"NAME" help:"Only what has this label, whatever the sampling. The results stay out of the weighted rates."`
	Dimensions   bool     `env:"-" help:"Only fill in dimensions from the stored spans, and score nothing."`
	Regroup      bool     `env:"-" help:"First rebuild turns from the stored spans."`
	DryRun       bool     `help:"Change nothing; estimate calls, tokens and cost."`
}

// pastTime is a flag's time, written out or as how long ago it was.
type pastTime struct{ at time.Time }

func (p *pastTime) UnmarshalText(text []byte) (err error) {
	p.at, err = filter.ParseTime(string(text), time.Now())
	return err
}

func (cmd *backfillCommand) Run(ctx context.Context, g *globals) error {
	if !cmd.Until.at.IsZero() && !cmd.Since.at.Before(cmd.Until.at) {
		return errors.New("--since must be before --until")
	}
	if cmd.Labelled != "" && cmd.Regroup {
		return errors.New("--regroup cannot be kept to what is labelled: run it on its own")
	}
	if cmd.Dimensions && (len(cmd.Metric) > 0 || cmd.Regroup || cmd.DryRun) {
		return errors.New("--dimensions goes without --metric, --regroup and --dry-run")
	}
	return cmd.with(ctx, g, cmd.DryRun, func(r *history.Runner) error {
		chosen, err := r.Suite.Choose(cmd.Metric)
		if err != nil {
			return fmt.Errorf("--metric: %w", err)
		}
		if cmd.Dimensions {
			chosen = nil
		}
		done, err := r.Backfill(ctx, history.Backfill{
			Dimensions: len(cmd.Metric) == 0,
			Since:      cmd.Since.at, Until: cmd.Until.at, ConversationIDs: cmd.Conversation,
			Metrics: chosen, Regroup: cmd.Regroup, DryRun: cmd.DryRun, Labelled: cmd.Labelled,
		})
		if err != nil {
			return err
		}
		if cmd.Dimensions {
			fmt.Fprintln(os.Stderr, "The stored turns now have the dimensions of their spans.")
			return nil
		}
		if err := cmd.printOutcomes(done.Metrics); err != nil {
			return err
		}
		return cmd.conclude(done)
	})
}

func (cmd *backfillCommand) printOutcomes(outcomes []history.Outcome) error {
	last := []string{"errors"}
	if cmd.DryRun {
		last = []string{"judge_calls", "input_tokens", "output_tokens", "cost"}
	}
	rows := cmd.table(append([]string{"metric", "version", "up_to_date", "skipped", "evaluations"}, last...)...)
	for _, o := range outcomes {
		info, last := o.Metric.Info(), []any{o.Errors}
		if cost := o.Estimate.Cost; cmd.DryRun {
			if cost != nil {
				cost = new(math.Round(*cost*1e6) / 1e6)
			}
			last = []any{o.Cost.Calls, o.Estimate.InputTokens, o.Estimate.OutputTokens, cost}
		}
		if err := rows.Row(append([]any{info.Name, info.Version, o.UpToDate, o.Skipped, o.Evaluations}, last...)...); err != nil {
			return err
		}
	}
	return rows.Flush()
}

func (cmd *backfillCommand) conclude(done history.Backfilled) error {
	subjects, failed := 0, 0
	for _, o := range done.Metrics {
		subjects, failed = subjects+o.UpToDate+o.Skipped+o.Evaluations, failed+o.Errors
	}
	switch {
	case cmd.Regroup && cmd.DryRun:
		fmt.Fprintf(os.Stderr, "Would regroup %s. Scoring the turns that change is not in the estimate.\n", counted(done.Traces, "trace"))
	case cmd.Regroup:
		fmt.Fprintf(os.Stderr, "Regrouped %s.\n", counted(done.Traces, "trace"))
	}
	switch {
	case subjects == 0:
		fmt.Fprintf(os.Stderr, "No stored turn or closed batch of project %s matches.\n", cmd.Project)
	case cmd.DryRun:
		fmt.Fprintln(os.Stderr, "Nothing was changed. Input tokens are guessed from the length of the real prompts, and output tokens from earlier results.")
	case cmd.NoWait:
		fmt.Fprintln(os.Stderr, "Judged scores are pending until a server has done the queued work.")
	}
	if failed > 0 {
		return errors.New(counted(failed, "evaluation") + " ended in an error: eval.scores has the reasons, and the same command tries them again")
	}
	return nil
}
