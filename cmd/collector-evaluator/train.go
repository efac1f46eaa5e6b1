package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/collector-evaluator/collector-evaluator/conversation"
	"github.com/collector-evaluator/collector-evaluator/internal/app"
	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/files/score"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn"
	"github.com/collector-evaluator/collector-evaluator/internal/quality/learn/model"
	"github.com/collector-evaluator/collector-evaluator/metrics"
)

func init() {
	command("train", "Train the model of a learned metric on labels or on a judge's verdicts.", &trainCommand{})
}

type trainCommand struct {
	Files          []string `arg:"" optional:"" name:"file" env:"-" help:"Transcripts to learn from, with no database. Without any, stored conversations are used."`
	Label          string   `required:"" xor:"source" env:"-" placeholder:"NAME" help:"Learn this label."`
	FromMetric     string   `required:"" xor:"source" env:"-" placeholder:"NAME" help:"Learn this metric's scores."`
	Scope          string   `enum:"conversation,turn," default:"" env:"-" placeholder:"SCOPE" help:"conversation or turn (that of the labels)."`
	LabelDirection string   `enum:"higher_is_better,lower_is_better," default:"" env:"-" placeholder:"DIRECTION" help:"higher_is_better (the default) or lower_is_better."`
	Out            string   `xor:"action" env:"-" placeholder:"FILE" help:"Write the model to this file instead of the database."`
	DryRun         bool     `xor:"action" env:"-" help:"Only report."`
	List           bool     `xor:"action" env:"-" help:"List the stored models."`
	Rollback       bool     `xor:"action" env:"-" help:"Go back to the stored model before the one in use."`
	Force          bool     `env:"-" help:"Use the model even if it is no better than chance, or than the one in use."`
	Project        string   `default:"default" help:"The project of the stored data."`
	Format         string   `default:"table" enum:"table,json" help:"table or json."`
}

func (cmd *trainCommand) Run(ctx context.Context, g *globals) error {
	wish := model.Wish{Source: model.Source{Label: cmd.Label, Metric: cmd.FromMetric}, Scope: conversation.Scope(cmd.Scope)}
	switch {
	case wish.Name() == "":
		return errors.New("give --label or --from-metric a name")
	case len(cmd.Files) > 0 && (cmd.List || cmd.Rollback):
		return errors.New("--list and --rollback are about stored models, and take no files")
	}
	c, err := g.load()
	if err != nil {
		return err
	}
	c.DirectLabel(cmd.Label, conversation.Direction(cmd.LabelDirection))
	// The config may name the very file that is about to be written. Until it is, that metric has no model.
	for _, spec := range c.Metrics {
		if path, _ := spec["file"].(string); spec["type"] == "learned" && path != "" && cmd.Out != "" {
			if _, err := model.Load(path); err != nil {
				spec["file"], spec["label"] = nil, wish.Name()
			}
		}
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(40) // Most of the heap is examples, which stay, and cost the collector little.
	}
	if len(cmd.Files) > 0 {
		return cmd.fromFiles(ctx, c, wish)
	}
	c.DryRun = cmd.DryRun
	return g.withPipeline(ctx, c, func(p *app.Pipeline) error {
		if cmd.List || cmd.Rollback {
			return cmd.manage(ctx, learn.Shelf{Pool: inner.Of(p.Store), Project: cmd.Project, Wish: wish})
		}
		return cmd.fromStore(ctx, p, wish)
	})
}

func (cmd *trainCommand) fromFiles(ctx context.Context, c *config.Config, wish model.Wish) error {
	scorer, err := newScorer(c)
	if err != nil {
		return err
	}
	faults := 0
	files := learn.Files{Scorer: *scorer, Labels: c.DeclaredLabels(), Fault: func(fault error) {
		faults++
		fmt.Fprintln(os.Stderr, table.Printable(fault.Error()))
	}}
	set, err := files.Gather(ctx, wish, score.Files(cmd.Files, c.Grouping()))
	if err != nil {
		return err
	}
	var outcome learn.Outcome
	if outcome.Trained, outcome.Report, err = set.Train(ctx); err != nil {
		return err
	}
	if err = cmd.conclude(outcome, false); err == nil && faults > 0 {
		return errors.New(counted(faults, "part") + " of the input could not be used")
	}
	return err
}

func (cmd *trainCommand) fromStore(ctx context.Context, p *app.Pipeline, wish model.Wish) error {
	stores := !cmd.DryRun && cmd.Out == ""
	outcome, err := p.Trainer().Train(ctx, learn.Request{Project: cmd.Project, Wish: wish, DryRun: !stores, Force: cmd.Force})
	if outcome.Forgotten > 0 {
		fmt.Fprintf(os.Stderr, "Removed %s that had learned from something since erased.\n", counted(int(outcome.Forgotten), "model"))
	}
	if err == nil {
		err = cmd.conclude(outcome, stores)
	}
	if err != nil || !stores || outcome.Decision != learn.Adopted {
		return err
	}
	i := slices.IndexFunc(p.Suite.Metrics, func(m metrics.Metric) bool { return learn.WishOf(m) != nil && learn.WishOf(m).Source == wish.Source })
	if i >= 0 {
		fmt.Fprintf(os.Stderr, "To score what is stored, run backfill --metric %s.\n", p.Suite.Names()[i])
	} else {
		key := map[bool]string{true: "label", false: "from_metric"}[wish.Label != ""]
		fmt.Fprintf(os.Stderr, "A server uses it if its metrics have {type: learned, %s: %q}.\n", key, wish.Name())
	}
	return nil
}

// conclude writes the file, if one was asked for, and reports.
func (cmd *trainCommand) conclude(o learn.Outcome, stored bool) error {
	if cmd.Out != "" {
		o.InUse = nil // A file replaces no stored model.
	}
	if !stored {
		o.Decision = o.Decide(cmd.Force)
	}
	var verdict string
	switch {
	case o.Decision == learn.Unchanged:
		verdict = "It is the model that is already in use."
	case o.Decision == learn.NotBetter:
		verdict = "It is no better than the model in use, which stays."
	case o.Decision != learn.Adopted:
	case stored:
		verdict = "It is now in use."
	case cmd.Out != "":
		if err := o.Trained.Save(cmd.Out); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
		o.Decision, verdict = "written", "It is written to "+cmd.Out+"."
	case cmd.DryRun:
		o.Decision, verdict = "not_kept", "It is good enough to use. This was a dry run."
	default:
		o.Decision, verdict = "not_kept", "It is good enough to use. To keep it, give --out."
	}
	var err error
	if cmd.Format == "json" {
		err = json.NewEncoder(os.Stdout).Encode(o)
	} else if err = o.Print(os.Stdout); verdict != "" {
		fmt.Println("\n" + verdict)
	}
	if err == nil && o.Decision == learn.AtChance {
		return errors.New("the model is no better than chance, as far as these labels can show, so it is not put into use: label more, or add --force")
	}
	return err
}

func (cmd *trainCommand) manage(ctx context.Context, shelf learn.Shelf) error {
	if cmd.Rollback {
		id, err := shelf.RollBack(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Model %s is in use again.\n", id)
	}
	models, err := shelf.List(ctx)
	if err != nil {
		return err
	}
	rows := table.New(os.Stdout, cmd.Format, []string{"model", "scope", "trained_at", "in_use", "rolled_back", "examples", "statistic", "agreement"})
	for _, m := range models {
		if err := rows.Row(m.ID, m.Scope, m.TrainedAt, m.InUse, m.RolledBack, m.Examples, m.Statistic, rounded(m.Agreement)); err != nil {
			return err
		}
	}
	return rows.Flush()
}
