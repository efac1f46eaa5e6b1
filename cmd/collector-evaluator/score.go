package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/files/baseline"
	"github.com/collector-evaluator/collector-evaluator/internal/files/score"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
)

func init() {
	command("score", "Score files of transcripts or traces, with no database.", &scoreCommand{})
}

type scoreCommand struct {
	output
	Files     []string `arg:"" name:"file" env:"-" help:"Transcripts as JSON or ShareGPT, a CSV of messages, a conversation from the API, or traces as JSON from OTLP, Tempo or Jaeger; - is standard input."`
	FailUnder []string `placeholder:"[METRIC=]N" help:"Fail if a metric's mean is under N, from 0 to 1. Where lower is better, 1 minus the mean counts."`
	Baseline  string   `placeholder:"FILE" help:"An earlier run's output, as json or csv. List what flipped, and fail on a regression that is more than noise."`
}

func (cmd *scoreCommand) Run(ctx context.Context, g *globals) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	scorer, err := newScorer(c)
	if err != nil {
		return err
	}
	gate, err := score.ParseGate(cmd.FailUnder, scorer.Metrics)
	if err != nil {
		return fmt.Errorf("--fail-under: %w", err)
	}

	var before []baseline.Result
	if cmd.Baseline != "" {
		if before, err = baseline.Read(cmd.Baseline); err != nil {
			return fmt.Errorf("--baseline: %w", err)
		}
	}

	out := cmd.newPrinter()
	out.before = before
	scorer.Waiting = out.waiting
	err = scorer.Each(ctx, score.Files(cmd.Files, c.Grouping()), out.print)
	if ctx.Err() != nil {
		err = errors.New("interrupted: the rest was not scored")
	}
	if err := errors.Join(err, out.finish()); err != nil {
		return err
	}
	return out.verdict(gate)
}

func newScorer(c *config.Config) (*score.Scorer, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	suite, err := c.Suite(nil)
	if err != nil {
		return nil, err
	}
	redactor, err := c.Redactor(nil)
	return &score.Scorer{Metrics: suite.Metrics, Judges: suite.Judges, Redactor: redactor, RetryFor: c.RetryFor, Waiting: func(error) {}}, err
}

// scorePrinter writes rows to standard output, and all else to standard error.
type scorePrinter struct {
	rows *table.Writer
	// streams is false for a terminal table, which is printed whole and has no room for details.
	streams bool

	// now is kept only if there is a baseline, before.
	before, now []baseline.Result

	summary               score.Summary
	conversations, faults int
	showsProgress         bool
	progressAt            time.Time
}

func (cmd *scoreCommand) newPrinter() *scorePrinter {
	p := &scorePrinter{streams: cmd.Format != "table"}
	columns := []string{"conversation_id", "metric", "scope", "turn", "status", "score", "passed", "reason"}
	if p.streams {
		columns = append(columns, "details", "category")
	}
	p.rows = cmd.table(columns...)
	// Rows that stream to the terminal are progress enough.
	p.showsProgress = isTerminal(os.Stderr) && (!p.streams || !isTerminal(os.Stdout))
	p.showProgress()
	return p
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (p *scorePrinter) print(rows []score.Row, fault error) error {
	if fault != nil {
		p.faults++
		p.clearProgress()
		fmt.Fprintln(os.Stderr, table.Printable(fault.Error()))
		return nil
	}
	for i := range rows {
		r := &rows[i]
		p.summary.Add(r)
		if p.before != nil {
			p.now = append(p.now, resultOf(r))
		}
		values := []any{given(&r.ConversationID), r.Label(), r.Metric.Scope, r.Turn, r.Status, r.Score, r.Passed, given(&r.Reason)}
		if p.streams {
			values = append(values, r.Details, given(&r.Category))
		} else {
			values[5] = shownScore(r.Score, r.Category)
		}
		if err := p.rows.Row(values...); err != nil {
			return err
		}
	}
	p.conversations++
	p.showProgress()
	if p.streams {
		return p.rows.Flush()
	}
	return nil
}

func (p *scorePrinter) waiting(cause error) {
	p.clearProgress()
	fmt.Fprintln(os.Stderr, "Waiting to try again:", table.Printable(cause.Error()))
}

func (p *scorePrinter) showProgress() {
	if p.showsProgress && time.Since(p.progressAt) > 100*time.Millisecond {
		fmt.Fprintf(os.Stderr, "\rScoring: %s done, %s\x1b[K", counted(p.conversations, "conversation"), counted(p.summary.Errors, "error"))
		p.progressAt = time.Now()
	}
}

func (p *scorePrinter) clearProgress() {
	if p.showsProgress {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

func (p *scorePrinter) finish() error {
	p.clearProgress()
	if len(p.summary.Tallies) == 0 {
		return nil
	}
	if err := p.rows.Flush(); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "\n%s:\n", counted(p.conversations, "conversation"))
	tallies := table.New(os.Stderr, "table", []string{"metric", "better", "scored", "mean", "pass rate", "skipped", "errors"})
	for _, t := range p.summary.Tallies {
		better, _, _ := strings.Cut(string(t.Direction), "_")
		if err := tallies.Row(t.Label, better, t.Scored, rounded(t.Mean()), rounded(t.PassRate()), t.Skipped, t.Errors); err != nil {
			return err
		}
	}
	err := tallies.Flush()
	for _, t := range p.summary.Tallies {
		if shares := t.Shares(); shares != "" {
			fmt.Fprintln(os.Stderr, table.Printable(t.Label+": "+shares))
		}
	}
	if usage := p.summary.Usage; usage.InputTokens > 0 {
		cost := ""
		if usage.Cost != nil {
			cost = fmt.Sprintf(", at a cost of %.4f", *usage.Cost)
		}
		fmt.Fprintf(os.Stderr, "Judges read %d tokens and wrote %d%s.\n", usage.InputTokens, usage.OutputTokens, cost)
	}
	return err
}

// verdict returns all the reasons for which the run fails.
func (p *scorePrinter) verdict(gate score.Gate) error {
	if len(p.summary.Tallies) == 0 && p.conversations > 0 {
		return errors.New("nothing was scored: a turn without a conversation id gets only turn metrics, and none is configured")
	} else if len(p.summary.Tallies) == 0 {
		return errors.New("nothing was scored")
	}
	var reasons []string
	if p.faults > 0 {
		reasons = append(reasons, counted(p.faults, "part")+" of the input could not be scored")
	}
	if p.summary.Errors > 0 {
		reasons = append(reasons, counted(p.summary.Errors, "evaluation")+" ended in an error")
	}
	missed, unchecked := gate.Check(&p.summary)
	if len(unchecked) > 0 {
		fmt.Fprintln(os.Stderr, "--fail-under had nothing to compare for", table.Printable(strings.Join(unchecked, ", ")))
	}
	if p.before != nil {
		regressions, err := reportComparison(baseline.Compare(p.before, p.now))
		if err != nil {
			return err
		}
		reasons = append(reasons, regressions...)
	}
	if reasons = append(reasons, missed...); len(reasons) > 0 {
		return errors.New(table.Printable(strings.Join(reasons, "; ")))
	}
	return nil
}

// shownScore puts a category in the score's column, since a terminal has no room for another.
func shownScore(score *float64, category string) any {
	switch {
	case category == "":
		return rounded(score)
	case score == nil:
		return category
	}
	return fmt.Sprintf("%s (%v)", category, *rounded(score))
}

func rounded(x *float64) *float64 {
	if x == nil {
		return nil
	}
	return new(math.Round(*x*1000) / 1000)
}

func counted(n int, noun string) string {
	return fmt.Sprint(n, " ", table.Noun(n, noun))
}
