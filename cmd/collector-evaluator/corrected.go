package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/files/score"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/agreement"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/labels"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/rate"
)

// mostRated is how many subjects a corrected rate reads. It takes a random part of more.
const mostRated = 200_000

// agreementReport is what agreement prints. Against a judge it has no Study.
type agreementReport struct {
	*agreement.Study
	Rates []*rate.Corrected `json:"corrected_rates"`
}

func (cmd *agreementCommand) definition(c *config.Config) labels.Definition {
	d := c.Labels[cmd.Label]
	d.Threshold = cmp.Or(cmd.LabelThreshold, d.Threshold)
	return d
}

// storedRates returns a rate for each metric, or none if the sample is too small.
func (cmd *agreementCommand) storedRates(ctx context.Context, c *config.Config, tx db.Reader) (rates []*rate.Corrected, _ error) {
	for _, metric := range cmd.Metric {
		corrected, err := rate.Stored(ctx, tx, rate.Query{
			Label: cmd.Label, Definition: cmd.definition(c), Judge: cmd.FromMetric, AtRandom: cmd.RandomSample,
			Metric: metric, Filter: filter.Filter{App: cmd.App}, Most: mostRated,
		})
		if corrected == nil {
			return nil, err
		}
		rates = append(rates, corrected)
	}
	return rates, nil
}

func (cmd *agreementCommand) againstJudge(ctx context.Context, c *config.Config, g *globals) (report agreementReport, err error) {
	if len(cmd.Files) > 0 {
		return report, errors.New("--from-metric is about a stored sample, and takes no files")
	}
	err = g.read(ctx, c, cmd.Project, func(tx db.Reader) (err error) {
		report.Rates, err = cmd.storedRates(ctx, c, tx)
		return err
	})
	if err == nil && report.Rates == nil {
		return report, fmt.Errorf("a corrected rate needs %d turns or conversations that %.60q has passed or failed, and project %s has fewer", rate.LeastLabels, cmd.FromMetric, cmd.Project)
	}
	for _, r := range report.Rates {
		if r.Scored == 0 {
			return report, fmt.Errorf("%.60q has scored none of that traffic unsampled: check its name, or run backfill", r.Metric)
		}
	}
	return report, err
}

// fileTraffic sums up, by metric, the scores of every transcript.
type fileTraffic map[string]*rate.Traffic

// add takes a turn metric's mean, which passes if every turn does.
func (all fileTraffic) add(rows []score.Row) {
	for metric, traffic := range all {
		var sum, count float64
		var passed *bool
		for _, r := range rows {
			if r.Score != nil && r.Label() == metric {
				if sum, count = sum+*r.Score, count+1; passed == nil || *passed {
					passed = r.Passed
				}
			}
		}
		if count > 0 {
			traffic.Add(sum/count, passed, 1)
		}
	}
}

func (all fileTraffic) rates(chosen []agreement.Matched, d labels.Definition) (rates []*rate.Corrected) {
	for _, m := range chosen {
		isGood := rate.Judging(d, db.Column(m.Pairs, func(p *agreement.Pair) float64 { return p.Label }))
		chance := float64(len(m.Pairs)) / float64(all[m.Metric].Subjects())
		corrected := rate.Correct(db.Column(m.Pairs, func(p *agreement.Pair) rate.Draw {
			return rate.Draw{Good: isGood(p.Label), Score: p.Score, Chance: chance, Weight: 1 / chance}
		}), *all[m.Metric])
		if corrected != nil {
			corrected.Metric, rates = m.Metric, append(rates, corrected)
		}
	}
	return rates
}

func (cmd *agreementCommand) print(report agreementReport) error {
	if report.Study != nil {
		if err := report.Print(os.Stdout); err != nil {
			return err
		}
		fmt.Println()
	}
	for _, r := range report.Rates {
		fmt.Printf("Corrected rate: %v of %d are good by %s, from a sample of %d and the scores of %s.\nThe sample alone gives %v.",
			r.Interval, r.Subjects, table.Printable(cmd.Label+cmd.FromMetric), r.Labels, table.Printable(r.Metric), r.Alone)
		if r.PassRate != nil {
			fmt.Printf(" The metric itself passes %.1f%%.", 100**r.PassRate)
		}
		fmt.Println()
	}
	if report.Rates == nil && report.Metrics[0].Statistic != agreement.Kappa {
		fmt.Printf("No corrected rate: that needs %d labels whose chance is known, from a review queue or with --random-sample.\n", rate.LeastLabels)
	}
	return nil
}
