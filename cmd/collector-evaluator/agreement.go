package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/data/record"
	"github.com/collector-evaluator/collector-evaluator/internal/files/score"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/agreement"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels/labeldb"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/rate"
)

func init() {
	command("agreement", "Measure how well a metric agrees with a label, or compare two.", &agreementCommand{})
}

type agreementCommand struct {
	Files          []string `arg:"" optional:"" name:"file" env:"-" help:"Transcripts with labels, to be scored now. Without any, stored scores and labels are used."`
	Metric         []string `required:"" env:"-" placeholder:"NAME" help:"The metric. Give two to see them side by side."`
	Label          string   `required:"" xor:"source" env:"-" placeholder:"NAME" help:"The label."`
	FromMetric     string   `required:"" xor:"source" env:"-" placeholder:"NAME" help:"In place of a label: a sampled judge, whose pass rate over all traffic is to be estimated."`
	RandomSample   bool     `env:"-" help:"What is labelled is a simple random sample of the rest, so give a corrected rate."`
	LabelDirection string   `enum:"higher_is_better,lower_is_better," default:"" env:"-" placeholder:"DIRECTION" help:"higher_is_better (the default) or lower_is_better."`
	LabelThreshold *float64 `env:"-" placeholder:"N" help:"The worst label that counts as good (halfway between the extremes)."`
	Worst          int      `default:"10" env:"-" help:"How many disagreements and flips to list."`
	Project        string   `default:"default" help:"The project of the stored data."`
	App            string   `env:"-" placeholder:"NAME" help:"Only this app's stored data."`
	Format         string   `default:"table" enum:"table,json" help:"table or json."`
}

func (cmd *agreementCommand) Run(ctx context.Context, g *globals) error {
	if len(cmd.Metric) > 2 || cmd.Worst < 1 {
		return errors.New("give --metric once or twice, and a --worst of at least 1")
	}
	if t := cmd.LabelThreshold; t != nil && (math.IsNaN(*t) || math.IsInf(*t, 0)) {
		return errors.New("--label-threshold must be a finite number")
	}
	c, err := g.load()
	if err != nil {
		return err
	}
	c.DirectLabel(cmd.Label, conversation.Direction(cmd.LabelDirection))
	var report agreementReport
	faults := 0
	if cmd.FromMetric != "" {
		report, err = cmd.againstJudge(ctx, c, g)
	} else {
		report, err = cmd.againstLabel(ctx, c, g, func(fault error) {
			faults++
			fmt.Fprintln(os.Stderr, table.Printable(fault.Error()))
		})
	}
	if err != nil {
		return err
	}
	if cmd.Format == "json" {
		err = json.NewEncoder(os.Stdout).Encode(report)
	} else {
		err = cmd.print(report)
	}
	if err == nil && faults > 0 {
		return errors.New(counted(faults, "part") + " of the input could not be read")
	}
	return err
}

func (cmd *agreementCommand) againstLabel(ctx context.Context, c *config.Config, g *globals, fault func(error)) (report agreementReport, err error) {
	var rows []record.LabelledScore
	var answers []record.Answer
	traffic := fileTraffic{}
	if len(cmd.Files) == 0 {
		rows, answers, report.Rates, err = cmd.stored(ctx, c, g)
	} else {
		rows, err = cmd.scored(ctx, c, fault, traffic)
	}
	if err != nil {
		return report, err
	}

	all, chosen := agreement.Match(rows), make([]agreement.Matched, len(cmd.Metric))
	for i, name := range cmd.Metric {
		if chosen[i], err = agreement.Find(all, name); err != nil {
			return report, err
		}
	}
	d := cmd.definition(c)
	if report.Study, err = agreement.NewStudy(cmd.Label, chosen, agreement.Options{LabelDirection: d.Direction, LabelThreshold: d.Threshold, Worst: cmd.Worst}); err != nil {
		return report, err
	}
	report.Reviewers = agreement.Among(answers, agreement.Options{})
	if len(traffic) > 0 && report.Metrics[0].Statistic != agreement.Kappa {
		report.Rates = traffic.rates(chosen, d)
	}
	return report, nil
}

func (cmd *agreementCommand) stored(ctx context.Context, c *config.Config, g *globals) (rows []record.LabelledScore, answers []record.Answer, rates []*rate.Corrected, err error) {
	err = g.read(ctx, c, cmd.Project, func(tx db.Reader) error {
		r, query := labeldb.In(tx), labeldb.LabelQuery{Label: cmd.Label, App: cmd.App}
		if err := r.RequireLabel(ctx, cmd.Label); err != nil {
			return err
		}
		unmatched, err := r.UnmatchedLabels(ctx, cmd.Label)
		if err != nil {
			return err
		}
		if unmatched.Count > 0 {
			fmt.Fprintf(os.Stderr, "Left out: %s for which no conversation or turn is stored, such as %.100q.\n", counted(unmatched.Count, "label"), unmatched.Example)
		}
		if answers, err = r.Answers(ctx, query); err != nil {
			return err
		}
		rows, err = r.LabelledScores(ctx, query)
		if err == nil && len(rows) == 0 && cmd.App != "" {
			return fmt.Errorf("nothing of the app %q has both this label and a result", cmd.App)
		} else if err == nil {
			rates, err = cmd.storedRates(ctx, c, tx)
		}
		return err
	})
	return rows, answers, rates, err
}

func (cmd *agreementCommand) scored(ctx context.Context, c *config.Config, fault func(error), traffic fileTraffic) ([]record.LabelledScore, error) {
	scorer, err := newScorer(c)
	if err != nil {
		return nil, err
	}
	suite := config.Suite{Metrics: scorer.Metrics}
	names := slices.Clone(cmd.Metric)
	for i, name := range names {
		if !slices.Contains(suite.Names(), name) {
			names[i], _, _ = strings.Cut(name, ".") // METRIC.RESULT
		}
	}
	chosen, err := suite.Choose(names)
	if err != nil {
		return nil, err
	}
	scorer.Narrow(chosen)
	var all func([]score.Row)
	if cmd.RandomSample {
		for _, name := range cmd.Metric {
			all, traffic[name] = traffic.add, &rate.Traffic{}
		}
	}
	rows, err := scorer.Labelled(ctx, score.Files(cmd.Files, c.Grouping()), c.DeclaredLabels(), cmd.Label, fault, all)
	if err == nil && len(rows) == 0 {
		err = fmt.Errorf(`no transcript has %q among its "labels"`, cmd.Label)
	}
	return rows, err
}
