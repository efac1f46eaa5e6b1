package main

import (
	"context"
	"errors"

	"github.com/collector-evaluator/collector-evaluator/internal/app"
	"github.com/collector-evaluator/collector-evaluator/internal/config"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/db"
	"github.com/collector-evaluator/collector-evaluator/internal/platform/inner"
)

// withPipeline is for commands that change stored data. It keeps the database open for as long as fn runs.
func (g *globals) withPipeline(ctx context.Context, c *config.Config, fn func(*app.Pipeline) error) (err error) {
	if err := c.Validate(); err != nil {
		return err
	}
	database, err := app.Open(ctx, c, g.logger())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	pipeline, err := app.NewPipeline(c, database.Store, g.logger())
	if err != nil {
		return err
	}
	return fn(pipeline)
}

// withDatabase is for commands that only read, which a read-only account can run.
func (g *globals) withDatabase(ctx context.Context, c *config.Config, fn func(*app.Database) error) (err error) {
	database, err := app.Connect(ctx, c, g.logger())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	return fn(database)
}

// read runs fn on a project as it stands at one moment, for as long as that takes.
func (g *globals) read(ctx context.Context, c *config.Config, project string, fn func(db.Reader) error) error {
	return g.withDatabase(ctx, c, func(database *app.Database) error {
		return readPatiently(ctx, inner.Of(database.Store), project, fn)
	})
}

func readPatiently(ctx context.Context, pool *db.Pool, project string, fn func(db.Reader) error) error {
	return pool.Read(ctx, project, func(tx db.Reader) error {
		if err := tx.LiftTimeout(ctx); err != nil {
			return err
		}
		return fn(tx)
	})
}
