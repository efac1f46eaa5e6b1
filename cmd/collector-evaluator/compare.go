package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/compare"
)

func init() {
	command("compare", "Tell whether one part of the traffic is worse than another, and for whom.", &compareCommand{})
}

type compareCommand struct {
	output
	Metric    string   `env:"-" placeholder:"NAME" help:"A metric, or turn_errors, tool_errors, latency or cost. Without it, every metric."`
	Base      []string `required:"" env:"-" sep:"none" placeholder:"FILTER" help:"What to compare against, such as version=2.3 or from=14d,to=7d. May be repeated."`
	Candidate []string `required:"" env:"-" sep:"none" placeholder:"FILTER" help:"What may have changed, written in the same way."`
	Project   string   `default:"default" placeholder:"NAME" help:"The project (default)."`
}

func (cmd *compareCommand) Run(ctx context.Context, g *globals) error {
	request, err := compare.ParseRequest(cmd.Metric, strings.Join(cmd.Base, ","), strings.Join(cmd.Candidate, ","))
	if err != nil {
		return err
	}
	c, err := g.load()
	if err != nil {
		return err
	}
	var found []compare.Comparison
	err = g.read(ctx, c, cmd.Project, func(tx db.Reader) (err error) {
		found, err = compare.Run(ctx, tx, request.Metric, request.Base, request.Candidate)
		return err
	})
	if err != nil {
		return err
	}
	if cmd.Format == "table" {
		return cmd.show(found)
	}
	return cmd.write(compare.Lines(found, request.Candidate))
}

func (cmd *compareCommand) show(found []compare.Comparison) error {
	rows := cmd.table("metric", "segment", "base", "candidate", "base_n", "candidate_n", "interval", "means", "verdict")
	for _, c := range found {
		fmt.Println(table.Printable(c.Sentence("in the candidate", "in the base")))
		for _, r := range append([]compare.Row{c.Whole}, c.Segments...) {
			pairs := slices.Clone(r.Segment)
			for i, pair := range pairs {
				if name := c.Names[pair]; name != "" {
					pairs[i] += " (" + name + ")"
				}
			}
			var means any
			if r.Base.Mean.N > 0 {
				means = fmt.Sprintf("%.3g, %.3g", r.Base.Mean.Value, r.Candidate.Mean.Value)
			}
			err := rows.Row(c.Name, cmp.Or(strings.Join(pairs, ", "), "(whole)"), r.Figure(r.Base), r.Figure(r.Candidate),
				r.Count(r.Base), r.Count(r.Candidate), r.Describe(r.Low)+" to "+r.Describe(r.High), means, string(r.Verdict))
			if err != nil {
				return err
			}
		}
	}
	fmt.Println()
	return rows.Flush()
}

func (cmd *compareCommand) write(lines []compare.Line) (err error) {
	if cmd.Format == "json" {
		out := json.NewEncoder(os.Stdout)
		out.SetEscapeHTML(false)
		for _, l := range lines {
			err = cmp.Or(err, out.Encode(l))
		}
		return err
	}
	rows := cmd.table("metric", "segment", "base", "candidate", "base_n", "candidate_n", "low", "high", "verdict", "base_mean", "candidate_mean", "name", "cause")
	for _, l := range lines {
		err = cmp.Or(err, rows.Row(l.Metric, l.Segment, l.Base, l.Candidate, l.BaseN, l.CandidateN, l.Low, l.High, string(l.Verdict), l.BaseMean, l.CandidateMean, l.Name, l.Cause))
	}
	return cmp.Or(err, rows.Flush())
}
