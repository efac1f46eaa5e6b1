package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/collector-evaluator/collector-evaluator/internal/files/history"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
)

func init() {
	command("import", "Store and score files of transcripts or traces, or store labels.", &importCommand{})
}

type importCommand struct {
	historyFlags
	Files  []string `arg:"" name:"file" env:"-" help:"Transcripts as JSON or ShareGPT, a CSV of messages, a conversation from the API, or traces as JSON from OTLP, Tempo or Jaeger; - is standard input."`
	App    string   `default:"import" env:"-" placeholder:"NAME" help:"The app that transcripts are listed under (import)."`
	Close  bool     `env:"-" help:"Close the conversations in files of traces that have no end signal, however recent."`
	Labels bool     `env:"-" help:"The files hold labels, as CSV or JSON Lines."`
}

func (cmd *importCommand) Run(ctx context.Context, g *globals) error {
	if cmd.Close && cmd.NoWait {
		return errors.New("--close has to wait for the conversations: leave out --no-wait")
	}
	faults := 0
	fault := func(err error) {
		faults++
		fmt.Fprintln(os.Stderr, table.Printable(err.Error()))
	}
	err := cmd.with(ctx, g, false, func(r *history.Runner) error {
		if cmd.Labels {
			count, err := r.ImportLabels(ctx, cmd.Files, fault)
			if err != nil {
				return err
			}
			rows := cmd.table("labels", "unreadable")
			return errors.Join(rows.Row(count, faults), rows.Flush())
		}
		done, err := r.Import(ctx, history.Import{Paths: cmd.Files, App: cmd.App, Close: cmd.Close, Fault: fault})
		if err != nil {
			return err
		}
		rows := cmd.table("transcripts", "spans", "log_records", "unreadable")
		defer cmd.sayWhatIsPending(done)
		return errors.Join(rows.Row(done.Transcripts, done.Spans, done.LogRecords, faults), rows.Flush())
	})
	if err == nil && faults > 0 {
		return errors.New(counted(faults, "part") + " of the input could not be imported")
	}
	return err
}

func (cmd *importCommand) sayWhatIsPending(done history.Imported) {
	if cmd.NoWait {
		fmt.Fprintln(os.Stderr, "Scores are pending until a server has done the queued work.")
	} else if done.Open > 0 {
		advice := ", or import again with --close"
		if cmd.Close {
			advice = ""
		}
		fmt.Fprintf(os.Stderr, "Conversation scores are pending for %s with no end signal: let a server close each once it is idle%s.\n",
			counted(done.Open, "batch"), advice)
	}
}
