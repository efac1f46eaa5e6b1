package main

import (
	"context"
	"errors"

	"github.com/collector-evaluator/collector-evaluator/internal/app"
)

func init() {
	command("check", "Validate the config, and try the database, each judge and each judged metric.", &checkCommand{})
}

type checkCommand struct {
	output
	Offline bool `help:"Only validate the config."`
}

func (cmd *checkCommand) Run(ctx context.Context, g *globals) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	findings, err := app.Check(ctx, c, cmd.Offline, g.logger())
	if err != nil {
		return err
	}
	rows := cmd.table("check", "status", "detail")
	var failures []error
	for _, f := range findings {
		status, detail := "ok", f.Detail
		if f.Err != nil {
			status, failures = "failed", append(failures, f.Err)
		} else if f.Warning {
			status = "warning"
		}
		if err := rows.Row(f.Subject, status, detail); err != nil {
			return err
		}
	}
	return errors.Join(append(failures, rows.Flush())...)
}
