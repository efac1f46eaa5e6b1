package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/collector-evaluator/collector-evaluator/internal/app"
	"github.com/collector-evaluator/collector-evaluator/internal/data/filter"
	"github.com/collector-evaluator/collector-evaluator/internal/files/transcripts"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
)

func init() {
	command("transcripts", "Write stored conversations as the JSON Lines that score and import read.", &transcriptsCommand{})
}

type transcriptsCommand struct {
	filter.Filter
	Failed  bool   `env:"-" help:"Short for --show failed."`
	Limit   *int   `env:"-" placeholder:"N" help:"Stop after this many."`
	Project string `default:"default" placeholder:"NAME" help:"The project (default)."`
}

func (cmd *transcriptsCommand) request() (transcripts.Request, error) {
	r := transcripts.Request{Project: cmd.Project, Filter: cmd.Filter, Patient: true}
	if cmd.Failed {
		if r.Filter.Show = filter.ScoreFailed; cmd.Show != "" && cmd.Show != filter.ScoreFailed {
			return r, errors.New("give --failed or --show, not both")
		}
	}
	if cmd.Limit != nil {
		if r.Limit = *cmd.Limit; r.Limit < 1 {
			return r, errors.New("--limit must be at least 1")
		}
	}
	if cmd.Range != "" && cmd.From+cmd.To != "" {
		return r, errors.New("give --range, or --since and --until, not both")
	}
	return r, r.Filter.Check()
}

func (cmd *transcriptsCommand) Run(ctx context.Context, g *globals) error {
	request, err := cmd.request()
	if err != nil {
		return err
	}
	c, err := g.load()
	if err != nil {
		return err
	}
	return g.withDatabase(ctx, c, func(db *app.Database) error { return cmd.write(ctx, db, request) })
}

func (cmd *transcriptsCommand) write(ctx context.Context, db *app.Database, request transcripts.Request) error {
	out := bufio.NewWriter(os.Stdout)
	done, err := transcripts.Write(ctx, inner.Of(db.Store), request, out)
	if err := errors.Join(err, out.Flush()); err != nil {
		return err
	}
	if done.Expired > 0 {
		fmt.Fprintf(os.Stderr, "Left out %s whose text has expired.\n", counted(done.Expired, "conversation"))
	}
	if done.Lines == 0 {
		fmt.Fprintf(os.Stderr, "No stored conversation of project %s matches.\n", cmd.Project)
	} else {
		fmt.Fprintf(os.Stderr, "Wrote %s.\n", counted(done.Lines, "transcript"))
	}
	return nil
}
