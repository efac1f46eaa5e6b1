package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/collector-evaluator/collector-evaluator/internal/app"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/table"
	"github.com/collector-evaluator/collector-evaluator/storage"
)

func init() {
	command("sql", "Run a read-only query, such as one on the views in schema eval.", &sqlCommand{})
}

type sqlCommand struct {
	output
	Query string `arg:"" optional:"" env:"-" help:"One SQL statement."`
	URL   bool   `env:"-" help:"Print the connection URL instead. The built-in Postgres answers there while serve runs."`
}

func (cmd *sqlCommand) Run(ctx context.Context, g *globals) error {
	if cmd.URL == (cmd.Query != "") {
		return errors.New(`give either a query, such as "select * from eval.scores limit 5", or --url`)
	}
	c, err := g.load()
	if err != nil {
		return err
	}
	return g.withDatabase(ctx, c, func(db *app.Database) error {
		if cmd.URL {
			_, err := fmt.Println(db.URL)
			return err
		}
		return cmd.print(ctx, db.Store, cmd.Query)
	})
}

func (o output) print(ctx context.Context, store *storage.Store, query string) error {
	var rows *table.Writer
	err := store.Query(ctx, query, func(columns []string) func(...any) error {
		rows = o.table(columns...)
		return rows.Row
	})
	if err != nil {
		return err
	}
	return rows.Flush()
}
