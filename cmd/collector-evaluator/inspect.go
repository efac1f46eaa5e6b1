package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/collector-evaluator/collector-evaluator/internal/app"
	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/serve/inspect"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func init() {
	command("inspect", "Tell what arrived lately, what became of it, and what to change.", &inspectCommand{})
}

type inspectCommand struct {
	Last    time.Duration `default:"15m" placeholder:"TIME" help:"How far to look back (15m)."`
	Project string        `placeholder:"NAME" help:"One project. By default, each that has a token."`
	Traces  int           `default:"2000" help:"How many traces to read. More are sampled."`
	Format  string        `default:"table" enum:"table,json" help:"table, or json (an object a project)."`
}

func (cmd *inspectCommand) Run(ctx context.Context, g *globals) error {
	if cmd.Last <= 0 || cmd.Traces <= 0 {
		return errors.New("--last and --traces must be more than 0")
	}
	c, err := g.load()
	if err != nil {
		return err
	}
	return g.withDatabase(ctx, c, func(db *app.Database) error { return cmd.print(ctx, c, db.Store) })
}

func (cmd *inspectCommand) print(ctx context.Context, c *config.Config, store *storage.Store) error {
	projects := c.Projects()
	if cmd.Project != "" {
		projects = []string{cmd.Project}
	}
	for i, project := range projects {
		report, err := inspect.Run(ctx, store, inspect.Query{
			Project: project, Within: cmd.Last, MaxTraces: cmd.Traces, Grouping: c.Grouping(), Strangers: cmd.Project == "" || len(c.Projects()) == 1,
		})
		if err != nil {
			return err
		}
		if cmd.Format == "json" {
			err = json.NewEncoder(os.Stdout).Encode(report)
		} else {
			if i > 0 {
				fmt.Println()
			}
			err = report.Print(os.Stdout)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
